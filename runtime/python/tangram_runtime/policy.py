"""Which calls may be sent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from .errors import PolicyError, bad_argument
from .json import quote
from .steps import Ask, Flow
from .transport import Call

if TYPE_CHECKING:
    from .binding import Binding, Entry
    from .client import Exchange
    from .table import Table

Decision = Literal["allow", "deny", "confirmation_required", "not_evaluated"]
_SEPARATORS = frozenset("/\\;%")


class Policy:
    """Says which calls may be sent. With no arguments it allows reads only.

    An action is a generated constant, or a pattern over Resource.Action, an action id, a binding
    id, an operation id or "METHOD /path", after an optional "name:" of the API. A pattern is
    case-sensitive and * is its only wildcard. A route that no action has names raw requests.

    Args:
        allow: Mutations that may be sent.
        confirmed: Actions that need no further confirmation. This never allows.
        deny: Beats allow, and covers reads too.
        confirm: Asked about each allowed call that still needs confirmation; only True approves.
            It may be async with an async client.
        decide: Takes the place of the three lists, for a program that keeps its own grants. It is
            asked about the called binding, and about any other that the request could reach.
    """

    __slots__ = ("allow", "confirm", "confirmed", "decide", "deny")

    def __init__(
        self,
        *,
        allow: Iterable[str] = (),
        confirmed: Iterable[str] = (),
        deny: Iterable[str] = (),
        confirm: Callable[[Call], bool | Awaitable[bool]] | None = None,
        decide: Callable[[Binding], Decision] | None = None,
    ) -> None:
        self.allow, self.confirmed, self.deny = _patterns(allow), _patterns(confirmed), _patterns(deny)
        self.confirm, self.decide = confirm, decide

    @classmethod
    def permit(cls, *actions: str) -> Policy:
        """Return the policy that allows and confirms the given actions, besides reads."""
        return cls(allow=actions, confirmed=actions)

    @classmethod
    def allow_all(cls) -> Policy:
        """Return the policy that allows and confirms everything."""
        return cls.permit("*")

    def __repr__(self) -> str:
        return f"Policy(allow={self.allow}, confirmed={self.confirmed}, deny={self.deny})"


def _patterns(actions: Iterable[str]) -> tuple[str, ...]:
    # A lone string is one pattern: as characters, "Orders.*" would hold a "*".
    return (actions,) if isinstance(actions, str) else tuple(actions)


class Rules:
    """A policy, as it stood when a client took it, applied to one table."""

    denied: Sequence[str] = ()

    def __init__(self, policy: Policy, table: Table) -> None:
        self.confirm, self.decide = policy.confirm, policy.decide
        self._lists = {name: _patterns(getattr(policy, name)) for name in ("allow", "confirmed", "deny")}
        self._grants: dict[str, Mapping[str, bool]] = {}
        source, self.denied = table.api.name, self._lists["deny"]
        # A pattern that matches nothing is refused: a misspelt deny would fail open.
        for pattern in dict.fromkeys(pattern for patterns in self._lists.values() for pattern in patterns):
            if pattern != "*" and not _matches(pattern, source, _all_names(table)) and not _names_raw(pattern, table):
                hint = table.suggest(pattern)
                raise bad_argument(f"the policy's pattern {quote(pattern)} matches no action of {source}{hint}")

    def grant(self, binding: Binding) -> Mapping[str, bool]:
        """Return which of the lists name a binding."""
        if binding.key not in self._grants:
            self._grants[binding.key] = self.grant_undeclared(binding)
        return self._grants[binding.key]

    def grant_undeclared(self, binding: Binding) -> Mapping[str, bool]:
        """Like grant, for a binding that need not be the table's."""
        return {name: any(names_binding(p, binding) for p in patterns) for name, patterns in self._lists.items()}


def _names_raw(pattern: str, table: Table) -> bool:
    from .route import names_raw_requests

    return names_raw_requests(pattern, table)


def _all_names(table: Table) -> list[str]:
    return [name for row in table.rows.values() for name in (*row[:4], row[5])]  # all but the bare action name


def names_binding(pattern: str, b: Binding) -> bool:
    return _matches(pattern, b.source, (b.id, b.action_id, b.operation_id, b.action, f"{b.method} {b.path}"))


def _matches(pattern: str, source: str, names: Sequence[str]) -> bool:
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


def grant_of(rules: Rules | None, entry: Entry) -> Mapping[str, bool]:
    """Return which of the policy's lists name a binding. A raw request has been given its own."""
    return rules.grant(entry.binding) if rules and not entry.raw else entry.policy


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


def decide_call(x: Exchange) -> tuple[Decision, Entry]:
    """Return the strictest decision, and whose it is, of a call's binding and any whose path its arguments spell."""
    entry, rules = x.entry, x.config.rules
    decision, decisive = decide(rules, entry), entry
    any_path = entry.overlaps_any
    for item, value in x.arguments.parameters:
        any_path = any_path or (item.place == "path" and _may_leave_segment(value))
    if decision != "deny" and (any_path or entry.overlaps):
        from .overlap import spelled

        for other in spelled(x, any_path):
            its = decide(rules, other)
            if its == "deny":
                return its, other
            if decision == "allow" and its != "allow":
                decision, decisive = its, other
    return decision, decisive


def _may_leave_segment(value: object) -> bool:
    """Report whether some server could read a path value as more or less than one segment."""
    if type(value) is str:
        return not (_SEPARATORS.isdisjoint(value) and value.strip().strip("."))
    return type(value) in (list, dict)


def authorize(x: Exchange, decisive: Entry) -> Flow[None]:
    """Get a call that is not simply allowed confirmed, or refuse it."""
    rules, permit = x.config.rules, f"policy=Policy.permit({quote(decisive.binding.action)})"
    why = "it needs confirmation"
    if decisive is not x.entry:
        spelling = f"its arguments spell the path of {decisive.binding.action}"
        why = spelling + ", which needs confirmation"
        if x.decision == "deny":
            raise refuse(
                x, "policy_denied", spelling + ", which the policy does not allow", other=decisive.binding.action
            )
    if x.decision == "deny" and (grant_of(rules, x.entry).get("deny") or x.entry.binding.effect == "Stateless"):
        raise refuse(
            x, "policy_denied", "the policy denies it", "to call it, set a policy whose deny does not match it"
        )
    if x.decision == "deny":
        reason = f"it is {x.entry.binding.effect} and the policy does not allow it"
        if x.entry.likely_read:
            reason += " (it looks like a read: see tangram-gen's --accept-likely-reads)"
        raise refuse(x, "policy_denied", reason, "permit it with " + permit)
    if rules is None or rules.confirm is None:
        remedy = "give the policy a confirm function, or confirm it beforehand with " + permit
        raise refuse(x, "confirmation_required", why, remedy)
    try:
        approved = yield Ask(rules.confirm, Call(x))
    except Exception as cause:
        reason = "it needs confirmation, and asking failed: " + x.redact(str(cause))
        raise refuse(x, "confirmation_required", reason) from cause
    if approved is not True:  # the "n" that input() returns is truthy
        x.decision = "deny"
        raise refuse(x, "policy_denied", "confirmation was declined")
    x.decision = "allow"


def refuse(x: Exchange, code: str, reason: str, remedy: str = "", other: str = "") -> PolicyError:
    error = PolicyError(code, "not sent: " + reason, x.action, remedy)
    error.reason, error.other_action = reason, other
    return error
