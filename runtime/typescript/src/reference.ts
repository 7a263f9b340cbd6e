import { formatPath } from "./errors.js";
import type { Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import { cached, type Value } from "./value.js";

/** What each named schema made of each value. */
export type Memo<T> = Map<Schema, Map<Value, T>>;

export function remember<T>(memo: Memo<T>, schema: Schema, value: Value, make: () => T): T {
  const known = cached(memo, schema, () => new Map<Value, T>());
  return cached(known, value, make);
}

export function checkNamed(v: Validator, name: string, value: Value): boolean {
  const schema = v.entry.follow(name);
  const check = (): boolean => v.check(schema, value);
  if (!v.explaining) return remember(v.verdicts, schema, value, check);
  v.explained ??= new Map();
  return v.passes(schema, value) || remember(v.explained, schema, formatPath(v.locate(v.path)), check);
}
