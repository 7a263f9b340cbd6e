"""Turning what a Python program passes into the runtime's values."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from enum import Enum
from math import isfinite
from typing import Any

from .limits import SHALLOW, TooDeep, make_room
from .number import MAX_DIGITS, Number, WrittenFloat
from .value import File

_LONG = 10**MAX_DIGITS


class Unencodable(Exception):
    """A value that JSON has no form for. The path is filled in on the way out."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path: list[str | int] = []


class Encoder:
    """Copies one input, so that nothing can change it between validation and sending."""

    __slots__ = ("has_null", "limit")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.has_null = False

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is str:
            return value if value.isascii() else well_formed(value)
        if kind is dict or kind is list:
            return self._container(value, depth + 1)
        if kind is bool or kind is Number or kind is File or (kind is int and -_LONG < value < _LONG):
            return value
        if value is None:
            self.has_null = True
            return None
        if kind is float and isfinite(value):
            return value
        return self.encode(_simplify(value), depth)

    def _container(self, value: Any, depth: int) -> Any:
        if depth > self.limit:
            raise TooDeep
        if depth % SHALLOW == 0:
            make_room(depth)
        step: Any = None
        try:
            if type(value) is list:
                items = []
                for step, item in enumerate(value):
                    items.append(self.encode(item, depth))
                return items
            members = {}
            for step, item in value.items():
                members[step if type(step) is str and step.isascii() else _key(step)] = self.encode(item, depth)
            return members
        except Unencodable as fault:
            fault.path.insert(0, step if type(value) is list else str(step))
            raise


def well_formed(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot hold, with U+FFFD."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def _key(key: object) -> str:
    plain = key.value if isinstance(key, Enum) else key
    if isinstance(plain, str):
        return well_formed(str.__str__(plain))
    if type(plain) is int:
        return str(plain)
    raise Unencodable(f"has a key of type {type(key).__name__}, not a string")


def _simplify(value: Any) -> Any:
    """Return a value that is one step nearer to JSON."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return File(bytes(value))
    if isinstance(value, File):
        return File(value.body, value.name, value.content_type)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence):
        return list(value)
    if hasattr(value, "_tangram_members"):  # a result that is sent back
        return value._tangram_members()
    if hasattr(value, "model_dump"):  # the program's own Pydantic model
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(value, io.TextIOBase):
        raise Unencodable('is a file opened as text: open it with "rb"')
    if isinstance(value, os.PathLike) or hasattr(value, "read"):
        return File(value)
    return _simplify_scalar(value)


def _simplify_scalar(value: Any) -> Any:
    from datetime import date, datetime, time, timezone
    from decimal import Decimal
    from uuid import UUID

    if isinstance(value, WrittenFloat):
        return Number(value.text)
    if isinstance(value, (int, float, Decimal)):
        if not Decimal(value).is_finite():
            raise Unencodable("is not a finite number")
        return float(value) if isinstance(value, float) else Number(str(Decimal(value)))
    if isinstance(value, datetime):
        offset = value.utcoffset()
        if offset is None:
            raise Unencodable("is a datetime without a time zone: give it one, as with astimezone()")
        if offset.seconds % 60:  # RFC 3339 has no place for the seconds of an offset
            value = value.astimezone(timezone.utc)
        text = value.isoformat(timespec="microseconds")
        return text[:26].rstrip("0").rstrip(".") + text[26:].replace("+00:00", "Z")
    if isinstance(value, (date, time)):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    raise Unencodable(f"is of type {type(value).__name__}, which has no JSON form")
