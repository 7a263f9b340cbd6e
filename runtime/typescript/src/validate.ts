import type { Entry } from "./binding.js";
import { type Failure, failure } from "./errors.js";
import { isInteger } from "./number.js";
import type { Memo } from "./reference.js";
import type { Keywords, Schema } from "./schema.js";
import type { didYouMean } from "./suggest.js";
import { isContainer, isNumeric, isUnsafe, type Path, toValue, typeOf, type Value } from "./value.js";

/**
 * Checks values against schemas. It first seeks only the verdict, which is cheap, and walks a bad
 * value again to explain it.
 */
export class Validator {
  readonly entry: Entry;
  /** Excuses writeOnly properties from `required`, and not readOnly ones. */
  response = false;
  failures: Failure[] = [];
  /** Reports nothing that only a schema demands. */
  trusting = false;
  explaining = false;
  /** Does not explain each alternative of a union. */
  terse = false;
  didYouMean: typeof didYouMean | undefined;
  /** Says which declared properties pass whatever their schemas. */
  excuses: ((s: Keywords, key: string, value: Value) => boolean) | undefined;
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
    if (this.trusting || this.check(schema, value)) return;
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

  check(s: Schema, given: Value): boolean {
    if (typeof s !== "object") return s !== false || this.fail("false", () => "is not allowed");
    const f = this.entry.features; // each is missing where no schema has its keywords
    const value = (s.quoted && f.unquote?.(given)) || given;
    if (s.type && !hasType(value, s.type)) {
      return this.fail("type", () => wrongType([s.type ?? []].flat(), value));
    }
    if (isUnsafe(value) && s.type && !hasType(0.5, s.type) && !this.response) {
      return this.fail("type", () => "is beyond 2^53, where a number may be rounded already; give a bigint");
    }
    let ok = f.checkChoices?.(this, s, value) ?? true;
    if (typeof value === "string") {
      if (f.checkLength) ok = f.checkLength(this, s, value) && ok;
      if (f.checkPattern) ok = f.checkPattern(this, s, value) && ok;
    } else if (isNumeric(value)) {
      if (f.checkBounds) ok = f.checkBounds(this, s, value) && ok;
      if (f.rareKeywords) ok = f.rareKeywords.multipleOf(this, s, value) && ok;
    } else if (isContainer(value)) {
      if (f.checkLength) ok = f.checkLength(this, s, value) && ok;
      if (f.checkCollection) ok = f.checkCollection(this, s, value) && ok;
    }
    return (ok || this.explaining) && (f.checkCombiners?.(this, s, value) ?? true) && ok;
  }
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
