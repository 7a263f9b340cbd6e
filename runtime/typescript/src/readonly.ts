import { matches } from "./pattern.js";
import { consequence } from "./rare.js";
import { type Memo, remember } from "./reference.js";
import type { Keywords, Schema } from "./schema.js";
import { fitting } from "./union.js";
import type { Validator } from "./validate.js";
import { isContainer, isObject, type Members, own, type Value } from "./value.js";

/**
 * Drops the readOnly properties of a value, at any depth, and fills in default tags. It copies only
 * what changes, since a union tries several schemas on the original.
 */
export function dropReadOnly(v: Validator, schema: Schema, given: Value): Value {
  const memo: Memo<Value> = new Map();

  function prune(s: Schema, whole: Value): Value {
    if (typeof s !== "object" || !isContainer(whole)) return whole;
    let value: Value = isObject(whole) ? pruneObject(s, whole) : pruneArray(s, whole);
    for (const part of s.allOf ?? []) value = prune(part, value);
    if (s.$ref !== undefined) value = pruneNamed(v.entry.follow(s.$ref), value);
    for (const alternatives of [s.anyOf, s.oneOf]) {
      if (alternatives) value = pruneUnion(s, alternatives, value);
    }
    value = prune(consequence(v, s, value), value);
    for (const name in s.dependentSchemas) {
      if (isObject(value) && (value.get(name) ?? null) !== null) value = prune(s.dependentSchemas[name], value);
    }
    return value;
  }

  function pruneNamed(s: Schema, value: Value): Value {
    return remember(memo, s, value, () => prune(s, value));
  }

  function pruneArray(s: Keywords, items: Value[]): Value[] {
    const kept = items.map((item, i) => prune(s.prefixItems?.[i] ?? s.items, item));
    return kept.every((item, i) => item === items[i]) ? items : kept;
  }

  function pruneObject(s: Keywords, members: Members): Members {
    let kept = members;
    for (const [key, value] of members) {
      const dropped = s.readOnlyProperties?.includes(key);
      const pruned = dropped ? value : memberSchemas(s, key).reduce<Value>((rest, part) => prune(part, rest), value);
      if (!dropped && pruned === value) continue;
      if (kept === members) kept = new Map(members);
      if (dropped) kept.delete(key);
      else kept.set(key, pruned);
    }
    return kept;
  }

  // Follows the discriminated alternative, else the first that is valid once pruned, else the one
  // whose failures will be reported.
  function pruneUnion(s: Keywords, alternatives: Schema[], value: Value): Value {
    const chosen = v.entry.features.discriminator?.tagged(s, alternatives, value);
    const filled = chosen === undefined && v.entry.features.withDefaultTag?.(v, s, alternatives, value, prune);
    if (filled) return filled;
    const fits = chosen === undefined ? fitting(v, alternatives, value) : [chosen];
    for (const alternative of fits) {
      const pruned = prune(alternative, value);
      if (fits.length === 1 || v.passes(alternative, pruned)) return pruned;
    }
    return value;
  }

  return prune(schema, given);
}

/** Returns the schemas that govern a member. */
function memberSchemas(s: Keywords, key: string): Schema[] {
  const property = own(s.properties, key);
  const found: Schema[] = property === undefined ? [] : [property];
  for (const pattern in s.patternProperties) {
    if (matches(pattern, key)) found.push(s.patternProperties[pattern]);
  }
  return found.length > 0 ? found : [s.additionalProperties];
}
