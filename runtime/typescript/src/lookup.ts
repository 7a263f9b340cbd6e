import type { Exchange } from "./exchange.js";
import { wholeBody } from "./input.js";
import { type Members, membersOf, own, type Value } from "./value.js";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

/** Returns what a decoded result holds at a path of property names. */
export function resultAt(result: unknown, path: readonly string[]): unknown {
  return path.reduce((value, name) => (isRecord(value) ? own(value, name) : undefined), result);
}

export function stringAt(result: unknown, ...path: string[]): string {
  const value = resultAt(result, path);
  return typeof value === "string" ? value : "";
}

/** Returns the value at a path of property names, or null. */
export function valueAt(root: Value, path: readonly string[]): Value {
  return path.reduce((value, name) => membersOf(value).get(name) ?? null, root);
}

/** Returns a copy of root that has value at path. */
export function withValueAt(root: Value, [name, ...rest]: readonly string[], value: Value): Value {
  if (name === undefined) return value;
  return new Map(membersOf(root)).set(name, withValueAt(valueAt(root, [name]), rest, value));
}

/** Leads into "body" if the caller gave a flattened field there. */
export function inputPath({ entry, input }: Exchange, path: readonly string[]): readonly string[] {
  const field = entry.byName.get(path[0] ?? "");
  if (field?.in !== "field" || entry.byName.has(wholeBody)) return path;
  return valueAt(input, [wholeBody, field.wire]) === null ? path : [wholeBody, field.wire, ...path.slice(1)];
}

/** Returns the call's input with a value set, wherever the caller put its field. */
export function inputWith(x: Exchange, path: readonly string[], value: Value): Members {
  return withValueAt(x.input, inputPath(x, path), value) as Members;
}

/** Returns a copy of value with each file replaced. */
export function replaceFiles(value: Value, replace: (file: Blob) => Value): Value {
  if (value instanceof Blob) return replace(value);
  if (Array.isArray(value)) return value.map((item) => replaceFiles(item, replace));
  return value instanceof Map ? new Map([...value].map(([key, item]) => [key, replaceFiles(item, replace)])) : value;
}
