import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import type { Members, Value } from "./value.js";

export function checkLength(v: Validator, s: Keywords, value: string | Value[] | Members): boolean {
  if (Array.isArray(value)) return checkCount(v, "Items", value.length, "items", s.minItems, s.maxItems);
  if (typeof value !== "string") {
    return checkCount(v, "Properties", value.size, "properties", s.minProperties, s.maxProperties);
  }
  // A character is one or two units, so most texts need no counting.
  const fits = value.length / 2 >= (s.minLength ?? 0) && value.length <= (s.maxLength ?? value.length);
  return fits || checkCount(v, "Length", characters(value), "characters", s.minLength, s.maxLength);
}

export function checkCount(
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
