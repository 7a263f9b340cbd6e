import type { checkResponse } from "./check.js";
import type { Adaptation, Connector } from "./connector.js";
import { damaged } from "./errors.js";
import type { Exchange } from "./exchange.js";
import type * as optional from "./features.js";
import type { Arguments } from "./input.js";
import { parseJSON } from "./json.js";
import type { PageNames, Paging } from "./page.js";
import { parseTemplate, type Template } from "./path.js";
import type { Refine } from "./refine.js";
import type { RetrySpec } from "./retry.js";
import type { Schema } from "./schema.js";
import type { StreamSpec } from "./stream.js";
import type { SuccessTest } from "./success.js";
import { cached } from "./value.js";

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
  schemes?: Scheme[];
  blocked?: string;
  success?: SuccessTest;
  pageNames?: PageNames;
  connector?: Connector;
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
  stream?: StreamSpec;
  adaptation?: Adaptation;
}

/** The code that only some bindings need. A binding brings it along, so that other bundles go without. */
export interface Features extends Partial<typeof optional> {
  /** Only a whole table has this, and the responses' schemas. */
  checkResponse?: typeof checkResponse;
  /** Only a part has these: the entries of its overlaps, with no more than the policy needs. */
  outlines?: string[];
  /** Only a typed method has these, for its JSON result and for the items of its stream. */
  refineResult?: Refine | undefined;
  refineEvent?: Refine | undefined;
}

export function feature<Name extends keyof Features>(e: Entry, name: Name): NonNullable<Features[Name]> {
  const found = e.features[name];
  if (!found) throw damaged(`${e.ref} came without ${name}`);
  return found;
}

/** All that a call needs to know of its binding. */
export interface Entry extends RawEntry {
  key: string;
  inputs: Input[];
  byName: Map<string, Input>;
  route: Template;
  features: Features;
  follow: (name: string) => Schema;
  /** Set in one that is made for a request which the document lacks. */
  raw?: { check(x: Exchange): Arguments; leavesBase(x: Exchange, to: URL): boolean };
}

export function newEntry(key: string, piece: unknown, features: Features, follow: (name: string) => Schema): Entry {
  const raw = parseEntry<RawEntry>(key, piece);
  const inputs = (raw.inputs ?? []).map((input) => {
    const wire = input.wire || input.name;
    return { ...input, wire: input.in === "header" ? wire.toLowerCase() : wire };
  });
  const byName = new Map(inputs.map((input) => [input.name, input]));
  return { ...raw, key, inputs, byName, route: parseTemplate(raw.template ?? raw.path ?? ""), features, follow };
}

/** Returns a copy of an entry that has more features. */
export function withFeatures(e: Entry, more: Features): Entry {
  return { ...e, features: { ...e.features, ...more } };
}

export function describe(api: API, e: Entry): Binding {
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

/**
 * One entry of the call table, with the schemas that it refers to. It is a function so that
 * nothing is built at import, schemas can refer to each other, and a bundler keeps only those in use.
 */
export type Part = () => Features & { key: string; json: string; uses?: Part[] };

const entries = /* @__PURE__ */ new WeakMap<Part, Entry>();

export function entryOf(part: Part): Entry {
  return cached(entries, part, () => {
    const binding = part();
    const reached = new Set(binding.uses);
    const texts = new Map<string, string>();
    for (const schema of reached) {
      const { key, json, uses = [], ...features } = schema();
      Object.assign(binding, features);
      texts.set(key, json);
      for (const used of uses) reached.add(used);
    }
    const schemas = new Map<string, Schema>();
    const follow = (name: string): Schema => cached(schemas, name, () => parseEntry(`schema ${name}`, texts.get(name)));
    return newEntry(binding.key, binding.json, binding, follow);
  });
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
