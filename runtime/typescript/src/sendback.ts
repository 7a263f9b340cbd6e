// What a read returned is rarely just what the schema of a write describes.
// These are the allowances that let it be edited and sent back.

import type { Exchange } from "./exchange.js";
import type { Keywords, Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import { isObject, Spelled, type Value } from "./value.js";

/**
 * Removes the properties that only the read has, if the input holds most of them. One or two alone
 * are an attempt to set what cannot be set, which must not pass in silence. Where there is only one,
 * the input must also hold most of the write's own fields.
 */
export function dropReturned(x: Exchange): void {
  const names = x.entry.returned ?? [];
  const fields = (x.entry.inputs ?? []).filter((input) => input.in === "field").map((input) => input.name);
  const hasMost = (some: string[]): boolean => 2 * some.filter((name) => x.input.has(name)).length > some.length;
  if (!hasMost(names) || (names.length === 1 && !hasMost(fields))) return;
  x.input = new Map([...x.input].filter(([name]) => !names.includes(name)));
}

/**
 * Checks a value that has failed its schema again, this time admitting stray nulls and those of a
 * merge patch. Tolerance comes second, because it can make a valid value match two alternatives.
 */
export function tolerateNulls(
  v: Validator,
  schema: Schema,
  writable: () => Value,
  report: (value: Value) => void,
): Value {
  const { body } = v.entry;
  v.excuses = isStrayNull;
  v.verdicts = new Map();
  const sent = writable();
  report(body?.mergePatch && schema === body.schema ? withoutNullMembers(sent) : sent);
  v.excuses = undefined;
  v.verdicts = new Map();
  return sent;
}

/** Reports whether a member is a null that the server may have sent although s does not admit it. */
function isStrayNull(s: Keywords, key: string, value: Value): boolean {
  return value === null && Boolean(s.strayNulls) && !s.required?.includes(key) && !s.neverNull?.includes(key);
}

/** Returns what a merge patch sets. An array replaces its target whole, so the nulls in it are values. */
function withoutNullMembers(patch: Value): Value {
  if (!isObject(patch)) return patch;
  const set = [...patch].filter(([, value]) => value !== null);
  return new Map(set.map(([key, value]) => [key, withoutNullMembers(value)]));
}

/** Returns the integer that a string spells, and any other value as it is. */
export function unquote(value: Value): Value {
  return typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value) ? new Spelled(value) : value;
}
