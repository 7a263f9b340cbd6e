// Gives a schema library the verdict of a generated client's pins and rules on an input.

import type { Exchange } from "../core/call.js";
import { failure, InputError } from "../core/errors.js";
import { validate } from "../core/schema-input.js";
import { parseEntry } from "../core/table.js";
import { Judgement, scopesOf } from "./scope-guard.js";
import { hidesFields, sentBy } from "./scope-sent.js";
import { type ScopePart, scopedConfig } from "./scope-table.js";

/**
 * Returns what validates an input with the pins filled in, and then reports a pin or a rule that would deny
 * it as a fault of the input. An action that is denied whatever its input is left to the call.
 */
export function scopedValidation(api: string, parts: readonly ScopePart[]): (x: Exchange) => void {
  const scopes = scopesOf(scopedConfig(parseEntry("api", api), undefined, parts, undefined));
  return (x) => {
    for (const scope of scopes) scope.fill?.(x);
    x.args = validate(x);
    const [j, sent] = [new Judgement(), sentBy(x)];
    for (const scope of scopes.filter((each) => !each.shutsOut(x.entry))) {
      scope.judge(j, x.entry, sent, hidesFields(x, x.entry));
    }
    if (j.denial) throw new InputError("", [failure(j.deniedAt, "policy", j.denial)]);
  };
}
