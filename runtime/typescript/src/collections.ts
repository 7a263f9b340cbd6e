import { feature } from "./binding.js";
import { maxListed } from "./errors.js";
import { type Keywords, memberSchemas } from "./schema.js";
import type { Validator } from "./validate.js";
import type { Members, Value } from "./value.js";

export function checkCollection(v: Validator, s: Keywords, value: Value[] | Members): boolean {
  return Array.isArray(value) ? checkArray(v, s, value) : checkObject(v, s, value);
}

function checkArray(v: Validator, s: Keywords, items: Value[]): boolean {
  let ok = v.checkCount("Items", items.length, "items", s.minItems, s.maxItems);
  if (s.contains !== undefined) ok = feature(v.entry, "rareKeywords").contains(v, s, items) && ok;
  for (let i = 0; i < items.length && (ok || v.explaining); i++) {
    const prefix = s.prefixItems?.[i];
    ok = v.checkChild(prefix === undefined ? "items" : "prefixItems", prefix ?? s.items, i, items[i] as Value) && ok;
  }
  return (!s.uniqueItems || feature(v.entry, "rareKeywords").uniqueItems(v, items)) && ok;
}

function checkObject(v: Validator, s: Keywords, members: Members): boolean {
  let ok = v.checkCount("Properties", members.size, "properties", s.minProperties, s.maxProperties);
  const excused = v.response ? s.writeOnlyProperties : s.readOnlyProperties;
  const demand = (keyword: string, names: string[] | undefined, message: string): void => {
    for (const name of names ?? []) {
      if (!members.has(name) && !excused?.includes(name)) ok = v.fail(keyword, () => message, name);
    }
  };
  demand("required", s.required, "is required");
  for (const [key, value] of members) {
    if (!ok && !v.explaining) return false;
    ok = checkMember(v, s, key, value) && ok;
  }
  for (const name in s.dependentRequired) {
    if (members.has(name)) demand("dependentRequired", s.dependentRequired[name], `is required with ${name}`);
  }
  for (const name in s.dependentSchemas) {
    if (members.has(name)) ok = v.check(s.dependentSchemas[name], members) && ok;
  }
  return ok;
}

function checkMember(v: Validator, s: Keywords, key: string, value: Value): boolean {
  let ok = true;
  let declared = false;
  for (const [keyword, schema] of memberSchemas(s, key)) {
    declared = keyword !== "additionalProperties";
    if (declared) ok = v.checkChild(keyword, schema, key, value) && ok;
  }
  if (!v.passes(s.propertyNames, key)) ok = v.fail("propertyNames", () => "is not an allowed name", key);
  if (declared) return ok;
  if (s.additionalProperties !== false)
    return v.checkChild("additionalProperties", s.additionalProperties, key, value) && ok;
  const message = (): string => `is not a known property${hint(v, key, Object.keys(s.properties ?? {}))}`;
  return v.fail("additionalProperties", message, key);
}

/** Suggests a name, for as many failures as a message lists. */
export function hint(v: Validator, name: string, candidates: string[]): string {
  return (v.failures.length < maxListed && v.didYouMean?.(name, candidates)) || "";
}
