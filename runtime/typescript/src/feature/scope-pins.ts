// Pins: inputs that have one value, which is filled in and which no request may differ from.

import { isJSONNumber } from "../codec/lookup.js";
import type { Config, Entry, Exchange, PolicyPart } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { isRecord, parseExactly } from "../core/json.js";
import { isNumeric } from "../core/number.js";
import { isAmong } from "../core/policy.js";
import { plainText } from "../core/request-style.js";
import { fitting, Validator } from "../core/schema.js";
import { wholeBody } from "../core/schema-input.js";
import type { Input, Schema } from "../core/table.js";
import { cached, isObject, type Members, own, toPlain, type Value } from "../core/value.js";
import {
  guardWith,
  type Judgement,
  needsTable,
  type Scope,
  type ShownScopes,
  scopesOf,
  unsearchable,
} from "./scope-guard.js";
import { beginningFault, beginsAsUnknown, type PinnedPlace } from "./scope-places.js";
import { inputsNamed, mayBeNamed, movesPlace, type SentValue } from "./scope-sent.js";
import type { ScopePart } from "./scope-table.js";

interface Pin {
  name: string;
  value: Value;
  /** By which values are compared. */
  text: string;
}

/** What a pin asks of one action. */
interface PinPlan extends Pin {
  /** Those that take it. */
  inputs: Input[];
  /** Those that get it, each in its own type. One that is `withBody` gets it only if there is a body anyway. */
  fills: Map<Input, { value: Value; withBody: boolean }>;
}

/** Enforces the keys `pin` and `unpinned` of a policy. */
export const policyPin: ScopePart & PolicyPart<"pin"> = {
  name: "policy/pin",
  addScope: (config, { pin, unpinned }) => void addPins(config, pin, unpinned),
  addPolicy(config, { pin, unpinned }) {
    for (const { name } of addPins(config, pin, unpinned)) {
      config.table?.checkInput("the pin", name, ["*"], (e) => inputsNamed(e, name).length > 0);
    }
    config.table?.checkOptions(config, { policy: { allow: unpinned } });
  },
};

function addPins(config: Config, given: unknown = {}, unpinned: unknown = []): Pin[] {
  if (!isRecord(given) || Symbol.iterator in given) throw badArgument("a policy's pin must be a plain object");
  if (!Array.isArray(unpinned) || !unpinned.every((pattern) => pattern && typeof pattern === "string")) {
    throw badArgument("a policy's unpinned must be an array of actions");
  }
  const pins = Object.keys(given)
    .sort()
    .map((name) => readPin(config, name, given[name] as Value));
  if (pins.length > 0) guardWith(config, new PinScope(config.api.name, pins, [...unpinned]));
  else if (unpinned.length > 0)
    throw badArgument("unpinned needs a pin in the same policy, and lifts no other policy's");
  config.pins = policyPin;
  return pins;
}

/** Refuses undefined too, since a variable that is not set would otherwise lift the pin. */
function readPin(config: Config, name: string, value: Value): Pin {
  const text = pinText(value);
  if (!text) throw badArgument(`the pin ${name} must be a number, a boolean or a string that is not empty`);
  for (const scope of scopesOf(config)) {
    const other = scope.pinned?.get(name) ?? text;
    if (other !== text) {
      throw badArgument(`${name} is pinned to both "${other}" and "${text}"; a later policy cannot change a pin`);
    }
  }
  return { name, value, text };
}

/** Returns "" for what no pin can equal. */
function pinText(value: Value): string {
  if (typeof value === "string") return value;
  const isNumber = isNumeric(value) && (typeof value !== "number" || Number.isFinite(value));
  return isNumber || typeof value === "boolean" ? plainText(value) : "";
}

function pinFault({ name, text }: Pin, detail?: string): string {
  return `${name} is pinned to ${JSON.stringify(text)}${detail ? `, and ${detail}` : ""}`;
}

class PinScope implements Scope {
  readonly pinned: ReadonlyMap<string, string>;
  readonly unpinned: readonly string[];
  readonly #pins: Pin[];
  /** Lacks names a pin that the action does not take and is not exempt from. */
  readonly #plan: (e: Entry) => { lacks: string | undefined; plans: PinPlan[] };

  constructor(source: string, pins: Pin[], unpinned: string[]) {
    const known = new WeakMap();
    const make = (e: Entry): { lacks: string | undefined; plans: PinPlan[] } => {
      const plans = pins.map((pin) => planPin(e, pin));
      const untaken = plans.find(({ inputs }) => inputs.length === 0);
      return { lacks: isAmong(unpinned, source, e) ? undefined : untaken?.name, plans };
    };
    this.pinned = new Map(pins.map(({ name, text }) => [name, text]));
    this.unpinned = unpinned;
    this.#pins = pins;
    this.#plan = (e) => known.get(e) ?? cached(known, e, () => make(e));
  }

  fill({ entry, input }: Exchange): string | undefined {
    let contradiction: string | undefined;
    for (const plan of this.#plan(entry).plans) {
      if (!fillPin(plan, entry, input)) contradiction = pinFault(plan);
    }
    return contradiction;
  }

