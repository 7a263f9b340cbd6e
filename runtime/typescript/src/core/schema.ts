// Checks values against the table's schemas.

import { type Failure, failure, formatPath, list, maxListed, summarize } from "./errors.js";
import { writeJSON } from "./json.js";
import type { Numeric } from "./number.js";
import { compare, exactNumber, isInteger, isMultiple, isNumeric, isUnsafe, numberText } from "./number.js";
import { matches } from "./schema-pattern.js";
import { type Keywords, type Schema, stepOf } from "./table.js";
import type { JSONType, Members, Path, Value } from "./value.js";
import { cached, fromParsed, isContainer, isFile, isObject, own, typeOf } from "./value.js";

/** What a validator needs of a binding. A group of keywords that none of its schemas has may lack its step. */
interface SchemaScope {
  ref: string;
  follow(name: string): Schema;
  steps: KeywordSteps;
}

export interface KeywordSteps {
  checkBounds?: typeof checkBounds;
  checkChoices?: typeof checkChoices;
  checkCollection?: typeof checkCollection;
  checkCombiners?: typeof checkCombiners;
  checkKeywords?: typeof checkKeywords;
  checkLength?: typeof checkLength;
  checkNamed?: typeof checkNamed;
  checkPattern?: typeof checkPattern;
  checkUnion?: typeof checkUnion;
  discriminator?: typeof discriminator;
  rareKeywords?: typeof rareKeywords;
  unquote?: typeof unquote;
}

/** Returns a hint at the candidate nearest to name, or "". */
export type Suggester = (name: string, candidates: readonly string[]) => string;

/**
 * Checks values against schemas. It first seeks only the verdict, which is cheap, and walks a bad
 * value again to explain it.
 */
export class Validator {
  declare readonly scope: SchemaScope;
  failures: Failure[] = [];
  explaining = false;
  path: Path = [];
  /** Excuses writeOnly properties from `required`, and not readOnly ones. */
  declare response?: boolean;
  /** Reports nothing that only a schema demands. */
  declare skipsSchemas?: boolean;
  /** Does not explain each alternative of a union. */
  declare terse?: boolean;
  declare didYouMean?: Suggester | undefined;
  /** Says which declared properties pass whatever their schemas. */
  declare tolerates?: ((s: Keywords, key: string, value: Value) => boolean) | undefined;
  /** Leads from the checked value to the caller's input. */
  declare locate?: (path: Path) => Path;

  // A schema can reach a value by many routes. These keep nested unions from taking exponential time.
  declare verdicts?: Memo<boolean>;
  declare explained?: Memo<boolean>;

  constructor(scope: SchemaScope) {
    this.scope = scope;
  }

  /** Adds the failures of value, which is at path. */
  validate(schema: Schema, value: Value, path: Path): void {
    if (this.skipsSchemas || this.check(schema, value)) return;
    this.explaining = true;
    this.path = [...path];
    this.check(schema, value);
    this.explaining = false;
  }

  /** Records a failure at the current path, or a step below it. */
  fail(code: string, message: () => string, ...step: Path): false {
    if (this.explaining) this.failures.push(failure(this.place(...step), code, message()));
    return false;
  }

  /** Returns the current path, or a step below it, as the caller wrote it. */
  place(...step: Path): Path {
    const path = [...this.path, ...step];
    return this.locate?.(path) ?? path;
  }

  /** Returns the failures without repeats, which allOf can produce. */
  report(): Failure[] {
    return [...new Map(this.failures.map((f) => [JSON.stringify(f), f])).values()];
  }

  check(s: Schema, given: Value): boolean {
    if (typeof s !== "object") return s !== false || this.fail("false", () => "is not allowed");
    const f = this.scope.steps; // each is missing where no schema has its keywords
    const value = (s.quoted && f.unquote?.(given)) || given;
    if (s.type && !hasType(value, s.type)) {
      return this.fail("type", () => wrongType([s.type ?? []].flat(), value));
    }
    if (isUnsafe(value) && s.type && !hasType(0.5, s.type) && !this.response) {
      return this.fail("type", () => "is beyond 2^53, where a number may be rounded already; give a bigint");
    }
    const ok = f.checkChoices?.(this, s, value) ?? (!s.enum || checkAmong(this, "enum", s.enum, value, JSON.stringify));
    return f.checkKeywords?.(this, s, value, ok) ?? ok;
  }
}

