// Applies a policy's hidden fields to what a call brings back.
// Paging, polling and the tests of success read what the server sent, and nothing else does.

import { hiddenMarker, hiderOf, type ResultHider } from "../codec/hider.js";
import type { CallTable, Config, Entry, Exchange, PolicyPart, Reader } from "../core/call.js";
import { badArgument, DecodeError, excerpt, failure, InputError, PolicyError } from "../core/errors.js";
import { overlapOf } from "../core/policy.js";
import { contentTypeOf, transportError } from "../core/response.js";
import { decodeLeniently, essence, kindOf } from "../core/text.js";
import { cached, digitsKey, isContainer, type Value } from "../core/value.js";
import {
  bytesOfText,
  longValue,
  type Pieces,
  piecesOf,
  readStart,
  significantPart,
  strayBytes,
  streamOf,
  textOfPiece,
} from "./hidden-pieces.js";
import { type FieldPath, FieldSearch } from "./hidden-search.js";
import { reachedBy } from "./routes.js";
import type { ScopePart } from "./scope-table.js";

/**
 * Returns a value for a policy's `hide`: fields, or dotted paths of fields, that no result or error shows at
 * any depth. Each is "[hidden]", or null where a typed result has something other than text.
 *
 * @example createClient({ policy: { hide: hide(["email", "billing.address"]) } })
 */
export function hide(fields: readonly string[]): PolicyPart<"hide"> {
  if (!Array.isArray(fields) || fields.some((field) => typeof field !== "string" || !field)) {
    throw badArgument("hide takes an array of the names of fields");
  }
  const own = [...fields];
  return {
    name: "policy/hide",
    addPolicy(config) {
      if (config.table) checkHiddenFields(config.table, own);
      addHidden(config, own);
    },
  };
}

/** Enforces the `hide` of a call table's scopes. */
export const policyHide: ScopePart = {
  name: "policy/hide",
  addScope: (config, scope) => addHidden(config, scope["hide"] as string[]),
};

function addHidden(config: Config, fields: readonly string[]): void {
  if (fields.length > 0) config.hider = new FieldHider([...(hiderOf(config)?.fields ?? []), ...fields]);
}

/** How the fields of a body can be found. Text and bytes have no syntax. */
type BodySyntax = "json" | "xml" | "form" | "";

/** These hold the same fields as JSON, where no search finds them. */
const otherFormats = /ya?ml|toml|csv|tab-separated|proto|msgpack|cbor|bson|smile/i;

