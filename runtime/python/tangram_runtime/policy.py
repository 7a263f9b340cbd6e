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


class Policy:
    """Says which calls may be sent. With no arguments it allows reads only.

    An action is a generated constant, or a pattern over Resource.Action, an action id, a binding
    id, an operation id or "METHOD /path", after an optional "name:" of the API. A pattern is
    case-sensitive and * is its only wildcard.

    Args:
        allow: Mutations that may be sent.
        confirmed: Actions that need no further confirmation. This never allows.
        deny: Beats allow, and covers reads too.
        confirm: Asked about each allowed call that still needs confirmation; only True approves.
            It may be async with an async client.
    """

    __slots__ = ("allow", "confirm", "confirmed", "deny")

    def __init__(
        self,
        *,
        allow: Iterable[str] = (),
        confirmed: Iterable[str] = (),
        deny: Iterable[str] = (),
        confirm: Callable[[Call], bool | Awaitable[bool]] | None = None,
    ) -> None:
        self.allow, self.confirmed, self.deny = _patterns(allow), _patterns(confirmed), _patterns(deny)
        self.confirm = confirm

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

    def __init__(self, policy: Policy, table: Table) -> None:
        self.confirm = policy.confirm
        self._lists = {name: _patterns(getattr(policy, name)) for name in ("allow", "confirmed", "deny")}
        self._grants: dict[str, Mapping[str, bool]] = {}
        source = table.api.name
        # A pattern that matches nothing is refused: a misspelt deny would fail open.
        for pattern in dict.fromkeys(pattern for patterns in self._lists.values() for pattern in patterns):
            if pattern != "*" and not _matches(pattern, source, _all_names(table)):
                hint = table.suggest(pattern)
                raise bad_argument(f"the policy's pattern {quote(pattern)} matches no action of {source}{hint}")

    def grant(self, binding: Binding) -> Mapping[str, bool]:
        """Return which of the lists name a binding."""
        if binding.key not in self._grants:
            self._grants[binding.key] = {
                name: any(names_binding(pattern, binding) for pattern in patterns)
                for name, patterns in self._lists.items()
            }
        return self._grants[binding.key]


def _all_names(table: Table) -> list[str]:
    return [name for row in table.rows.values() for name in (*row[:4], row[5])]  # all but the bare action name


def names_binding(pattern: str, b: Binding) -> bool:
    return _matches(pattern, b.source, (b.id, b.action_id, b.operation_id, b.action, f"{b.method} {b.path}"))


def _matches(pattern: str, source: str, names: Sequence[str]) -> bool:
    for candidate in {pattern, pattern.removeprefix(source + ":")}:
        literals = candidate.split("*")
        if candidate in names if len(literals) == 1 else any(_glob(literals, name) for name in names):
            return candidate != ""
    return False


def _glob(literals: list[str], name: str) -> bool:
    if not name or not name.startswith(literals[0]):
        return False
    rest = name[len(literals[0]) :]
    for literal in literals[1:-1]:
        if (at := rest.find(literal)) < 0:
            return False
        rest = rest[at + len(literal) :]
    return rest.endswith(literals[-1])


def _grant(rules: Rules | None, entry: Entry) -> Mapping[str, bool]:
    return rules.grant(entry.binding) if rules else entry.policy


def decide(rules: Rules | None, entry: Entry) -> Decision:
    grant, binding = _grant(rules, entry), entry.binding
    if grant.get("deny") or (binding.effect != "Stateless" and not grant.get("allow")):
        return "deny"
    if (binding.needs_confirmation or binding.effect == "Irreversible") and not grant.get("confirmed"):
        return "confirmation_required"
    return "allow"


def authorize(x: Exchange) -> Flow[None]:
    """Get a call that is not simply allowed confirmed, or refuse it."""
    rules, permit = x.config.rules, f"policy=Policy.permit({quote(x.action)})"
    if _grant(rules, x.entry).get("deny"):
        raise _refuse(
            x, "policy_denied", "the policy denies it", "to call it, set a policy whose deny does not match it"
        )
    if x.decision == "deny":
        reason = f"it is {x.entry.binding.effect} and the policy does not allow it"
        raise _refuse(x, "policy_denied", reason, "permit it with " + permit)
    if rules is None or rules.confirm is None:
        remedy = "give the policy a confirm function, or confirm it beforehand with " + permit
        raise _refuse(x, "confirmation_required", "it needs confirmation", remedy)
    try:
        approved = yield Ask(rules.confirm, Call(x))
    except Exception as cause:
        reason = "it needs confirmation, and asking failed: " + x.redact(str(cause))
        raise _refuse(x, "confirmation_required", reason) from cause
    if approved is not True:  # the "n" that input() returns is truthy
        x.decision = "deny"
        raise _refuse(x, "policy_denied", "confirmation was declined")
    x.decision = "allow"


def _refuse(x: Exchange, code: str, reason: str, remedy: str = "") -> PolicyError:
    error = PolicyError(code, "not sent: " + reason, x.action, remedy)
    error.reason = reason
    return error