/** Checks all but a schema's type and choices. IsChoice says whether value has passed those. */
export function checkKeywords(v: Validator, s: Keywords, value: Value, isChoice: boolean): boolean {
  const f = v.scope.steps;
  let ok = isChoice;
  if (typeof value === "string") {
    if (f.checkLength) ok = f.checkLength(v, s, value) && ok;
    if (f.checkPattern) ok = f.checkPattern(v, s, value) && ok;
  } else if (isNumeric(value)) {
    if (f.checkBounds) ok = f.checkBounds(v, s, value) && ok;
    if (f.rareKeywords) ok = f.rareKeywords.multipleOf(v, s, value) && ok;
  } else if (isContainer(value)) {
    if (f.checkLength) ok = f.checkLength(v, s, value) && ok;
    if (f.checkCollection) ok = f.checkCollection(v, s, value) && ok;
  }
  return (ok || v.explaining) && (f.checkCombiners?.(v, s, value) ?? true) && ok;
}

/** Returns the verdict alone. */
export function passes(v: Validator, schema: Schema, value: Value): boolean {
  const { explaining } = v;
  v.explaining = false;
  const ok = v.check(schema, value);
  v.explaining = explaining;
  return ok;
}

function hasType(value: Value, type: string | string[]): boolean {
  if (Array.isArray(type)) return type.some((one) => hasType(value, one));
  return type === "integer" ? isInteger(value) : type === typeOf(value);
}

export function wrongType(wanted: readonly string[], value: Value): string {
  return `must be ${wanted.join(" or ") || "nothing"}, not ${typeOf(value)}`;
}

/** Without this step, an enum's choices are compared as strings are. */
export function checkChoices(v: Validator, s: Keywords, value: Value): boolean {
  const ok = !s.enum || checkEqual(v, "enum", s.enum, value);
  return (s.const === undefined || checkEqual(v, "const", [s.const], value)) && ok;
}

function checkEqual(v: Validator, keyword: string, choices: unknown[], value: Value): boolean {
  if (typeof value !== "string" && !choices.includes(value)) {
    const text = writeJSON(value, exactNumber);
    if (choices.some((choice) => writeJSON(fromParsed(choice), exactNumber) === text)) return true;
  }
  return checkAmong(v, keyword, choices, value, writeChoice);
}

function writeChoice(choice: unknown): string {
  return writeJSON(fromParsed(choice));
}

function checkAmong(
  v: Validator,
  keyword: string,
  choices: unknown[],
  value: Value,
  write: typeof writeChoice,
): boolean {
  const message = (): string =>
    `must be ${choices.length === 1 ? "" : "one of "}${list(choices.map((choice) => write(choice)))}`;
  return choices.includes(value) || v.fail(keyword, message);
}

type NumberKeyword = "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum";

const numberKeywords: [NumberKeyword, string, (n: Numeric, limit: Numeric) => boolean][] = [
  ["minimum", "at least", (n, limit) => compare(n, limit) >= 0],
  ["maximum", "at most", (n, limit) => compare(n, limit) <= 0],
  ["exclusiveMinimum", "more than", (n, limit) => compare(n, limit) > 0],
  ["exclusiveMaximum", "less than", (n, limit) => compare(n, limit) < 0],
];

export function checkBounds(v: Validator, s: Keywords, n: Numeric): boolean {
  let ok = true;
  for (const [keyword, relation, holds] of numberKeywords) {
    const limit = s[keyword];
    if (limit !== undefined && !holds(n, limit)) ok = v.fail(keyword, () => `must be ${relation} ${limit}`);
  }
  return ok;
}

