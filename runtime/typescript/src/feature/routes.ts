// Searches a whole table for the actions that a path may reach. It errs towards more.

import type { CallTable, Entry } from "../core/call.js";
import { glob } from "../core/policy.js";
import { fits, matchSegments, patternOf, readingsOf, segmentsOf } from "../core/policy-paths.js";
import { type Endpoint, parseURL, type Server } from "../core/table.js";
import { cached } from "../core/value.js";

/** Reports whether every path of other is one of e too. A server then prefers other. */
function covers(e: Entry, other: Entry): boolean {
  const theirs = patternOf(other);
  return (!theirs.includes("**") || patternOf(e).includes("**")) && fits(e, readingsOf(theirs.replaceAll("*", "\0")));
}

const roughRoutes = /* @__PURE__ */ new WeakMap<CallTable, [key: string, method: string, pattern: string][]>();

/** Returns the bindings that are worth parsing, by patterns in which any variable may keep slashes. */
function roughMatches(table: CallTable, method: string, readings: string[][]): Entry[] {
  const routes = cached(roughRoutes, table, () =>
    table.routes.map(([key, route]): [string, string, string] => {
      const [, its = "", written = ""] = /^(\S*) ?([^?#]*)/.exec(route) ?? [];
      const pattern = table.api.connector ? "" : segmentsOf(written.replace(/\{[^}]*\}/g, "*")).join("/");
      return [key, its, `${pattern}*`]; // a connector may send to another path than the one that is written
    }),
  );
  const texts = readings.map((segments) => segments.join("/"));
  return routes
    .filter(([, its]) => routesTo(method, its))
    .filter(([, , pattern]) => texts.some((text) => glob(pattern, text)))
    .map(([key]) => table.entry(key));
}

/**
 * Returns the bindings that a server may take a request for, and errs towards more. The path is escaped, and
 * lies below the server's URL. Own is left out, and so are the bindings that a server would prefer it to.
 */
export function reached(table: CallTable, method: string, escaped: string, own?: Entry): Entry[] {
  const readings = readingsOf(escaped);
  const found = roughMatches(table, method, readings).filter((e) => fits(e, readings));
  const others = found.filter((e) => e.action !== own?.action);
  if (own && fits(own, readings)) return others.filter((e) => !covers(e, own));
  const exact = found.filter((e) => matchSegments(patternOf(e).split("/"), escaped.split("/")));
  return others.filter((e) => !exact.some((better) => covers(e, better) && !covers(better, e)));
}

/** Returns the bindings that a server may route a request to. The path is escaped, and below base or the API's server. */
export function reachedBy(table: CallTable, method: string, path: string, base?: Endpoint): Entry[] {
  const baseURL = base && new URL(base.prefix);
  const relative = readingsOf(path);
  const absolute = [pathOf(table.api.server), baseURL?.pathname ?? []]
    .flat()
    .flatMap((start) => readingsOf(start + path));
  const isHere = ({ server }: Entry): boolean =>
    !server?.host || Boolean(base?.loopback) || baseURL?.hostname === server.host.toLowerCase();
  return table.routes
    .filter(([, route]) => routesTo(method, route.replace(/ .*/s, "")))
    .map(([key]) => table.entry(key))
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

/** Reports whether text is an HTTP method in upper case. */
export function isMethod(method: string): boolean {
  return /^[A-Z\d_!#$%&'*+.^`|~-]+$/.test(method);
}

/**
 * Reports whether a pattern is a route that no action has. One with a {variable}, or that fills in
 * an action's, would seem to name that action and do nothing.
 */
export function namesRawRequests(table: CallTable, pattern: string): boolean {
  const route = routeOf(pattern, table.api.name);
  return route !== undefined && !/[{}?]/.test(route[1]) && reachedBy(table, ...route).length === 0;
}

/** Reports whether a pattern is a route that names a request, however either spells the path. */
export function namesRequest(pattern: string, source: string, method: string, path: string): boolean {
  const route = routeOf(pattern, source);
  if (!route || !(glob(route[0], method) || routesTo(method, route[0]))) return false;
  return readingsOf(path).some((segments) => glob(`/${segmentsOf(route[1]).join("/")}`, `/${segments.join("/")}`));
}
