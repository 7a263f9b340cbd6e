import { TangramError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { pageURL } from "./hosts.js";
import { followRedirects, isRead, isRedirect } from "./redirect.js";
import { type Rendered, render } from "./render.js";

export async function sendHTTP(x: Exchange): Promise<Response> {
  const request = render(x);
  const { method, ref } = x.entry;
  if (!x.config.fetch && (isRead(method) ? request.body !== null : /^(TRAC[EK]|CONNECT)$/.test(method))) {
    const what = isRead(method) ? `a ${method} with a body` : method;
    throw new TangramError(
      "unsupported_requirement",
      `fetch cannot send ${what}; set the option fetch to one that can`,
      ref,
    );
  }
  const response = await roundTrip(x, request);
  return isRedirect(response.status) ? followRedirects(x, request, response) : response;
}

export function roundTrip(
  { config, entry, controller }: Exchange,
  { url, headers, body }: Rendered,
): Promise<Response> {
  // A browser hides a redirect that it does not follow.
  const redirect = pageURL() ? "follow" : "manual";
  const init: RequestInit = { method: entry.method, headers, body, redirect, signal: controller.signal };
  if (config.credentials) init.credentials = config.credentials;
  return (config.fetch ?? fetch)(url, init);
}