  judge(j: Judgement, e: Entry, sent: SentValue[], hidden: boolean): void {
    const { lacks, plans } = this.#plan(e);
    if (lacks !== undefined) j.add(`it is outside the scope: it does not take the pinned input ${lacks}`);
    for (const plan of plans) j.add(brokenPin(j, plan, e, sent, hidden), false, plan.name);
  }

  judgeQuery(j: Judgement, e: Entry, v: SentValue): void {
    for (const plan of this.#plan(e).plans) if (differs(plan, e, v)) j.add(pinFault(plan));
  }

  judgeBeginning(j: Judgement, x: Exchange, path: string): void {
    j.add(beginningFault(x, path, (e, variable) => this.#pinAt(e, variable)));
    if (beginsAsUnknown(x, path)) j.add(`to tell whether its path keeps the pins, ${needsTable}`);
  }

  #pinAt(e: Entry, variable: string): PinnedPlace | undefined {
    const isThere = (input: Input): boolean => input.in === "path" && input.wire === variable;
    const plan = this.#plan(e).plans.find(({ inputs }) => inputs.some(isThere));
    return plan && { text: plan.text, fault: pinFault(plan) };
  }

  shutsOut(e: Entry): boolean {
    return this.#plan(e).lacks !== undefined;
  }

  show(_: Entry, shown: ShownScopes): void {
    shown.pins = { ...shown.pins, ...Object.fromEntries(this.#pins.map(({ name, value }) => [name, toPlain(value)])) };
  }
}

function differs({ name, inputs, text }: PinPlan, e: Entry, v: SentValue): boolean {
  return v.value !== text && v.in !== "body" && mayBeNamed(v, e, name, inputs) && pinText(v.value) !== text;
}

function brokenPin(j: Judgement, plan: PinPlan, e: Entry, sent: SentValue[], hidden: boolean): string | undefined {
  for (const v of sent) if (differs(plan, e, v)) return pinFault(plan);
  if (hidden) return pinFault(plan, unsearchable);
  for (const input of plan.inputs) {
    if (plan.fills.get(input)?.withBody === false && j.lacks(sent, input)) return pinFault(plan, "must be sent");
  }
  const how = movesPlace(sent, e, plan.inputs);
  return how && pinFault(plan, how);
}

/** Leaves an optional input alone if the path has the pin, since it is then often a new name. */
function planPin(e: Entry, pin: Pin): PinPlan {
  const inputs = inputsNamed(e, pin.name);
  const pathHasIt = inputs.some((input) => input.in === "path");
  const fills: PinPlan["fills"] = new Map();
  for (const input of inputs) {
    const isField = input.in === "field";
    const parts = isField ? partsOfBody(e, e.body?.schema) : [];
    const schema = parts.map((s) => own(s.properties, input.wire)).find((s) => s !== undefined) ?? input.schema;
    const required = isField ? parts.some((s) => s.required?.includes(input.wire)) : input.required;
    if (input.in !== "path" && !required && pathHasIt) continue;
    fills.set(input, { value: pinAs(e, schema, pin), withBody: pathHasIt && isField && !e.body?.required });
  }
  return { ...pin, inputs, fills };
}

/** Returns a schema, and those that it has a value meet as well. */
function partsOfBody(e: Entry, s: Schema): Exclude<Schema, boolean | undefined>[] {
  if (typeof s !== "object") return [];
  const inner = [...(s.allOf ?? []), s.$ref === undefined ? undefined : e.follow(s.$ref)];
  return [s, ...inner.flatMap((part) => partsOfBody(e, part))];
}

/** Returns the pin's value in a type that the schema admits, if it can be written so. */
function pinAs(e: Entry, schema: Schema, { value, text }: Pin): Value {
  const spelled = isJSONNumber(text) || /^(true|false)$/.test(text) ? parseExactly(text) : text;
  return [value, spelled].find((each) => fitting(new Validator(e), [schema], each).length > 0) ?? text;
}

/** Changes the call's own copy of its input, and reports whether that has no other value for the pin. */
function fillPin({ inputs, fills, text }: PinPlan, e: Entry, given: Members): boolean {
  let agrees = true;
  for (const input of inputs) {
    const whole = input.in === "field" && !e.byName.has(wholeBody) && given.get(wholeBody);
    const inWhole = isObject(whole) && whole.has(input.wire);
    const [holder, key] = inWhole ? [whole, input.wire] : [given, input.name];
    const [value, fill] = [holder.get(key), fills.get(input)];
    if (value !== undefined && pinText(value) !== text) agrees = false;
    else if (fill && (value !== undefined || !fill.withBody || givesBody(e, given))) holder.set(key, fill.value);
  }
  return agrees;
}

function givesBody(e: Entry, given: Members): boolean {
  return [...given].some(([key, value]) => {
    const input = e.byName.get(key);
    return input ? input.in === "field" : key === wholeBody && value !== null;
  });
}
