"""What a response's body holds."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

_JSON = ("json", "amz-json-1.0", "amz-json-1.1")
_TEXT = ("xml", "yaml", "javascript", "www-form-urlencoded", "ndjson", "jsonl", "jsonlines", "json-seq")
_WESTERN = ("iso-8859-1", "latin1", "windows-1252", "cp1252")
_UTF16 = {"utf-16": "utf-16-le", "utf-16le": "utf-16-le", "utf-16be": "utf-16-be"}


class Result(NamedTuple):
    """The successful response to an untyped call."""

    binding_id: str
    status: int
    headers: Mapping[str, str]
    kind: str
    """One of "empty", "json", "text" and "binary"."""
    body: bytes
    """JSON and text are in UTF-8, without a byte-order mark."""
    value: Any
    """None, the decoded JSON, the text or the bytes."""
    more: bool = False
    """A list may have items after these: collect_items stopped before the end, or one page says so or is full."""
    written: int = 0
    """How many bytes download_to wrote."""
    total: int = 0
    """Beside more, how many items the server says that there are in all."""

    def to_json(self) -> str:
        """Return JSON as it came, text as a string, bytes in base64, and null for an empty body."""
        from binascii import b2a_base64

        from .json import write_json

        if self.kind == "json":
            return self.body.decode()
        return write_json(b2a_base64(self.body, newline=False).decode() if self.kind == "binary" else self.value)


def essence(content_type: str) -> str:
    """Return a media type without its parameters, in lower case."""
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=64)
def charset_of(content_type: str) -> str:
    return essence(content_type.lower().partition("charset=")[2]).strip('"')


@lru_cache(maxsize=64)
def kind_of(content_type: str) -> str:
    """Return "json" or "text" for a media type that is known to be one, and otherwise ""."""
    family, _, subtype = essence(content_type).partition("/")
    syntax = subtype.rpartition("+")[2].removeprefix("x-")
    if syntax in _JSON:
        return "json"
    labelled = subtype.startswith("vnd.") and charset_of(content_type) not in ("", "binary")
    return "text" if syntax in _TEXT or family == "text" or labelled else ""


def to_utf8(body: bytes, content_type: str, kind: str) -> bytes | None:
    """Convert a body to UTF-8, if it can be.

    A byte-order mark beats the label, and JSON that is valid UTF-8 is taken as such.
    """
    charset = charset_of(content_type)
    if body.startswith(b"\xef\xbb\xbf"):
        body = body[3:]
    elif encoding := "utf-16" if body.startswith((b"\xff\xfe", b"\xfe\xff")) else _UTF16.get(charset):
        return None if len(body) % 2 else body.decode(encoding, "replace").encode()
    elif charset in _WESTERN and (kind != "json" or not is_utf8(body)):
        # Browsers read Latin-1 as Windows-1252 too, and keep the five bytes that it lacks.
        high = {code: bytes([code]).decode("cp1252", "ignore") or code for code in range(0x80, 0xA0)}
        return body.decode("latin-1").translate(high).encode()
    return body if kind == "json" or is_utf8(body) else None


def is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
