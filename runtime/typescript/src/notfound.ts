import type { Exchange } from "./exchange.js";
import { chooseEndpoint, parseURL } from "./hosts.js";

/**
 * Names the request that a 404 answers, without its query or any path that may hold a credential. It
 * also says if the base URL lacks the path of the document's server.
 */
export function explainNotFound(x: Exchange, sent: string): [request: string, hint: string] {
  const { entry, config } = x;
  const { origin, pathname } = new URL(sent);
  const base = `${chooseEndpoint(x, false).prefix}/`;
  const isSecret = entry.adaptation?.variables || entry.security?.flat().some((c) => c.in === "path");
  let address = isSecret ? base + entry.path.slice(1) : origin + pathname;
  if (!base.startsWith(`${origin}/`)) address = origin; // a redirect's path may be signed
  const path = parseURL(config.api.server?.url ?? "/", origin)?.pathname.replace(/\/+$/, "") ?? "";
  const lacks = base === `${config.baseUrl?.prefix}/` && !path.includes("%7B") && !base.includes(`${path}/`);
  const hint = lacks ? `; the base URL lacks ${path}, the path of the document's server` : "";
  return [` for ${entry.method} ${address}`, hint];
}
