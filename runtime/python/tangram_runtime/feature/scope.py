"""What one policy says about arguments and results, and how that applies to an action."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..core.errors import bad_argument, did_you_mean, format_path
from ..core.json import BOOLEAN, NUMBER, STRING, File, items_of, members_of, quote, type_of
from ..core.policy import names_any, names_binding
from ..core.request_style import plain_text
from ..core.schema_input import Encoder, Unencodable
from ..core.table import Binding, Entry, Input, Table
from ..core.urls import header_key
from .scope_schema import RuleSchema
from .typed import simplify

_PINNABLE = ("path", "query", "header", "cookie", "field")
_SCOPE_DEPTH = 64


class InputRule(NamedTuple):
    actions: Sequence[str]
    inputs: Mapping[str, RuleSchema]
    confirms: bool  # a call that breaks it may be confirmed
    shown: Mapping[str, Any]  # in a dry run

    def covers(self, binding: Binding) -> bool:
        return any(names_binding(pattern, binding) for pattern in self.actions)


class Scope:
    """One policy's pins, rules and hidden fields. Making one raises for what cannot be enforced."""

    def __init__(self, table: Table, source: Mapping[str, Any]) -> None:
        try:
            self.source: dict[str, Any] = Encoder(_SCOPE_DEPTH, simplify).encode(source)
        except Unencodable as fault:
            raise bad_argument(f"the policy's {format_path(fault.path)[2:]} {fault.reason}") from None
        except RecursionError:
            raise bad_argument(f"the policy nests deeper than {_SCOPE_DEPTH}") from None
        _check_keys("the policy", self.source, ("pin", "unpinned", "rules", "hide"))
        self.pin: dict[str, Any] = self.source.get("pin", {})
        self.unpinned = _names_of("unpinned", self.source.get("unpinned", []))
        self.hide = _names_of("hide", self.source.get("hide", []))
        self.rules = [_read_rule(table, rule) for rule in self.source.get("rules", ())]
        for name, value in self.pin.items():
            if not type_of(value) & (STRING | NUMBER | BOOLEAN) or type(value) is File or value == "":
                raise bad_argument(f"the pin {quote(name)} must be a number, a boolean or a text that is not empty")
        if self.unpinned and not self.pin:
            raise bad_argument("the policy has unpinned and no pin; it exempts only from the pins of the same policy")

    def lacks(self, entry: Entry) -> list[str]:
        """Return the pins for want of which an action is outside."""
        missing = [name for name in self.pin if not pinned_inputs(entry, name)]
        return [] if missing and any(names_binding(pattern, entry.binding) for pattern in self.unpinned) else missing

    def check_beside(self, other: Scope) -> None:
        """Refuse a second value for a pin."""
        for name in self.pin.keys() & other.pin.keys():
            first, second = plain_text(other.pin[name]), plain_text(self.pin[name])
            if first != second:
                raise bad_argument(f"{name} is pinned to {quote(first)}, and cannot be pinned to {quote(second)} too")

    def check_against(self, table: Table, check_patterns: Callable[[Iterable[str]], None]) -> None:
        """Refuse a name that the API lacks, since it is a mistake."""
        check_patterns([*self.unpinned, *(pattern for rule in self.rules for pattern in rule.actions)])
        for name in self.pin:
            if not any(pinned_inputs(entry, name) for entry in _all_entries(table)):
                hint = _nearest_input(name, _all_entries(table))
                raise bad_argument(f"no action of {table.api.name} takes the pinned input {quote(name)}{hint}")
        for rule in self.rules:
            for name in rule.inputs:
                if not any(ruled_inputs(entry, name)[0] for entry in _covered(table, rule)):
                    hint = _nearest_input(name.partition(".")[0], _covered(table, rule))
                    raise bad_argument(f"no action of the rule for {rule.actions[0]} has the input {quote(name)}{hint}")


def _all_entries(table: Table) -> Iterator[Entry]:
    return map(table.entry, table.rows)


def _covered(table: Table, rule: InputRule) -> Iterator[Entry]:
    """Yield the actions of a rule. Only a preset needs more than the index to tell."""
    by_effect = any("effect:" in pattern for pattern in rule.actions)
    for key, names in table.rows.items():
        is_named = any(names_any(pattern, table.api.name, (*names[:4], names[5])) for pattern in rule.actions)
        if is_named or (by_effect and rule.covers(table.entry(key).binding)):
            yield table.entry(key)


def _nearest_input(name: str, entries: Iterable[Entry]) -> str:
    return did_you_mean(name, dict.fromkeys(item.name for entry in entries for item in entry.inputs))


def _check_keys(what: str, source: Mapping[str, Any], known: Sequence[str]) -> None:
    for key in source:
        if key not in known:
            raise bad_argument(f"{what} has the unknown key {quote(key)}{did_you_mean(key, known)}")


def _names_of(what: str, given: Any) -> Sequence[str]:
    if not all(type(name) is str and name for name in items_of(given)):
        raise bad_argument(f"the policy's {what} must be texts that are not empty")
    return items_of(given)


def _read_rule(table: Table, source: Any) -> InputRule:
    rule = members_of(source)
    _check_keys("a rule", rule, ("actions", "inputs", "otherwise"))
    actions, otherwise, inputs = _names_of("actions", rule.get("actions", [])), rule.get("otherwise") or "deny", {}
    if not actions or not members_of(rule.get("inputs")):
        raise bad_argument('a rule needs actions and inputs, as in {"actions": "A.B", "inputs": {"n": {"maximum": 5}}}')
    if otherwise not in ("deny", "confirm"):
        raise bad_argument(f'the rule for {actions[0]} must have "deny" or "confirm" for otherwise')
    for name, schema in sorted(rule["inputs"].items()):
        try:
            inputs[name] = RuleSchema(table, schema)
        except ValueError as fault:
            raise bad_argument(f"the rule for {name} of {actions[0]} {fault}") from None
    shown = {key: rule[key] for key in ("inputs", "otherwise") if rule.get(key)}
    return InputRule(actions, inputs, otherwise == "confirm", shown)


def _inputs_named(entry: Entry, name: str) -> list[Input]:
    return [i for i in entry.inputs if name in (i.name, i.wire) or (i.place, i.wire) == ("header", header_key(name))]


def pinned_inputs(entry: Entry, name: str) -> list[Input]:
    """Return the inputs by which an action takes a pin."""
    return [item for item in _inputs_named(entry, name) if item.place in _PINNABLE]


def ruled_inputs(entry: Entry, name: str) -> tuple[list[Input], list[str]]:
    """Return the inputs that a rule names, and the path into them. The longest name wins."""
    steps = name.split(".")
    for end in range(len(steps), 0, -1):
        if inputs := _inputs_named(entry, ".".join(steps[:end])):
            return inputs, steps[end:]
    return [], []
