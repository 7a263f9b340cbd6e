// Turns a call's arguments and credentials into an HTTP request.

import type { Config, Draft, Entry, Exchange, Given, HeaderInputs, Rendered } from "./call.js";
import { headerBytes } from "./call.js";
import { badArgument, type Failure, failure, InputError } from "./errors.js";
import { writeJSON } from "./json.js";
import { theHeader } from "./request-credentials.js";
import { PairList, pieces, plainText, writeForm } from "./request-style.js";
import { valuesFor } from "./schema-input.js";
import type { Credential, Endpoint, Input, Server } from "./table.js";
import { countDotSegments, fill, isLoopback, pageURL, parseEndpoint, stepOf, takesSecrets } from "./table.js";
import type { Escaping } from "./text.js";
import { byteString, controlFault, encode, hasControl, literally, reservedQuery, strictly, verbatim } from "./text.js";
import { cached, holds, isFile, isObject, itemsOf, type Path, type Value } from "./value.js";

/** Turns the arguments and the credentials into a request. */
export function render(x: Exchange): Rendered {
  const r: Draft = {
    variables: new Map(),
    rawQuery: "",
    headers: new Map(),
    contentType: "",
    value: x.args.body,
    hasSecrets: false,
    overriddenHeaders: [],
    signers: [],
  };
  if (x.entry.accept) r.headers.set("accept", x.entry.accept);
  for (const [name, value] of Object.entries(x.entry.headers ?? {})) r.headers.set(name.toLowerCase(), value);
  const failures: Failure[] = [];
  for (const [input, value] of x.args.params) {
    const fault = valuesFor(x.config, x.entry).add(x, r, input, value);
    if (fault) failures.push(failure([input.name], "encoding", fault));
  }
  if (failures.length > 0) throw new InputError(x.entry.ref, failures);
  const { entry, link } = x;
  x.config.stages.addCredentials(x, r);
  const body = entry.body && !link ? stepOf(entry, "renderBody")(x, r) : null;
  finishHeaders(x, r);
  const url = (link?.render ?? renderURL)(x, r);
  const method = link ? "GET" : entry.method;
  return { method, url: x.config.extras?.inURL(x, url) ?? url, headers: r.headers, body, draft: r };
}

export function invalid(x: Exchange, path: Path, code: string, message: string): InputError {
  return new InputError(x.entry.ref, [failure(path, code, message)]);
}

export function checkSize(x: Exchange, what: string, size: number, limit: number): void {
  if (size > limit) throw invalid(x, [], "limit", `makes ${what} of ${size} bytes, over the limit of ${limit}`);
}

/** Adds one argument, and returns what is wrong with it. */
export function addArgument(x: Exchange, r: Draft, input: Input, given: Value): string | undefined {
  if (holds(given, isFile)) return "cannot be a file";
  const value = x.entry.steps.reshapeArgument?.(input, given) ?? given;
  if (input.in === "path") {
    r.variables.set(input.wire, pathText(x.entry, input, value));
    return pathFault(input, pieces(value, false, verbatim));
  }
  if (input.in === "query") (x.entry.steps.query?.addInput ?? addToQuery)(r, input, value);
  else if (input.in === "querystring") stepOf(x.entry, "addQueryString")(r, input, value);
  else return stepOf(x.entry, "headerInputs").add(x, r, input, value);
  return undefined;
}

/** Handles the inputs that go in a header, a cookie or the Content-Type. */
export const headerInputs: HeaderInputs = {
  // The program's header replaces an input, and in a browser the cookies are the browser's.
  isSupplied: ({ config }, input) =>
    Boolean(input.in === "header" ? config.headers.get(input.wire) : input.in === "cookie" && pageURL()),
  add(x, r, input, value) {
    const text = expand(x.entry, input, value, verbatim);
    if (input.in === "header") r.headers.set(input.wire, text);
    if (input.in === "cookie") stepOf(x.entry, "cookie").addInput(r, input, value);
    if (input.in === "contentType") r.contentType = text;
    return hasControl(text) ? controlFault : undefined;
  },
};

function finishHeaders(x: Exchange, r: Draft): void {
  const { headers } = r;
  for (const [name, value] of x.config.headers) {
    if (name !== "content-type" && !r.overriddenHeaders.includes(name)) headers.set(name, value); // the body has taken the first
  }
  x.entry.steps.idempotency?.addKey(x, headers);
  x.entry.steps.cookie?.finish(r);
  headers.forEach((value, name) => void headers.set(name, byteString(value)));
  checkSize(x, "headers", headerBytes(headers), x.config.limits.headerBytes);
}

