"""What scopes demand of one action, worked out once, and the check of a request against that."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from ..core.call import Exchange
from ..core.json import BOOLEAN, NUMBER, STRING, File, is_container, members_of, quote
from ..core.request_style import pieces, plain_text
from ..core.schema import Schema
from ..core.schema_check import Validator
from ..core.table import Entry, Input, Table
from ..core.urls import verbatim
from ..keyword.combine import admits
from .scope import InputRule, Scope, pinned_inputs, ruled_inputs
from .scope_schema import RuleSchema, spelled_value
from .scope_sent import Field, Sent, are_twins, decodings, place_of, root_name, values_named


class Fill(NamedTuple):
    """An input that a pin gives its value."""

    item: Input
    value: Any
    when: str  # "always"; "with a body", which requires it; or "never", though one that is given takes its type


class _Pin(NamedTuple):
    name: str
    text: str
    wires: Sequence[str]  # the names that it may be sent under
    fills: Sequence[Fill]
    spared: Collection[tuple[str, str]]
    fault: str

    def is_held_by(self, value: Any) -> bool:
        if type(value) is str:
            return value == self.text
        return not (value is None or is_container(value) or type(value) is File) and plain_text(value) == self.text


class _Demand(NamedTuple):
    """One input of a rule."""

    name: str
    schema: RuleSchema
    confirms: bool
    inputs: Sequence[Input]
    steps: Sequence[str]
    spared: Collection[tuple[str, str]]


class Plan:
    """The pins and rules that are in force for an action."""

    def __init__(self, table: Table, scopes: Sequence[Scope], entry: Entry) -> None:
        self.entry, self.outside = entry, ""
        if lacking := next(filter(None, (scope.lacks(entry) for scope in scopes)), None):
            self.outside = "it is outside the scope: it does not take the pinned input " + min(lacking)
        self.values = {name: value for scope in scopes for name, value in sorted(scope.pin.items())}
        self._pins = [_pin_of(table, entry, name, value) for name, value in self.values.items()]
        self.fills = [(pin, fill) for pin in self._pins for fill in pin.fills]
        self.rules: list[InputRule] = [rule for scope in scopes for rule in scope.rules if rule.covers(entry.binding)]
        self._demands = [
            _demand_of(entry, name, schema, rule) for rule in self.rules for name, schema in rule.inputs.items()
        ]
        self._order = [variable for _, variable in entry.path if variable]
        self._pinned_places = {fill.item.wire: pin for pin, fill in self.fills if fill.item.place == "path"}
        self._pins_by_root: dict[str, list[tuple[_Pin, str]]] = {}
        for pin in self._pins:
            for wire in pin.wires:
                self._pins_by_root.setdefault(root_name(wire), []).append((pin, wire))

    def fill(self, x: Exchange) -> None:
        """Give each pinned input its value, unless it has another. The input is the call's own copy."""
        given, entry = x.input, self.entry
        whole = {} if "body" in entry.by_name else members_of(given.get("body"))
        for pin, (item, value, when) in self.fills:
            holder, key = (whole, item.wire) if item.place == "field" and item.wire in whole else (given, item.name)
            if (present := holder.get(key)) is not None:
                if pin.is_held_by(present):
                    holder[key] = value
            elif key in holder and not x.drops_none:
                continue  # null is another value
            elif when == "always" or (when == "with a body" and _gives_body(entry, given)):
                holder[key] = value

    def given_fault(self, given: dict[str, Any], none_is_absent: bool) -> str:
        """Say which pin an input contradicts, if any, before it has been validated."""
        whole = members_of(given.get("body"))
        for pin, (item, _, _) in self.fills:
            for holder, key in ((given, item.name), (whole if item.place == "field" else {}, item.wire)):
                if key in holder and not pin.is_held_by(holder[key]) and not (none_is_absent and holder[key] is None):
                    return pin.fault
        return ""

    def denial(self, sent: Sent) -> str:
        """Say how a request is outside the scope or breaks a pin, if it does."""
        if self.outside or not self._pins:
            return self.outside
        if fault := self.pin_fault(sent.fields) or sent.unsearchable(self.entry):
            return fault
        for pin, (item, _, when) in self.fills:
            is_due = when == "always" or (when == "with a body" and sent.has_body)
            if is_due and sent.lacks(*place_of(item)):
                return pin.fault + ", and must be sent"
        return self._path_fault(sent.fields, self._pinned_places, "a pinned input")

    def pin_fault(self, fields: Sequence[Field]) -> str:
        """Say which pin has another value among some fields, if any."""
        for place, name, value in fields:
            for pin, wire in self._pins_by_root.get(root_name(name), ()):
                if not pin.is_held_by(value) and are_twins(name, wire) and (place, name) not in pin.spared:
                    return pin.fault
        return ""

    def _path_fault(self, fields: Sequence[Field], guarded: Collection[str], what: str) -> str:
        """Say how a path value could move the guarded ones from their places, if it could."""
        for place, name, value in fields:
            if place != "path" or (type(value) is str and value.isalnum()) or type(value) is int:
                continue
            is_pinned = name in self._pinned_places
            later = self._order[self._order.index(name) + 1 :] if name in self._order else ()
            for piece in pieces(value, False, verbatim):
                if climbs(piece):
                    return f'{name} must not hold a ".." segment, since the path has {what}'
                if not is_pinned and any(each in guarded for each in later) and _shifts(piece):
                    return f"{name} must be one segment with no slash, since it stands before {what}"
        return ""

    @cached_property
    def places(self) -> list[str]:
        """The segments of the action's route below the base URL, with "{name}" for a variable."""
        route = "".join(unquote(literal) + (name and "{" + name + "}") for literal, name in self.entry.path)
        return [place for place in (self.entry.server.suffix + route).split("/") if place]

    def stray_place(self, segments: Sequence[str], anchored: bool) -> tuple[str, int]:
        """Say which pin first has another value in segments that begin as the route does, if any, and where.

        Any path begins as a route that starts with variables, so a literal must come first unless it is anchored.
        """
        at, mount, stray = 0, self.entry.server.suffix.rstrip("/").count("/"), None
        for index, place in enumerate(self.places):
            values, width = _values_at(place, segments[at]) if at < len(segments) else None, 1
            if values is None:
                break
            for name in sorted(values.keys() & self._pinned_places.keys()):
                pin = self._pinned_places[name]
                span = pin.text.count("/") + 1  # a value with slashes may span segments
                if span > 1 and list(segments[at : at + span]) == pin.text.split("/"):
                    width = span
                elif values[name] != pin.text:
                    stray = stray or (pin.fault, at)
                if anchored and stray:
                    return stray
            anchored = anchored or (not values and index >= mount)
            at += width
        return "", 0

    def broken_rules(self, sent: Sent) -> Iterator[tuple[str, bool]]:
        """Yield each rule that a request breaks, in plain words and with whether it may be confirmed."""
        for demand in self._demands:
            if fault := sent.unsearchable(self.entry):
                yield f"a rule limits {demand.name}, and {fault}", demand.confirms
            elif fault := self._demand_fault(demand, sent):
                yield "a rule says that " + fault, demand.confirms

    def _demand_fault(self, demand: _Demand, sent: Sent) -> str:
        name, schema, _, inputs, steps, spared = demand
        fields = [field for field in sent.fields if field[:2] not in spared] if spared else sent.fields
        if not inputs and not sent.is_link:
            return name + " must be given"
        for item in inputs:
            values, rest, is_lacking = _values_of(item, steps, sent, fields)
            if is_lacking:
                return name + " must be given"
            for value in values:
                if fault := _fault_below(demand, value, rest, sent.is_link):
                    return fault
            if item.place == "path" and (fault := self._path_fault(sent.fields, [item.wire], "an input with a rule")):
                return fault
        if steps:  # some servers read a name with dots as a path
            twins = (field for field in sent.fields if are_twins(field[1], name))
            dotted = (field[2] for field in twins if field[:2] not in map(place_of, self.entry.inputs))
            return next(filter(None, (schema.fault(value, name) for value in dotted)), "")
        return ""


