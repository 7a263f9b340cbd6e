import { compare } from "./number.js";
import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import type { Numeric } from "./value.js";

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
