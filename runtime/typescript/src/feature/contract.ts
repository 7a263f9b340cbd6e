// Turns an action's schemas into plain JSON Schema.

import type { Entry } from "../core/call.js";
import { writeJSON } from "../core/json.js";
import { idempotency } from "../core/request.js";
import type { Keywords, Schema } from "../core/table.js";
import { fromParsed, own } from "../core/value.js";

type JSONSchema = Record<string, unknown> | boolean;

/** JSON Schemas, without descriptions. */
export interface Schemas {
  input: JSONSchema;
  /** Missing if no JSON result is declared. */
  result?: JSONSchema;
}

/** Returns the JSON Schemas of a binding's input and result, each with its definitions. */
export function schemasOf(e: Entry): Schemas {
  const distinct = new Map(Object.values(e.responses ?? {}).map((s) => [writeJSON(fromParsed(s)), s]));
  const results = [...distinct.values()];
  const input = withDefinitions(e, inputSchema(e));
  return results.length > 0
    ? { input, result: withDefinitions(e, results.length > 1 ? { anyOf: results } : results[0]) }
    : { input };
}

function inputSchema(e: Entry): Keywords {
  let body = e.body?.schema;
  while (typeof body === "object" && body.$ref) body = e.follow(body.$ref);
  const fields = typeof body === "object" ? body : {};
  const required: string[] = [];
  const properties = e.inputs.map((input): [string, Schema] => {
    let [schema, needed] = [input.schema, input.required && !idempotency.isKey(e, input)];
    if (input.in === "body") [schema, needed] = [e.body?.schema, needed || e.body?.required];
    if (input.in === "field") {
      [schema, needed] = [
        own(fields.properties, input.wire),
        e.body?.required && fields.required?.includes(input.wire),
      ];
    }
    if (needed) required.push(input.name);
    return [input.name, schema ?? true];
  });
  return { type: "object", properties: Object.fromEntries(properties), required };
}

/** Returns a schema with the named ones that it reaches under $defs. */
function withDefinitions(e: Entry, root: Schema): JSONSchema {
  const names = new Set<string>();
  const refer = (name: string): string => {
    names.add(name);
    return `#/$defs/${encodeURIComponent(name.replaceAll("~", "~0").replaceAll("/", "~1"))}`;
  };
  const plain = standardize(root ?? true, refer) as JSONSchema;
  const defs: [string, unknown][] = [];
  for (const name of names) defs.push([name, standardize(e.follow(name), refer)]);
  return defs.length > 0 ? { ...(plain as object), $defs: Object.fromEntries(defs) } : plain;
}

/** The table's keywords that JSON Schema lacks. */
const ownKeywords = /^(patternSource|discriminator|(read|write)OnlyProperties|strayNulls|neverNull|quoted)$/;

/** Turns a schema of the table, or a list of them, into a copy that is plain JSON Schema. */
function standardize(s: unknown, refer: (name: string) => string): unknown {
  if (Array.isArray(s)) return s.map((item) => standardize(item, refer));
  if (typeof s !== "object" || s === null) return s;
  const { readOnlyProperties, writeOnlyProperties } = s as Keywords;
  const rest = Object.fromEntries(Object.entries(s).filter(([key]) => !ownKeywords.test(key)));
  const oneWay = [...(readOnlyProperties ?? []), ...(writeOnlyProperties ?? [])];
  const member = (key: string, value: unknown): unknown => {
    if (key === "$ref") return refer(value as string);
    if (key === "required") return (value as string[]).filter((name) => !oneWay.includes(name));
    if (/^(const|enum|dependentRequired)$/.test(key)) return structuredClone(value);
    if (!/^(properties|patternProperties|dependentSchemas)$/.test(key)) return standardize(value, refer);
    return mapValues(value as object, (_, each) => standardize(each, refer));
  };
  return mapValues(rest, member);
}

function mapValues(record: object, change: (key: string, value: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(key, value)]));
}
