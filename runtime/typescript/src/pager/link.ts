// Pages whose responses link to the next, in the body or in a Link header.

import type { Draft, Exchange, Pager } from "../core/call.js";
import { PolicyError } from "../core/errors.js";
import { overlapOf } from "../core/policy.js";
import { chooseEndpoint } from "../core/request.js";
import { transportError } from "../core/response.js";
import { parseURL } from "../core/table.js";

/** Follows the URL that each page gives, in its body or its Link header. */
export const pagerLink: Pager = {
  name: "pager/link",
  // A link is fetched with a GET, so only a Link header or a declared one can stand for another method.
  next: ({ paging, method }, { link, inLinkHeader }) =>
    link && (method === "GET" || paging.kind === "nextUrl" || inLinkHeader) ? [link, "link"] : undefined,
};

/** Returns the first target in a Link header (RFC 8288) that has one of some relations, or "". */
export function findLink(header: string, ...wanted: string[]): string {
  for (const [, target = "", params = ""] of header.matchAll(/<([^<>]*)>((?:[^",]|"(?:[^"\\]|\\.)*")*)/g)) {
    for (const [param] of params.toLowerCase().matchAll(/(?:[^";]|"(?:[^"\\]|\\.)*")+/g)) {
      const relations = /^\s*rel\s*=(.*)/.exec(param)?.[1]?.split(/["\s]+/);
      if (relations?.some((relation) => wanted.includes(relation))) return target.trim();
    }
  }
  return "";
}

/** Returns the URL of a next-page link, which may not leave the origin or the policy. From is the last page's URL. */
export function linkURL(x: Exchange, r: Draft, link: string, from: string | undefined): string {
  const refuse = (fault: string): never => {
    x.last.unsent = true;
    throw transportError(x, `the link to the next page ${fault}`);
  };
  const { prefix } = chooseEndpoint(x, r.hasSecrets);
  const given = parseURL(x.entry.paging?.underBase ? underBase(link, prefix) : link, from ?? prefix);
  if (!given || given.username || given.password || given.href.length > x.config.limits.urlBytes) {
    return refuse("is not a usable URL");
  }
  const to = onBaseOrigin(x, given, prefix) ?? refuse("was not followed, because it leads to another origin");
  to.hash = "";
  if (r.redirectQuery) to.search = r.redirectQuery(to.search.slice(1), false);
  const forbidden = overlapOf(x)?.forbiddenAt(x, "GET", to);
  if (!forbidden) return to.href;
  const reason = `the link to the next page leads to ${forbidden}, which the policy does not allow`;
  throw new PolicyError("policy_denied", x.entry.ref, reason);
}

/** Puts the base URL's path before a link that is a path under it, unless the link has it already. */
function underBase(link: string, prefix: string): string {
  if (/^\?|^[^?]*\/\//.test(link)) return link;
  const [path, base] = [link.replace(/^\/?/, "/"), new URL(prefix).pathname.replace(/\/+$/, "")];
  return path.startsWith(`${base}/`) ? path : base + path;
}

/** A server behind a proxy links to its declared URL, or to its own host without https. */
export function onBaseOrigin({ entry, config }: Exchange, to: URL, prefix: string): URL | undefined {
  const base = new URL(prefix);
  if (to.origin === base.origin) return to;
  if (to.protocol === "http:" && to.host === base.host) return new URL(base.origin + to.pathname + to.search);
  const declared = parseURL((entry.server ?? config.api.server)?.url ?? "");
  const path = declared?.pathname.replace(/\/+$/, "") ?? "";
  if (to.origin !== declared?.origin || !to.pathname.startsWith(`${path}/`)) return undefined;
  return new URL(prefix + to.pathname.slice(path.length) + to.search);
}
