// Rules: JSON Schemas that some inputs of some actions must meet. A rule never allows.

import type { Config, Entry, PolicyPart } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { isRecord } from "../core/json.js";
import { isAmong } from "../core/policy.js";
import type { Input } from "../core/table.js";
import { cached, membersOf, toPlain, toValue, type Value } from "../core/value.js";
import { guardWith, type Judgement, type Scope, type ShownScopes, unsearchable } from "./scope-guard.js";
import { mustBeGiven, RuleSchema } from "./scope-schema.js";
import { areTwins, inputsNamed, isInputOf, mayBeNamed, movesPlace, type SentValue } from "./scope-sent.js";
import type { ScopePart } from "./scope-table.js";

/** Limits the inputs of some actions. */
export interface InputRule<Action extends string = string> {
  /** Generated constants or patterns, as in a policy's lists. */
  actions: Action | readonly Action[];
  /** By an input's name, or a dotted path into one, a JSON Schema. The input must be given, and must meet it. */
  inputs: Readonly<Record<string, object | boolean>>;
  /** What becomes of a call that breaks the rule. By default it is denied; "confirm" asks even about a confirmed action. */
  otherwise?: "deny" | "confirm" | undefined;
}

/**
 * Returns a value for a policy's `rules`. It throws if one has a keyword that it cannot check.
 *
 * @example rules([{ actions: "Refunds.Create", inputs: { amount: { maximum: 5000 } } }])
 */
export function rules<Action extends string>(
  given: readonly InputRule<Action>[],
): PolicyPart<"rules"> & { readonly actions: readonly NoInfer<Action>[] } {
  const read = readRules(given);
  return {
    name: "policy/rules",
    actions: read.flatMap(({ actions }) => actions as Action[]),
    addPolicy(config) {
      for (const { actions, limits } of read) {
        config.table?.checkOptions(config, { policy: { allow: actions } });
        for (const [name] of limits) {
          config.table?.checkInput("the rule's input", name, actions, (e) => locateInput(e, name).inputs.length > 0);
        }
      }
      addRules(config, read);
    },
  };
}

/** Enforces the key `rules` of a call table's scopes. */
export const policyRules: ScopePart = {
  name: "policy/rules",
  addScope: (config, scope) => addRules(config, readRules(scope["rules"])),
};

function addRules(config: Config, read: ReadRule[]): void {
  if (read.length > 0) guardWith(config, new RuleScope(config.api.name, read));
}

interface ReadRule {
  actions: string[];
  limits: [name: string, schema: RuleSchema][];
  inputs: Value;
  otherwise: "deny" | "confirm";
}

function readRules(given: unknown): ReadRule[] {
  const copy = toValue(given, 256, (_, __, message) => {
    throw badArgument(`a value in the rules ${message}`);
  });
  if (!Array.isArray(copy)) throw badArgument("the rules must be an array");
  return copy.map(readRule);
}

function readRule(rule: Value): ReadRule {
  const plain = toPlain(rule);
  const { actions: patterns = [], inputs: schemas, otherwise = "deny", ...unknown } = isRecord(plain) ? plain : {};
  const [stray] = Object.keys(unknown);
  if (stray !== undefined) throw badArgument(`a rule has no key "${stray}"; it has actions, inputs and otherwise`);
  const actions = [patterns].flat();
  const limits = Object.entries(isRecord(schemas) ? schemas : {});
  if (actions.length === 0 || limits.length === 0 || !actions.every((each) => each && typeof each === "string")) {
    throw badArgument("a rule needs actions and inputs");
  }
  if (otherwise !== "deny" && otherwise !== "confirm") {
    throw badArgument(`a rule's otherwise must be "deny" or "confirm", not "${String(otherwise)}"`);
  }
  return {
    actions: actions as string[],
    limits: limits.map(([name, schema]) => [name, new RuleSchema(name, schema)]),
    inputs: membersOf(rule).get("inputs") ?? null,
    otherwise,
  };
}

/** Where a rule's name leads: to some inputs, and then along a path. */
interface InputLocation {
  head: string;
  inputs: Input[];
  path: string[];
}

/** What a rule says of one input of one action. */
interface InputLimit extends InputLocation {
  name: string;
  schema: RuleSchema;
  asks: boolean;
}

