// JSON values as the runtime holds them.

import { isNumeric, longInteger, NumberText, type Numeric, numberText } from "./number.js";

/**
 * A JSON value inside the runtime. An object is a Map, because a plain one moves integer-like
 * keys to the front and gives `__proto__` a meaning. A Blob is a file.
 */
export type Value = null | boolean | string | Numeric | Blob | Value[] | Members;
export type Members = Map<string, Value>;

/** A file to send. Give a `File` to name it; text is sent as a file's content. */
export type Upload = Blob | Uint8Array | string;

/** A value in a JSON merge patch, where null removes a member at any depth. An array is replaced whole. */
export type Patch<T> = T extends string | number | readonly unknown[] | NumberText
  ? T
  : { [Key in keyof T]: Patch<T[Key]> | null };

/** The way from a value to a part of it. */
export type Path = (string | number)[];

export type JSONType = "null" | "boolean" | "number" | "string" | "array" | "object";

/** Under this key, an object or an array of a result has the digits that its numbers have lost. A spread copies it. */
export const digitsKey = /* @__PURE__ */ Symbol.for("tangram.digits");

/** Returns a member as the server spelled it, if it lost digits and has not been changed since. */
export function keptDigits(holder: object, key: string | number, item: unknown): NumberText | undefined {
  if (typeof item !== "number") return undefined;
  const kept = (holder as { [digitsKey]?: Map<string, NumberText> })[digitsKey]?.get(String(key));
  return kept && Number(kept) === item ? numberText(kept.text) : undefined;
}

export function isObject(value: unknown): value is Members {
  return value instanceof Map;
}

export function isFile(value: unknown): value is Blob {
  return typeof value === "object" && value instanceof Blob;
}

export function isContainer(value: unknown): value is Value[] | Members {
  return Array.isArray(value) || isObject(value);
}

/** A file counts as a string. */
export function typeOf(value: Value): JSONType {
  if (value === null) return "null";
  if (typeof value === "string" || isFile(value)) return "string";
  if (isNumeric(value)) return "number";
  return Array.isArray(value) ? "array" : (typeof value as JSONType);
}

/** Returns the items of an array, and any other value as the only item. */
export function itemsOf(value: Value): Value[] {
  return Array.isArray(value) ? value : [value];
}

export function membersOf(value: Value | undefined): Members {
  return isObject(value) ? value : new Map();
}

/** Reports whether value, or anything in it at any depth, passes test. */
export function holds(value: Value, test: (value: Value) => boolean): boolean {
  return test(value) || (isContainer(value) && [...value.values()].some((child) => holds(child, test)));
}

export function fileName(file: Blob): string {
  return (file as { name?: string }).name ?? "";
}

/** Looks up a key that a user or a document chose, which may be "constructor". */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Returns what map holds under key, making it on first use. */
export function cached<K, V>(
  map: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

/** Throws the error for a value that cannot be sent. */
export type Reject = (path: Path, code: string, message: string) => never;

/**
 * Copies what a caller gave, so that a later change cannot slip past validation. It follows
 * JSON.stringify, except that it refuses what that would turn into null or `{}`.
 */
export function toValue(given: unknown, maxDepth: number, reject: Reject): Value {
  const path: Path = [];
  const child = (from: object, step: string | number, item: unknown): Value => {
    if (typeof item === "string") return item;
    path.push(step);
    const value = keptDigits(from, step, item) ?? convert(item);
    path.pop();
    return value;
  };
  const container = (from: object): Value => {
    if (path.length >= maxDepth) reject([], "limit", `nests deeper than the limit of ${maxDepth}`);
    if (Array.isArray(from) || from instanceof Set) return Array.from(from, (item, i) => child(from, i, item));
    const members: Members = new Map();
    for (const [key, item] of isObject(from) ? from : Object.entries(from)) {
      if (item !== undefined) members.set(String(key), child(from, String(key), item));
    }
    return members;
  };
  const convert = (v: unknown): Value => {
    if (typeof v === "number" && !Number.isFinite(v)) reject(path, "encoding", "must be a finite number");
    if (typeof v === "string" || typeof v === "boolean" || v === null || isNumeric(v) || isFile(v)) return v;
    if (ArrayBuffer.isView(v) || v instanceof ArrayBuffer) return new Blob([v as ArrayBuffer]);
    if (typeof v !== "object" || v instanceof Promise || Symbol.asyncIterator in v) {
      return reject(path, "encoding", "must be a JSON value or a Blob");
    }
    if (!("toJSON" in v) || typeof v.toJSON !== "function") return container(v);
    const json: unknown = v.toJSON();
    if (json === null && v instanceof Date) reject(path, "encoding", "must be a valid date");
    return json && typeof json === "object" ? container(json) : convert(json);
  };
  return convert(given);
}

/** Returns a copy of value made of plain objects. */
export function toPlain(value: Value): unknown {
  if (value instanceof NumberText) return longInteger(value.text) ?? Number(value.text);
  if (Array.isArray(value)) return value.map(toPlain);
  return isObject(value) ? Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)])) : value;
}

/** Converts what parseJSON returned. There, only a number beyond any double has no JSON form, and it is kept. */
export function fromParsed(parsed: unknown): Value {
  return toValue(parsed, Number.POSITIVE_INFINITY, (() => {}) as () => never);
}
