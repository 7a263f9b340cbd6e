// What a read returned is rarely just what the schema of a write describes.
// These are the allowances that let it be edited and sent back.

import type { Exchange } from "../core/call.js";
import { consequence, fitting, type Memo, passes, remember, type Validator } from "../core/schema.js";
import { matches } from "../core/schema-pattern.js";
import type { Keywords, Schema } from "../core/table.js";
import { isContainer, isObject, type Members, own, type Value } from "../core/value.js";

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
    if (s.$ref !== undefined) value = pruneNamed(v.scope.follow(s.$ref), value);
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
    const chosen = v.scope.steps.discriminator?.tagged(s, alternatives, value);
    const filled = chosen === undefined && withDefaultTag(v, s, alternatives, value, prune);
    if (filled) return filled;
    const fits = chosen === undefined ? fitting(v, alternatives, value) : [chosen];
    for (const alternative of fits) {
      const pruned = prune(alternative, value);
      if (fits.length === 1 || passes(v, alternative, pruned)) return pruned;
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
  isPatch: boolean,
  writable: () => Value,
  report: (value: Value) => void,
): Value {
  v.tolerates = isStrayNull;
  v.verdicts = new Map();
  const sent = writable();
  report(isPatch ? withoutNullMembers(sent) : sent);
  v.tolerates = undefined;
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

/** Fills in the tag of the only alternative that a value without one can be, if that tag is its default. */
function withDefaultTag(
  v: Validator,
  { discriminator }: Keywords,
  alternatives: Schema[],
  value: Value,
  prune: (s: Schema, value: Value) => Value,
): Value | undefined {
  if (!discriminator?.defaults || !isObject(value) || value.has(discriminator.property)) return undefined;
  const { property, mapping, defaults } = discriminator;
  const matches = Object.entries(mapping)
    .map(([tag, index]) => ({ tag, index, filled: prune(alternatives[index], new Map([[property, tag], ...value])) }))
    .filter(({ index, filled }) => passes(v, alternatives[index], filled));
  if (new Set(matches.map(({ index }) => index)).size > 1) return undefined;
  return matches.find(({ tag }) => defaults.includes(tag))?.filled;
}