export function checkLength(v: Validator, s: Keywords, value: string | Value[] | Members): boolean {
  if (Array.isArray(value)) return checkCount(v, "Items", value.length, "items", s.minItems, s.maxItems);
  if (typeof value !== "string") {
    return checkCount(v, "Properties", value.size, "properties", s.minProperties, s.maxProperties);
  }
  // A character is one or two units, so most texts need no counting.
  const fits = value.length / 2 >= (s.minLength ?? 0) && value.length <= (s.maxLength ?? value.length);
  return fits || checkCount(v, "Length", characters(value), "characters", s.minLength, s.maxLength);
}

function checkCount(
  v: Validator,
  suffix: string,
  count: number,
  unit: string,
  min: number | bigint = 0,
  max: number | bigint = count,
): boolean {
  if (count >= min && count <= max) return true;
  const [end, limit] = count > max ? ["max", `most ${max}`] : ["min", `least ${min}`];
  return v.fail(end + suffix, () => `must have at ${limit} ${unit}, not ${count}`);
}

function characters(text: string): number {
  return text.replace(/[\ud800-\udbff][\udc00-\udfff]/g, " ").length;
}

export function checkPattern(v: Validator, s: Keywords, text: string): boolean {
  if (!s.pattern || matches(s.pattern, text)) return true;
  return v.fail("pattern", () => `must match the pattern ${s.patternSource ?? s.pattern}`);
}

export function checkCollection(v: Validator, s: Keywords, value: Value[] | Members): boolean {
  return Array.isArray(value) ? checkArray(v, s, value) : checkObject(v, s, value);
}

function checkArray(v: Validator, s: Keywords, items: Value[]): boolean {
  const rare = v.scope.steps.rareKeywords;
  let ok = !rare || rare.contains(v, s, items);
  for (let i = 0; i < items.length && (ok || v.explaining); i++) {
    const prefix = s.prefixItems?.[i];
    ok = checkChild(v, prefix === undefined ? "items" : "prefixItems", prefix ?? s.items, i, items[i] as Value) && ok;
  }
  return (!rare || rare.uniqueItems(v, s, items)) && ok;
}

function checkObject(v: Validator, s: Keywords, members: Members): boolean {
  const rare = v.scope.steps.rareKeywords;
  let ok = requireMembers(v, s, members, "required", s.required, "is required");
  for (const [key, value] of members) {
    if (!ok && !v.explaining) return false;
    const property = own(s.properties, key);
    if (property !== undefined && v.tolerates?.(s, key, value)) continue;
    ok = checkChild(v, "properties", property, key, value) && ok;
    if (rare) ok = rare.member(v, s, key, value) && ok;
    if (property === undefined && !rare?.hasPattern(s, key)) ok = checkAdditional(v, s, key, value) && ok;
  }
  return (!rare || rare.dependents(v, s, members)) && ok;
}

/** Checks that an object has the members that a keyword names, unless only the other direction has them. */
function requireMembers(
  v: Validator,
  s: Keywords,
  members: Members,
  keyword: string,
  names: string[] | undefined,
  message: string,
): boolean {
  const excused = v.response ? s.writeOnlyProperties : s.readOnlyProperties;
  let ok = true;
  for (const name of names ?? []) {
    if (!members.has(name) && !excused?.includes(name)) ok = v.fail(keyword, () => message, name);
  }
  return ok;
}

function checkAdditional(v: Validator, s: Keywords, key: string, value: Value): boolean {
  if (s.additionalProperties !== false)
    return checkChild(v, "additionalProperties", s.additionalProperties, key, value);
  const message = (): string => `is not a known property${nameHint(v, key, Object.keys(s.properties ?? {}))}`;
  return v.fail("additionalProperties", message, key);
}

/** Checks an item or a member that the given keyword governs. */
function checkChild(v: Validator, keyword: string, schema: Schema, step: string | number, value: Value): boolean {
  if (!v.explaining) return v.check(schema, value);
  if (schema === false) return v.fail(keyword, () => "is not allowed", step);
  v.path.push(step);
  const ok = v.check(schema, value);
  v.path.pop();
  return ok;
}

/** Suggests a name, for as many failures as a message lists. */
export function nameHint(v: Validator, name: string, candidates: string[]): string {
  return (v.failures.length < maxListed && v.didYouMean?.(name, candidates)) || "";
}

