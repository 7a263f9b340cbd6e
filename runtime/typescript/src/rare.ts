import { checkChild, demand } from "./collections.js";
import { writeJSON } from "./json.js";
import { checkCount } from "./length.js";
import { exactNumber, isMultiple } from "./number.js";
import { matches } from "./pattern.js";
import type { Keywords, Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import { cached, isFile, type Members, type Numeric, type Value } from "./value.js";

/** The checks that few schemas ask for. */
export const rareKeywords = { multipleOf, contains, uniqueItems, member, hasPattern, dependents, logic };

function multipleOf(v: Validator, s: Keywords, n: Numeric): boolean {
  if (s.multipleOf === undefined || isMultiple(n, s.multipleOf)) return true;
  return v.fail("multipleOf", () => `must be a multiple of ${s.multipleOf}`);
}

function contains(v: Validator, s: Keywords, items: Value[]): boolean {
  if (s.contains === undefined) return true;
  const count = items.filter((item) => v.passes(s.contains, item)).length;
  const min = s.minContains ?? 1;
  if (count === 0 && min === 1) return v.fail("contains", () => "must have an item of the required kind");
  return checkCount(v, "Contains", count, "items of the required kind", min, s.maxContains);
}

function uniqueItems(v: Validator, s: Keywords, items: Value[]): boolean {
  if (!s.uniqueItems) return true;
  const seen = new Map<string, number>();
  let ok = true;
  items.forEach((item, i) => {
    const first = isFile(item) ? i : cached(seen, writeJSON(item, exactNumber), () => i);
    if (first < i) ok = v.fail("uniqueItems", () => `repeats item ${first}`, i);
  });
  return ok;
}

function member(v: Validator, s: Keywords, key: string, value: Value): boolean {
  let ok = true;
  for (const pattern in s.patternProperties) {
    if (matches(pattern, key)) ok = checkChild(v, "patternProperties", s.patternProperties[pattern], key, value) && ok;
  }
  return (v.passes(s.propertyNames, key) || v.fail("propertyNames", () => "is not an allowed name", key)) && ok;
}

function hasPattern(s: Keywords, key: string): boolean {
  return Object.keys(s.patternProperties ?? {}).some((pattern) => matches(pattern, key));
}

function dependents(v: Validator, s: Keywords, members: Members): boolean {
  let ok = true;
  for (const name in s.dependentRequired) {
    const names = members.has(name) ? s.dependentRequired[name] : [];
    ok = demand(v, s, members, "dependentRequired", names, `is required with ${name}`) && ok;
  }
  for (const name in s.dependentSchemas) {
    if (members.has(name)) ok = v.check(s.dependentSchemas[name], members) && ok;
  }
  return ok;
}

function logic(v: Validator, s: Keywords, value: Value): boolean {
  const forbidden = s.not !== undefined && v.passes(s.not, value);
  if (forbidden) v.fail("not", () => "matches a schema that it must not match");
  return v.check(consequence(v, s, value), value) && !forbidden;
}

/** Returns the "then" or the "else" that applies to value. */
export function consequence(v: Validator, s: Keywords, value: Value): Schema {
  if (s.if === undefined) return undefined;
  return v.passes(s.if, value) ? s.then : s.else;
}
