// Bodies and results that are URL-encoded forms.

import type { Codec, Encoded, Exchange } from "../core/call.js";
import { parseJSON } from "../core/json.js";
import { PairList, writeForm } from "../core/request-style.js";
import type { Body } from "../core/table.js";
import { concreteType } from "../core/text.js";
import { cached, own, type Value } from "../core/value.js";
import { isJSONNumber } from "./lookup.js";

/** Writes and reads URL-encoded forms. */
export const codecForm: Codec = {
  name: "codec/form",
  encode: renderForm,
  decode: (x, text) => parseForm(String(text), x.entry.resultForm ?? {}),
};

/** The media type of a URL-encoded form. */
export const formType = "application/x-www-form-urlencoded";

function renderForm(_: Exchange, spec: Body, value: Value, chosenType: string): Encoded {
  const form = new PairList(true);
  writeForm(form, value, spec.fields);
  const text = form.join(typeof value === "string" ? value : "", "&");
  return [text, chosenType || concreteType(spec.contentType, formType)];
}

/** Reads a form-encoded answer, given the types of its declared fields. It returns nothing for other text. */
function parseForm(text: string, types: Record<string, string>): Record<string, unknown> | undefined {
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
    return (/^([^=]*)=([\s\S]*)/.exec(field.replaceAll("+", " ")) ?? []).slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

/** Leaves a value that is not of its declared type a string. */
function fieldValue(text: string, declared: string | undefined): unknown {
  const fits = declared === "boolean" ? /^(true|false)$/.test(text) : declared === "number" && isJSONNumber(text);
  return fits ? parseJSON(text) : text;
}

/** Returns the values that each name has in a URLSearchParams or a FormData. */
export function valuesByName<T>(form: { forEach(visit: (value: T, name: string) => void): void }): Map<string, T[]> {
  const values = new Map<string, T[]>();
  form.forEach((value, name) => void cached(values, name, () => []).push(value));
  return values;
}