def _values_of(
    item: Input, steps: Sequence[str], sent: Sent, fields: Sequence[Field]
) -> tuple[list[Any], Sequence[str], bool]:
    """Return all that is sent for an input, the path that remains, and whether its own place lacks it."""
    if item.place == "body" and (not steps or type(sent.body) is not dict):
        return [sent.body] * sent.has_body, steps, not (sent.has_body or sent.is_link)
    if item.place in ("body", "querystring") and steps:  # its members are fields of the request
        return values_named(steps[0], fields), steps[1:], sent.lacks(item.place.removesuffix("string"), steps[0])
    return values_named(item.wire, fields), steps, sent.lacks(*place_of(item))


def _fault_below(demand: _Demand, value: Any, steps: Sequence[str], may_lack: bool) -> str:
    """Check what a path leads to, through every item of a list and every twin of a name."""
    if value is None:
        return demand.name + " must be given"
    if not steps:
        return demand.schema.fault(value, demand.name)
    if type(value) is list:
        below, rest = value, steps
    elif steps[0] in members_of(value) or (may_lack and type(value) is dict):
        below, rest = values_named(steps[0], [("", key, member) for key, member in value.items()]), steps[1:]
    else:
        return demand.name + " must be given"
    return next(filter(None, (_fault_below(demand, each, rest, may_lack) for each in below)), "")


