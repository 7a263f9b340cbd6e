import type { Serialization } from "./binding.js";
import { kindOf } from "./result.js";
import { PairList } from "./style.js";
import { holds, isObject, membersOf, own, type Value } from "./value.js";

/** Adds each member of an object as a field of a form. */
export function writeForm(pairs: PairList, form: Value, fields?: Record<string, Serialization>): void {
  for (const [key, value] of membersOf(form)) {
    const s = { ...own(fields, key) };
    if (!s.style) {
      if (kindOf(s.contentType) === "json" && typeof value !== "string") s.style = "json";
      else if (holds(value, isObject)) s.style = "deepObject";
      else s.explode = true;
    }
    pairs.write(key, value, s);
  }
}

/** Writes a body that is a form. */
export function renderForm(value: Value, fields?: Record<string, Serialization>): string {
  const form = new PairList(true);
  writeForm(form, value, fields);
  return form.join(typeof value === "string" ? value : "", "&");
}
