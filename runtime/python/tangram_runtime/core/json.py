"""JSON that keeps every digit, and the values that calls are made of.

A value is None, bool, str, int, float, Number, list, dict or, in an input, File: exactly those
types, never a subclass.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Sequence
from typing import IO, Any, NoReturn

from .number import MAX_DIGITS, Number, WrittenFloat, compare

NULL, BOOLEAN, INTEGER, NUMBER, STRING, ARRAY, OBJECT = 1, 2, 4, 8, 16, 32, 64
ANY_TYPE = 127
TYPE_NAMES = ("null", "boolean", "integer", "number", "string", "array", "object")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_BRACKETS = bytes.maketrans(b"{}", b"[]")


class File:
    """An upload, which is streamed. A path is opened and closed; an open file is the caller's to close."""

    __slots__ = ("body", "content_type", "name")

    def __init__(self, body: bytes | IO[bytes] | os.PathLike[str], name: str = "", content_type: str = "") -> None:
        path = body if isinstance(body, os.PathLike) else getattr(body, "name", "")
        self.body = body
        self.name: str = name or (os.path.basename(path) if isinstance(path, (str, os.PathLike)) else "")
        self.content_type = content_type

    def __repr__(self) -> str:
        return f"File(name={self.name!r})"


# Every number counts as NUMBER, and a file as a string.
TYPE_OF: dict[type, int] = {
    type(None): NULL,
    bool: BOOLEAN,
    int: NUMBER,
    float: NUMBER,
    Number: NUMBER,
    str: STRING,
    File: STRING,
    list: ARRAY,
    dict: OBJECT,
}


def type_of(value: object) -> int:
    return TYPE_OF[type(value)]


def name_types(types: int) -> str:
    return " or ".join(name for i, name in enumerate(TYPE_NAMES) if types >> i & 1) or "nothing"


def is_container(value: object) -> bool:
    return type(value) is dict or type(value) is list


def items_of(value: Any) -> list[Any]:
    """Return the items of an array, and any other value as the only item."""
    return value if type(value) is list else [value]


def members_of(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def holds(value: Any, kind: type) -> bool:
    """Report whether the value is of a type, or has such a value at any depth."""
    if type(value) is kind:
        return True
    if type(value) is dict:
        value = value.values()
    elif type(value) is not list:
        return False
    return any(holds(child, kind) for child in value)


def replace_files(value: Any, replace: Callable[[File], object]) -> Any:
    """Return a copy of the value with each file replaced."""
    if type(value) is dict:
        return {key: replace_files(child, replace) for key, child in value.items()}
    if type(value) is list:
        return [replace_files(child, replace) for child in value]
    return replace(value) if type(value) is File else value


def is_equal(a: Any, b: Any) -> bool:
    kind = type_of(a)
    if kind != type_of(b):
        return False
    if kind == NUMBER:
        return compare(a, b) == 0
    if kind == ARRAY:
        return len(a) == len(b) and all(map(is_equal, a, b))
    if kind == OBJECT:
        return a.keys() == b.keys() and all(is_equal(child, b[key]) for key, child in a.items())
    return bool(a == b)


def value_at(value: Any, path: Sequence[str], missing: object = None) -> Any:
    for name in path:
        value = members_of(value).get(name, missing)
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


def _exact_integer(text: str) -> int | Number:
    return int(text) if len(text) <= MAX_DIGITS and text != "-0" else Number(text)


def _written_float(text: str) -> float:
    if repr(plain := float(text)) == text:
        return plain
    written = WrittenFloat(plain)
    written.text = text
    return written


def _any_integer(text: str) -> int:
    if len(text) <= MAX_DIGITS:
        return int(text)
    from decimal import Decimal

    return int(Decimal(text))


EXACT = json.JSONDecoder(parse_float=Number, parse_int=_exact_integer, parse_constant=_refuse_constant)
_PLAIN = json.JSONDecoder(parse_constant=_refuse_constant)
quote = json.encoder.encode_basestring
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


def parse_plain(text: str) -> Any:
    """Read strict JSON into Python's own types."""
    try:
        return _PLAIN.decode(text)
    except json.JSONDecodeError:
        raise
    except ValueError:  # perhaps an integer that is too long for int()
        return json.loads(text, parse_int=_any_integer, parse_constant=_refuse_constant)


def parse_digits(text: str) -> Any:
    """Like parse_plain, but a number that a float would change is a WrittenFloat."""
    return json.loads(text, parse_float=_written_float, parse_int=_any_integer, parse_constant=_refuse_constant)


def write_json(value: Any) -> str:
    """Write compact JSON. A File has no JSON form, and stands as its name."""
    try:
        return _ENCODER.encode(value)
    except TypeError:  # it holds a Number or a File
        return _write(value, repr, list)


def canonical(value: Any, number: Callable[[Any], str]) -> str:
    """Write the form of RFC 8785, with the given way to write numbers."""
    return _write(value, number, lambda keys: sorted(keys, key=lambda key: key.encode("utf-16-be", "surrogatepass")))


def _write(value: Any, number: Callable[[Any], str], order: Callable[[dict[str, Any]], list[str]]) -> str:
    kind = type(value)
    if kind is dict:
        return "{" + ",".join([quote(key) + ":" + _write(value[key], number, order) for key in order(value)]) + "}"
    if kind is list:
        return "[" + ",".join([_write(item, number, order) for item in value]) + "]"
    if kind in (int, float, Number):
        return number(value)
    return _ENCODER.encode(value.name if kind is File else value)


def text_too_deep(data: bytes, limit: int) -> bool:
    """Report whether JSON text nests more than limit arrays and objects."""
    if len(data) <= limit:
        return False
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_BRACKETS, _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(limit):  # each round removes the innermost level
        outer = brackets.replace(b"[]", b"")
        if len(outer) == len(brackets):
            break
        brackets = outer
    return b"[]" in brackets or brackets.count(b"[") > limit
