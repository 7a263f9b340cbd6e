// Gets and renews OAuth 2 access tokens.

import { stringAt } from "../codec/lookup.js";
import type { Config, CredentialSource, Exchange, Signer, Wanted } from "../core/call.js";
import { defaultLimits, findPart } from "../core/call.js";
import { badArgument, excerpt } from "../core/errors.js";
import { resultAt, tryParseJSON } from "../core/json.js";
import { chooseEndpoint } from "../core/request.js";
import { encodeBasic, give, givenFor, schemeNamed } from "../core/request-credentials.js";
import { readWhole } from "../core/response.js";
import { isTransient } from "../core/send.js";
import { fetcher } from "../core/send-http.js";
import { parseEndpoint, parseURL, type Scheme, takesSecrets } from "../core/table.js";
import { decodeLeniently, strictly } from "../core/text.js";
import { cached } from "../core/value.js";
import { isRetryable } from "../transport/retry.js";
import { authorize, credentialFrom } from "./source.js";

/** Gets tokens for the OAuth clients that the environment names. */
export const signerOauth: Signer = { name: "signer/oauth", configure: addEnvOAuth };

/**
 * How to get OAuth 2 access tokens. It uses the first that it has of a refresh
 * token, a username, a service account and the client's own credentials.
 */
export interface OAuthOptions {
  /** By default, those that the option `token` fills. */
  scheme?: string | undefined;
  /** By default, the one that the API declares. */
  tokenUrl?: string | undefined;
  clientId?: string | undefined;
  clientSecret?: string | undefined;
  /** client_secret_post, for a server that refuses basic authentication. */
  secretInBody?: boolean | undefined;
  /** By default, without a refresh token, those of each operation. */
  scopes?: readonly string[] | undefined;
  /** Of the token, for a server that asks for one. */
  audience?: string | undefined;
  /** The same, as RFC 8707 has it. */
  resource?: string | undefined;
  /** More fields for the request. */
  params?: Readonly<Record<string, string>> | undefined;
  /** To start with. */
  token?: OAuthToken | undefined;
  /** Sees each new token before it is used. Store it: the old refresh token may be spent. */
  onToken?: ((token: OAuthToken) => unknown) | undefined;
  /** For the password grant. */
  username?: string | undefined;
  password?: string | undefined;
  /**
   * Signs for the service account, or else for the client, in place of its secret (private_key_jwt).
   * It is an RSA or P-256 key in PEM, or a service account's JSON key file, which also has defaults for
   * serviceAccount, keyId and tokenUrl.
   */
  privateKey?: string | undefined;
  /** Takes the place of privateKey. It returns the signature of a JWT's first two parts. */
  sign?: ((data: Uint8Array) => ArrayBuffer | Uint8Array | Promise<ArrayBuffer | Uint8Array>) | undefined;
  /** That of sign; by default, RS256. */
  algorithm?: string | undefined;
  keyId?: string | undefined;
  /** The issuer of a JWT bearer grant. */
  serviceAccount?: string | undefined;
  /** Whom it acts for; by default, itself. */
  subject?: string | undefined;
  /** Of what the key signs; by default, the token URL. */
  assertionAudience?: string | undefined;
}

/** The part that signs a JWT for a token URL. */
export interface Asserter extends Signer {
  assert(options: OAuthOptions, claims: { iss: string; sub: string; scope?: string }, url: string): Promise<string>;
}

/** The tokens to start with, or to store. */
export interface OAuthToken {
  access?: string | undefined;
  refresh?: string | undefined;
  /** As `Date.now` counts. */
  expiresAt?: number | undefined;
}

/** Returns a value for the option `auth` that gets a token once, however many calls and clients wait for it. */
export function oauth(options: OAuthOptions): CredentialSource {
  if (!(options.clientId || options.token?.refresh || options.username || options.privateKey || options.sign)) {
    throw badArgument("OAuth needs a clientId, a refresh token, a username or a key");
  }
  const file = tryParseJSON(options.privateKey?.trim() ?? "");
  return new TokenSource({
    ...options,
    privateKey: stringAt(file, "private_key") || options.privateKey,
    keyId: options.keyId || stringAt(file, "private_key_id"),
    serviceAccount: options.serviceAccount || stringAt(file, "client_email"),
    tokenUrl: options.tokenUrl || stringAt(file, "token_uri"),
  });
}

const fromEnv = /* @__PURE__ */ new WeakMap<object, Map<string, CredentialSource>>();

