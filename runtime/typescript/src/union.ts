import { summarize } from "./errors.js";
import type { Keywords, Schema } from "./schema.js";
import { fromParsed, Validator, wrongType } from "./validate.js";
import { cached, isObject, type JSONType, typeOf, type Value } from "./value.js";

export function checkUnion(v: Validator, s: Keywords, keyword: string, alternatives: Schema[], value: Value): boolean {
  const chosen = v.entry.features.discriminator?.tagged(s, alternatives, value);
  if (chosen !== undefined) return v.check(chosen, value);
  let matched = 0;
  for (const alternative of alternatives) {
    if (v.passes(alternative, value) && ++matched && keyword === "anyOf") break;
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
  const remedy = v.entry.features.discriminator?.explain(s);
  if (remedy) return `${message}: ${remedy}`;
  if (v.terse) return message;
  const reasons = fits.slice(0, maxExplained).map((alternative) => {
    const { response, locate, verdicts, excuses } = v;
    const inner = Object.assign(new Validator(v.entry), { response, locate, verdicts, excuses, terse: true });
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
      s.$ref === undefined ? undefined : inner(v.entry.follow(s.$ref)),
      s.anyOf?.flatMap(inner),
      s.oneOf?.flatMap(inner),
      ...(s.allOf ?? []).map(inner),
    ];
    return allTypes.filter((type) => limits.every((types) => !types || types.includes(type)));
  });
}
