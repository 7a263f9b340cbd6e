"""JSON that keeps every digit."""

from __future__ import annotations

import json
from collections.abc import Callable
from json.encoder import encode_basestring as quote
from typing import Any, NoReturn

from .number import MAX_DIGITS, Number, WrittenFloat
from .value import File

__all__ = ["EXACT", "canonical", "parse_digits", "parse_plain", "quote", "write_json"]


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
