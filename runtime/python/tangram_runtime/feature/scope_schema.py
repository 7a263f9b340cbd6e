"""The schema of a rule. JSON Schema ignores a keyword that is for another type, and a rule must not."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from ..core.errors import TangramError, did_you_mean
from ..core.json import (
    ARRAY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    OBJECT,
    STRING,
    TYPE_NAMES,
    File,
    items_of,
    members_of,
    name_types,
    quote,
    type_of,
    write_json,
)
from ..core.number import Number, compare
from ..core.schema import Schema
from ..core.schema_check import Validator
from ..core.table import Table
from ..keyword.combine import check_combiners
from ..keyword.pattern import matches
from .scope_sent import are_twins

# Each keyword with the type that it speaks of, and what its own value is.
_RULE_KEYWORDS = {
    keyword: (speaks_of, takes)
    for speaks_of, takes, keywords in (
        (NUMBER, "a number", "minimum maximum exclusiveMinimum exclusiveMaximum"),
        (NUMBER, "a positive number", "multipleOf"),
        (STRING, "a count", "minLength maxLength"),
        (STRING, "a pattern", "pattern"),
        (ARRAY, "a count", "minItems maxItems minContains maxContains"),
        (ARRAY, "a schema", "items contains"),
        (ARRAY, "a list of schemas", "prefixItems"),
        (ARRAY, "true or false", "uniqueItems"),
        (OBJECT, "a count", "minProperties maxProperties"),
        (OBJECT, "a schema", "additionalProperties propertyNames"),
        (OBJECT, "an object of schemas", "properties patternProperties dependentSchemas"),
        (OBJECT, "a list of names", "required"),
        (OBJECT, "an object of lists of names", "dependentRequired"),
        (0, "a schema", "not if then else"),
        (0, "a list of schemas", "allOf anyOf oneOf"),
        (0, "a list", "enum"),
        (0, "a type or a list of types", "type"),
        (0, "anything", "const title description $comment patternSource"),
    )
    for keyword in keywords.split()
}
_NAMING_KEYWORDS = ("properties", "dependentRequired", "dependentSchemas", "required")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")  # with an exponent, 9999e-3 is 9999 to some servers
_RULE_PARTS = {"keyword/combine": check_combiners, "keyword/pattern": matches}


def spelled_value(text: str, types: int) -> Any:
    """Return the number or the boolean that a text spells, if that is one of the types, and else the text."""
    if types & NUMBER and _JSON_NUMBER.fullmatch(text):
        return int(text) if text.isdigit() and len(text) < 20 else Number(text)
    return text == "true" if types & BOOLEAN and text in ("true", "false") else text


def _check_schema(schema: Any) -> None:
    """Raise ValueError for what the validator would pass over or misread."""
    if type(schema) not in (dict, bool):
        raise ValueError('must be a JSON Schema, such as {"maximum": 50}')
    for keyword, value in members_of(schema).items():
        if keyword not in _RULE_KEYWORDS:
            raise ValueError(f"cannot have the keyword {quote(keyword)}{did_you_mean(keyword, _RULE_KEYWORDS)}")
        takes = _RULE_KEYWORDS[keyword][1]
        if not _is_kind(takes, value):
            raise ValueError(f"needs {takes} for {keyword}, not {write_json(value)}")
        for pattern in [value] if keyword == "pattern" else value if keyword == "patternProperties" else ():
            _check_regex(pattern)
        for child in _subschemas(keyword, value):
            _check_schema(child)


def _is_kind(kind: str, value: Any) -> bool:
    if kind == "an object of lists of names":
        return type(value) is dict and all(_is_kind("a list of names", names) for names in value.values())
    if kind == "a list of names":
        return type(value) is list and all(type(name) is str for name in value)
    is_list, is_number = type(value) is list, type_of(value) == NUMBER
    return {
        "a number": is_number,
        "a positive number": is_number and compare(value, 0) > 0,
        "a count": type(value) is int and value >= 0,
        "a pattern": type(value) is str,
        "true or false": type(value) is bool,
        "a list": is_list,
        "a list of schemas": is_list and value != [],
        "an object of schemas": type(value) is dict,
        "a type or a list of types": value != [] and all(name in TYPE_NAMES for name in items_of(value)),
    }.get(kind, True)


def _check_regex(pattern: str) -> None:
    try:
        if set(re.findall(r"\\([A-Za-z0-9])|\\.", pattern)) <= {"", *"bdDsSwWfnrtvx"}:
            matches(pattern, "")
            return
    except TangramError:
        pass
    raise ValueError(f"has the pattern {quote(pattern)}, which is not a plain regular expression")


def _subschemas(keyword: str, value: Any) -> Iterable[Any]:
    takes = _RULE_KEYWORDS[keyword][1]
    if takes == "an object of schemas":
        return members_of(value).values()
    return items_of(value) if takes in ("a schema", "a list of schemas") else ()


def _facets(schema: Any) -> Iterator[Mapping[str, Any]]:
    """Yield a schema and those of its parts that are about the same value."""
    yield members_of(schema)
    for keyword, value in members_of(schema).items():
        if keyword == "dependentSchemas" or not _RULE_KEYWORDS[keyword][0]:
            for part in _subschemas(keyword, value):
                yield from _facets(part)


class _Misfit(Exception):
    """A value that a rule does not speak of."""


class _Implied:
    """The types that some schemas speak of, for one value and for what it holds."""

    def __init__(self, schemas: Iterable[Any]) -> None:
        self._facets = [facet for schema in schemas for facet in _facets(schema)]
        types = 0
        for facet in self._facets:
            for keyword in facet:
                types |= _RULE_KEYWORDS[keyword][0]
            for value in [*facet.get("enum", ()), *([facet["const"]] if "const" in facet else ())]:
                types |= type_of(value)
            for name in items_of(facet.get("type", [])):
                types |= 1 << TYPE_NAMES.index(name)
        self.types = types & ~INTEGER | NUMBER * bool(types & INTEGER)

    def conform(self, value: Any, place: str) -> Any:
        """Return the value as the rule reads it."""
        if type(value) is str and not self.types & STRING:
            value = spelled_value(value, self.types & NUMBER)
        if self.types and (not self.types & type_of(value) or type(value) is File):
            raise _Misfit(f"{place} must be of type {name_types(self.types)}")
        if type(value) is list:
            return [self._item(i).conform(item, f"{place}[{i}]") for i, item in enumerate(value)]
        if type(value) is dict:
            return {key: self._member(key, place).conform(item, f"{place}.{key}") for key, item in value.items()}
        return value

    @cached_property
    def _items(self) -> Sequence[_Implied]:
        """One for each item that has a schema of its own, and one for the rest."""
        prefixes = [facet.get("prefixItems", ()) for facet in self._facets]
        contained = [facet.get("contains") for facet in self._facets]
        pairs = list(zip(self._facets, prefixes, strict=True))
        return [
            _Implied([*contained, *(prefix[i] if i < len(prefix) else facet.get("items") for facet, prefix in pairs)])
            for i in range(max(map(len, prefixes), default=0) + 1)
        ]

    def _item(self, i: int) -> _Implied:
        return self._items[min(i, len(self._items) - 1)]

    def _member(self, key: str, place: str) -> _Implied:
        schemas = []
        for facet in self._facets:
            declared = facet.get("properties", {})
            names = [name for keyword in _NAMING_KEYWORDS for name in facet.get(keyword, ())]
            for name in names:
                if are_twins(name, key) and key not in names:
                    raise _Misfit(f"{place}.{name} must not be spelled in another way")
            own = [schema for pattern, schema in facet.get("patternProperties", {}).items() if matches(pattern, key)]
            own += [declared[key]] if key in declared else []
            schemas += own or [facet.get("additionalProperties")]
        return _Implied(schemas)


class RuleSchema:
    """What a rule demands of one input. Making one raises ValueError for a schema that cannot be enforced."""

    def __init__(self, table: Table, source: Any) -> None:
        _check_schema(source)
        self._table, self._schema, self._implied = table, Schema(source), _Implied([source])
        self._judge = Validator(table, _RULE_PARTS.__getitem__)  # without a $ref, a verdict leaves nothing in it

    def fault(self, value: Any, place: str) -> str:
        """Say in plain words, and without the value, how it breaks the rule. Returns "" if it does not."""
        try:
            value = self._implied.conform(value, place)
        except _Misfit as misfit:
            return str(misfit)
        if self._judge.check(self._schema, value):
            return ""
        v = Validator(self._table, _RULE_PARTS.__getitem__)
        v.validate(self._schema, value)
        path, code, message = v.failures[0]
        if code == "not" and path == "$":
            message = "has a value that the rule excludes"
        return f"{place}{path[1:]} {re.sub(', not [0-9]+$', '', message)}"