/** Finds the input with the longest name that a dotted one starts with. */
function locateInput(e: Entry, name: string): InputLocation {
  const steps = name.split(".");
  for (let n = steps.length; n > 0; n--) {
    const head = steps.slice(0, n).join(".");
    const input = e.byName.get(head);
    const inputs = input ? [input] : inputsNamed(e, head);
    if (inputs.length > 0) return { head, inputs, path: steps.slice(n) };
  }
  return { head: name, inputs: [], path: [] };
}

class RuleScope implements Scope {
  readonly #rulesOf: (e: Entry) => ReadRule[];
  readonly #known = new WeakMap<Entry, InputLimit[]>();

  constructor(source: string, all: ReadRule[]) {
    this.#rulesOf = (e) => all.filter(({ actions }) => isAmong(actions, source, e));
  }

  #limitsOf(e: Entry): InputLimit[] {
    return cached(this.#known, e, () =>
      this.#rulesOf(e).flatMap(({ limits, otherwise }) =>
        limits.map(([name, schema]) => ({ ...locateInput(e, name), name, schema, asks: otherwise === "confirm" })),
      ),
    );
  }

  judge(j: Judgement, e: Entry, sent: SentValue[], hidden: boolean): void {
    for (const limit of this.#limitsOf(e)) {
      j.add(hidden ? limitFault(limit, unsearchable) : brokenLimit(j, limit, e, sent), limit.asks, limit.head);
    }
  }

  judgeQuery(j: Judgement, e: Entry, v: SentValue): void {
    for (const limit of this.#limitsOf(e)) j.add(brokenBy(limit, e, v));
  }

  shutsOut(e: Entry): boolean {
    return this.#limitsOf(e).some(({ inputs, asks }) => inputs.length === 0 && !asks);
  }

  show(e: Entry, shown: ShownScopes): void {
    for (const { inputs, otherwise } of this.#rulesOf(e)) {
      shown.rules = [...(shown.rules ?? []), { inputs: toPlain(inputs) as Record<string, unknown>, otherwise }];
    }
  }
}

function limitFault({ name }: InputLimit, detail: string): string {
  return `a rule limits ${name}, and ${detail}`;
}

/** Says how what is sent breaks a limit, if it does. */
function brokenLimit(j: Judgement, limit: InputLimit, e: Entry, sent: SentValue[]): string | undefined {
  const { name, inputs } = limit;
  if ((inputs.length === 0 && !j.isLink) || inputs.some((input) => j.lacks(sent, input))) {
    return `a rule says that ${name}${mustBeGiven}`;
  }
  for (const v of sent) {
    const fault = brokenBy(limit, e, v);
    if (fault) return fault;
  }
  const how = inputs.some((input) => input.in === "path") ? movesPlace(sent, e, inputs) : undefined;
  return how && limitFault(limit, how);
}

function brokenBy(limit: InputLimit, e: Entry, v: SentValue): string | undefined {
  const path = limitedPathIn(limit, e, v);
  const fault = path && brokenAt(limit.schema, v.value, path);
  return fault && `a rule says that ${limit.name}${fault}`;
}

/** Returns where a server may find the limited value in v, if it may. */
function limitedPathIn({ name, head, inputs, path }: InputLimit, e: Entry, v: SentValue): string[] | undefined {
  const inWholeBody = inputs[0]?.in === "body";
  const first = path[0];
  if (v.in === "body") return inWholeBody ? path : undefined;
  // Many servers merge the query with the body.
  if (inWholeBody)
    return first !== undefined && v.in !== "field" && areTwins(v.name, first) ? path.slice(1) : undefined;
  if (mayBeNamed(v, e, head, inputs)) return path;
  return first !== undefined && areTwins(v.name, name) && !isInputOf(v, e) ? [] : undefined;
}

/** Says what is wrong with any value at a path below value, through lists and twins. */
function brokenAt(schema: RuleSchema, value: Value, path: string[]): string | undefined {
  const step = path[0];
  if (step === undefined) return schema.fault(value);
  const isList = Array.isArray(value);
  const members = membersOf(value);
  if (!isList && (members.get(step) ?? null) === null) return mustBeGiven;
  for (const inner of isList ? value : [...members].flatMap(([key, item]) => (areTwins(key, step) ? [item] : []))) {
    const fault = brokenAt(schema, inner, isList ? path : path.slice(1));
    if (fault) return fault;
  }
  return undefined;
}
