// Gets and renews OAuth 2 access tokens.

import { stringAt } from "../codec/lookup.js";
import type { Config, CredentialSource, Exchange, Signer, Wanted } from "../core/call.js";
import { defaultLimits } from "../core/call.js";
import { badArgument, excerpt } from "../core/errors.js";
import { resultAt, tryParseJSON } from "../core/json.js";
import { chooseEndpoint } from "../core/request.js";
import { encodeBasic, give, givenFor, schemeNamed } from "../core/request-credentials.js";
import { readWhole } from "../core/response.js";
import { isRetryable, isTransient } from "../core/send.js";
import { fetcher } from "../core/send-http.js";
import { parseEndpoint, parseURL, type Scheme } from "../core/table.js";
import { decodeLeniently, strictly } from "../core/text.js";
import { cached } from "../core/value.js";
import { authorize } from "./source.js";

/** Gets tokens for the OAuth clients that the environment names. */
export const signerOauth: Signer = { name: "signer/oauth", configure: addEnvOAuth };

/** How to get OAuth 2 access tokens: with a refresh token if there is one, and else with the client's credentials. */
export interface OAuthOptions {
  /** By default, those that the option `token` fills. */
  scheme?: string | undefined;
  /** By default, the one that the API declares. */
  tokenUrl?: string | undefined;
  clientId?: string | undefined;
  clientSecret?: string | undefined;
  /** For a server that refuses basic authentication. */
  secretInBody?: boolean | undefined;
  /** By default, for client credentials, those of each operation. */
  scopes?: readonly string[] | undefined;
  /** More fields for the request, such as audience. */
  params?: Readonly<Record<string, string>> | undefined;
  /** To start with. */
  token?: OAuthToken | undefined;
  /** Sees each new token before it is used. Store it: the old refresh token may be spent. */
  onToken?: ((token: OAuthToken) => unknown) | undefined;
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
  if (!options.clientId && !options.token?.refresh) throw badArgument("OAuth needs a clientId or a refresh token");
  return new TokenSource({ ...options });
}

const fromEnv = /* @__PURE__ */ new WeakMap<object, Map<string, CredentialSource>>();

/** Gives a source to each scheme that has no secret, and whose client is named in the environment. */
function addEnvOAuth(x: Exchange): void {
  const { env, api } = x.config;
  if (!env) return;
  for (const scheme of api.schemes ?? []) {
    const read = (suffix: string): string | undefined => env[`${scheme.env}_${suffix}`]?.trim();
    const clientId = scheme.tokenUrl && read("CLIENT_ID");
    if (!clientId || givenFor(x.config, scheme)) continue;
    const token = { refresh: read("REFRESH_TOKEN") };
    const options = { scheme: scheme.name, clientId, clientSecret: read("CLIENT_SECRET"), token };
    const sources = cached(fromEnv, env, () => new Map<string, CredentialSource>());
    const source = cached(sources, JSON.stringify([scheme.env, options]), () => oauth(options));
    x.config = { ...x.config, auth: [...(x.config.auth ?? []), source] };
    give(x.config, scheme.name ?? "", { source, level: 0 });
  }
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
    return [this.#options.clientSecret ?? "", this.#basic, this.#refresh, this.#options.token?.refresh ?? ""];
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
    if (to && typeof site !== "string" && (own || site.safe || to.origin === new URL(prefix).origin)) return to.href;
    throw new Error("the API declares no https token URL, so OAuth needs a tokenUrl");
  }

  #form(scope: string): string {
    const { clientId, clientSecret, secretInBody, params } = this.#options;
    const fields = Object.entries({
      grant_type: this.#refresh ? "refresh_token" : "client_credentials",
      refresh_token: this.#refresh,
      scope,
      client_id: secretInBody || !clientSecret ? clientId : "",
      client_secret: secretInBody ? clientSecret : "",
      ...params,
    });
    const pairs = fields.flatMap(([name, value]) => (value ? `${formText(name)}=${formText(value)}` : []));
    return pairs.sort().join("&");
  }

  async #obtain(x: Exchange, url: string, scope: string, grant: TokenRequest): Promise<void> {
    const [status, text] = await this.#post(x, url, this.#form(scope)).catch((error: unknown) => {
      grant.isTransient = isTransient(error);
      throw error;
    });
    grant.isTransient = isRetryable(status);
    const token = parseToken(status, text);
    if (this.#refresh) token.refresh = this.#refresh = token.refresh || this.#refresh;
    await this.#options.onToken?.({ ...token });
    Object.assign(grant, { access: token.access, renewAt: renewalTime(token) });
  }

  /** Follows no redirect, which would take the secret elsewhere. */
  async #post(x: Exchange, url: string, body: string): Promise<[status: number, text: string]> {
    const headers = new Headers({ accept: "application/json", "content-type": "application/x-www-form-urlencoded" });
    if (this.#options.clientSecret && !this.#options.secretInBody) headers.set("authorization", `Basic ${this.#basic}`);
    const signal = AbortSignal.timeout(defaultLimits.timeout);
    const response = await fetcher(x, "token")(url, { method: "POST", headers, body, redirect: "manual", signal });
    const config: Config = { ...x.config, limits: { ...defaultLimits, responseBytes: 1 << 20 } };
    return [response.status, decodeLeniently(await readWhole({ ...x, config, last: { ...x.last } }, response))];
  }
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
