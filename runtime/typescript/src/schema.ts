import { damaged, messageOf } from "./errors.js";
import { cached, isObject, type JSONType, own, type Value } from "./value.js";

/** A schema as the call table has it. A missing one admits everything. */
export type Schema = Keywords | boolean | undefined;

type Limit = number | bigint;

export interface Keywords {
  $ref?: string;
  type?: JSONType | "integer" | (JSONType | "integer")[];
  enum?: unknown[];
  const?: unknown;

  minimum?: Limit;
  maximum?: Limit;
  exclusiveMinimum?: Limit;
  exclusiveMaximum?: Limit;
  multipleOf?: Limit;

  minLength?: Limit;
  maxLength?: Limit;
  pattern?: string;
  patternSource?: string;

  minItems?: Limit;
  maxItems?: Limit;
  prefixItems?: Schema[];
  items?: Schema;
  uniqueItems?: boolean;
  contains?: Schema;
  minContains?: Limit;
  maxContains?: Limit;

  minProperties?: Limit;
  maxProperties?: Limit;
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema;
  propertyNames?: Schema;
  required?: string[];
  dependentRequired?: Record<string, string[]>;
  dependentSchemas?: Record<string, Schema>;
  readOnlyProperties?: string[];
  writeOnlyProperties?: string[];

  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  discriminator?: { property: string; mapping: Record<string, number> };
}

/** Returns the alternative that the discriminator picks for value, if it picks one. */
export function tagged({ discriminator }: Keywords, alternatives: Schema[], value: Value): Schema {
  const tag = discriminator && isObject(value) && value.get(discriminator.property);
  return typeof tag === "string" ? alternatives[own(discriminator?.mapping, tag) ?? -1] : undefined;
}

/** Returns the schemas that govern a member, each with its keyword. */
export function memberSchemas(s: Keywords, key: string): [keyword: string, schema: Schema][] {
  const property = own(s.properties, key);
  const found: [string, Schema][] = property === undefined ? [] : [["properties", property]];
  for (const pattern in s.patternProperties) {
    if (matches(pattern, key)) found.push(["patternProperties", s.patternProperties[pattern]]);
  }
  return found.length > 0 ? found : [["additionalProperties", s.additionalProperties]];
}

const compiled = /* @__PURE__ */ new Map<string, RegExp>();

export function matches(pattern: string, text: string): boolean {
  return cached(compiled, pattern, () => {
    try {
      return new RegExp(pattern, "u");
    } catch (error) {
      throw damaged(messageOf(error));
    }
  }).test(text);
}
