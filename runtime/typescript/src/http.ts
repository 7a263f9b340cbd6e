import { TangramError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { pageURL } from "./hosts.js";
import type { Config } from "./options.js";
import { handleRedirect, isRead, isRedirect } from "./redirect.js";
import { type Rendered, render } from "./render.js";

/** The part of the standard fetch that the runtime uses. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

/**
 * Stands around each HTTP request: every attempt, redirect and request for a token. It sees
 * credentials, and may change init, which is its own copy.
 */
export type Middleware = (url: string, init: RequestInit & { headers: Headers }, next: Fetch) => Promise<Response>;

export function sendHTTP(x: Exchange): Promise<Response> {
  return x.config.auth?.[0]?.authorize(x, transmit) ?? transmit(x);
}

async function transmit(x: Exchange): Promise<Response> {
  const request = render(x);
  const { method } = request;
  if (!x.config.fetch && (isRead(method) ? request.body !== null : /^(TRAC[EK]|CONNECT)$/.test(method))) {
    const what = isRead(method) ? `a ${method} with a body` : method;
    throw new TangramError(
      "unsupported_requirement",
      `fetch cannot send ${what}; set the option fetch to one that can`,
      x.entry.ref,
    );
  }
  const response = await roundTrip(x, request);
  return isRedirect(response.status) ? handleRedirect(x, request, response) : response;
}

export function roundTrip(x: Exchange, { method, url, headers, body }: Rendered): Promise<Response> {
  const { config } = x;
  const { features } = x.entry;
  // A browser hides a redirect that it does not follow.
  const redirect = pageURL() ? "follow" : "manual";
  // In a browser, a User-Agent of ours would make every request ask the server's leave first.
  const isNamed = pageURL() || headers.some(([name]) => name === "user-agent");
  const init: RequestInit = {
    method,
    headers: isNamed ? headers : [...headers, ["user-agent", "tangram-typescript"]],
    body,
    redirect,
    signal: x.controller.signal,
  };
  if (config.credentials) init.credentials = config.credentials;
  x.url = url;
  return fetcher(config, features.strictFetch)(url, features.upload?.(x, init) ?? init);
}

/** Returns the client's fetch, inside its middleware. */
export function fetcher({ middleware = [], fetch: own }: Config, standard: Fetch = fetch): Fetch {
  return middleware.reduceRight<Fetch>(
    (next, around) => (url, init) => around(url, { ...init, headers: new Headers(init.headers) }, next),
    own ?? standard,
  );
}
