"""Which calls may be sent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from .call import Call, Decision, Exchange, Rules, Verdict
from .errors import PolicyError
from .json import quote
from .request_credentials import redactor
from .steps import Flow
from .table import Binding, Entry


def names_binding(pattern: str, b: Binding) -> bool:
    if pattern.removeprefix(b.source + ":") == "effect:" + b.effect:
        return True
    return names_any(pattern, b.source, (b.id, b.action_id, b.operation_id, b.action, f"{b.method} {b.path}"))


def names_any(pattern: str, source: str, names: Sequence[str]) -> bool:
    for candidate in {pattern, pattern.removeprefix(source + ":")}:
        if any(name and glob(candidate, name) for name in names) if "*" in candidate else candidate in names:
            return candidate != ""
    return False


def glob(pattern: str, name: str) -> bool:
    """Report whether name matches a pattern in which "*" stands for any text."""
    literals = pattern.split("*")
    if len(literals) == 1:
        return pattern == name
    if not name.startswith(literals[0]):
        return False
    rest = name[len(literals[0]) :]
    for literal in literals[1:-1]:
        if (at := rest.find(literal)) < 0:
            return False
        rest = rest[at + len(literal) :]
    return rest.endswith(literals[-1])


def lists_naming(rules: Rules, binding: Binding) -> dict[str, bool]:
    return {name: any(names_binding(p, binding) for p in patterns) for name, patterns in rules.lists.items()}


def grant_of(rules: Rules | None, entry: Entry) -> Mapping[str, bool]:
    """Return which of the policy's lists name a binding. A raw request has been given its own."""
    if not rules or entry.raw:
        return entry.policy
    if entry.binding.key not in rules.grants:
        rules.grants[entry.binding.key] = {**entry.policy, **lists_naming(rules, entry.binding)}
    return rules.grants[entry.binding.key]


def decide(rules: Rules | None, entry: Entry) -> Decision:
    if rules and rules.decide:
        decision = rules.decide(entry.binding)
        return decision if decision in ("allow", "confirmation_required") else "deny"
    grant, binding = grant_of(rules, entry), entry.binding
    if grant.get("deny") or (binding.effect != "Stateless" and not grant.get("allow")):
        return "deny"
    if (binding.needs_confirmation or binding.effect == "Irreversible") and not grant.get("confirmed"):
        return "confirmation_required"
    return "allow"


def authorize(x: Exchange, verdict: Verdict) -> Flow[None]:
    """Get a call that is not simply allowed confirmed, or refuse it."""
    rules, other, why = x.config.rules, verdict.entry.binding.action, "it needs confirmation"
    if verdict.reason and (x.decision == "deny" or rules is None or rules.confirm is None):
        raise refuse_by_scope(x, verdict)
    permit = f"policy=Policy.permit({quote(other)})"
    if verdict.entry is not x.entry:
        why = f"its arguments spell the path of {other}, which "
        if x.decision == "deny":
            raise refuse(x, "policy_denied", why + "the policy does not allow", other=other)
        why += "needs confirmation"
    if x.decision == "deny" and (grant_of(rules, x.entry).get("deny") or x.entry.binding.effect == "Stateless"):
        remedy = "to call it, set a policy whose deny does not match it"
        raise refuse(x, "policy_denied", "the policy denies it", remedy)
    if x.decision == "deny":
        reason = f"it is {x.entry.binding.effect} and the policy does not allow it"
        if x.entry.likely_read:
            reason += " (it looks like a read: see tangram-gen's --accept-likely-reads)"
        raise refuse(x, "policy_denied", reason, "permit it with " + permit)
    if rules is None or rules.confirm is None:
        remedy = "give the policy a confirm function, or confirm it beforehand with " + permit
        raise refuse(x, "confirmation_required", why, remedy)
    try:
        approved = yield partial(rules.confirm, Call(x))
    except Exception as cause:
        reason = "it needs confirmation, and asking failed: " + redactor(x)(str(cause))
        raise refuse(x, "confirmation_required", reason) from cause
    if approved is not True:  # the "n" that input() returns is truthy
        x.decision = "deny"
        raise refuse(x, "policy_denied", "confirmation was declined")
    x.decision = "allow"


def refuse_by_scope(x: Exchange, verdict: Verdict) -> PolicyError:
    reason, other = verdict.reason, "" if verdict.entry is x.entry else verdict.entry.binding.action
    if other:
        reason = f"its arguments spell the path of {other}, and {reason}"
    if verdict.decision == "deny":
        error = refuse(x, "policy_denied", reason, other=other)
    else:
        remedy = "give the policy a confirm function"
        error = refuse(x, "confirmation_required", "it needs confirmation, because " + reason, remedy)
    error.by_scope = verdict.by_scope
    return error


def refuse(x: Exchange, code: str, reason: str, remedy: str = "", other: str = "") -> PolicyError:
    error = PolicyError(code, "not sent: " + reason, x.action, remedy)
    error.reason, error.other_action = reason, other
    return error
