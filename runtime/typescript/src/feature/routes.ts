// Searches a whole table for the actions that a path may reach. It errs towards more.

import type { CallTable, Draft, Entry, Exchange } from "../core/call.js";
import { glob } from "../core/policy.js";
import { addArgument } from "../core/request.js";
import { type Endpoint, fill, isLoopback, parseURL, type Server } from "../core/table.js";
import { reservedQuery, unescapePath } from "../core/text.js";
import { cached } from "../core/value.js";
import { fits, matchSegments, pathBelow, patternOf, readingsOf, segmentsOf } from "../transport/overlap.js";

/** Returns the path at which a binding's server lies. */
type Mount = (e: Entry) => string;

/** Reports whether every path of other is one of e too. A server then prefers other. */
function covers(e: Entry, other: Entry, at: Mount): boolean {
  const theirs = at(other) + patternOf(other);
  const isWider = theirs.includes("**") && !patternOf(e).includes("**");
  return !isWider && fits(e, readingsOf(theirs.replaceAll("*", "\0")), at(e));
}

/** Returns the query that a call's arguments make. Rendering reports any fault in them. */
export function sentQuery(x: Exchange): string {
  const r = { variables: new Map(), headers: new Map(), rawQuery: "" } as Draft; // all that arguments write to
  for (const [input, value] of x.args.params) addArgument(x, r, input, value);
  const given = `${fill(x.entry.route.query, (name) => reservedQuery(r.variables.get(name) ?? ""))}&${r.rawQuery}`;
  return r.query?.join(given, "&") ?? given;
}

/** Reads a query as the most lenient server does: decoded, in lower case, and with a[b] as a. */
function lenientFields(query: string): [key: string, value: string][] {
  const read = (text: string): string => unescapePath(text.replaceAll("+", " ")).trim().toLowerCase();
  return (query.match(/[^&;]+/g) ?? []).map((field) => {
    const [key = "", ...value] = field.split("=");
    return [read(key).split("[")[0] ?? "", read(value.join("="))];
  });
}

/** Reports whether a query has every field of the one in the entry's path. */
function fitsQuery(e: Entry, query: string): boolean {
  const [fields, wanted] = [lenientFields(query), lenientFields(fill(e.route.query, () => "*"))];
  return wanted.every(([name, pattern]) => fields.some(([key, value]) => key === name && glob(pattern || "*", value)));
}

const roughRoutes = /* @__PURE__ */ new WeakMap<CallTable, [key: string, method: string, pattern: string][]>();

/** Returns the bindings that are worth parsing, by patterns that fit below any server, and with any slashes. */
function roughMatches(table: CallTable, method: string, readings: string[][]): Entry[] {
  const routes = cached(roughRoutes, table, () =>
    table.routes.map(([key, route]): [string, string, string] => {
      const [, its = "", written = ""] = /^(\S*) ?([^?#]*)/.exec(route) ?? [];
      const pattern = table.api.connector ? "" : segmentsOf(written.replace(/\{[^}]*\}/g, "*")).join("/");
      return [key, its, `*${pattern}*`]; // a connector may send to another path than the one that is written
    }),
  );
  const texts = readings.map((segments) => segments.join("/"));
  return routes
    .filter(([, its]) => routesTo(method, its))
    .filter(([, , pattern]) => texts.some((text) => glob(pattern, text)))
    .map(([key]) => table.entry(key));
}

/** Returns what a binding's server adds to the path of the API's. */
function suffixOf(e: Entry): string {
  return e.server?.suffix ?? "";
}

/** Returns the path of a binding's server, less its suffix. */
function rootOf(e: Entry, serverPath: string): string {
  const [path, suffix] = [serverPath.replace(/\/+$/, ""), suffixOf(e)];
  return path.endsWith(suffix) ? path.slice(0, path.length - suffix.length) : path;
}

/** Returns the other bindings that a server may take a call for. Its path is escaped. */
export function spelled(table: CallTable, x: Exchange, escaped: string): Entry[] {
  return reached(table, x.entry, x.entry.method, suffixOf(x.entry) + escaped, sentQuery(x));
}

/** Returns the other bindings that a link or a redirect may lead to, from a call of own to base. */
export function linked(table: CallTable, own: Entry, method: string, to: URL, base: URL): Entry[] {
  const escaped = pathBelow(rootOf(own, base.pathname), to.pathname);
  return escaped ? reached(table, own, method, escaped, to.search.slice(1)) : [];
}

/**
 * Returns the bindings that a server may take a request for, and errs towards more. The path is escaped, and lies
 * below own's server less its suffix. Own is left out, and so are the bindings that a server would prefer it to.
 */
function reached(table: CallTable, own: Entry, method: string, escaped: string, query: string): Entry[] {
  const declared: Mount = (e) => pathOf(e.server ?? table.api.server).replace(/\/+$/, "");
  const whole = rootOf(own, declared(own)) + escaped;
  const entries = roughMatches(table, method, [escaped, whole].flatMap(readingsOf));
  const moved = rivalsOf(own, entries, escaped, query, suffixOf); // as a base URL moves every server
  const found = [...moved, ...rivalsOf(own, entries, whole, query, declared)];
  return entries.filter((e) => found.includes(e));
}

/** Returns those of the entries that a request of own may reach, with servers mounted in one way. */
function rivalsOf(own: Entry, entries: Entry[], escaped: string, query: string, at: Mount): Entry[] {
  const readings = readingsOf(escaped);
  const found = entries.filter((e) => fits(e, readings, at(e)));
  const exact = found.filter((e) => matchSegments((at(e) + patternOf(e)).split("/"), escaped.split("/")));
  const fixed = fill(own.route.query, () => "\0");
  return found.filter((e) => {
    if (e.action === own.action) return false;
    if (fitsQuery(e, query) && !fitsQuery(e, fixed)) return true;
    if (fits(own, readings, at(own))) return !covers(e, own, at);
    return !exact.some((better) => covers(e, better, at) && !covers(better, e, at));
  });
}

/** Returns the bindings that a server may route a request to. The path is escaped, and below base or the API's server. */
export function reachedBy(table: CallTable, method: string, path: string, base?: Endpoint): Entry[] {
  const baseURL = base && new URL(base.prefix);
  const relative = readingsOf(path);
  const absolute = [pathOf(table.api.server), baseURL?.pathname ?? []]
    .flat()
    .flatMap((start) => readingsOf(start + path));
  const isHere = ({ server }: Entry): boolean =>
    !server?.host || Boolean(base && isLoopback(base)) || baseURL?.hostname === server.host.toLowerCase();
  return table.routes
    .filter(([, route]) => routesTo(method, route.replace(/ [\s\S]*/, "")))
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
  const [, method = "", path] = /^(\S+) (\/[\s\S]*)/.exec(bare) ?? [];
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
