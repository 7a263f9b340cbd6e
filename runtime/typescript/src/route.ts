// Says which actions a request that the document lacks may reach. It errs towards yes.

import type { Entry, Server } from "./binding.js";
import { type Endpoint, parseURL } from "./hosts.js";
import { fill } from "./path.js";
import { namesMatch } from "./policy.js";
import type { Table } from "./table.js";

/** Returns the bindings that a server may route a request to. The path is escaped, and below base or the API's server. */
export function reachedBy(table: Table, method: string, path: string, base?: Endpoint): Entry[] {
  const baseURL = base && new URL(base.prefix);
  const relative = spellings(path);
  const absolute = [pathOf(table.api.server), baseURL?.pathname ?? []]
    .flat()
    .flatMap((start) => spellings(start + path));
  const isHere = ({ server }: Entry): boolean =>
    !server?.host || Boolean(base?.loopback) || baseURL?.hostname === server.host.toLowerCase();
  return table
    .withMethod((declared) => routesTo(method, declared))
    .filter((e) => isHere(e) && (fits(e, "", relative) || fits(e, pathOf(e.server ?? table.api.server), absolute)));
}

/** Reports whether a server may hand a request with one method to an operation with another. */
function routesTo(method: string, declared: string): boolean {
  return method === declared || (method === "HEAD" && declared === "GET");
}

function pathOf(server: Server | undefined): string {
  return parseURL(server?.url ?? "", "http://localhost")?.pathname ?? "";
}

/** Returns the paths that servers may take one for: with "%2F" as a slash or not, and with or without a suffix. */
function spellings(escaped: string): string[] {
  const whole = escaped.replace(/%(2F|5C)/gi, "%25$1");
  return [foldPath(escaped), foldPath(whole)].flatMap((path) => [path, path.replace(/\.[^./]*$/, "")]);
}

/** Removes what some servers ignore: escapes, case, ";parameters" and empty segments. */
function foldPath(escaped: string): string {
  const segments = unescapePath(escaped).toLowerCase().split(/[/\\]/);
  return segments.map((segment) => segment.replace(/;.*/s, "")).reduce((path, name) => path + (name && `/${name}`), "");
}

/** Decodes each escape, also beside one that is broken or is not UTF-8. */
export function unescapePath(escaped: string): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const bytesOf = (run: string): Uint8Array =>
    Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
  return escaped.replace(/(%[\da-f]{2})+/gi, (run) => decoder.decode(bytesOf(run)));
}

/** Reports whether one of a path's spellings fits a binding's template, put after prefix. */
function fits(e: Entry, prefix: string, spelt: string[]): boolean {
  const pattern = foldPath(prefix + fill(e.route.path, () => "*"));
  const spans = e.inputs.some((input) => input.slash === "keep");
  // With as many slashes on each side, no variable can take one.
  const isAsDeep = (path: string): boolean => path.split("/").length === pattern.split("/").length;
  return spelt.some((path) => (spans || isAsDeep(path)) && matches(pattern, path));
}

function matches(pattern: string, text: string): boolean {
  return pattern === text || namesMatch(pattern, "", [text]);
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
  if (!route || !(matches(route[0], method) || routesTo(method, route[0]))) return false;
  return spellings(path).some((spelt) => matches(foldPath(route[1]), spelt));
}
