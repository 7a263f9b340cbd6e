// Says which actions a request that the document lacks may reach. It errs towards yes.

import type { Entry, Server } from "./binding.js";
import { type Endpoint, parseURL } from "./hosts.js";
import { fits, readingsOf, segmentsOf } from "./overlap.js";
import { glob } from "./policy.js";
import type { Table } from "./table.js";

/** Returns the bindings that a server may route a request to. The path is escaped, and below base or the API's server. */
export function reachedBy(table: Table, method: string, path: string, base?: Endpoint): Entry[] {
  const baseURL = base && new URL(base.prefix);
  const relative = readingsOf(path);
  const absolute = [pathOf(table.api.server), baseURL?.pathname ?? []]
    .flat()
    .flatMap((start) => readingsOf(start + path));
  const isHere = ({ server }: Entry): boolean =>
    !server?.host || Boolean(base?.loopback) || baseURL?.hostname === server.host.toLowerCase();
  return table
    .withMethod((declared) => routesTo(method, declared))
    .filter((e) => isHere(e) && (fits(e, relative) || fits(e, absolute, pathOf(e.server ?? table.api.server))));
}

/** Reports whether a server may hand a request with one method to an operation with another. */
function routesTo(method: string, declared: string): boolean {
  return method === declared || (method === "HEAD" && declared === "GET");
}

function pathOf(server: Server | undefined): string {
  return parseURL(server?.url ?? "", "http://localhost")?.pathname ?? "";
}

/** Splits a pattern of the form "METHOD /path", after any "name:" of the API. */
function routeOf(pattern: string, source: string): [method: string, path: string] | undefined {
  const bare = pattern.startsWith(`${source}:`) ? pattern.slice(source.length + 1) : pattern;
  const [, method = "", path] = /^(\S+) (\/.*)/s.exec(bare) ?? [];
  return path && isMethod(method) ? [method, path] : undefined;
}

export function isMethod(method: string): boolean {
  return /^[A-Z\d_!#$%&'*+.^`|~-]+$/.test(method);
}

/**
 * Reports whether a pattern is a route that no action has. One with a {variable}, or that fills in
 * an action's, would seem to name that action and do nothing.
 */
export function namesRawRequests(table: Table, pattern: string): boolean {
  const route = routeOf(pattern, table.api.name);
  return route !== undefined && !/[{}?]/.test(route[1]) && reachedBy(table, ...route).length === 0;
}

/** Reports whether a pattern is a route that names a request, however either spells the path. */
export function namesRequest(pattern: string, source: string, method: string, path: string): boolean {
  const route = routeOf(pattern, source);
  if (!route || !(glob(route[0], method) || routesTo(method, route[0]))) return false;
  return readingsOf(path).some((segments) => glob(`/${segmentsOf(route[1]).join("/")}`, `/${segments.join("/")}`));
}
