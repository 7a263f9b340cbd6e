import type { Serialization } from "./binding.js";
import { isJSONNumber, parseJSON } from "./json.js";
import { kindOf } from "./result.js";
import { joinInner, PairList } from "./style.js";
import { cached, holds, isObject, membersOf, own, type Value } from "./value.js";

/** Adds each member of an object as a field of a form. */
export function writeForm(pairs: PairList, form: Value, fields?: Record<string, Serialization>): void {
  for (const [key, value] of membersOf(form)) {
    const s = { ...own(fields, key) };
    if (!s.style) {
      if (kindOf(s.contentType) === "json" && typeof value !== "string") s.style = "json";
      else if (holds(value, isObject)) s.style = "deepObject";
      else s.explode = true;
    }
    pairs.write(key, joinInner(value, s.itemDelimiters), s);
  }
}

/** Writes a body that is a form. */
export function renderForm(value: Value, fields?: Record<string, Serialization>): string {
  const form = new PairList(true);
  writeForm(form, value, fields);
  return form.join(typeof value === "string" ? value : "", "&");
}

/** Reads a form-encoded answer, given the types of its declared fields. It returns nothing for other text. */
export function parseForm(text: string, types: Record<string, string>): Record<string, unknown> | undefined {
  const values = new Map<string, unknown[]>();
  for (const field of text.trim().split("&").filter(Boolean)) {
    const [name, value] = splitField(field);
    if (name === undefined || value === undefined) return undefined;
    cached(values, name, () => []).push(fieldValue(value, own(types, name)?.replace("[]", "")));
  }
  const isList = (name: string, all: unknown[]): unknown => all.length > 1 || own(types, name)?.endsWith("[]");
  return Object.fromEntries([...values].map(([name, all]) => [name, isList(name, all) ? all : all[0]]));
}

/** Returns a field's name and value, or nothing if it lacks its "=" or has a bad escape. */
function splitField(field: string): string[] {
  try {
    return (/^(.*?)=(.*)/s.exec(field.replaceAll("+", " ")) ?? []).slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** Leaves a value that is not of its declared type a string. */
function fieldValue(text: string, declared: string | undefined): unknown {
  const fits = declared === "boolean" ? /^(true|false)$/.test(text) : declared === "number" && isJSONNumber(text);
  return fits ? parseJSON(text) : text;
}
