import { type Entry, feature } from "./binding.js";
import { type Failure, failure, formatPath, list } from "./errors.js";
import { writeJSON } from "./json.js";
import { exactNumber, isInteger } from "./number.js";
import { type Keywords, matches, type Schema } from "./schema.js";
import type { didYouMean } from "./suggest.js";
import { cached, isContainer, isNumeric, type Numeric, type Path, toValue, typeOf, type Value } from "./value.js";

/** What each named schema made of each value. */
export type Memo<T> = Map<Schema, Map<Value, T>>;

export function remember<T>(memo: Memo<T>, schema: Schema, value: Value, make: () => T): T {
  const known = cached(memo, schema, () => new Map<Value, T>());
  return cached(known, value, make);
}

/**
 * Checks values against schemas. It first seeks only the verdict, which is cheap, and walks a bad
 * value again to explain it.
 */
export class Validator {
  readonly entry: Entry;
  /** Excuses writeOnly properties from `required`, and not readOnly ones. */
  response = false;
  failures: Failure[] = [];
  explaining = false;
  /** Does not explain each alternative of a union. */
  terse = false;
  didYouMean: typeof didYouMean | undefined;
  path: Path = [];
  /** Leads from the checked value to the caller's input. */
  locate = (path: Path): Path => path;

  // A schema can reach a value by many routes. These keep nested unions from taking exponential time.
  verdicts: Memo<boolean> = new Map();
  explained: Memo<boolean> | undefined;

  constructor(entry: Entry) {
    this.entry = entry;
  }

  /** Adds the failures of value, which is at path. */
  validate(schema: Schema, value: Value, path: Path): void {
    if (this.check(schema, value)) return;
    this.explaining = true;
    this.path = [...path];
    this.check(schema, value);
    this.explaining = false;
  }

  /** Returns the verdict alone. */
  passes(schema: Schema, value: Value): boolean {
    const explaining = this.explaining;
    this.explaining = false;
    const ok = this.check(schema, value);
    this.explaining = explaining;
    return ok;
  }

  /** Records a failure at the current path, or a step below it. */
  fail(code: string, message: () => string, ...step: Path): false {
    if (this.explaining) this.failures.push(failure(this.locate([...this.path, ...step]), code, message()));
    return false;
  }

  /** Returns the failures without repeats, which allOf can produce. */
  report(): Failure[] {
    return [...new Map(this.failures.map((f) => [JSON.stringify(f), f])).values()];
  }

  check(s: Schema, value: Value): boolean {
    if (typeof s !== "object") return s !== false || this.fail("false", () => "is not allowed");
    if (s.type && !hasType(value, s.type)) {
      return this.fail("type", () => wrongType([s.type ?? []].flat(), value));
    }
    const { checkCollection, checkCombiners } = this.entry.features; // missing where no schema has their keywords
    let ok = !s.enum || this.#checkChoices("enum", s.enum, value);
    if (s.const !== undefined) ok = this.#checkChoices("const", [s.const], value) && ok;
    if (typeof value === "string") ok = this.#checkString(s, value) && ok;
    else if (isNumeric(value)) ok = this.#checkNumber(s, value) && ok;
    else if (checkCollection && isContainer(value)) ok = checkCollection(this, s, value) && ok;
    return (ok || this.explaining) && (checkCombiners?.(this, s, value) ?? true) && ok;
  }

  checkNamed(name: string, value: Value): boolean {
    const schema = this.entry.follow(name);
    const check = (): boolean => this.check(schema, value);
    if (!this.explaining) return remember(this.verdicts, schema, value, check);
    this.explained ??= new Map();
    return this.passes(schema, value) || remember(this.explained, schema, formatPath(this.locate(this.path)), check);
  }

  /** Checks an item or a member that the given keyword governs. */
  checkChild(keyword: string, schema: Schema, step: string | number, value: Value): boolean {
    if (!this.explaining) return this.check(schema, value);
    if (schema === false) return this.fail(keyword, () => "is not allowed", step);
    this.path.push(step);
    const ok = this.check(schema, value);
    this.path.pop();
    return ok;
  }

  checkCount(
    suffix: string,
    count: number,
    unit: string,
    min: number | bigint = 0,
    max: number | bigint = count,
  ): boolean {
    if (count >= min && count <= max) return true;
    const [end, limit] = count > max ? ["max", `most ${max}`] : ["min", `least ${min}`];
    return this.fail(end + suffix, () => `must have at ${limit} ${unit}, not ${count}`);
  }

  #checkChoices(keyword: string, choices: unknown[], value: Value): boolean {
    if (choices.includes(value)) return true;
    if (typeof value !== "string") {
      const text = writeJSON(value, exactNumber);
      if (choices.some((choice) => writeJSON(fromParsed(choice), exactNumber) === text)) return true;
    }
    return this.fail(keyword, () => {
      const texts = choices.map((choice) => writeJSON(fromParsed(choice)));
      return `must be ${texts.length === 1 ? "" : "one of "}${list(texts)}`;
    });
  }

  #checkNumber(s: Keywords, n: Numeric): boolean {
    const ok = this.entry.features.checkBounds?.(this, s, n) ?? true;
    if (s.multipleOf === undefined || feature(this.entry, "rareKeywords").multipleOf(n, s.multipleOf)) return ok;
    return this.fail("multipleOf", () => `must be a multiple of ${s.multipleOf}`);
  }

  #checkString(s: Keywords, text: string): boolean {
    // A character is one or two units, so most texts need no counting.
    const fits = text.length / 2 >= (s.minLength ?? 0) && text.length <= (s.maxLength ?? text.length);
    const ok = fits || this.checkCount("Length", characters(text), "characters", s.minLength, s.maxLength);
    if (!s.pattern || matches(s.pattern, text)) return ok;
    return this.fail("pattern", () => `must match the pattern ${s.patternSource ?? s.pattern}`);
  }
}

function characters(text: string): number {
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, " ").length;
}

function hasType(value: Value, type: string | string[]): boolean {
  if (Array.isArray(type)) return type.some((one) => hasType(value, one));
  return type === "integer" ? isNumeric(value) && isInteger(value) : type === typeOf(value);
}

export function wrongType(wanted: readonly string[], value: Value): string {
  return `must be ${wanted.join(" or ") || "nothing"}, not ${typeOf(value)}`;
}

/** Converts what parseJSON returned. There, only a number beyond any double has no JSON form, and it is kept. */
export function fromParsed(parsed: unknown): Value {
  return toValue(parsed, Number.POSITIVE_INFINITY, (() => {}) as () => never);
}