export function renderURL(x: Exchange, r: Draft): string {
  const { route } = x.entry;
  const base = chooseEndpoint(x, r.hasSecrets);
  const variable = (name: string): string => r.variables.get(name) ?? missingVariable(x, name);
  const path = fill(route.path, variable);
  const fixed = fill(route.query, (name) => reservedQuery(variable(name)));
  if (countDotSegments(path) > route.dots)
    throw invalid(x, [], "encoding", 'must not add up to "." or ".." as a path segment');
  const given = fixed + (fixed && r.rawQuery && "&") + r.rawQuery;
  const query = r.query?.join(given, "&") ?? given;
  const url = base.prefix + path + (query && `?${query}`);
  checkSize(x, "a URL", url.length, x.config.limits.urlBytes);
  return url;
}

function missingVariable(x: Exchange, name: string): never {
  x.entry.steps.rareSecrets?.explainMissing(x, name);
  throw invalid(x, [name], "required", "is required");
}

const declared = /* @__PURE__ */ new WeakMap<Server, Endpoint | string>();

function declaredEndpoint(server: Server): Endpoint | string {
  return cached(declared, server, () => (server.placeholder ? "" : parseEndpoint(server.url || "/")));
}

/** Returns the base URL of a call. It refuses one from the source that would take credentials unencrypted. */
export function chooseEndpoint(x: Exchange, hasSecrets: boolean): Endpoint {
  const { baseUrl, api } = x.config;
  const usual = !x.entry.steps.findServer && !x.entry.server && (baseUrl ?? declaredEndpoint(api.server ?? {}));
  if (typeof usual === "object" && (baseUrl || usual.prefix.startsWith("https:"))) return usual;
  return stepOf(x.entry, "findServer")(x, hasSecrets);
}

/** Does the work of `chooseEndpoint` unless an operation's server is its API's, and is a whole https URL. */
export function findServer({ config, entry }: Exchange, hasSecrets: boolean): Endpoint {
  const server = entry.server ?? config.api.server ?? {};
  const host = server.host?.toLowerCase();
  const { baseUrl } = config;
  const override = config.serverUrls.get(host ?? "");
  if (override) return override;
  if (baseUrl && (!host || isLoopback(baseUrl))) {
    return server.suffix ? { prefix: baseUrl.prefix + server.suffix } : baseUrl;
  }
  const own = declaredEndpoint(server);
  let reason = server.url ? `its server "${server.url}" is relative or a placeholder` : "the API names no server";
  if (typeof own !== "string") {
    if (!hasSecrets || takesSecrets(own)) return own;
    reason = `credentials go to ${own.prefix} unencrypted only if it is given as one`;
  }
  const option = host ? `serverUrls: { "${host}": url }` : "baseUrl";
  throw badArgument(`a base URL is needed, because ${reason}; set one with the option ${option}`, entry.ref);
}

/** Says how a path value could change the route, if it could. */
export function pathFault(input: Input, raw: string[]): string | undefined {
  if (!raw.some(Boolean)) return "must not be empty";
  if (raw.some(countDotSegments)) return 'must not have "." or ".." as a path segment';
  return input.slash === "refuse" && /[/\\]/.test(raw.join()) ? "must not hold a slash or a backslash" : undefined;
}

export function pathText(e: Entry, input: Input, value: Value): string {
  const marks = (input.allowReserved ? "!$&'()*+,;=:@" : "") + (input.slash === "keep" ? "/" : "");
  const write: Escaping = (text) => encode(text, marks);
  return expand(e, input, value, write);
}

/** Writes the value of a path's variable or of a header. */
function expand(e: Entry, input: Input, value: Value, write: Escaping): string {
  return e.steps.expandInStyle?.(input, value, write) ?? pieces(value, input.explode, write).join();
}

/** Writes an input as `query` does in the style "form", exploded. */
function addToQuery(r: Draft, input: Input, value: Value): void {
  for (const [key, member] of isObject(value) ? value : [[input.wire, value] as const]) {
    for (const item of itemsOf(member)) if (item !== null || value === null) addField(r, key, plainText(item));
  }
}

