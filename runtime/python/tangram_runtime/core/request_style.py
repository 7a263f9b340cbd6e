"""OpenAPI's styles of writing parameters and forms."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .json import NUMBER, holds, is_container, items_of, members_of, type_of, write_json
from .media import kind_of
from .number import exact_number
from .table import Serialization
from .urls import Escape, reserved_query, strictly

_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
UNSTYLED = Serialization({})


def plain_text(value: Any) -> str:
    """Write one value of a parameter. What a style has no form for is JSON."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    return exact_number(value) if type_of(value) == NUMBER else write_json(value)


def pieces(value: Any, explode: bool, escape: Escape) -> list[str]:
    """Return an array's items, an object's keys and values (key=value if exploded), or anything else's one text."""
    if type(value) is not dict:
        return [escape(plain_text(item)) for item in items_of(value)]
    pairs = [(escape(key), escape(plain_text(item))) for key, item in value.items() if item is not None]
    return ["=".join(pair) for pair in pairs] if explode else [text for pair in pairs for text in pair]


def ascii_json(value: Any) -> str:
    """Write JSON for a header, whose bytes servers read as Latin-1 or refuse."""
    return re.sub(r"[^\x00-\x7e]", _unicode_escape, write_json(value))


def _unicode_escape(match: re.Match[str]) -> str:
    return "\\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")


def _join_inner(value: Any, delimiters: str) -> Any:
    """Turn the arrays inside an array into texts, with one of the delimiters for each level."""
    if not delimiters or type(value) is not list:
        return value
    return [delimiters[0].join(map(plain_text, items_of(_join_inner(item, delimiters[1:])))) for item in value]


def _delimiter(style: str, escape: Escape) -> str:
    return escape(_DELIMITERS[style]) if style in _DELIMITERS else ","


def expand(name: str, value: Any, s: Serialization, escape: Escape) -> str:
    """Write a value in the styles of paths and headers: simple, label, matrix and the delimited ones."""
    if s.style == "json":
        return escape(write_json(value))
    prefix, separator = "", _delimiter(s.style, escape)
    if s.style == "label":
        prefix, separator = ".", "." if s.explode else ","
    elif s.style == "matrix" and s.explode and type(value) is dict:
        prefix = separator = ";"
    elif s.style == "matrix":
        prefix = f";{strictly(name)}="
        separator = prefix if s.explode else ","
    elif not is_container(value):
        return escape(plain_text(value))
    return prefix + separator.join(pieces(_join_inner(value, s.item_delimiters), s.explode, escape))


class Pairs:
    """Collects a query, a form, cookies or the text parts of a multipart body."""

    __slots__ = ("clears", "keys", "pairs", "values")

    def __init__(self, keys: Escape = strictly, values: Escape = strictly, clears: bool = False) -> None:
        self.pairs: list[tuple[str, str]] = []  # escaped
        self.keys, self.values = keys, values
        self.clears = clears  # null, and an empty array in brackets, are "key=": a form's way to unset

    def add(self, key: str, escaped_value: str) -> None:
        self.pairs.append((self.keys(key), escaped_value))

    def set(self, key: str, value: str) -> None:
        """Replace whatever else has the key."""
        escaped = self.keys(key)
        self.pairs = [pair for pair in self.pairs if pair[0] != escaped]
        self.add(key, self.values(value))

    def write(self, name: str, value: Any, s: Serialization) -> None:
        """Add a value in one of the styles of a query."""
        escape = reserved_query if s.allow_reserved and self.values is strictly else self.values
        value = _join_inner(value, s.item_delimiters)
        if s.style == "json":
            self.add(name, escape(write_json(value)))
        elif not is_container(value):
            self.add(name, escape(plain_text(value)))
        elif s.style == "deepObject":
            self._write_deep(name, value, escape)
        elif not s.explode:
            self.add(name, _delimiter(s.style, escape).join(pieces(value, False, escape)))
        elif type(value) is list:
            self._write_each(name, value, escape)
        else:
            for key, member in value.items():
                self._write_each(key, member, escape)

    def _write_each(self, key: str, value: Any, escape: Escape) -> None:
        for item in items_of(value):
            if item is not None or self.clears:
                self.add(key, escape(plain_text(item)))

    def _write_deep(self, key: str, value: Any, escape: Escape) -> None:
        if not is_container(value):
            self._write_each(key, value, escape)
            return
        if value == [] and self.clears:
            self.add(key, "")
        for step, child in value.items() if type(value) is dict else enumerate(value):
            self._write_deep(f"{key}[{step}]", child, escape)

    def write_form(self, value: Any, fields: Mapping[str, Serialization]) -> None:
        """Add each member of an object as a field of a form."""
        for key, member in members_of(value).items():
            s = fields.get(key, UNSTYLED)
            self.write(key, member, s if s.style else _default_style(s, member))

    def join(self, start: str, separator: str) -> str:
        """Write the pairs after a text that is already escaped."""
        texts = map("=".join, self.pairs)
        return separator.join([start, *texts] if start else texts)


def _default_style(s: Serialization, value: Any) -> Serialization:
    style = "deepObject" if holds(value, dict) else "form"
    if s.content_type and kind_of(s.content_type) == "json" and type(value) is not str:
        style = "json"
    return Serialization(
        {"style": style, "explode": True, "allowReserved": s.allow_reserved, "itemDelimiters": s.item_delimiters}
    )
