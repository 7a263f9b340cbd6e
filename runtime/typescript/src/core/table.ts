// The call table's format, and the paths and servers in it. docs/reference/call-table.md explains each key.

import { damaged } from "./errors.js";
import { parseJSON } from "./json.js";
import { literally } from "./text.js";
import type { JSONType } from "./value.js";

/** The format of the call tables that this runtime reads. */
export type TableFormat = "1";

export function checkFormat(format: unknown): void {
  if (format !== "1") throw damaged(`its format is ${JSON.stringify(format) ?? "missing"} and this runtime reads "1"`);
}

export interface API {
  name: string;
  package: string;
  digest: string;
  origin: string;
  server?: Server;
  tokenEnv?: string;
  basicEnv?: string;
  /** The policy that was given at generation denies some action. */
  denies?: boolean;
  /** Its pins, rules and hidden fields. */
  scopes?: Record<string, unknown>[];
  schemes?: Scheme[];
  blocked?: string;
  formerly?: Record<string, string>;
  /** Tells a failure from a success where both have a 2xx status. */
  success?: { path?: string[]; equals?: unknown };
  /** These two, like `stream` and `adaptation` in a binding, are declared in full by the code that reads them. */
  pageNames?: object;
  connector?: object;
  /** Of a request that the document lacks. */
  security?: Credential[][];
}

/** Where the source says that requests go. */
export interface Server {
  url?: string;
  placeholder?: boolean;
  /** Set if it is not the root server's. */
  host?: string;
  /** What its path adds to the root server's. */
  suffix?: string;
}

export interface Scheme {
  name?: string;
  kind?: string;
  token?: boolean;
  env?: string;
  tokenUrl?: string;
  refreshUrl?: string;
  otherEnv?: string;
  modifier?: boolean;
  /** Names the part that signs with its secret, which is then not sent. */
  signer?: string;
  /** Configures a part that is asked about every request. */
  signing?: { part: string; settings: Record<string, string> };
  /** Where its secret goes in an operation that does not list it. */
  in?: string;
  wire?: string;
  prefix?: string;
}

/** Where a scheme's secret goes. */
export interface Credential {
  scheme: string;
  in: string;
  wire: string;
  prefix?: string;
  scopes?: string[];
}

/** What a call may do to the system behind the API. */
export type Effect = "Stateless" | "Reversible" | "Irreversible";

/** One HTTP operation that carries out an action. */
export interface Binding {
  readonly id: string;
  readonly actionId: string;
  /** Resource.Action. */
  readonly action: string;
  readonly operationId: string;
  readonly method: string;
  readonly path: string;
  readonly effect: Effect;
  readonly idempotent: boolean;
  readonly needsConfirmation: boolean;
  readonly privileges: readonly string[];
  /** The API's short name. */
  readonly source: string;
}

export interface Serialization {
  style?: string;
  explode?: boolean;
  allowReserved?: boolean;
  contentType?: string;
  itemDelimiters?: string;
}

export interface Input extends Serialization {
  name: string;
  in: "path" | "query" | "querystring" | "header" | "cookie" | "field" | "body" | "contentType";
  wire: string;
  required?: boolean;
  schema?: Schema;
  slash?: string;
  inQuotes?: boolean;
}

export interface Body {
  contentType?: string;
  encoding: string;
  required?: boolean;
  schema?: Schema;
  flat?: boolean;
  fields?: Record<string, Serialization>;
  files?: string[];
  orEmpty?: boolean;
  orMultipart?: boolean;
  lines?: boolean;
  mergePatch?: boolean;
}

/** What a policy's lists say of one binding. */
export interface Grant {
  allow?: boolean;
  confirmed?: boolean;
  deny?: boolean;
}

/** A binding as the call table has it. */
export interface RawEntry {
  id: string;
  action: string;
  ref: string;
  operationId: string;
  method: string;
  path: string;
  template?: string;
  effect: Effect;
  likelyRead?: boolean;
  idempotent?: boolean;
  confirm?: boolean;
  privileges?: string[];
  policy?: Grant;
  inputs?: Input[];
  body?: Body;
  readOnly?: string[];
  returned?: string[];
  headers?: Record<string, string>;
  dropsReadOnly?: boolean;
  accept?: string;
  result?: "json" | "text" | "binary";
  resultTypes?: string[];
  resultForm?: Record<string, string>;
  fields?: string[];
  mixed?: boolean;
  failure?: { flags?: string[]; errors?: string[] };
  responses?: Record<string, Schema>;
  redirects?: number[];
  server?: Server;
  security?: Credential[][];
  overlaps?: string[];
  overlapsAny?: boolean;
  idempotencyHeader?: string;
  retry?: RetrySpec;
  paging?: Paging;
  polling?: object;
  stream?: { accept?: string; when?: string[] };
  adaptation?: { variables?: unknown[]; defaults?: unknown[]; mail?: object; mailText?: boolean; view?: object };
}

interface RetrySpec {
  disabled?: boolean;
  statuses?: string[];
  initialMs?: number;
  maxMs?: number;
}