def climbs(text: str) -> bool:
    """Report whether a text has a ".." segment, however it is spelled."""
    segments = (segment for each in decodings(text) for segment in each.replace("\\", "/").split("/"))
    return any(segment.partition(";")[0].strip() == ".." for segment in segments)


def place_readings(escaped: str) -> list[list[str]]:
    """Return the segments that a strict server and lenient ones see in a path, in their own letter case."""
    decoded = unquote(unquote(escaped)).replace("\\", "/")
    strict, split_late = ([unquote(piece) for piece in text.split("/")] for text in (escaped, decoded))
    lenient = ([piece.partition(";")[0].strip() for piece in each] for each in (strict, split_late))
    return [[segment for segment in each if segment not in ("", ".")] for each in (strict, *lenient)]


def spells_out(places: Sequence[str], segments: Sequence[str]) -> bool:
    """Report whether a route begins with the segments, and has the last as a literal."""
    if len(places) < len(segments) or "{" in places[len(segments) - 1]:
        return False
    return all(_values_at(place, segment) is not None for place, segment in zip(places, segments, strict=False))


def _values_at(place: str, segment: str) -> dict[str, str] | None:
    """Return the variables of a place and their values, if a segment fits it. A literal ending is optional."""
    if "{" not in place:
        return {} if place.lower() == segment.lower() else None
    *parts, ending = re.split(r"\{([^}]*)\}", place)
    expression = "".join(re.escape(literal) + "(.+?)" for literal in parts[::2]) + f"(?:{re.escape(ending)})?"
    match = re.fullmatch(expression, segment, re.IGNORECASE | re.DOTALL)
    return dict(zip(parts[1::2], match.groups(), strict=True)) if match else None


def _shifts(text: str) -> bool:
    """Report whether some server takes a path value for more or less than one segment."""
    return any("/" in each or "\\" in each or each.partition(";")[0].strip() in ("", ".") for each in decodings(text))


def _gives_body(entry: Entry, given: dict[str, Any]) -> bool:
    return type(given.get("body")) is dict or any(given.get(item.name) is not None for item in entry.fields)


def _pin_of(table: Table, entry: Entry, name: str, value: Any) -> _Pin:
    inputs, text, fills = pinned_inputs(entry, name), plain_text(value), []
    in_path = any(item.place == "path" for item in inputs)
    for item in inputs:
        schema, when = item.schema, "always" if item.required or item.place == "path" or not in_path else "never"
        if item.place == "field" and entry.body:
            shapes = list(_shapes(table, entry.body.schema))
            schema = next((shape.properties[item.wire] for shape in shapes if item.wire in shape.properties), schema)
            if when == "never" and any(item.wire in shape.required for shape in shapes):
                when = "always" if entry.body.required else "with a body"
        fills.append(Fill(item, _converted(value, admits(Validator(table, verbatim), schema)), when))
    wires = list(dict.fromkeys([name, *(item.wire for item in inputs)]))
    return _Pin(name, text, wires, fills, _spared(entry, name, inputs), f"{name} is pinned to {quote(text)}")


def _demand_of(entry: Entry, name: str, schema: RuleSchema, rule: InputRule) -> _Demand:
    inputs, steps = ruled_inputs(entry, name)
    spared = _spared(entry, name.rsplit(".", len(steps))[0], inputs)
    return _Demand(name, schema, rule.confirms, inputs, steps, spared)


def _spared(entry: Entry, name: str, named: Sequence[Input]) -> set[tuple[str, str]]:
    """Return the places of the other inputs that share a wire with one that a policy tells apart by its own name."""
    others = (item for item in entry.inputs if item not in named and not are_twins(item.wire, name))
    return {place_of(item) for item in others if any(are_twins(item.wire, own.wire) for own in named)}


def _shapes(table: Table, schema: Schema) -> Iterator[Schema]:
    """Yield a schema and those that always apply with it."""
    yield schema
    for part in [table.schema(schema.ref)] if schema.ref else schema.all_of:
        yield from _shapes(table, part)


def _converted(value: Any, types: int) -> Any:
    """Give a pin one of the types that its input admits, if it can have one."""
    own = STRING if type(value) is str else BOOLEAN if type(value) is bool else NUMBER
    return value if types & own else spelled_value(plain_text(value), types)
