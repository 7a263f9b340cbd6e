"""The values that calls are made of.

Inside the runtime a value is None, bool, str, int, float, Number, list, dict or,
in an input, File: exactly those types, never a subclass.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from typing import IO, Any

from .number import Number

NULL, BOOLEAN, INTEGER, NUMBER, STRING, ARRAY, OBJECT = 1, 2, 4, 8, 16, 32, 64
ANY_TYPE = 127
TYPE_NAMES = ("null", "boolean", "integer", "number", "string", "array", "object")
CHUNK = 1 << 16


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

    def guess_type(self) -> str:
        """Return the media type that the name's extension stands for, or that of any bytes."""
        from mimetypes import guess_type

        media_type, compression = guess_type("file" + os.path.splitext(self.name)[1])
        return media_type if media_type and not compression else "application/octet-stream"

    def size(self) -> int | None:
        """Return how much is left to read, if that is known. Many servers refuse an upload without it."""
        body = self.body
        if isinstance(body, bytes):
            return len(body)
        if isinstance(body, os.PathLike):
            return os.stat(body).st_size or None  # a device or /proc says 0
        try:
            start = body.tell()
            body.seek(0, os.SEEK_END)
            end = body.tell()
            body.seek(start)
        except (OSError, AttributeError):
            return None
        return max(end - start, 0) if end else None

    def chunks(self) -> Iterator[bytes]:
        """Read the content."""
        body = self.body
        if isinstance(body, bytes):
            yield body
        elif isinstance(body, os.PathLike):
            with open(body, "rb") as file:
                yield from File(file).chunks()
        else:
            while chunk := body.read(CHUNK):
                yield chunk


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
