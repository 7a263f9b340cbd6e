import { feature } from "./binding.js";
import type { Keywords, Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import type { Value } from "./value.js";

export function checkCombiners(v: Validator, s: Keywords, value: Value): boolean {
  let ok = true;
  if (s.allOf) for (const part of s.allOf) ok = v.check(part, value) && ok;
  if (s.$ref !== undefined) ok = v.checkNamed(s.$ref, value) && ok;
  if (s.anyOf) ok = feature(v.entry, "checkUnion")(v, s, "anyOf", s.anyOf, value) && ok;
  if (s.oneOf) ok = feature(v.entry, "checkUnion")(v, s, "oneOf", s.oneOf, value) && ok;
  if (s.not !== undefined && v.passes(s.not, value))
    ok = v.fail("not", () => "matches a schema that it must not match");
  return v.check(consequence(v, s, value), value) && ok;
}

/** Returns the "then" or the "else" that applies to value. */
export function consequence(v: Validator, s: Keywords, value: Value): Schema {
  if (s.if === undefined) return undefined;
  return v.passes(s.if, value) ? s.then : s.else;
}
