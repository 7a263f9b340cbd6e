"""Sending a Decimal as a string, where the API takes no number or might round one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ..core.call import Exchange
from ..core.json import INTEGER, NUMBER, STRING, holds
from ..core.number import Number, compare, exact_number
from ..core.schema import Schema
from ..core.schema_check import Validator
from ..core.table import Table


def quote_decimals(x: Exchange) -> None:
    """Change the input of a typed call, in which a Decimal has become a Number."""
    if not holds(x.input, Number):
        return
    whole: list[Schema | None] = [x.entry.body.schema] if x.entry.body else []
    for name, value in x.input.items():
        item = x.entry.by_name.get(name)
        if item is None or item.place == "body":
            schemas = whole if item or name == "body" else []
        elif item.place == "field":
            schemas = _member_schemas(_alternatives(x.table, whole), item.wire)
        else:
            schemas = [item.schema]
        x.input[name] = _quoted(x, schemas, value)


def _quoted(x: Exchange, schemas: Iterable[Schema | None], value: Any) -> Any:
    if type(value) not in (Number, list, dict):
        return value
    choices = list(_alternatives(x.table, schemas))
    if type(value) is list:
        return [_quoted(x, [s.item(i) for s in choices], item) for i, item in enumerate(value)]
    if type(value) is dict:
        return {key: _quoted(x, _member_schemas(choices, key), member) for key, member in value.items()}
    return _number_or_text(x, choices, value)


def _number_or_text(x: Exchange, choices: list[Schema], number: Number) -> Number | str:
    text = exact_number(number) if "E" in number.text else number.text  # 1.10 keeps its zero
    strings = [s for s in choices if s.types & STRING]
    if not any(s.types & (INTEGER | NUMBER) for s in choices):
        return text if strings else number
    # Many servers parse a number as a float, which is why they offer the string.
    is_rounded = compare(number, float(number.text)) != 0
    return text if is_rounded and any(Validator(x.table, x.config.parts).passes(s, text) for s in strings) else number


def _member_schemas(objects: Iterable[Schema], key: str) -> list[Schema | None]:
    return [s.properties.get(key, s.additional_properties) for s in objects]


def _alternatives(table: Table, schemas: Iterable[Schema | None]) -> Iterator[Schema]:
    """Yield the schemas, and once each all that they refer to or combine."""
    pending, seen = list(schemas), set()
    while pending:
        if (s := pending.pop()) is not None and s not in seen:
            seen.add(s)
            pending += [table.schema(s.ref) if s.ref else None, *s.all_of, *s.any_of, *s.one_of]
            yield s
