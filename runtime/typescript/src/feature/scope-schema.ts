// Reads the JSON Schema of a rule, and holds values to it more strictly than JSON Schema would.

import { badArgument, formatPath, messageOf } from "../core/errors.js";
import { isRecord, parseExactly } from "../core/json.js";
import { isInteger, isNumeric } from "../core/number.js";
import {
  checkBounds,
  checkChoices,
  checkCollection,
  checkCombiners,
  checkKeywords,
  checkLength,
  checkPattern,
  checkUnion,
  rareKeywords,
  Validator,
} from "../core/schema.js";
import { matches } from "../core/schema-pattern.js";
import type { Keywords, Schema } from "../core/table.js";
import { fromParsed, isFile, isObject, type Members, own, typeOf, type Value } from "../core/value.js";
import { areTwins } from "./scope-sent.js";

/** Like every fault here, it ends a sentence that starts with the input's name. */
export const mustBeGiven = " must be given";

/** The keywords that a rule may use: what their values are, the type that they speak of, and their names. */
const ruleKeywords: [takes: keyof typeof keywordValues, speaks: string, names: string][] = [
  ["a string", "", "title description $comment patternSource"],
  ["an array", "", "enum"],
  ["a value", "", "const type"],
  ["an array of schemas", "", "allOf anyOf oneOf"],
  ["a schema", "", "not if then else"],
  ["a number", "number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"],
  ["an integer", "string", "minLength maxLength"],
  ["a string", "string", "pattern"],
  ["a schema", "array", "items contains"],
  ["an array of schemas", "array", "prefixItems"],
  ["an integer", "array", "minItems maxItems minContains maxContains"],
  ["a boolean", "array", "uniqueItems"],
  ["an object of schemas", "object", "properties patternProperties dependentSchemas"],
  ["a schema", "object", "additionalProperties propertyNames"],
  ["an array", "object", "required"],
  ["an object", "object", "dependentRequired"],
  ["an integer", "object", "minProperties maxProperties"],
];

const ruleTypes = ["null", "boolean", "integer", "number", "string", "array", "object"];

const keywordValues = {
  "a value": (): boolean => true,
  "a string": (value: unknown): boolean => typeof value === "string",
  "a boolean": (value: unknown): boolean => typeof value === "boolean",
  "a number": isNumeric,
  "an integer": (value: unknown): boolean => isNumeric(value) && isInteger(value),
  "an array": (value: unknown): boolean => Array.isArray(value),
  "an object": isRecord,
  "a schema": (value: unknown): boolean => isRecord(value) || typeof value === "boolean",
  "an array of schemas": (value: unknown): boolean => Array.isArray(value),
  "an object of schemas": isRecord,
};

function ruleKeyword(name: string): (typeof ruleKeywords)[number] | undefined {
  return ruleKeywords.find(([, , names]) => names.split(" ").includes(name));
}

function subschemasOf(keyword: string, value: unknown): Schema[] {
  const [takes = ""] = ruleKeyword(keyword) ?? [];
  if (takes === "a schema") return [value as Schema];
  return takes.endsWith("schemas") ? Object.values(value as Record<string, Schema>) : [];
}

/** Finds what the validator would ignore, since the rule would then limit less than it says. */
function schemaFault(schema: unknown): string | undefined {
  if (!keywordValues["a schema"](schema)) return "has something else in the place of a schema";
  for (const [key, value] of Object.entries(schema as object)) {
    const [takes] = ruleKeyword(key) ?? [];
    if (!takes) return `has the keyword "${key}", which a rule cannot use`;
    const type = key === "type" ? [value].flat().find((name) => !ruleTypes.includes(name)) : undefined;
    if (type !== undefined) return `has the unknown type "${String(type)}"`;
    if (!keywordValues[takes](value)) return `has a ${key} that is not ${takes}`;
    const patterns = key === "pattern" ? [value] : Object.keys(key === "patternProperties" ? value : {});
    const fault = [...patterns.map(patternFault), ...subschemasOf(key, value).map(schemaFault)].find(Boolean);
    if (fault) return fault;
  }
  return undefined;
}