export function checkCombiners(v: Validator, s: Keywords, value: Value): boolean {
  let ok = true;
  if (s.allOf) for (const part of s.allOf) ok = v.check(part, value) && ok;
  if (s.$ref !== undefined) ok = stepOf(v.scope, "checkNamed")(v, s.$ref, value) && ok;
  if (s.anyOf) ok = stepOf(v.scope, "checkUnion")(v, s, "anyOf", s.anyOf, value) && ok;
  if (s.oneOf) ok = stepOf(v.scope, "checkUnion")(v, s, "oneOf", s.oneOf, value) && ok;
  return (v.scope.steps.rareKeywords?.logic(v, s, value) ?? true) && ok;
}

/** What each named schema made of each value. */
export type Memo<T> = Map<Schema, Map<Value, T>>;

export function remember<T>(memo: Memo<T>, schema: Schema, value: Value, make: () => T): T {
  const known = cached(memo, schema, () => new Map<Value, T>());
  return cached(known, value, make);
}

export function checkNamed(v: Validator, name: string, value: Value): boolean {
  const schema = v.scope.follow(name);
  const check = (): boolean => v.check(schema, value);
  v.verdicts ??= new Map();
  if (!v.explaining) return remember(v.verdicts, schema, value, check);
  v.explained ??= new Map();
  return passes(v, schema, value) || remember(v.explained, schema, formatPath(v.place()), check);
}

export function checkUnion(v: Validator, s: Keywords, keyword: string, alternatives: Schema[], value: Value): boolean {
  const chosen = v.scope.steps.discriminator?.tagged(s, alternatives, value);
  if (chosen !== undefined) return v.check(chosen, value);
  let matched = 0;
  for (const alternative of alternatives) {
    if (passes(v, alternative, value) && ++matched && keyword === "anyOf") break;
  }
  if (matched === 1 || !v.explaining) return matched === 1;
  const tag = s.discriminator?.property;
  if (matched > 1 && tag && isObject(value) && !value.has(tag)) {
    return v.fail("required", () => "is required, to choose among the alternatives", tag);
  }
  if (matched > 1) return v.fail(keyword, () => `must match exactly one alternative, not ${matched}`);
  const fits = fitting(v, alternatives, value);
  return fits.length === 1 ? v.check(fits[0], value) : v.fail(keyword, () => explainUnion(v, s, fits, value));
}

/** Bounds the alternatives whose failures a message quotes. */
const maxExplained = 5;

function explainUnion(v: Validator, s: Keywords, fits: Schema[], value: Value): string {
  if (fits.length === 0) return wrongType(admits(v, s), value);
  const message = `matches none of ${fits.length} alternatives`;
  const remedy = v.scope.steps.discriminator?.explain(s);
  if (remedy) return `${message}: ${remedy}`;
  if (v.terse) return message;
  const reasons = fits.slice(0, maxExplained).map((alternative) => {
    const { response, locate, verdicts = new Map(), tolerates } = v;
    const inner = Object.assign(new Validator(v.scope), { response, locate, verdicts, tolerates, terse: true });
    inner.validate(alternative, value, v.path);
    return summarize(inner.failures.slice(0, 1));
  });
  return `${message} (${[...new Set(reasons)].join(", or ")})`;
}

/** Returns the alternatives that admit the JSON type of value. */
export function fitting(v: Validator, alternatives: Schema[], value: Value): Schema[] {
  return alternatives.filter((s) => admits(v, s).includes(typeOf(value)));
}

const allTypes: JSONType[] = ["null", "boolean", "number", "string", "array", "object"];
const admitted = /* @__PURE__ */ new WeakMap<Keywords, JSONType[]>();

/** Returns the types that a valid value may have, counting integers as numbers. */
function admits(v: Validator, s: Schema): JSONType[] {
  if (typeof s !== "object") return s === false ? [] : allTypes;
  return cached(admitted, s, () => {
    const inner = (schema: Schema): JSONType[] => admits(v, schema);
    const limits: (JSONType[] | undefined)[] = [
      s.type && [s.type].flat().map((type) => (type === "integer" ? "number" : type)),
      s.enum?.map(fromParsed).map(typeOf),
      s.const === undefined ? undefined : [typeOf(fromParsed(s.const))],
      s.$ref === undefined ? undefined : inner(v.scope.follow(s.$ref)),
      s.anyOf?.flatMap(inner),
      s.oneOf?.flatMap(inner),
      ...(s.allOf ?? []).map(inner),
    ];
    return allTypes.filter((type) => limits.every((types) => !types || types.includes(type)));
  });
}

