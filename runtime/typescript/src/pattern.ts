import { damaged, messageOf } from "./errors.js";
import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import { cached } from "./value.js";

export function checkPattern(v: Validator, s: Keywords, text: string): boolean {
  if (!s.pattern || matches(s.pattern, text)) return true;
  return v.fail("pattern", () => `must match the pattern ${s.patternSource ?? s.pattern}`);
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
