import { list } from "./errors.js";
import { writeJSON } from "./json.js";
import { exactNumber } from "./number.js";
import type { Keywords } from "./schema.js";
import { fromParsed, type Validator } from "./validate.js";
import type { Value } from "./value.js";

export function checkChoices(v: Validator, s: Keywords, value: Value): boolean {
  const ok = !s.enum || checkAmong(v, "enum", s.enum, value);
  return (s.const === undefined || checkAmong(v, "const", [s.const], value)) && ok;
}

function checkAmong(v: Validator, keyword: string, choices: unknown[], value: Value): boolean {
  if (choices.includes(value)) return true;
  if (typeof value !== "string") {
    const text = writeJSON(value, exactNumber);
    if (choices.some((choice) => writeJSON(fromParsed(choice), exactNumber) === text)) return true;
  }
  return v.fail(keyword, () => {
    const texts = choices.map((choice) => writeJSON(fromParsed(choice)));
    return `must be ${texts.length === 1 ? "" : "one of "}${list(texts)}`;
  });
}
