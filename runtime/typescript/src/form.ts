import type { Input, Serialization } from "./binding.js";
import { literally, strictly } from "./escape.js";
import { writeJSON } from "./json.js";
import type { Draft } from "./render.js";
import { kindOf } from "./result.js";
import { type PairList, plainText } from "./style.js";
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

/** Adds an input that is the whole query. */
export function addQueryString(r: Draft, input: Input, value: Value): void {
  if (input.style === "json") r.rawQuery = strictly(writeJSON(value));
  else if (isObject(value)) writeForm(r.query, value);
  else r.rawQuery = literally(plainText(value));
}
