// What parts share for looking into JSON.

import { resultAt } from "../core/json.js";
import { membersOf, type Value } from "../core/value.js";

/** Returns the string at a path in a result, or "" if there is none. */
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

/** Reports whether text is a number as JSON writes it. */
export function isJSONNumber(text: string): boolean {
  return /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text);
}
