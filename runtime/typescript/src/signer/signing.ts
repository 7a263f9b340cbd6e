// Has the parts that a scheme names sign a request, in place of sending its secret.

import { type Exchange, partOf, type Signer, type Signing } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { render } from "../core/request.js";
import { discard } from "../core/response.js";
import { controlFault, hasControl } from "../core/text.js";

const repeated = /* @__PURE__ */ new WeakSet<Exchange>();

/** What the calls of an API need if one of its schemes has a signer. */
export const signing: Signing = {
  add(x, r, scheme, secret) {
    if (scheme.signing) return; // its part takes the secret when it joins
    if (hasControl(secret)) throw badArgument(`the credential ${scheme.name} ${controlFault}`, x.entry.ref);
    const signer = partOf<Signer>(x.entry, `signer/${scheme.signer}`);
    signer.prepare?.(x, r);
    r.signers.push([signer, secret]);
  },
  async sign(x, request) {
    for (const scheme of x.last.redirected ? [] : (x.config.api.schemes ?? [])) {
      if (scheme.signing) await partOf<Signer>(x.entry, `signer/${scheme.signing.part}`).join?.(x, request, scheme);
    }
    for (const [signer, secret] of request.draft.signers) await signer.sign?.(request, secret);
  },
  async send(x, request, send) {
    await signing.sign(x, request);
    const response = await send(x, request);
    const again = request.draft.signers.filter(([signer]) => signer.hear?.(request, response));
    if (again.length === 0 || repeated.has(x) || x.last.final || x.last.redirected) return response;
    repeated.add(x);
    discard(response);
    x.last.status = response.status;
    x.last = { number: x.last.number + 1, status: 0 };
    return signing.send(x, render(x), send);
  },
};
