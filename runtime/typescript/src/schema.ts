import type { JSONType } from "./value.js";

/** A schema as the call table has it. A missing one admits everything. */
export type Schema = Keywords | boolean | undefined;

type Limit = number | bigint;

export interface Keywords {
  $ref?: string;
  type?: JSONType | "integer" | (JSONType | "integer")[];
  quoted?: boolean;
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
  strayNulls?: boolean;
  neverNull?: string[];

  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
  discriminator?: { property: string; mapping: Record<string, number>; defaults?: string[] };
}
