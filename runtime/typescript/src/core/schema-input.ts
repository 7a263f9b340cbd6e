// Turns a call's input into its arguments, or says all that is wrong with it.

import type { Arguments, Config, Entry, Exchange, Values } from "./call.js";
import { badArgument, failure, InputError, list } from "./errors.js";
import { nameHint, passes, Validator, wrongType } from "./schema.js";
import { type Body, type Input, type Schema, stepOf } from "./table.js";
import { isObject, itemsOf, type Members, membersOf, type Path, typeOf, type Value } from "./value.js";

/** The input that gives a flattened body whole, or adds to it. */
export const wholeBody = "body";

/** Returns what reads, checks and writes the inputs of a binding. */
export function valuesFor(config: Config, e: Entry): Values {
  return e.steps.anyValues ?? config.stages.values;
}

export function readInput(config: Config, e: Entry, given: unknown): Members {
  const input = valuesFor(config, e).copy(given ?? {}, config.limits.depth, (path, code, message) => {
    throw new InputError(e.ref, [failure(path, code, message)]);
  });
  if (!isObject(input)) throw badArgument(`the input must be an object, not ${typeOf(input)}`, e.ref);
  return input;
}

/** Turns the input into arguments, or reports all that is wrong with it. */
export function validate(x: Exchange): Arguments {
  const e = x.entry;
  const v = new Validator(e);
  v.didYouMean = x.config.table?.didYouMean;
  v.skipsSchemas = x.config.validate === false;
  const args: Arguments = { params: [] };
  e.steps.dropReturned?.(x);
  checkInputNames(x, v);
  for (const input of e.inputs) {
    if (input.in === "field" || e.steps.headerInputs?.isSupplied(x, input)) continue;
    const value = x.input.get(input.name);
    if (input.in === "body" && e.body) args.body = stepOf(e, "takeWholeBody")(x, v, input, e.body);
    else if (value === undefined) {
      if (input.required && !e.steps.idempotency?.isKey(e, input)) missInput(v, input);
    } else if (input.required || (value !== null && (itemsOf(value).length > 0 || input.style === "json"))) {
      args.params.push([input, valuesFor(x.config, e).checked(e, v, input.schema, value, [input.name])]);
    }
  }
  if (e.body?.flat) args.body = stepOf(e, "takeFlatBody")(x, v, e.body);
  if (v.failures.length > 0) throw new InputError(e.ref, v.report());
  return args;
}

function missInput(v: Validator, input: Input): undefined {
  if (!v.skipsSchemas) v.failures.push(failure([input.name], "required", "is required"));
}

/** Checks a body that is one input, and returns what is to be sent of it. */
export function takeWholeBody(x: Exchange, v: Validator, input: Input, spec: Body): Value | undefined {
  const given = x.input.get(input.name);
  const value = spec.orEmpty ? (given ?? new Map()) : given;
  const required = input.required || spec.required;
  if (value === undefined) return required ? missInput(v, input) : undefined;
  const sent = required || value !== null || (spec.encoding === "json" && passes(v, spec.schema, null));
  return sent ? checkedValue(x.entry, v, spec.schema, value, [input.name]) : undefined;
}

function checkInputNames({ entry: e, input }: Exchange, v: Validator): void {
  for (const key of input.keys()) {
    if (e.byName.has(key) || e.readOnly?.includes(key) || (key === wholeBody && e.body?.flat)) continue;
    const names = [...e.byName.keys()];
    const all = names.length > 0 && v.failures.length === 0 ? ` (the inputs are ${list(names)})` : "";
    v.failures.push(failure([key], "additionalProperties", `is not an input${nameHint(v, key, names) || all}`));
  }
}

/** Checks a value, and returns what is to be sent of it. */
export function checkedValue(e: Entry, v: Validator, schema: Schema, given: Value, path: Path): Value {
  const writable = (): Value => (e.dropsReadOnly ? stepOf(e, "dropReadOnly")(v, schema, given) : given);
  const report = (checked: Value): void => v.validate(schema, checked, path);
  const value = writable();
  if (v.check(schema, value)) return value;
  const isPatch = Boolean(e.body?.mergePatch && schema === e.body.schema);
  if (e.steps.tolerateNulls) return e.steps.tolerateNulls(v, isPatch, writable, report);
  report(value);
  return value;
}

function extraFields(x: Exchange): Value {
  return x.entry.byName.has(wholeBody) ? null : (x.input.get(wholeBody) ?? null);
}

export function takeFlatBody(x: Exchange, v: Validator, spec: Body): Value | undefined {
  const body: Members = new Map();
  for (const input of x.entry.inputs) {
    const value = x.input.get(input.name);
    if (input.in === "field" && value !== undefined) body.set(input.wire, value);
  }
  const extra = extraFields(x);
  if (extra !== null && !isObject(extra)) v.failures.push(failure([wholeBody], "type", wrongType(["object"], extra)));
  for (const [key, value] of membersOf(extra)) {
    if (body.has(key)) v.failures.push(failure([wholeBody, key], "encoding", "is also given as an input of its own"));
    else if (!x.entry.readOnly?.includes(key)) body.set(key, value);
  }
  if (!spec.required && body.size === 0 && !isObject(extra)) return undefined;
  v.locate = (path) => bodyPath(x, path);
  return checkedValue(x.entry, v, spec.schema, body, []);
}

/** Turns a path in the body into the path that the caller wrote, or would write. */
export function bodyPath(x: Exchange, path: Path): Path {
  const [first, ...rest] = path;
  for (const input of x.entry.inputs) {
    if (input.in === "body") return [input.name, ...path];
    if (input.in !== "field" || input.wire !== first) continue;
    if (x.input.has(input.name) || !membersOf(extraFields(x)).has(first)) return [input.name, ...rest];
  }
  return path.length > 0 ? [wholeBody, ...path] : path;
}