/** What a union needs whose alternatives a property tells apart. */
export const discriminator = { tagged, explain };

/** Returns the alternative that the discriminator picks for value, if it picks one. */
function tagged({ discriminator }: Keywords, alternatives: Schema[], value: Value): Schema {
  const tag = discriminator && isObject(value) && value.get(discriminator.property);
  return typeof tag === "string" ? alternatives[own(discriminator?.mapping, tag) ?? -1] : undefined;
}

/** Says what the property must be, if the union has one. */
function explain({ discriminator }: Keywords): string | undefined {
  if (!discriminator) return undefined;
  const tags = Object.keys(discriminator.mapping).map((tag) => JSON.stringify(tag));
  return `its ${discriminator.property} must be one of ${list(tags)}`;
}

/** The checks that few schemas ask for. */
export const rareKeywords = { multipleOf, contains, uniqueItems, member, hasPattern, dependents, logic };

function multipleOf(v: Validator, s: Keywords, n: Numeric): boolean {
  if (s.multipleOf === undefined || isMultiple(n, s.multipleOf)) return true;
  return v.fail("multipleOf", () => `must be a multiple of ${s.multipleOf}`);
}

function contains(v: Validator, s: Keywords, items: Value[]): boolean {
  if (s.contains === undefined) return true;
  const count = items.filter((item) => passes(v, s.contains, item)).length;
  const min = s.minContains ?? 1;
  if (count === 0 && min === 1) return v.fail("contains", () => "must have an item of the required kind");
  return checkCount(v, "Contains", count, "items of the required kind", min, s.maxContains);
}

function uniqueItems(v: Validator, s: Keywords, items: Value[]): boolean {
  if (!s.uniqueItems) return true;
  const seen = new Map<string, number>();
  let ok = true;
  items.forEach((item, i) => {
    const first = isFile(item) ? i : cached(seen, writeJSON(item, exactNumber), () => i);
    if (first < i) ok = v.fail("uniqueItems", () => `repeats item ${first}`, i);
  });
  return ok;
}

function member(v: Validator, s: Keywords, key: string, value: Value): boolean {
  let ok = true;
  for (const pattern in s.patternProperties) {
    if (matches(pattern, key)) ok = checkChild(v, "patternProperties", s.patternProperties[pattern], key, value) && ok;
  }
  return (passes(v, s.propertyNames, key) || v.fail("propertyNames", () => "is not an allowed name", key)) && ok;
}

function hasPattern(s: Keywords, key: string): boolean {
  return Object.keys(s.patternProperties ?? {}).some((pattern) => matches(pattern, key));
}

function dependents(v: Validator, s: Keywords, members: Members): boolean {
  let ok = true;
  for (const name in s.dependentRequired) {
    const names = members.has(name) ? s.dependentRequired[name] : [];
    ok = requireMembers(v, s, members, "dependentRequired", names, `is required with ${name}`) && ok;
  }
  for (const name in s.dependentSchemas) {
    if (members.has(name)) ok = v.check(s.dependentSchemas[name], members) && ok;
  }
  return ok;
}

function logic(v: Validator, s: Keywords, value: Value): boolean {
  const forbidden = s.not !== undefined && passes(v, s.not, value);
  if (forbidden) v.fail("not", () => "matches a schema that it must not match");
  return v.check(consequence(v, s, value), value) && !forbidden;
}

/** Returns the "then" or the "else" that applies to value. */
export function consequence(v: Validator, s: Keywords, value: Value): Schema {
  if (s.if === undefined) return undefined;
  return passes(v, s.if, value) ? s.then : s.else;
}

/** Returns the integer that a string spells, and any other value as it is. */
export function unquote(value: Value): Value {
  return typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value) ? numberText(value) : value;
}
