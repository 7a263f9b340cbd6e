// Has the parts that a scheme names sign a request, in place of sending its secret.

import { partOf, type Signer, type Signing } from "../core/call.js";

/** What the calls of an API need if one of its schemes has a signer. */
export const signing: Signing = {
  add(x, r, name, secret) {
    const signer = partOf<Signer>(x.entry, `signer/${name}`);
    signer.prepare?.(x, r);
    r.signers.push([signer, secret]);
  },
  async sign(request) {
    for (const [signer, secret] of request.draft.signers) await signer.sign?.(request, secret);
  },
};