/** The validator matches in linear time, and so knows only a part of what RegExp does. */
function patternFault(pattern: string): string | undefined {
  const unusable = "has a pattern that cannot be used";
  try {
    RegExp(pattern, "u");
  } catch (error) {
    return `${unusable}: ${messageOf(error)}`;
  }
  const tokens = pattern.match(/\\.|\[(?:\\.|[^\]\\])*\]|\(\?.|\{[\d,]+\}/gu) ?? [];
  const unknown = tokens.find((token) => /^(\\[1-9BckpPu]|\(\?[^:]|\{.*(\d{5}|[2-9]\d{3}))/.test(token));
  return unknown && `${unusable}: "${unknown}" is not supported`;
}

/** Schemas that are all about one value, and the types that they speak of. */
interface SchemaParts {
  parts: Keywords[];
  types: string[];
}

/** Returns a schema, and those in it that are about the same value. */
function sameValueParts(schema: Schema): Keywords[] {
  if (typeof schema !== "object") return [];
  const inner = Object.entries(schema).flatMap(([key, value]) =>
    !ruleKeyword(key)?.[1] || key === "dependentSchemas" ? subschemasOf(key, value) : [],
  );
  return [schema, ...inner.flatMap(sameValueParts)];
}

const knownParts = /* @__PURE__ */ new WeakMap<Keywords, SchemaParts>();

/** JSON Schema ignores a keyword for another type, so without the types {"maximum": 5} would let "9999" and [9999] through. */
function withImpliedTypes(schemas: Schema[]): SchemaParts {
  const [only, other] = schemas.filter((schema) => typeof schema === "object");
  const known = only && !other && knownParts.get(only);
  if (known) return known;
  const parts = schemas.flatMap(sameValueParts);
  const spoken = parts.flatMap((part) => [
    ...[part.type ?? []].flat().map((type) => (type === "integer" ? "number" : type)),
    ...[...(part.enum ?? []), ...(part.const === undefined ? [] : [part.const])].map(fromParsed).map(typeOf),
    ...Object.keys(part).map((key) => ruleKeyword(key)?.[1]),
  ]);
  const found = { parts, types: ruleTypes.filter((type) => spoken.includes(type)) };
  if (only && !other) knownParts.set(only, found);
  return found;
}

/** Returns a value as a server may read it, with numbers for the strings that spell them. It notes one of no implied type. */
function conformed({ parts, types }: SchemaParts, value: Value, faults: string[], place: string): Value {
  const wantsNumber = typeof value === "string" && types.includes("number") && !types.includes("string");
  if (wantsNumber && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)) return parseExactly(value); // many servers stop at an exponent
  if (types.length > 0 && (isFile(value) || !types.includes(typeOf(value)))) {
    faults.push(`${place} must be of type ${types.join(" or ")}`);
  }
  if (parts.length === 0 || faults.length > 0) return value;
  if (isObject(value)) return conformedMembers(parts, value, faults, place);
  if (!Array.isArray(value)) return value;
  return value.map((item, i) => {
    const inner = parts.flatMap((part) => [part.prefixItems?.[i] ?? part.items, part.contains]);
    return conformed(withImpliedTypes(inner), item, faults, `${place}[${i}]`);
  });
}

function conformedMembers(parts: Keywords[], members: Members, faults: string[], place: string): Members {
  const below = (key: string): string => place + formatPath([key]).slice(1);
  const copy: Members = new Map();
  for (const [key, value] of members) {
    for (const names of parts.map(namesOfMembers)) {
      const twin = !names.includes(key) && names.find((name) => areTwins(name, key));
      if (twin) faults.push(`${below(twin)} must not be spelled in another way`);
    }
    const inner = parts.flatMap((part) => schemasOfMember(part, key));
    copy.set(key, conformed(withImpliedTypes(inner), value, faults, below(key)));
  }
  return copy;
}

/** Returns those that a schema speaks of. */
function namesOfMembers({ properties, dependentRequired, dependentSchemas, required = [] }: Keywords): string[] {
  return [...Object.keys({ ...properties, ...dependentRequired, ...dependentSchemas }), ...required];
}

/** Returns those that a schema has for the member with the given name. */
function schemasOfMember(
  { properties, patternProperties = {}, additionalProperties }: Keywords,
  name: string,
): Schema[] {
  const matching = Object.entries(patternProperties).flatMap(([pattern, s]) => (matches(pattern, name) ? [s] : []));
  const found = [own(properties, name), ...matching].filter((s) => s !== undefined);
  return found.length > 0 ? found : [additionalProperties];
}

/** The schema that a rule has for one input. */
export class RuleSchema {
  readonly #schema: Schema;
  readonly #parts: SchemaParts;
  readonly #scope = {
    ref: "",
    follow: (): Schema => false,
    steps: {
      checkBounds,
      checkChoices,
      checkCollection,
      checkCombiners,
      checkKeywords,
      checkLength,
      checkPattern,
      checkUnion,
      rareKeywords,
    },
  };
  /** Without `$ref`, a validator keeps nothing of a value that passes. */
  readonly #validator = new Validator(this.#scope);

  constructor(name: string, schema: unknown) {
    const fault = schemaFault(schema);
    if (fault) throw badArgument(`the rule for ${name} ${fault}`);
    this.#schema = schema as Schema;
    this.#parts = withImpliedTypes([this.#schema]);
  }

  /** Says what is wrong with a value, if anything is. */
  fault(given: Value): string | undefined {
    if (given === null) return mustBeGiven;
    const faults: string[] = [];
    const value = conformed(this.#parts, given, faults, "");
    if (faults.length > 0 || this.#validator.check(this.#schema, value)) return faults[0];
    const v = new Validator(this.#scope);
    v.validate(this.#schema, value, []);
    const [first] = v.failures;
    return first ? `${first.path.slice(1)} ${first.message}` : " must match its schema";
  }
}