function syntaxOf(entry: Entry, response: Response, text: string): BodySyntax {
  const [label, start] = [essence(contentTypeOf(response)), significantPart(text.slice(0, longValue))];
  if (!start || label === "text/event-stream") return "json";
  if (response.headers.get("content-range")?.startsWith("bytes") || otherFormats.test(label)) return "";
  if (/^[{[]/.test(start) || (label.includes("json") && /^("|(-?\d[\d.eE+-]*|null|true|false)\s*$)/.test(start))) {
    return "json";
  }
  const mayBeXML = label.includes("xml") || "xml" in entry || (label !== "text/html" && entry.result !== "binary");
  if (start.startsWith("<") && mayBeXML) return "xml";
  if (label.endsWith("urlencoded") || entry.resultForm) return "form";
  return entry.stream && /^(data|event|id|retry|):/.test(start) ? "json" : "";
}

/** Returns the call's binding, and the others that the server may take its request for. */
function answering(x: Exchange): Entry[] {
  const { entry, config } = x;
  if (!config.table) return [entry];
  if (entry.raw) return reachedBy(config.table, entry.method, entry.path, config.baseUrl);
  return [config.table.resolve(entry.id), ...(overlapOf(x)?.matched(x, true) ?? [])];
}

type Declaration = { properties?: object; key?: unknown; name?: unknown; item?: { name?: unknown } };

/** Adds to found every object in the schemas and the layouts of some bindings' results, and returns the new ones. */
function declarationsOf(entries: readonly Entry[], found = new Set<Declaration>()): Declaration[] {
  const fresh: Declaration[] = [];
  for (const entry of entries) {
    const todo: unknown[] = [entry.responses, Object(entry.polling).responses, Object(entry).xml?.responses];
    for (const value of todo) {
      if (typeof value !== "object" || !value || found.has(value)) continue;
      found.add(value);
      fresh.push(value);
      const name = Object(value).$ref ?? Object(value).shape;
      todo.push(...Object.values(value), typeof name === "string" && entry.follow(name));
    }
  }
  return fresh;
}

/** Returns the properties in some bindings' results, with their names in lower case, but not those of the schemas found. */
function propertiesOf(entries: readonly Entry[], found?: Set<Declaration>): [name: string, schema: unknown][] {
  const inSchemas = declarationsOf(entries, found).flatMap(({ properties }) => Object.entries(properties ?? {}));
  const others = entries.flatMap(({ fields = [] }) => fields.map((name) => [name, true] as const));
  return [...inSchemas, ...others].map(([name, schema]) => [name.toLowerCase(), schema]);
}

/** Reports whether one of the schemas, or of their items or parts, is a map or says nothing of its members. */
function holdsAnyName(entry: Entry, schemas: unknown[]): boolean {
  const todo = new Set(schemas);
  for (const each of todo) {
    const { $ref, items, allOf, anyOf, oneOf, type = "object", ...rest } = Object(each);
    const inner = [$ref && entry.follow($ref), items, allOf, anyOf, oneOf].flat().filter(Boolean);
    const mayHold = [type].flat().some((name) => name === "object" || name === "array");
    if (rest.additionalProperties || rest.patternProperties) return true;
    if (mayHold && inner.length === 0 && !rest.properties) return true;
    for (const part of inner) todo.add(part);
  }
  return false;
}

/** Returns the first step of a field that is not among the names, unless one before it may hold any. */
function unknownStep(entry: Entry, names: Map<string, unknown[]>, field: string): string | undefined {
  for (const step of names.has(field.toLowerCase()) ? [] : field.toLowerCase().split(".")) {
    const schemas = names.get(step);
    if (!schemas) return step;
    if (holdsAnyName(entry, schemas)) break;
  }
  return undefined;
}

/** Refuses a hidden field with a step that no result has. The table does not say what events have. */
function checkHiddenFields(table: CallTable, fields: readonly string[]): void {
  const [names, found] = [new Map<string, unknown[]>(), new Set<Declaration>()];
  let missing = fields;
  for (const [key] of table.routes) {
    const entry = table.entry(key);
    for (const [name, schema] of propertiesOf([entry], found)) cached(names, name, (): unknown[] => []).push(schema);
    missing = missing.filter((field) => unknownStep(entry, names, field) !== undefined);
    if (entry.stream || missing.length === 0) return;
  }
  const [field = ""] = missing;
  const unknown = field.split(".").find((step) => !names.has(step.toLowerCase())) ?? field;
  throw badArgument(
    `no result has the hidden field ${JSON.stringify(field)}${table.didYouMean(unknown, [...names.keys()].sort())}`,
  );
}

/** Returns the path of a text that is the marker, or is JSON or XML that has it as a value. */
function findMarker(value: Value, path: (string | number)[]): (string | number)[] | undefined {
  if (typeof value === "string") return /^\[hidden\]$|"\[hidden\]"|>\[hidden\]</.test(value) ? path : undefined;
  for (const [key, item] of isContainer(value) ? value.entries() : []) {
    const found = findMarker(item, [...path, key]);
    if (found) return found;
  }
  return undefined;
}

/** Returns the error for a success whose result the policy keeps back. */
function withheld(x: Exchange, response: Response, reason: string): PolicyError {
  const error = new PolicyError("policy_denied", x.entry.ref, reason);
  const made = `the call was made and succeeded with status ${response.status}, but its result is withheld`;
  error.message = error.message.replace("not sent", made);
  x.last.final = true;
  return Object.assign(error, { mayHaveHappened: x.entry.effect !== "Stateless" });
}

function hasNoStep(path: FieldPath): boolean {
  return path.length === 0;
}

function restAfter(key: string, paths: readonly FieldPath[]): FieldPath[] {
  return paths.filter(([step]) => step === key.toLowerCase()).map((path) => path.slice(1));
}

/** The hidden fields of all of a client's scopes. */
class FieldHider implements ResultHider {
  readonly fields: readonly string[];
  readonly #search: FieldSearch;
  readonly #untyped: boolean;
  #forUntyped: FieldHider | undefined;
  /** The paths that start with a key. Results repeat their keys. */
  readonly #startingWith = new Map<string, readonly FieldPath[]>();

  constructor(fields: readonly string[], untyped = false) {
    this.#untyped = untyped;
    const names = fields.map((field) => field.toLowerCase());
    const dotted = names.filter((name) => name.includes(".")).map((name) => name.split("."));
    this.fields = fields;
    this.#search = new FieldSearch([...names.map((name) => [name]), ...dotted]); // a name may hold dots
  }

  get untyped(): FieldHider {
    this.#forUntyped ??= new FieldHider(this.fields, true);
    return this.#forUntyped;
  }

  check(x: Exchange): void {
    const { entry, config, input, args } = x;
    const path = entry.effect !== "Stateless" && (findMarker(input, []) ?? findMarker(args.body ?? null, ["body"]));
    const fault = "holds the marker of a hidden field, and would overwrite its value; leave that field out";
    if (path) throw new InputError(entry.ref, [failure(path, "hidden", fault)]);
    const accept = config.headers.get("accept") || entry.accept;
    const field = accept && !/json|[/+]xml|event-stream|urlencoded|\*/i.test(accept) && this.#declared(x);
    if (!field) return;
    const reason = `the policy hides ${field}, which cannot be found in ${excerpt(accept)}`;
    throw new PolicyError("policy_denied", entry.ref, reason, "ask for JSON");
  }

  /** Returns a hidden field all of whose steps are properties in the call's results. Without the table, JSON may have any. */
  #declared(x: Exchange): string | undefined {
    if (!x.config.table && x.entry.result === "json") return this.fields[0];
    const names = new Map(propertiesOf(answering(x)));
    return this.#search.paths.find((path) => path.every((step) => names.has(step)))?.join(".");
  }

  /** Adds the names that the hidden fields have in the call's XML, where those differ. */
  #withXMLNames(x: Exchange): FieldSearch {
    const paths = [...this.#search.paths];
    for (const { key, item, name = item?.name } of declarationsOf(answering(x))) {
      if (typeof key !== "string" || typeof name !== "string") continue;
      const [step, local] = [key.toLowerCase(), name.replace(/.*:/, "").toLowerCase()];
      const renamed = this.#search.paths.filter((path) => step !== local && path.includes(step));
      paths.push(...renamed.map((path) => [local, ...path.slice(path.indexOf(step) + 1)]));
    }
    return new FieldSearch(paths);
  }

  /** Hides the fields in a whole body, and in any JSON that text quotes. */
  #inBody(x: Exchange, syntax: BodySyntax, text: string): string {
    if (syntax === "xml") return this.#search.inJSON(this.#withXMLNames(x).inXML(text));
    return this.#search.inJSON(syntax === "form" ? this.#search.inForm(text) : text);
  }

  inError(x: Exchange, response: Response, text: string): string {
    if (text && otherFormats.test(contentTypeOf(response)) && this.#declared(x)) return hiddenMarker;
    return this.#inBody(x, /^\s*</.test(text) ? "xml" : syntaxOf(x.entry, response, text), text);
  }

  screen(x: Exchange, response: Response, start: string): BodySyntax {
    const syntax = syntaxOf(x.entry, response, start);
    const field = !syntax && this.#declared(x);
    if (field) throw withheld(x, response, `the policy hides ${field}, and the result cannot be searched for it`);
    return syntax;
  }

  inValue(x: Exchange, value: unknown): unknown {
    return this.#without(value, [], !(this.#untyped || x.entry.raw));
  }

  /** Copies what it changes. Pending holds the rest of each path that has led here. */
  #without(value: unknown, pending: readonly FieldPath[], typed: boolean): unknown {
    if (typeof value === "string") return value.includes('"') ? this.#search.inJSON(value) : value;
    if (typeof value !== "object" || !value || value instanceof Uint8Array) return value;
    const members = value as Record<string, unknown>;
    let copy: Record<string, unknown> | undefined;
    if (Array.isArray(value)) {
      for (let i = 0; i < value.length; i++) {
        const shown = this.#without(value[i], pending, typed);
        if (shown === value[i]) continue;
        copy ??= value.slice() as unknown as typeof members;
        copy[i] = shown;
      }
    } else {
      for (const key in members) {
        const member = members[key];
        const paths = this.#entered(key, pending);
        const isHidden = paths.length > 0 && paths.some(hasNoStep);
        const isText = typeof member === "string";
        if (!isHidden && (isText ? !member.includes('"') : typeof member !== "object")) continue;
        const marker = typed && !isText ? null : hiddenMarker;
        const shown = isHidden ? marker : this.#without(member, paths, typed);
        if (shown === member) continue;
        copy ??= { ...members }; // has the key as its own, even "__proto__"
        copy[key] = shown;
      }
    }
    const digits = copy && (value as { [digitsKey]?: Map<string, unknown> })[digitsKey];
    if (!copy || !digits) return copy ?? value;
    const shownDigits = [...digits].filter(([key]) => copy[key] === members[key]);
    return Object.assign(copy, { [digitsKey]: new Map(shownDigits) });
  }

  /** Returns the rest of each path that leads into a member. */
  #entered(key: string, pending: readonly FieldPath[]): readonly FieldPath[] {
    let started = this.#startingWith.get(key);
    if (!started) {
      started = restAfter(key, this.#search.paths);
      if (this.#startingWith.size < 10_000 && key.length < 100) this.#startingWith.set(key, started);
    }
    return pending.length === 0 ? started : [...started, ...restAfter(key, pending)];
  }

  items(x: Exchange, response: Response, items: unknown[], count: number): unknown[] {
    if (items.length === count) return items;
    throw withheld(x, response, "the policy hides the list of its items");
  }

  readonly read = (x: Exchange, response: Response, own?: Reader): Promise<unknown> => {
    const { reader } = x.config;
    const read = (reader ?? own) as Reader;
    return x.walks ? read(x, response) : this.readResult(x, response, read, Boolean(reader));
  };

  async readResult(x: Exchange, response: Response, read: Reader, isRaw: boolean): Promise<unknown> {
    const { entry } = x;
    const isParsed = !isRaw && entry.result === "json" && !entry.mixed && !entry.resultTypes?.includes("string");
    const isPlain = isParsed && response.status === 200 && kindOf(contentTypeOf(response)) === "json";
    try {
      const result = await read(x, isPlain ? response : await this.#hiddenResponse(x, response, isParsed));
      if (isPlain && typeof result === "string") this.screen(x, response, result);
      return result instanceof ReadableStream ? result : this.inValue(x, result);
    } catch (error) {
      if (error instanceof DecodeError && typeof error.body === "string" && isPlain)
        this.screen(x, response, error.body);
      if (error instanceof DecodeError && "result" in error) {
        Object.defineProperty(error, "result", { value: this.inValue(x, error.result) });
      }
      throw error;
    }
  }

  /** Returns a response whose body hides the fields as it is read, unless it is to be parsed and hidden as a value. */
  async #hiddenResponse(x: Exchange, response: Response, isParsed: boolean): Promise<Response> {
    const { status, statusText, body } = response;
    const [headers, source] = [new Headers(response.headers), body?.getReader()];
    const location = headers.get("location");
    if (location) headers.set("location", this.#search.inForm(location));
    if (!source) return new Response(null, { status, statusText, headers });
    try {
      const first = essence(contentTypeOf(response)) === "text/event-stream" ? [] : await readStart(source);
      const start = first.map(decodeLeniently).join("");
      const isWide = Boolean(kindOf(contentTypeOf(response))) && start.slice(0, 4).includes("\0");
      if (isWide && !isParsed) {
        throw withheld(x, response, "the policy hides fields, and UTF-16 cannot be searched for them as it arrives");
      }
      const syntax = isWide ? "json" : this.screen(x, response, start);
      const isLater = isParsed && (syntax === "json" || (syntax === "xml" && "xml" in x.entry));
      const passes = isLater || !(syntax || kindOf(contentTypeOf(response)));
      const pieces = piecesOf(first, source);
      if (!passes) headers.delete("content-length");
      const hidden = streamOf(passes ? pieces : this.#hiddenPieces(x, syntax || "json", pieces), source);
      return new Response(hidden, { status, statusText, headers });
    } catch (error) {
      source.cancel().catch(() => {});
      throw transportError(x, error);
    }
  }

  /** Holds back only a hidden value that has not ended, or all of XML or a form. */
  async *#hiddenPieces(x: Exchange, syntax: BodySyntax, pieces: Pieces): Pieces {
    const limit = x.config.limits.responseBytes;
    let [held, searched, rest] = ["", 0, new Uint8Array()];
    for await (const piece of pieces) {
      const [text, cut] = textOfPiece(rest, piece);
      [held, rest] = [held + text, cut];
      const isDue = searched < longValue || held.length >= Math.min(2 * searched, limit) || text.endsWith("}\n");
      if (syntax === "json" && isDue) {
        const [ready, waiting] = this.#search.inJSONPiece(held, false);
        [held, searched] = [waiting, waiting.length];
        if (ready) yield bytesOfText(ready);
      }
      if (held.length > limit) throw new RangeError("the response is too large to be searched for hidden fields");
    }
    if (held || rest.length > 0) yield bytesOfText(this.#inBody(x, syntax, held + strayBytes(rest)));
  }
}
