import { maxListed } from "./errors.js";
import type { Keywords, Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import { type Members, own, type Value } from "./value.js";

export function checkCollection(v: Validator, s: Keywords, value: Value[] | Members): boolean {
  return Array.isArray(value) ? checkArray(v, s, value) : checkObject(v, s, value);
}

function checkArray(v: Validator, s: Keywords, items: Value[]): boolean {
  const rare = v.entry.features.rareKeywords;
  let ok = !rare || rare.contains(v, s, items);
  for (let i = 0; i < items.length && (ok || v.explaining); i++) {
    const prefix = s.prefixItems?.[i];
    ok = checkChild(v, prefix === undefined ? "items" : "prefixItems", prefix ?? s.items, i, items[i] as Value) && ok;
  }
  return (!rare || rare.uniqueItems(v, s, items)) && ok;
}

function checkObject(v: Validator, s: Keywords, members: Members): boolean {
  const rare = v.entry.features.rareKeywords;
  let ok = demand(v, s, members, "required", s.required, "is required");
  for (const [key, value] of members) {
    if (!ok && !v.explaining) return false;
    const property = own(s.properties, key);
    if (property !== undefined && v.excuses?.(s, key, value)) continue;
    ok = checkChild(v, "properties", property, key, value) && ok;
    if (rare) ok = rare.member(v, s, key, value) && ok;
    if (property === undefined && !rare?.hasPattern(s, key)) ok = checkAdditional(v, s, key, value) && ok;
  }
  return (!rare || rare.dependents(v, s, members)) && ok;
}

/** Checks that an object has the members that a keyword names, unless only the other direction has them. */
export function demand(
  v: Validator,
  s: Keywords,
  members: Members,
  keyword: string,
  names: string[] | undefined,
  message: string,
): boolean {
  const excused = v.response ? s.writeOnlyProperties : s.readOnlyProperties;
  let ok = true;
  for (const name of names ?? []) {
    if (!members.has(name) && !excused?.includes(name)) ok = v.fail(keyword, () => message, name);
  }
  return ok;
}

function checkAdditional(v: Validator, s: Keywords, key: string, value: Value): boolean {
  if (s.additionalProperties !== false)
    return checkChild(v, "additionalProperties", s.additionalProperties, key, value);
  const message = (): string => `is not a known property${hint(v, key, Object.keys(s.properties ?? {}))}`;
  return v.fail("additionalProperties", message, key);
}

/** Checks an item or a member that the given keyword governs. */
export function checkChild(
  v: Validator,
  keyword: string,
  schema: Schema,
  step: string | number,
  value: Value,
): boolean {
  if (!v.explaining) return v.check(schema, value);
  if (schema === false) return v.fail(keyword, () => "is not allowed", step);
  v.path.push(step);
  const ok = v.check(schema, value);
  v.path.pop();
  return ok;
}

/** Suggests a name, for as many failures as a message lists. */
export function hint(v: Validator, name: string, candidates: string[]): string {
  return (v.failures.length < maxListed && v.didYouMean?.(name, candidates)) || "";
}