/** Gives a source to each scheme that has no secret, and whose client is named in the environment. */
function addEnvOAuth(x: Exchange): void {
  const { env, api } = x.config;
  if (!env) return;
  for (const scheme of api.schemes ?? []) {
    const [options, method] = optionsInEnv(env, scheme);
    const isNamed = options.clientId || options.username || options.privateKey;
    if (!isNamed || !(scheme.tokenUrl || options.tokenUrl) || givenFor(x.config, scheme)) continue;
    const methods = ["client_secret_basic", "client_secret_post", options.privateKey && "private_key_jwt"];
    const refuse = (): never => {
      const choices = "client_secret_basic, client_secret_post or, with a private key, private_key_jwt";
      throw new Error(`${scheme.env}_AUTH_METHOD must be ${choices}`);
    };
    const sources = cached(fromEnv, env, () => new Map<string, CredentialSource>());
    const source =
      method && !methods.includes(method)
        ? credentialFrom(refuse, scheme.name)
        : cached(sources, JSON.stringify([scheme.env, options]), () => oauth(options));
    x.config = { ...x.config, auth: [...(x.config.auth ?? []), source] };
    give(x.config, scheme.name ?? "", { source, level: 0 });
  }
}

/** Returns what a scheme's variables say, and the way in which its client is to prove itself. */
function optionsInEnv(env: NonNullable<Config["env"]>, scheme: Scheme): [OAuthOptions, string | undefined] {
  const read = (suffix: string): string | undefined => env[`${scheme.env}_${suffix}`]?.trim();
  const method = read("AUTH_METHOD");
  const options: OAuthOptions = {
    scheme: scheme.name,
    tokenUrl: read("TOKEN_URL"),
    clientId: read("CLIENT_ID"),
    clientSecret: read("CLIENT_SECRET"),
    secretInBody: method === "client_secret_post",
    scopes: read("SCOPES")?.match(/\S+/g) ?? undefined,
    audience: read("AUDIENCE"),
    resource: read("RESOURCE"),
    token: { refresh: read("REFRESH_TOKEN") },
    username: read("USERNAME"),
    password: env[`${scheme.env}_PASSWORD`]?.replace(/[\r\n]+$/, ""),
    privateKey: read("PRIVATE_KEY"),
    keyId: read("KEY_ID"),
    serviceAccount: read("SERVICE_ACCOUNT"),
    subject: read("SUBJECT"),
    assertionAudience: read("ASSERTION_AUDIENCE"),
  };
  return [options, method];
}

/** A request for a token. */
interface TokenRequest {
  done: Promise<void>;
  access?: string;
  /** After this time it is replaced. */
  renewAt: number;
  /** Whether waiting could fix its failure. */
  isTransient?: boolean;
}

/** A token is replaced 30 seconds before it expires, or at half its life if that is later. */
function renewalTime({ expiresAt }: OAuthToken): number {
  return expiresAt ? expiresAt - Math.min(30_000, (expiresAt - Date.now()) / 2) : Number.POSITIVE_INFINITY;
}

class TokenSource implements CredentialSource {
  readonly scheme: string;
  readonly authorize = authorize;
  readonly #options: OAuthOptions;
  #refresh: string;
  /** By URL and scope; a token that was given has one, under "". */
  readonly #grants = new Map<string, TokenRequest>();

  constructor(options: OAuthOptions) {
    const { scheme = "", token = {} } = options;
    this.scheme = scheme;
    this.#options = options;
    this.#refresh = token.refresh ?? "";
    if (token.access)
      this.#grants.set("", { done: Promise.resolve(), access: token.access, renewAt: renewalTime(token) });
  }