/** A binding's `paging` in the call table. */
export interface Paging {
  kind: "cursor" | "lastId" | "offset" | "page" | "nextUrl" | "link" | "unknown";
  declared?: boolean;
  items?: string[];
  required?: boolean;
  input?: string[];
  back?: string[];
  positions?: string[][];
  start?: number;
  echoes?: boolean;
  startUnknown?: boolean;
  size?: string[];
  defaultSize?: number;
  next?: string[];
  header?: string;
  underBase?: boolean;
  linked?: boolean;
  more?: string[];
  last?: string[];
  total?: string[];
  pages?: string[];
}

/** A schema as the call table has it. A missing one admits everything. */
export type Schema = Keywords | boolean | undefined;

type Limit = number | bigint;

export interface Keywords {
  $ref?: string;
  type?: JSONType | "integer" | (JSONType | "integer")[];
  quoted?: boolean;
  enum?: unknown[];
  const?: unknown;

  minimum?: Limit;
  maximum?: Limit;
  exclusiveMinimum?: Limit;
  exclusiveMaximum?: Limit;
  multipleOf?: Limit;

  minLength?: Limit;
  maxLength?: Limit;
  pattern?: string;
  patternSource?: string;

  minItems?: Limit;
  maxItems?: Limit;
  prefixItems?: Schema[];
  items?: Schema;
  uniqueItems?: boolean;
  contains?: Schema;
  minContains?: Limit;
  maxContains?: Limit;

  minProperties?: Limit;
  maxProperties?: Limit;
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema;
  propertyNames?: Schema;
  required?: string[];
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
  readOnlyProperties?: string[];
  writeOnlyProperties?: string[];
  strayNulls?: boolean;
  neverNull?: string[];

  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  discriminator?: { property: string; mapping: Record<string, number>; defaults?: string[] };
}

export function describe(api: API, e: RawEntry): Binding {
  return {
    id: e.id,
    actionId: e.action,
    action: e.ref,
    operationId: e.operationId,
    method: e.method,
    path: e.path,
    effect: e.effect,
    idempotent: Boolean(e.idempotent),
    needsConfirmation: Boolean(e.confirm),
    privileges: [...(e.privileges ?? [])],
    source: api.name,
  };
}

/** Reads a piece of the table, which is JSON text or is parsed already. */
export function parseEntry<T>(what: string, piece: unknown): T {
  if (piece === undefined) throw damaged(`${what} is missing`);
  try {
    return (typeof piece === "string" ? parseJSON(piece) : piece) as T;
  } catch {
    throw damaged(`${what} is not JSON`);
  }
}

/** Returns a step that a binding cannot go without. */
export function stepOf<S, Name extends keyof S>(e: { ref: string; steps: S }, name: Name): NonNullable<S[Name]> {
  const found = e.steps[name];
  if (!found) throw damaged(`${e.ref} came without ${String(name)}`);
  return found;
}

/** A path and a query. Each is escaped text at the even places, and variables between. */
interface Template {
  path: string[];
  query: string[];
  /** The dot segments in its own text. */
  dots: number;
}

export function parseTemplate(text: string): Template {
  const [first = "", ...rest] = text.split("?");
  const path = first.replace(/^(?=[^/])/, "/");
  const parse = (part: string): string[] =>
    part.split(/\{([^}]*)\}/).map((piece, i) => (i % 2 ? piece : literally(piece)));
  return { path: parse(path), query: parse(rest.join("?")), dots: countDotSegments(path) };
}

/** Writes a template with the text that each variable has. */
export function fill(parts: string[], variable: (name: string) => string): string {
  return parts.reduce((text, part, i) => text + (i % 2 && part ? variable(part) : part), "");
}

/**
 * Counts the segments that a server may read as "." or "..". Some take a backslash for a slash,
 * and some ignore what follows a semicolon.
 */
export function countDotSegments(path: string): number {
  return path.includes(".") ? path.split(/[/\\]/).filter((segment) => /^\.\.?(;|$)/.test(segment)).length : 0;
}

/** A URL that paths are appended to. */
export interface Endpoint {
  /** With no slash at its end. */
  prefix: string;
}

export function isLoopback({ prefix }: Endpoint): boolean {
  return /^https?:\/\/(localhost|127(\.\d+){3}|\[::(1|ffff:7f..:\w+)\])(:|\/|$)/.test(prefix);
}

/** Reports whether credentials may go to an endpoint without the program's say-so. */
export function takesSecrets(to: Endpoint): boolean {
  return (
    to.prefix.startsWith("https:") || isLoopback(to) || new URL(to.prefix).origin === parseURL(pageURL() ?? "")?.origin
  );
}

interface Browser {
  document?: { baseURI: string };
  location?: { href: string };
  importScripts?: unknown;
}

/** Returns the URL of the page or the worker, and nothing outside a browser. */
export function pageURL(): string | undefined {
  const scope = globalThis as Browser;
  return scope.importScripts ? scope.location?.href : scope.document?.baseURI;
}

export function parseURL(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** Returns the endpoint, or what is wrong. That never quotes the URL, which may hold a secret. */
export function parseEndpoint(text: string): Endpoint | string {
  const url = text ? parseURL(text, pageURL()) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    return "must be an http or https URL, such as https://api.example.com/v1";
  if (url.username || url.password) return "must not hold a user or a password: give them as credentials";
  if (url.search || url.hash) return "must not have a query or a fragment";
  return { prefix: url.origin + url.pathname.replace(/\/+$/, "") };
}
