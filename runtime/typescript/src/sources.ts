import type { Credential, Scheme } from "./binding.js";
import { chooseCredentials, isBasic, schemeNamed } from "./credentials.js";
import { messageOf, TangramError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import type { Config } from "./options.js";
import { basicSecrets, redactor } from "./redact.js";
import { discard } from "./response.js";

type Send = (x: Exchange) => Promise<Response>;

/** A value for the option `auth`, from `oauth` or `credentialFrom`. */
export interface CredentialSource {
  /** "" stands for the schemes that the option `token` fills. */
  readonly scheme: string;
  get(x: Exchange, credential: Wanted): Promise<string>;
  /** Drops a secret that the server has rejected, where another can be had. */
  forget?(secret: string): void;
  /** Returns what else must stay out of errors. */
  secrets?(): string[];
  authorize(x: Exchange, send: Send): Promise<Response>;
}

export type Wanted = Pick<Credential, "scheme" | "scopes">;

/**
 * Returns a value for the option `auth` that calls get before each attempt that needs a scheme's
 * secret. Without a scheme, it takes the place of the option `token`.
 */
export function credentialFrom(get: (signal: AbortSignal) => string | Promise<string>, scheme = ""): CredentialSource {
  return { scheme, get: async (x) => get(x.controller.signal), authorize };
}

/** Stands for a credential that has not been fetched, or must not be shown. No encoding changes it. */
export const mask = "TANGRAM0REDACTED";

/** Returns nothing if the scheme's secret is fixed or missing. */
export function sourceOf({ auth = [], secrets }: Config, { name, token }: Scheme): CredentialSource | undefined {
  const last = (scheme?: string): CredentialSource | undefined => auth.filter((s) => s.scheme === scheme).at(-1);
  return last(name) ?? (token && !secrets.get(name ?? "") ? last("") : undefined);
}

function withSecret(config: Config, { scheme }: CredentialSource, secret: string): Config {
  return scheme ? { ...config, secrets: new Map(config.secrets).set(scheme, secret) } : { ...config, token: secret };
}

/** Returns a config in which each source's scheme counts as set. */
export function withStandIns(config: Config): Config {
  return (config.auth ?? []).reduce((c, source) => withSecret(c, source, mask), config);
}

export function hide(x: Exchange, secrets: string[]): void {
  x.config = { ...x.config, hidden: [...(x.config.hidden ?? []), ...secrets] };
}

const renewed = /* @__PURE__ */ new WeakSet<Exchange>();

/** Sends with fetched credentials. Once in a call, a token that is refused is replaced. */
export async function authorize(x: Exchange, send: Send): Promise<Response> {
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
  x.config = withStandIns(x.config);
  const templated = connector ? schemes.map(({ name = "" }) => ({ scheme: name })) : [];
  const wanted = schemes.length > 0 ? [...templated, ...chooseCredentials(x.config, x.entry)] : [{ scheme: "" }];
  const fetched: [CredentialSource, string][] = [];
  x.last.unsent = true;
  for (const credential of wanted) {
    const scheme = schemes.length > 0 ? schemeNamed(x.config, credential.scheme) : { token: true };
    const source = sourceOf(x.config, scheme);
    if (!source || fetched.some(([done]) => done === source)) continue;
    x.mark?.("credentials");
    const secret = await fetchOne(x, source, credential);
    hide(x, isBasic(scheme) ? basicSecrets(secret) : [secret]);
    x.config = withSecret(x.config, source, secret);
    fetched.push([source, secret]);
  }
  x.controller.signal.throwIfAborted();
  x.last.unsent = false;
  if (fetched.length > 0) x.mark?.("send");
  return fetched;
}

async function fetchOne(x: Exchange, source: CredentialSource, credential: Wanted): Promise<string> {
  try {
    const secret = (await source.get(x, credential).finally(() => hide(x, source.secrets?.() ?? [])))?.trim();
    if (!secret) throw new Error("it is empty");
    return secret;
  } catch (cause) {
    const text = redactor(x.config)(messageOf(cause));
    const message = `not sent: getting a credential failed: ${text}`;
    throw new TangramError("credential_failed", message, x.entry.ref, text === messageOf(cause) ? cause : undefined);
  }
}
