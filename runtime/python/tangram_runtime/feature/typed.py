"""The JSON forms of Python's other types: enums, dates, decimals, models, paths and open files."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from ..core.json import File
from ..core.number import Number, WrittenFloat
from ..core.schema_input import Unencodable


def simplify(value: Any) -> Any:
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
