import { feature, type Input } from "./binding.js";
import { badArgument, type Failure, failure, InputError } from "./errors.js";
import { byteString, controlFault, hasControl, reservedQuery, verbatim } from "./escape.js";
import type { Exchange } from "./exchange.js";
import { chooseEndpoint } from "./hosts.js";
import { headerBytes } from "./limits.js";
import { countDotSegments, fill, pathFault, pathText } from "./path.js";
import { overlapOf } from "./policy.js";
import { isSecretHeader } from "./redact.js";
import { addCredentials } from "./security.js";
import { expand, type PairList } from "./style.js";
import { holds, isFile, type Path, type Value } from "./value.js";

/** An HTTP request in the making. */
export interface Draft {
  /** Of the path, escaped. */
  variables: Map<string, string>;
  /** From an input that is the whole query. */
  rawQuery: string;
  query: PairList | undefined;
  cookies: PairList | undefined;
  /** By lower-case name. */
  headers: Map<string, string>;
  contentType: string;
  /** The body, before it is encoded. */
  value: Value | undefined;
  /** Set if the query holds credentials, which a redirect must treat apart. */
  redirectQuery?: (query: string, abroad: boolean) => string;
  hasSecrets: boolean;
  /** Where a credential was given more directly than any header of the program's. */
  beatenHeaders?: string[];
}

export interface Rendered {
  method: string;
  url: string;
  headers: [string, string][];
  body: string | Blob | null;
  draft: Draft;
}

/** Turns the arguments and the credentials into a request. */
export function render(x: Exchange): Rendered {
  const r: Draft = {
    variables: new Map(),
    rawQuery: "",
    query: undefined,
    cookies: undefined,
    headers: new Map(),
    contentType: "",
    value: x.args.body,
    hasSecrets: false,
  };
  if (x.entry.accept) r.headers.set("accept", x.entry.accept);
  for (const [name, value] of Object.entries(x.entry.headers ?? {})) r.headers.set(name.toLowerCase(), value);
  const failures: Failure[] = [];
  for (const [input, value] of x.args.params) {
    const fault = holds(value, isFile) ? "cannot be a file" : addArgument(x, r, input, value);
    if (fault) failures.push(failure([input.name], "encoding", fault));
  }
  if (failures.length > 0) throw new InputError(x.entry.ref, failures);
  addCredentials(x, r);
  const { entry, link } = x;
  if (x.config.api.connector || entry.adaptation) feature(entry, "adaptRequest")(x, r);
  const body = entry.body && !link ? feature(entry, "renderBody")(x, r) : null;
  const headers = renderHeaders(x, r);
  const url = (link?.render ?? renderURL)(x, r);
  if (link) overlapOf(x)?.checkLink(x, url);
  return { method: link ? "GET" : entry.method, url: x.config.extras?.inURL(x, url) ?? url, headers, body, draft: r };
}

export function invalid(x: Exchange, path: Path, code: string, message: string): InputError {
  return new InputError(x.entry.ref, [failure(path, code, message)]);
}

export function checkSize(x: Exchange, what: string, size: number, limit: number): void {
  if (size > limit) throw invalid(x, [], "limit", `makes ${what} of ${size} bytes, over the limit of ${limit}`);
}

/** Adds one argument, and returns what is wrong with it. */
export function addArgument(x: Exchange, r: Draft, input: Input, given: Value): string | undefined {
  const value = x.entry.features.reshapeArgument?.(input, given) ?? given;
  if (input.in === "path") {
    r.variables.set(input.wire, pathText(x.entry, input, value));
    return pathFault(input, value);
  }
  if (input.in === "query") feature(x.entry, "query").addInput(r, input, value);
  else if (input.in === "querystring") feature(x.entry, "addQueryString")(r, input, value);
  else return addHeaderText(x, r, input, value);
  return undefined;
}

function addHeaderText(x: Exchange, r: Draft, input: Input, value: Value): string | undefined {
  const text = expand(x.entry, input, value, verbatim);
  if (input.in === "header") r.headers.set(input.wire, text);
  if (input.in === "cookie") feature(x.entry, "cookie").addInput(r, input, value);
  if (input.in === "contentType") r.contentType = text;
  return hasControl(text) ? controlFault : undefined;
}

function renderHeaders(x: Exchange, r: Draft): [string, string][] {
  const { headers, cookies } = r;
  for (const [name, value] of x.config.headers) {
    if (name !== "content-type" && !r.beatenHeaders?.includes(name)) headers.set(name, value); // the body has taken the first
    r.hasSecrets ||= isSecretHeader(name);
  }
  x.entry.features.idempotency?.addKey(x, headers);
  if (cookies?.pairs.length) headers.set("cookie", cookies.join(headers.get("cookie") ?? "", "; "));
  for (const [name, value] of headers) headers.set(name, byteString(value));
  checkSize(x, "headers", headerBytes(headers), x.config.limits.headerBytes);
  return [...headers];
}

function renderURL(x: Exchange, r: Draft): string {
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
  const credential = x.entry.security?.flat().find((c) => c.in === "path" && c.wire === name);
  if (!credential) throw invalid(x, [name], "required", "is required");
  throw badArgument(`its path needs the credential ${credential.scheme}; set it with the option secrets`, x.entry.ref);
}
