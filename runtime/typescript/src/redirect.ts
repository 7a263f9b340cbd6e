import { feature } from "./binding.js";
import type { Exchange } from "./exchange.js";
import { parseURL } from "./hosts.js";
import { roundTrip } from "./http.js";
import { overlapOf } from "./policy.js";
import type { Rendered } from "./render.js";
import { discard } from "./response.js";
import { isRepeatable } from "./retry.js";

const maxRedirects = 5;

export function isRedirect(status: number): boolean {
  return (status >= 301 && status <= 303) || status === 307 || status === 308;
}

export function isRead(method: string): boolean {
  return method === "GET" || method === "HEAD";
}

/** Returns the last response, which is a redirect if the rules forbid following it. */
export function handleRedirect(x: Exchange, request: Rendered, response: Response): Response | Promise<Response> {
  if (x.config.api.origin === "manifest") return stayAt(x, response, "calls to a manifest package follow none");
  if (isRead(request.method) && request.body === null) return feature(x.entry, "followRedirects")(x, request, response);
  return stayAt(x, response, "only a GET or a HEAD without a body follows one");
}

function stayAt(x: Exchange, response: Response, reason: string): Response {
  x.note = `the redirect was not followed, because ${reason}`;
  return response;
}

export async function followRedirects(x: Exchange, first: Rendered, answer: Response): Promise<Response> {
  let [request, response] = [first, answer];
  let abroad = false; // once the origin is left, nothing of the caller's is sent again
  for (let hops = 0; isRedirect(response.status); hops++) {
    const to = await redirectTarget(x, request, response, hops).catch((error: unknown) => {
      discard(response);
      throw error;
    });
    if (typeof to === "string") return stayAt(x, response, to);
    discard(response);
    x.last.redirected = true;
    x.last.final = !isRepeatable(x.entry); // it has run, whatever the place that it led to says
    abroad ||= to.origin !== new URL(request.url).origin;
    if (first.draft.redirectQuery) to.search = first.draft.redirectQuery(to.search.slice(1), abroad);
    const headers = request.headers.filter(([name]) => !abroad || /^(accept(-encoding)?|range|user-agent)$/.test(name));
    request = { ...request, url: to.href, headers };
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
  const barred = overlapOf(x)?.barredAt(x, request.method, to);
  if (barred) return `it leads to ${barred}, which the policy does not allow`;
  if (to.origin === new URL(request.url).origin) return to;
  if (!entry.redirects?.includes(response.status))
    return "it leads to another origin and the operation does not declare it";
  if (to.protocol !== "https:") return "it leads to another origin without https";
  return !config.allowRedirect || (await config.allowRedirect(new URL(to))) ? to : "allowRedirect refused it";
}