  async get(x: Exchange, wanted: Wanted): Promise<string> {
    const url = this.#endpoint(x, schemeNamed(x.config, wanted.scheme));
    const given = this.#options.token?.access || this.#refresh;
    const scope = (this.#options.scopes ?? (given ? [] : [...(wanted.scopes ?? [])].sort())).join(" ");
    const key = given ? "" : `${url} ${scope}`;
    let grant = this.#grants.get(key);
    if (!grant || grant.renewAt <= Date.now()) {
      grant = { done: Promise.resolve(), renewAt: Number.POSITIVE_INFINITY };
      // It outlives a caller that gives up, since others wait and the answer may hold the only refresh token.
      grant.done = this.#obtain(x, url, scope, grant);
      this.#grants.set(key, grant);
    }
    try {
      await grant.done;
    } catch (error) {
      grant.renewAt = 0;
      x.last.broken = Boolean(grant.isTransient);
      throw error;
    }
    return grant.access ?? "";
  }

  forget(secret: string): void {
    for (const [key, grant] of this.#grants) if (grant.access === secret) this.#grants.delete(key);
  }

  secrets(): string[] {
    const { clientSecret = "", token, password = "", privateKey = "" } = this.#options;
    return [clientSecret, this.#basic, this.#refresh, token?.refresh ?? "", password, privateKey];
  }

  get #signsForClient(): boolean {
    return Boolean(this.#options.privateKey || this.#options.sign) && !this.#options.serviceAccount;
  }

  get #usesBasic(): boolean {
    return Boolean(this.#options.clientSecret) && !this.#options.secretInBody && !this.#signsForClient;
  }

  get #basic(): string {
    const { clientId = "", clientSecret = "" } = this.#options;
    return encodeBasic(`${formText(clientId)}:${formText(clientSecret)}`);
  }

  /** A URL from the source gets the secret only over https, or on loopback or the caller's server. */
  #endpoint(x: Exchange, declared: Scheme): string {
    const { prefix } = chooseEndpoint(x, true);
    const own = this.#options.tokenUrl;
    const text = own || (this.#refresh && declared.refreshUrl) || declared.tokenUrl;
    const to = text ? parseURL(text, `${prefix}/`) : undefined;
    const site = parseEndpoint(to?.origin ?? "");
    if (to && typeof site !== "string" && (own || takesSecrets(site) || to.origin === new URL(prefix).origin))
      return to.href;
    throw new Error("the API declares no https token URL, so OAuth needs a tokenUrl");
  }

  async #assertion(x: Exchange, claims: Parameters<Asserter["assert"]>[1], url: string): Promise<string> {
    const part = findPart<Asserter>(x.entry, "signer/jwt");
    if (!claims.iss || !(this.#options.privateKey || this.#options.sign)) {
      throw new Error("a private key goes with a client's id or a service account, and a service account needs one");
    }
    if (part) return part.assert(this.#options, claims, url);
    const remedy = "declare the token URL in the source, and generate it again";
    throw new Error(`only the client of an API with OAuth can sign with a key; ${remedy}`);
  }

  async #grant(x: Exchange, url: string, scope: string): Promise<TokenForm> {
    const { username, password, serviceAccount: iss, subject } = this.#options;
    if (this.#refresh) return { grant_type: "refresh_token", refresh_token: this.#refresh };
    if (username) return { grant_type: "password", username, password };
    if (!iss) return { grant_type: "client_credentials" };
    const assertion = await this.#assertion(x, { iss, sub: subject || iss, ...(scope && { scope }) }, url);
    return { grant_type: "urn:ietf:params:oauth:grant-type:jwt-bearer", assertion };
  }

  async #client(x: Exchange, url: string): Promise<TokenForm> {
    const { clientId = "", clientSecret } = this.#options;
    if (!this.#signsForClient) return this.#usesBasic ? {} : { client_id: clientId, client_secret: clientSecret };
    return {
      client_id: clientId,
      client_assertion: await this.#assertion(x, { iss: clientId, sub: clientId }, url),
      client_assertion_type: "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
    };
  }

  async #obtain(x: Exchange, url: string, scope: string, grant: TokenRequest): Promise<void> {
    const { audience, resource, params } = this.#options;
    const form = { ...(await this.#grant(x, url, scope)), ...(await this.#client(x, url)) };
    const body = encodeTokenForm({ ...form, scope, audience, resource, ...params });
    const [status, text] = await this.#post(x, url, body).catch((error: unknown) => {
      grant.isTransient = isTransient(error);
      throw error;
    });
    grant.isTransient = isRetryable(status);
    const assertion = form.assertion ?? form.client_assertion; // a refusal may quote it
    const token = parseToken(status, assertion ? text.replaceAll(assertion, "[redacted]") : text);
    if (this.#refresh) token.refresh = this.#refresh = token.refresh || this.#refresh;
    await this.#options.onToken?.({ ...token });
    Object.assign(grant, { access: token.access, renewAt: renewalTime(token) });
  }

  /** Follows no redirect, which would take the secret elsewhere. */
  async #post(x: Exchange, url: string, body: string): Promise<[status: number, text: string]> {
    const headers = new Headers({ accept: "application/json", "content-type": "application/x-www-form-urlencoded" });
    if (this.#usesBasic) headers.set("authorization", `Basic ${this.#basic}`);
    const signal = AbortSignal.timeout(defaultLimits.timeout);
    const response = await fetcher(x, "token")(url, { method: "POST", headers, body, redirect: "manual", signal });
    const config: Config = { ...x.config, limits: { ...defaultLimits, responseBytes: 1 << 20 } };
    return [response.status, decodeLeniently(await readWhole({ ...x, config, last: { ...x.last } }, response))];
  }
}

/** The fields of a request for a token. An empty one is not sent. */
interface TokenForm {
  assertion?: string;
  client_assertion?: string;
  [name: string]: string | undefined;
}

function encodeTokenForm(form: TokenForm): string {
  const fields = Object.entries(form).sort(([a], [b]) => (a < b ? -1 : 1));
  return fields.flatMap(([name, value]) => (value ? `${formText(name)}=${formText(value)}` : [])).join("&");
}

function formText(text: string): string {
  return strictly(text).replaceAll("%20", "+");
}

/** Quotes only a failure's standard fields, since the rest of a body may be a token. */
function parseToken(status: number, text: string): OAuthToken {
  const answer = tryParseJSON(text);
  const access = stringAt(answer, "access_token");
  if (status < 200 || status > 299 || !access) {
    const reason = excerpt(`${stringAt(answer, "error")} ${stringAt(answer, "error_description")}`);
    throw new Error(`the token endpoint answered HTTP ${status}: ${reason || "no access token"}`);
  }
  const life = Number(resultAt(answer, ["expires_in"])) * 1000;
  return {
    access,
    refresh: stringAt(answer, "refresh_token") || undefined,
    expiresAt: life > 0 ? Date.now() + life : undefined,
  };
}
