// Writes values as parameters, in OpenAPI's styles.

import { writeJSON } from "./json.js";
import { exactNumber, isNumeric } from "./number.js";
import type { Input, Serialization } from "./table.js";
import { type Escaping, kindOf, reservedQuery, strictly } from "./text.js";
import { holds, isContainer, isObject, itemsOf, membersOf, own, type Value } from "./value.js";

/** Writes one value of a parameter. What a style has no form for is JSON. */
export function plainText(value: Value): string {
  if (typeof value === "string") return value;
  if (value === null) return "";
  return isNumeric(value) ? exactNumber(value) : writeJSON(value);
}

/**
 * Returns the escaped items of an array, the keys and values of an object (as key=value if
 * exploded), or the one text of anything else.
 */
export function pieces(value: Value, explode: boolean | undefined, write: Escaping): string[] {
  if (!isObject(value)) return itemsOf(value).map((item) => write(plainText(item)));
  return [...value].flatMap(([key, item]) => {
    const pair = item === null ? [] : [write(key), write(plainText(item))];
    return explode && item !== null ? pair.join("=") : pair;
  });
}

/** Knows the styles besides "simple": label, matrix, JSON and the delimited ones. */
export function expandInStyle(input: Input, value: Value, write: Escaping): string {
  const { wire, style, explode } = input;
  if (style === "json") return write(input.in === "header" ? asciiJSON(value) : writeJSON(value));
  let prefix = "";
  if (style === "label") prefix = ".";
  if (style === "matrix") prefix = explode && isObject(value) ? ";" : `;${strictly(wire)}=`;
  const delimiter = own(delimiters, style ?? "");
  return prefix + pieces(value, explode, write).join(delimiter ? write(delimiter) : (explode && prefix) || ",");
}

/** Writes JSON for a header, whose bytes servers read as Latin-1 or refuse. */
function asciiJSON(value: Value): string {
  return writeJSON(value).replace(/[\x7f-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Returns a parameter as its style takes it: with its inner arrays joined, or its apostrophes doubled within quotes. */
export function reshapeArgument({ inQuotes, itemDelimiters }: Input, value: Value): Value {
  return inQuotes && typeof value === "string" ? value.replaceAll("'", "''") : joinInner(value, itemDelimiters);
}

/** Turns the arrays inside an array into texts, with one of the separators for each level. */
export function joinInner(value: Value, separators = ""): Value {
  if (!separators || !Array.isArray(value)) return value;
  return value.map((item) =>
    itemsOf(joinInner(item, separators.slice(1)))
      .map(plainText)
      .join(separators[0]),
  );
}

const delimiters: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

/** Collects a query, a form, cookies or the text parts of a multipart body. */
export class PairList {
  /** Escaped keys and values. */
  pairs: [key: string, value: string][] = [];
  readonly #keys: Escaping;
  readonly #values: Escaping;
  /** Makes null, and an empty array in brackets, "key=": a form's way to unset. */
  readonly #clears: boolean;

  constructor(clears = false, values = strictly, keys = strictly) {
    this.#clears = clears;
    this.#values = values;
    this.#keys = keys;
  }

  /** Replaces whatever else has the key. */
  set(key: string, value: string): void {
    this.pairs = this.pairs.filter(([other]) => other !== this.#keys(key));
    this.#add(key, this.#values(value));
  }

  /** Adds a value in one of the styles of a query. */
  write(name: string, value: Value, { style = "", explode, allowReserved }: Serialization): void {
    const write = allowReserved && this.#values === strictly ? reservedQuery : this.#values;
    const delimiter = own(delimiters, style);
    if (style === "json") this.#add(name, write(writeJSON(value)));
    else if (!isContainer(value)) this.#add(name, write(plainText(value)));
    else if (style === "deepObject") this.#writeDeep(name, value, write);
    else if (!explode) this.#add(name, pieces(value, false, write).join(delimiter ? write(delimiter) : ","));
    else if (Array.isArray(value)) this.#writeEach(name, value, write);
    else for (const [key, item] of value) this.#writeEach(key, item, write);
  }

  /** Writes the pairs after a text that is already escaped. */
  join(start: string, separator: string): string {
    return this.pairs.reduce((text, [key, value]) => `${text}${text && separator}${key}=${value}`, start);
  }

  #add(key: string, escapedValue: string): void {
    this.pairs.push([this.#keys(key), escapedValue]);
  }

  #writeEach(key: string, value: Value, write: Escaping): void {
    for (const item of itemsOf(value)) {
      if (item !== null || this.#clears) this.#add(key, write(plainText(item)));
    }
  }

  #writeDeep(key: string, value: Value, write: Escaping): void {
    if (!isContainer(value)) this.#writeEach(key, value, write);
    else if (Array.isArray(value) && value.length === 0) this.#writeEach(key, null, write);
    else for (const [step, item] of value.entries()) this.#writeDeep(`${key}[${step}]`, item, write);
  }
}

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