/** Adds to the query a key and a text that are not yet escaped. */
export function addField(r: Draft, key: string, text: string): void {
  r.rawQuery += `${r.rawQuery && "&"}${strictly(key)}=${strictly(text)}`;
}

/** What puts inputs and credentials in the query. */
export const query = {
  addInput(r: Draft, input: Input, value: Value): void {
    queryPairs(r).write(input.wire, value, input);
  },
  addSecret(r: Draft, key: string, value: string): void {
    queryPairs(r).set(key, value);
    const earlier = r.redirectQuery;
    r.redirectQuery = (query, crossOrigin) =>
      redirectQuery(earlier?.(query, crossOrigin) ?? query, key, value, crossOrigin);
  },
};

function queryPairs(r: Draft): PairList {
  r.query ??= new PairList();
  return r.query;
}

/** Gives a redirect's query a credential at its own origin, and takes out one that a Location echoes to another. */
function redirectQuery(query: string, key: string, value: string, crossOrigin: boolean): string {
  const others = query.split("&").filter((field) => field && new URLSearchParams(field).get(key) !== value);
  return (crossOrigin ? others : [...others, `${strictly(key)}=${strictly(value)}`]).join("&");
}

/** Adds an input that is the whole query. */
export function addQueryString(r: Draft, input: Input, value: Value): void {
  if (input.style === "json") r.rawQuery = strictly(writeJSON(value));
  else if (isObject(value)) writeForm(queryPairs(r), value);
  else r.rawQuery = literally(plainText(value));
}

/** What puts inputs and credentials in cookies. */
export const cookie = {
  addInput(r: Draft, input: Input, value: Value): void {
    cookiesOf(r).write(input.wire, value, input);
  },
  addSecret(r: Draft, key: string, value: string, x: Exchange): void {
    cookiesOf(r).set(key, value);
    const header = (r.overriddenHeaders.includes("cookie") ? r.headers : x.config.headers).get("cookie");
    if (!header || !hasCookie(header, key)) return;
    // It was given more directly than the cookie of that name in the program's header.
    const others = header.split(";").filter((text) => text.trim() && !hasCookie(text, key));
    r.headers.set("cookie", others.map((text) => text.trim()).join("; "));
    r.overriddenHeaders.push("cookie");
  },
  finish({ headers, cookies }: Draft): void {
    if (cookies?.pairs.length) headers.set("cookie", cookies.join(headers.get("cookie") ?? "", "; "));
  },
  /** Returns the program's Cookie header, if that holds the credential. */
  headerAt({ headers, given }: Config, place: Credential): Given | undefined {
    const holdsIt = place.in === "cookie" && hasCookie(headers.get("cookie") ?? "", place.wire);
    return holdsIt ? given.get(`${theHeader}cookie`) : undefined;
  },
};

function hasCookie(header: string, name: string): boolean {
  return header.split(";").some((text) => text.split("=")[0]?.trim() === name);
}

const cookieOctets: Escaping = (text) => encode(text, "!#$%&'()*+/:<=>?@[]^`{|}");

function cookiesOf(r: Draft): PairList {
  r.cookies ??= new PairList(false, cookieOctets);
  return r.cookies;
}

/** What an operation that declares an idempotency header needs. */
export const idempotency = { isKey, chooseKey, addKey };

export const keyHeader = "idempotency-key";

function isKey(e: Entry, input: Input): boolean {
  return input.in === "header" && input.wire === e.idempotencyHeader?.toLowerCase();
}

/** Settles the key that every attempt of the call sends. */
function chooseKey(x: Exchange): void {
  const name = x.entry.idempotencyHeader?.toLowerCase();
  if (!name) return;
  const { headers } = x.config;
  const given = x.args.params.find(([input]) => isKey(x.entry, input))?.[1] ?? null;
  x.key ||= headers.get(name) || headers.get(keyHeader) || plainText(given) || newKey();
}

function addKey({ key, entry }: Exchange, headers: Map<string, string>): void {
  if (!key || !entry.idempotencyHeader) return;
  headers.delete(keyHeader);
  headers.set(entry.idempotencyHeader.toLowerCase(), key);
}

/** Returns a random UUID, the form that some servers insist on. A page without https has no randomUUID. */
export function newKey(): string {
  const random = crypto.getRandomValues(new Uint8Array(36));
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (kind, at: number) => {
    const byte = random[at] ?? 0;
    return (kind === "x" ? byte % 16 : 8 + (byte % 4)).toString(16);
  });
}
