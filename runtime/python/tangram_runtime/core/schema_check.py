"""Checking values against schemas."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from .errors import MAX_LISTED, Failure, Path, did_you_mean, format_path, join_some
from .json import INTEGER, NUMBER, TYPE_OF, File, canonical, is_equal, name_types, replace_files, write_json
from .number import Exact, Number, compare, exact_number
from .schema import Schema, Span
from .table import Table

# For each bound, the relation that it demands and the signs of a comparison that break it.
_RELATIONS = {
    "minimum": ("at least", (-1,)),
    "maximum": ("at most", (1,)),
    "exclusiveMinimum": ("more than", (-1, 0)),
    "exclusiveMaximum": ("less than", (0, 1)),
}


class Validator:
    """Seeks first only the verdict, which is cheap, and walks a bad value again to explain it."""

    explaining = False
    terse = False  # do not explain each alternative of a union
    locate: Callable[[Path], Path] | None = None  # from the checked value to the caller's input
    branches = 0
    stray_nulls = False  # see tolerate_nulls

    def __init__(self, table: Table, parts: Callable[[str], Any], response: bool = False) -> None:
        self.table, self.parts = table, parts
        self.response = response  # excuse writeOnly properties from required, not readOnly ones
        self.failures: list[Failure] = []
        self.path: list[str | int] = []
        # A schema can reach a value by many routes. Remembering what each named schema made
        # of each value keeps nested unions from taking exponential time. An entry holds its
        # value, so that the id is not reused.
        self.verdicts: dict[tuple[Schema, int], tuple[bool, object]] = {}
        self.explained: set[tuple[Schema, str]] = set()

    def validate(self, schema: Schema | None, value: Any, *path: str | int) -> None:
        """Add the failures of the value, which is at path."""
        if not self.check(schema, value):
            self.explaining, self.path = True, list(path)
            self.check(schema, value)
            self.explaining = False

    def tolerate_nulls(self, on: bool) -> None:
        """Say whether stray nulls pass, and forget what was decided under the other rule."""
        self.stray_nulls, self.verdicts = on, {}

    def passes(self, schema: Schema | None, value: Any) -> bool:
        """Return the verdict alone."""
        explaining, self.explaining = self.explaining, False
        self.branches += 1
        ok = self.check(schema, value)
        self.branches -= 1
        self.explaining = explaining
        return ok

    def fail(self, code: str, message: str, *steps: str | int) -> bool:
        """Record a failure at or below the current path, and return False."""
        if self.explaining:
            self.failures.append(Failure(self.where(*steps), code, message))
        return False

    def reject(self, code: str, message: str, *path: str | int) -> None:
        self.failures.append(Failure(format_path(path), code, message))

    def where(self, *steps: str | int) -> str:
        path = [*self.path, *steps]
        return format_path(self.locate(path) if self.locate else path)

    def report(self) -> list[Failure]:
        """Return the failures without repeats, which allOf can produce."""
        return list(dict.fromkeys(self.failures))

    def hint(self, name: str, candidates: Iterable[str]) -> str:
        """Suggest a name, for as many failures as a message lists."""
        return did_you_mean(name, candidates) if len(self.failures) < MAX_LISTED else ""

    def check(self, s: Schema | None, value: Any) -> bool:
        if s is None:
            return True
        if s.never:
            return self.fail("false", "is not allowed")
        if s.quoted:
            value = _unquoted(value)
        kind, types = TYPE_OF[type(value)], s.types
        if types and not types & kind and not (kind == NUMBER and types & INTEGER and _is_integer(value)):
            return self.explaining and self.fail("type", f"must be {name_types(types)}, not {name_types(kind)}")
        ok = s.enum is None or self._check_choices("enum", s.enum, value)
        if s.constant:
            ok &= self._check_choices("const", s.constant, value)
        if type(value) is str:
            if s.length or s.pattern:
                ok &= self._check_string(s, value)
        elif type(value) is dict:
            ok &= _check_object(self, s, value)
        elif type(value) is list:
            ok &= _check_array(self, s, value)
        elif kind == NUMBER:
            ok &= self._check_number(s, value)
        if s.ref and (ok or self.explaining):
            ok &= self._check_named(self.follow(s), value)
        if s.combines and (ok or self.explaining):
            ok &= self.parts("keyword/combine")(self, s, value)
        return ok

    def follow(self, s: Schema) -> Schema:
        """Return the schema that s refers to."""
        if s.target is None:
            s.target = self.table.schema(s.ref)
        return s.target

    def _check_named(self, s: Schema, value: Any) -> bool:
        if self.explaining:
            ok, place = self.passes(s, value), (s, self.where())
            if not ok and place not in self.explained:
                self.explained.add(place)
                self.check(s, value)
            return ok
        if not self.branches:
            return self.check(s, value)
        key = (s, id(value))
        if key not in self.verdicts:
            self.verdicts[key] = (self.check(s, value), value)
        return self.verdicts[key][0]

    def check_child(self, keyword: str, s: Schema | None, step: str | int, value: Any) -> bool:
        """Check an item or a member that the given keyword governs."""
        if not self.explaining:
            return self.check(s, value)
        if s and s.never:
            return self.fail(keyword, "is not allowed", step)
        self.path.append(step)
        ok = self.check(s, value)
        self.path.pop()
        return ok

    def _check_choices(self, keyword: str, choices: list[Any], value: Any) -> bool:
        if value in choices if type(value) is str else any(is_equal(choice, value) for choice in choices):
            return True
        if not self.explaining:
            return False
        listed = join_some([write_json(choice) for choice in choices])
        return self.fail(keyword, f"must be {listed}" if len(choices) == 1 else f"must be one of {listed}")

    def _check_number(self, s: Schema, number: Any) -> bool:
        ok = True
        for keyword, limit in s.bounds:
            order, (relation, breaking) = compare(number, limit), _RELATIONS[keyword]
            if (order > 0) - (order < 0) in breaking:
                ok = self.fail(keyword, f"must be {relation} {Exact(limit)}")
        if s.multiple_of is not None and not Exact(number).is_multiple_of(Exact(s.multiple_of)):
            ok = self.fail("multipleOf", f"must be a multiple of {Exact(s.multiple_of)}")
        return ok

    def check_count(self, span: Span | None, count: int, suffix: str, unit: str) -> bool:
        if span is None or span[0] <= count <= span[1]:
            return True
        end, relation, limit = ("max", "most", span[1]) if count > span[1] else ("min", "least", span[0])
        return self.fail(end + suffix, f"must have at {relation} {limit} {unit}, not {count}")

    def _check_string(self, s: Schema, text: str) -> bool:
        ok = self.check_count(s.length, len(text), "Length", "characters")
        if s.pattern and not self.parts("keyword/pattern")(s.pattern, text):
            ok = self.fail("pattern", "must match the pattern " + (s.pattern_source or s.pattern))
        return ok


def _unquoted(value: Any) -> Any:
    """Return the integer that a string spells, and any other value as it is."""
    return Number(value) if type(value) is str and re.fullmatch("-?(0|[1-9][0-9]*)", value) else value


def _is_integer(number: Any) -> bool:
    return type(number) is int or Exact(number).exponent >= 0


def _check_array(v: Validator, s: Schema, items: list[Any]) -> bool:
    ok = v.check_count(s.item_count, len(items), "Items", "items")
    twice = s.contains is not None  # the items are visited twice
    v.branches += twice
    if twice:
        ok &= _check_contains(v, s, items)
    for i, item in enumerate(items):
        if not (ok or v.explaining):
            break
        ok &= v.check_child("prefixItems" if i < len(s.prefix_items) else "items", s.item(i), i, item)
    if s.unique_items and len(items) > 1:
        ok &= _check_unique(v, items)
    v.branches -= twice
    return ok


def _check_contains(v: Validator, s: Schema, items: list[Any]) -> bool:
    count = sum(v.passes(s.contains, item) for item in items)
    if count == 0 and s.match_count[0] == 1:
        return v.fail("contains", "must have an item of the required kind")
    return v.check_count(s.match_count, count, "Contains", "items of the required kind")


def _check_unique(v: Validator, items: list[Any]) -> bool:
    ok, first = True, dict[str, int]()
    for i, item in enumerate(items):
        if type(item) is not File:
            j = first.setdefault(canonical(replace_files(item, lambda f: {"file": f.name}), exact_number), i)
            if j != i:
                ok = v.fail("uniqueItems", f"repeats item {j}", i)
    return ok


def _check_object(v: Validator, s: Schema, members: dict[str, Any]) -> bool:
    twice = bool(s.dependencies or s.pattern_properties)  # a member may be visited twice
    v.branches += twice
    ok = v.check_count(s.member_count, len(members), "Properties", "properties")
    ok &= _check_present(v, s, members, s.required, None)
    for key, value in members.items():
        if not (ok or v.explaining):
            break
        ok &= _check_member(v, s, key, value)
    for name, required, schema in s.dependencies:
        if name in members:
            ok &= _check_present(v, s, members, required, name)
            ok &= v.check(schema, members)
    v.branches -= twice
    return ok


def _check_present(v: Validator, s: Schema, members: dict[str, Any], names: Sequence[str], trigger: str | None) -> bool:
    ok = True
    for name in names:
        if name not in members and name not in (s.write_only_properties if v.response else s.read_only_properties):
            if trigger is None:
                ok = v.fail("required", "is required", name)
            else:
                ok = v.fail("dependentRequired", "is required with " + trigger, name)
    return ok


def _check_member(v: Validator, s: Schema, key: str, value: Any) -> bool:
    declared = key in s.properties
    if value is None and v.stray_nulls and declared and s.may_be_stray_null(key):
        return True
    ok = not declared or v.check_child("properties", s.properties[key], key, value)
    for pattern, schema in s.pattern_properties:
        if v.parts("keyword/pattern")(pattern, key):
            declared = True
            ok &= v.check_child("patternProperties", schema, key, value)
    if s.property_names and not v.passes(s.property_names, key):
        ok = v.fail("propertyNames", "is not an allowed name", key)
    if declared or s.additional_properties is None:
        return ok
    if s.additional_properties.never:
        hint = v.hint(key, s.properties) if v.explaining else ""
        return v.fail("additionalProperties", "is not a known property" + hint, key)
    return v.check_child("additionalProperties", s.additional_properties, key, value) and ok
