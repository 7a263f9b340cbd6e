// Gives the validator's verdict on a value without making a call, for schema libraries.

import { anyValues } from "../codec/values.js";
import { type Exchange, newEntry, type Stages, type Steps } from "../core/call.js";
import { begin } from "../core/client.js";
import { firstConfig } from "../core/client-options.js";
import { type Failure, InputError } from "../core/errors.js";
import { headerInputs, idempotency } from "../core/request.js";
import {
  checkBounds,
  checkChoices,
  checkCollection,
  checkCombiners,
  checkKeywords,
  checkLength,
  checkNamed,
  checkPattern,
  checkUnion,
  discriminator,
  rareKeywords,
  unquote,
  Validator,
} from "../core/schema.js";
import { takeFlatBody, takeWholeBody, validate } from "../core/schema-input.js";
import { type API, type Keywords, parseEntry, type Schema } from "../core/table.js";
import type { Path, Value } from "../core/value.js";
import { dropReadOnly, dropReturned, tolerateNulls } from "./sendback.js";

export type { Keywords as SchemaKeywords, Schema as TableSchema };

/** One fault in a value. Its message never quotes the value. */
export interface Problem {
  path: Path;
  message: string;
}

/** Returns the schema that a `$ref` names. */
type Follow = (name: string) => Schema;

/** Throws an InputError for an input that a call would refuse. */
export type Validation = (x: Exchange) => unknown;

export function parseSchema(name: string, json: string): Schema {
  return parseEntry(`schema ${name}`, json);
}

/** Returns what a call to a binding, given as its entry in the table, would find wrong with an input. */
export function inputProblems(
  binding: unknown,
  follow: Follow,
  check: Validation = validate,
): (input: unknown) => Problem[] {
  const start = starter(binding, follow);
  const asObject = valueProblems({ type: "object" }, follow, false);
  return (input) => {
    const problems = asObject(input);
    return problems.length > 0 ? problems : problemsIn(() => check(start(input)));
  };
}

/** The same for a value of a schema, as a request's body or as a result. */
export function valueProblems(schema: Schema, follow: Follow, isResult: boolean): (value: unknown) => Problem[] {
  const body = { encoding: "json", required: true, schema };
  const start = starter({ inputs: [{ name: "value", in: "body" }], body, dropsReadOnly: true }, follow);
  const check = (value: unknown): void => {
    const x = start({ value });
    if (!isResult) return void validate(x);
    const v = Object.assign(new Validator(x.entry), { response: true });
    v.validate(schema, x.input.get("value") as Value, ["value"]);
    if (v.failures.length > 0) throw new InputError("", v.report());
  };
  return (value) => problemsIn(() => check(value)).map(({ path, message }) => ({ path: path.slice(1), message }));
}

function starter(binding: unknown, follow: Follow): (input: unknown) => ReturnType<typeof begin> {
  const steps: Steps = {
    ...{ checkBounds, checkChoices, checkCollection, checkCombiners, checkLength, checkNamed, checkPattern },
    ...{ checkKeywords, checkUnion, discriminator, rareKeywords, unquote },
    ...{ dropReadOnly, dropReturned, headerInputs, idempotency, takeFlatBody, takeWholeBody, tolerateNulls },
  };
  const entry = newEntry("", binding, { steps, parts: [], follow });
  const config = firstConfig({} as API, { values: anyValues } as Stages); // no call goes further
  return (input) => begin(config, entry, input);
}

function problemsIn(check: () => unknown): Problem[] {
  try {
    check();
    return [];
  } catch (error) {
    if (error instanceof InputError) return error.failures.map(problemOf);
    throw error;
  }
}

/** Reads a failure's path back into its steps. */
function problemOf({ path, message }: Failure): Problem {
  const steps = path.matchAll(/\.(\w+)|\[(\d+|"(?:\\.|[^"\\])*")\]/g);
  return { path: Array.from(steps, ([, name, json = ""]) => name ?? JSON.parse(json)), message };
}
