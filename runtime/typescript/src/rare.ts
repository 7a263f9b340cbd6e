import { writeJSON } from "./json.js";
import { exactNumber, isMultiple } from "./number.js";
import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import { cached, isFile, type Value } from "./value.js";

/** The checks that few schemas ask for. */
export const rareKeywords = { contains: checkContains, uniqueItems: checkUnique, multipleOf: isMultiple };

function checkContains(v: Validator, s: Keywords, items: Value[]): boolean {
  const count = items.filter((item) => v.passes(s.contains, item)).length;
  const min = s.minContains ?? 1;
  if (count === 0 && min === 1) return v.fail("contains", () => "must have an item of the required kind");
  return v.checkCount("Contains", count, "items of the required kind", min, s.maxContains);
}

function checkUnique(v: Validator, items: Value[]): boolean {
  const seen = new Map<string, number>();
  let ok = true;
  items.forEach((item, i) => {
    const first = isFile(item) ? i : cached(seen, writeJSON(item, exactNumber), () => i);
    if (first < i) ok = v.fail("uniqueItems", () => `repeats item ${first}`, i);
  });
  return ok;
}
