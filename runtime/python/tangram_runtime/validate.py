"""Checking values against schemas."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from .collections import check_array, check_object
from .errors import MAX_LISTED, Failure, join_some
from .json import quote, write_json
from .number import Exact, Number, compare
from .pattern import matches
from .schema import Schema, Span
from .value import ARRAY, INTEGER, NUMBER, OBJECT, TYPE_OF, name_types, type_of

if TYPE_CHECKING:
    from .table import Table

Path = Sequence[str | int]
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

    def __init__(self, table: Table, response: bool = False) -> None:
        self.table = table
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
        from .suggest import did_you_mean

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
        elif kind == OBJECT:
            ok &= check_object(self, s, value)
        elif kind == ARRAY:
            ok &= check_array(self, s, value)
        elif kind == NUMBER:
            ok &= self._check_number(s, value)
        if s.ref and (ok or self.explaining):
            ok &= self._check_named(self.follow(s), value)
        if s.combines and (ok or self.explaining):
            from .combine import check_combiners

            ok &= check_combiners(self, s, value)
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
        if value in choices if type(value) is str else any(same(choice, value) for choice in choices):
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
        if s.pattern and not matches(s.pattern, text):
            ok = self.fail("pattern", "must match the pattern " + (s.pattern_source or s.pattern))
        return ok


def format_path(steps: Path) -> str:
    return "$" + "".join(map(_format_step, steps))


def _format_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isascii() and step.isidentifier() else f"[{quote(step)}]"


def _unquoted(value: Any) -> Any:
    """Return the integer that a string spells, and any other value as it is."""
    return Number(value) if type(value) is str and re.fullmatch("-?(0|[1-9][0-9]*)", value) else value


def _is_integer(number: Any) -> bool:
    return type(number) is int or Exact(number).exponent >= 0


def same(a: Any, b: Any) -> bool:
    kind = type_of(a)
    if kind != type_of(b):
        return False
    if kind == NUMBER:
        return compare(a, b) == 0
    if kind == ARRAY:
        return len(a) == len(b) and all(map(same, a, b))
    if kind == OBJECT:
        return a.keys() == b.keys() and all(same(child, b[key]) for key, child in a.items())
    return bool(a == b)
