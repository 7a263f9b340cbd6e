// Credentials that are fetched when a call needs them, and replaced after a 401.

import type { CredentialSource, Exchange, Wanted } from "../core/call.js";
import { messageOf, TangramError } from "../core/errors.js";
import { basicSecrets, chooseCredentials, givenFor, isBasic, redactor } from "../core/request-credentials.js";
import { discard } from "../core/response.js";

/**
 * Returns a value for the option `auth` that calls get before each attempt that needs a scheme's
 * secret. Without a scheme, it takes the place of the option `token`.
 */
export function credentialFrom(get: (signal: AbortSignal) => string | Promise<string>, scheme = ""): CredentialSource {
  return { scheme, get: async (x) => get(x.controller.signal), authorize };
}

/** Keeps more secrets out of the errors of a call. */
export function keepOutOfErrors(x: Exchange, secrets: string[]): void {
  x.config = { ...x.config, hidden: [...(x.config.hidden ?? []), ...secrets] };
}

const renewed = /* @__PURE__ */ new WeakSet<Exchange>();

/** Sends with fetched credentials. Once in a call, a token that is refused is replaced. */
export async function authorize(x: Exchange, send: (x: Exchange) => Promise<Response>): Promise<Response> {
  const fetched = await fetchCredentials(x);
  const response = await send(x);
  const renewable = fetched.filter(([source]) => source.forget);
  if (response.status !== 401 || renewable.length === 0 || renewed.has(x) || x.last.final) return response;
  renewed.add(x);
  discard(response);
  for (const [source, secret] of renewable) source.forget?.(secret);
  x.last.status = response.status;
  x.last = { number: x.last.number + 1, status: 0 };
  return authorize(x, send);
}

/** Asks the sources of the credentials that the attempt will send. */
async function fetchCredentials(x: Exchange): Promise<[CredentialSource, string][]> {
  const { schemes = [], connector } = x.config.api;
  const fetched: [CredentialSource, string][] = [];
  x.last.unsent = true;
  const templated = (connector ? schemes : []).map((scheme) => ({
    source: givenFor(x.config, scheme)?.source,
    scheme,
    place: { scheme: scheme.name ?? "" },
  }));
  for (const { source, scheme, place } of [...templated, ...chooseCredentials(x)]) {
    if (!source || fetched.some(([done]) => done === source)) continue;
    x.mark?.("credentials");
    const secret = await fetchOne(x, source, place);
    keepOutOfErrors(x, isBasic(scheme) ? basicSecrets(secret) : [secret]);
    x.config = { ...x.config, fetched: new Map(x.config.fetched).set(source, secret) };
    fetched.push([source, secret]);
  }
  x.controller.signal.throwIfAborted();
  x.last.unsent = false;
  if (fetched.length > 0) x.mark?.("send");
  return fetched;
}

async function fetchOne(x: Exchange, source: CredentialSource, credential: Wanted): Promise<string> {
  try {
    const secret = (
      await source.get(x, credential).finally(() => keepOutOfErrors(x, source.secrets?.() ?? []))
    )?.trim();
    if (!secret) throw new Error("it is empty");
    return secret;
  } catch (cause) {
    const text = redactor(x.config)(messageOf(cause));
    const message = `not sent: getting a credential failed: ${text}`;
    throw new TangramError("credential_failed", message, x.entry.ref, text === messageOf(cause) ? cause : undefined);
  }
}
