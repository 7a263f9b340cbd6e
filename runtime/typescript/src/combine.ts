import { feature } from "./binding.js";
import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import type { Value } from "./value.js";

export function checkCombiners(v: Validator, s: Keywords, value: Value): boolean {
  let ok = true;
  if (s.allOf) for (const part of s.allOf) ok = v.check(part, value) && ok;
  if (s.$ref !== undefined) ok = feature(v.entry, "checkNamed")(v, s.$ref, value) && ok;
  if (s.anyOf) ok = feature(v.entry, "checkUnion")(v, s, "anyOf", s.anyOf, value) && ok;
  if (s.oneOf) ok = feature(v.entry, "checkUnion")(v, s, "oneOf", s.oneOf, value) && ok;
  return (v.entry.features.rareKeywords?.logic(v, s, value) ?? true) && ok;
}
