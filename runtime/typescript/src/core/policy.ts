// Decides whether a call may be sent.

import type { Call, Config, Decision, Entry, Exchange, Overlap, Policy } from "./call.js";
import { badArgument, messageOf, PolicyError } from "./errors.js";
import { isSecretHeader, redactor } from "./request-credentials.js";
import { type Binding, describe, type Grant, stepOf } from "./table.js";
import { toPlain } from "./value.js";

/** Returns the policy that allows and confirms everything. */
export function allowAll(): Policy {
  return permit("*");
}

/** Returns the policy that allows and confirms the given actions, besides reads. */
export function permit(...actions: string[]): Policy {
  return { allow: actions, confirmed: [...actions] };
}

/** Reports whether a constant or a pattern names a binding. */
export function actionMatches(pattern: string, b: Binding): boolean {
  return namesMatch(pattern, b.source, [b.id, b.actionId, b.operationId, b.action, `${b.method} ${b.path}`], b.effect);
}

export function namesMatch(pattern: string, source: string, names: string[], effect?: string): boolean {
  const rest = pattern.startsWith(`${source}:`) && pattern.slice(source.length + 1);
  if ((rest || pattern) === `effect:${effect}`) return true;
  return names.some((name) => name && (glob(pattern, name) || (rest && glob(rest, name))));
}

/** Reports whether name matches a pattern in which `*` stands for any text. */
export function glob(pattern: string, name: string): boolean {
  if (!pattern.includes("*")) return name === pattern;
  const [first = "", ...literals] = pattern.split("*");
  const last = literals.pop() ?? "";
  let at = first.length;
  for (const literal of literals) {
    at = name.indexOf(literal, at);
    if (at < 0) return false;
    at += literal.length;
  }
  return name.startsWith(first) && name.slice(at).endsWith(last);
}

/** Returns what the client's policy, or else the one given at generation, says of a binding. */
export function grantOf({ policy, api, transport }: Config, e: Entry): Grant {
  if (!policy) return transport?.hasPolicy ? { ...e.policy, allow: true, confirmed: true } : (e.policy ?? {});
  const listed = (patterns?: readonly string[]): boolean => isAmong(patterns, api.name, e);
  return { allow: listed(policy.allow), confirmed: listed(policy.confirmed), deny: listed(policy.deny) };
}

/** Reports whether any of the patterns names a binding of the API source. */
export function isAmong(patterns: readonly string[] = [], source: string, e: Entry): boolean {
  if (patterns.length === 0) return false;
  const names = [e.id, e.action, e.operationId, e.ref, `${e.method} ${e.path}`];
  return patterns.some((pattern) => namesMatch(pattern, source, names, e.effect));
}

export function decide(grant: Grant, e: Entry): Decision {
  if (grant.deny || (e.effect !== "Stateless" && !grant.allow)) return "deny";
  return (e.confirm || e.effect === "Irreversible") && !grant.confirmed ? "confirmation_required" : "allow";
}

/** Returns the code for overlapping paths, which a generated function brings only if it has overlaps. */
export function overlapOf({ entry, config }: Exchange): Overlap | undefined {
  return config.guard ?? entry.steps.overlap ?? config.table?.overlap;
}

/** Finds the text of a path value that some server could read as more or less than one segment. An object counts. */
export const leavesSegment = /[/\\;%]|^[\s.]*$|^\[object Map/;

/** Returns the strictest decision on a call's binding and on any other whose path its arguments spell, and whose it is. */
export function decideCall(x: Exchange): [Decision, Entry] {
  const { config, entry } = x;
  if (x.decision === "allow") return [x.decision, entry]; // a later page is allowed already
  const verdict: [Decision, Entry] = [decide(grantOf(config, entry), entry), entry];
  const odd = x.args.params.filter(([input, value]) => input.in === "path" && leavesSegment.test(String(value)));
  if (verdict[0] === "deny" || !(odd.length > 0 || entry.overlaps || entry.overlapsAny)) return verdict;
  const denies = config.policy ? config.policy.deny?.length : config.api.denies;
  if (denies && !config.table && (entry.overlapsAny || odd.some(([input]) => input.slash !== "keep"))) {
    throw badArgument(
      "not sent: to tell whether its path is a denied action's, use createCore with the option table",
      entry.ref,
    );
  }
  return overlapOf(x)?.strictest(x, odd.length > 0 || Boolean(entry.overlapsAny), verdict) ?? verdict;
}

/** Asks about a call that the policy's lists do not allow outright, or refuses it. */
export function refuseOrConfirm(x: Exchange, decisive: Entry): Promise<void> {
  if (decisive !== x.entry && x.decision === "deny") {
    const reason = `its arguments spell the path of ${decisive.ref}, which the policy does not allow`;
    throw new PolicyError("policy_denied", x.entry.ref, reason);
  }
  if (!grantOf(x.config, x.entry).deny) return stepOf(x.entry, "askToConfirm")(x, decisive.ref);
  const remedy = "to call it, set a policy whose deny does not match it";
  throw new PolicyError("policy_denied", x.entry.ref, "the policy denies it", remedy);
}

/** Refuses a call that is not allowed, or that is not confirmed when asked about. */
export async function askToConfirm(x: Exchange, decisive: string): Promise<void> {
  const { ref, effect } = x.entry;
  const confirm = x.config.policy?.confirm;
  const { callOf } = x.config.stages;
  const option = `the option policy: permit(${JSON.stringify(decisive)})`;
  if (x.decision === "deny") {
    const hint = x.entry.likelyRead ? " (it looks like a read: see tangram-gen's --accept-likely-reads)" : "";
    const reason = `it is ${effect} and the policy does not allow it${hint}`;
    throw new PolicyError("policy_denied", ref, reason, `permit it with ${option}`);
  }
  if (!confirm || !callOf) {
    const what = decisive === ref ? "it" : `its arguments spell the path of ${decisive}, which`;
    const remedy = `set ${callOf ? "policy.confirm, or " : ""}${option}`; // a lean core takes no confirm
    throw new PolicyError("confirmation_required", ref, `${what} needs confirmation`, remedy);
  }
  try {
    x.decision = (await confirm(callOf(x))) === true ? "allow" : "deny";
  } catch (cause) {
    const reason = `it needs confirmation, and asking failed: ${redactor(x.config)(messageOf(cause))}`;
    throw new PolicyError("confirmation_required", ref, reason, "", cause);
  }
  if (x.decision === "deny") throw new PolicyError("policy_denied", ref, "confirmation was declined");
}

const exchanges = /* @__PURE__ */ new WeakMap<Call, Exchange>();

export function callOf(x: Exchange): Call {
  const headers = new Map([...x.config.headers].filter(([name]) => !isSecretHeader(name)));
  x.entry.steps.idempotency?.addKey(x, headers);
  const call: Call = {
    ...describe(x.config.api, x.entry),
    input: toPlain(x.config.extras?.shownIn(x.input) ?? x.input) as Call["input"],
    headers: Object.fromEntries(headers),
    attempt: x.last.number,
    link: x.link ? redactor(x.config)(x.link.text) : "",
    signal: x.controller.signal,
  };
  exchanges.set(call, x);
  return call;
}

export function exchangeOf(call: Call): Exchange {
  const x = exchanges.get(call);
  if (!x) throw badArgument("a Call must come from a client");
  return x;
}
