"""The bounds on a call."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import NamedTuple


class Limits(NamedTuple):
    """Bounds on a call. Uploads and downloads are streamed, and only the timeout bounds them."""

    url_bytes: int = 16 << 10
    header_bytes: int = 64 << 10
    """Each way, counting name + value + 4 for a header."""
    request_bytes: int = 32 << 20
    """Of body, files apart."""
    response_bytes: int = 64 << 20
    """Of body, after decompression."""
    depth: int = 256
    """Nested arrays and objects, each way."""
    timeout: float | None = 60
    """Seconds from sending to the end of the response. None or 0 sets no bound."""
    event_bytes: int = 16 << 20
    """Of one event or line of a stream."""


class TooDeep(Exception):
    """A value nests deeper than the limit."""


SHALLOW = 16  # nesting that Python's own recursion limit has room for
_FRAMES_PER_LEVEL, _MAX_FRAMES = 24, 10_000
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_BRACKETS = bytes.maketrans(b"{}", b"[]")


def make_room(depth: int) -> None:
    """Raise the recursion limit for a deep value. It is never lowered again, since other threads may need it."""
    frames = min(1000 + (depth + SHALLOW) * _FRAMES_PER_LEVEL, _MAX_FRAMES)
    if sys.getrecursionlimit() < frames:
        sys.setrecursionlimit(frames)


def header_bytes(headers: Mapping[str, str]) -> int:
    return len("".join([*headers, *headers.values()]).encode("utf-8", "replace")) + 4 * len(headers)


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
