// The default transport: sends a request with fetch, and follows the redirects that the rules allow.

import type { Codec, Exchange, Fetch, LeaveOrigin, Rendered, RequestCall, Transport } from "./call.js";
import { findPart } from "./call.js";
import { TangramError } from "./errors.js";
import { exchangeOf, overlapOf } from "./policy.js";
import { render } from "./request.js";
import { discard, transportError } from "./response.js";
import { isRepeatable } from "./send.js";
import { describe, pageURL, parseURL, stepOf } from "./table.js";
import { isFile } from "./value.js";

/** The default transport, for another to wrap. It renders a call, adds credentials and sends it. */
export const httpTransport: Transport = {
  async send(call) {
    return sendHTTP(exchangeOf(call));
  },
};

export function sendHTTP(x: Exchange): Promise<Response> {
  return x.config.auth?.[0]?.authorize(x, transmit) ?? transmit(x);
}

/** Sends a call with the credentials that it has already. */
export async function transmit(x: Exchange): Promise<Response> {
  const request = render(x);
  if (!x.config.fetch) x.entry.steps.refuseIfFetchCannot?.(x, request);
  const response = await roundTrip(x, request);
  if (response.type === "opaqueredirect") {
    const reason = `a browser would ${x.config.guard ? "hide where it leads" : "take the credential along"}`;
    throw transportError(x, `the redirect was not followed, because ${reason}; see the option fetch`);
  }
  return isRedirect(response.status) ? handleRedirect(x, request, response) : response;
}

export function refuseIfFetchCannot(x: Exchange, { method, body }: Rendered): void {
  if (isRead(method) ? body === null : !/^(TRAC[EK]|CONNECT)$/.test(method)) return;
  const what = isRead(method) ? `a ${method} with a body` : method;
  const message = `fetch cannot send ${what}; set the option fetch to one that can`;
  throw new TangramError("unsupported_requirement", message, x.entry.ref);
}

function roundTrip(x: Exchange, request: Rendered): Promise<Response> {
  return x.entry.steps.signing?.send(x, request, fetchOnce) ?? fetchOnce(x, request);
}

function fetchOnce(x: Exchange, request: Rendered): Promise<Response> {
  const { method, url, headers, body, draft } = request;
  const { config, entry } = x;
  const inBrowser = pageURL();
  const sent = [...headers];
  // In a browser, a User-Agent of ours would force a CORS preflight.
  if (!inBrowser && !headers.has("user-agent")) sent.push(["user-agent", "tangram-typescript"]);
  // A browser hides where a redirect leads.
  const redirect = inBrowser && !config.guard && !draft.leaks && draft.signers.length === 0 ? "follow" : "manual";
  const init: RequestInit = { method, headers: sent, body, redirect, signal: x.controller.signal };
  if (config.credentials) init.credentials = config.credentials;
  x.url = url;
  const streamed = isFile(body) && findPart<Codec>(entry, "codec/upload")?.stream?.(x, init);
  const standard = entry.steps.strictFetch ?? fetch;
  const send =
    config.stages.fetcher?.(x, x.last.redirected ? "redirect" : "call", standard) ?? config.fetch ?? standard;
  return send(url, streamed || init);
}

/** Returns the client's fetch, inside its middleware. Each of them is told the call, whatever the one before passes on. */
export function fetcher(x: Exchange, purpose: RequestCall["purpose"], standard: Fetch = fetch): Fetch {
  const { api, middleware, fetch: own } = x.config;
  if (!middleware && !own) return standard;
  const call = { ...describe(api, x.entry), attempt: x.last.number, purpose };
  return (middleware ?? []).reduceRight<Fetch>(
    (next, around) => (url, init) => around(url, { ...init, call, headers: new Headers(init.headers) }, next),
    own ? (url, init) => own(url, { ...init, call }) : standard,
  );
}

const maxRedirects = 5;

function isRedirect(status: number): boolean {
  return (status >= 301 && status <= 303) || status === 307 || status === 308;
}

export function isRead(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** Returns the last response, which is a redirect if the rules forbid following it. */
function handleRedirect(x: Exchange, request: Rendered, response: Response): Response | Promise<Response> {
  if (x.config.api.origin === "manifest") return stayAt(x, response, "calls to a manifest package follow none");
  if (isRead(request.method) && request.body === null) return stepOf(x.entry, "followRedirects")(x, request, response);
  return stayAt(x, response, "only a GET or a HEAD without a body follows one");
}

function stayAt(x: Exchange, response: Response, reason: string): Response {
  x.note = `the redirect was not followed, because ${reason}`;
  return response;
}

export async function followRedirects(x: Exchange, first: Rendered, answer: Response): Promise<Response> {
  let [request, response] = [first, answer];
  let crossOrigin = false; // once the origin is left, nothing of the caller's is sent again
  for (let hops = 0; isRedirect(response.status); hops++) {
    const to = await redirectTarget(x, request, response, hops).catch((error: unknown) => {
      discard(response);
      throw error;
    });
    if (typeof to === "string") return stayAt(x, response, to);
    discard(response);
    x.last.redirected = true;
    x.last.final = !isRepeatable(x.entry); // it has run, whatever the place that it led to says
    crossOrigin ||= to.origin !== new URL(request.url).origin;
    if (first.draft.redirectQuery) to.search = first.draft.redirectQuery(to.search.slice(1), crossOrigin);
    request = { ...(crossOrigin ? stepOf(x.entry, "leaveOrigin").withoutCredentials(request) : request), url: to.href };
    response = await roundTrip(x, request);
  }
  return response;
}

/** Returns where a redirect leads, or why it is not followed. */
async function redirectTarget(x: Exchange, request: Rendered, response: Response, hops: number): Promise<URL | string> {
  const { config, entry } = x;
  const location = response.headers.get("location");
  const to = location ? parseURL(location, request.url) : undefined;
  if (hops === maxRedirects) return "five came before it";
  if (!to?.host || to.username || to.password || to.href.length > config.limits.urlBytes) {
    return "its Location is not a usable URL";
  }
  if (entry.raw?.leavesBase(x, to)) return "it leads out of the base URL";
  const forbidden = overlapOf(x)?.forbiddenAt(x, request.method, to);
  if (forbidden) return `it leads to ${forbidden}, which the policy does not allow`;
  if (to.origin === new URL(request.url).origin) return to;
  if (!entry.redirects?.includes(response.status))
    return "it leads to another origin and the operation does not declare it";
  return (await stepOf(entry, "leaveOrigin").refusal(x, to)) ?? to;
}

/** What an operation needs that declares a redirect. */
export const leaveOrigin: LeaveOrigin = {
  async refusal({ config }, to) {
    if (to.protocol !== "https:") return "it leads to another origin without https";
    return !config.allowRedirect || (await config.allowRedirect(new URL(to))) ? undefined : "allowRedirect refused it";
  },
  withoutCredentials(request) {
    const headers = [...request.headers].filter(([name]) => /^(accept(-encoding)?|range|user-agent)$/.test(name));
    return { ...request, headers: new Map(headers), draft: { ...request.draft, signers: [] } };
  },
};
