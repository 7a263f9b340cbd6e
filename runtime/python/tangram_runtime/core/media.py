"""Media types and charsets."""

from __future__ import annotations

from functools import lru_cache

OCTET_STREAM = "application/octet-stream"
_JSON = ("json", "amz-json-1.0", "amz-json-1.1")
_TEXT = ("xml", "yaml", "javascript", "www-form-urlencoded", "ndjson", "jsonl", "jsonlines", "json-seq")
_WESTERN = ("iso-8859-1", "latin1", "windows-1252", "cp1252")
_UTF16 = {"utf-16": "utf-16-le", "utf-16le": "utf-16-le", "utf-16be": "utf-16-be"}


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


def concrete_type(declared: str, fallback: str) -> str:
    """Return the declared media type, unless that is a wildcard or a list."""
    media_type = essence(declared)
    return fallback if not declared or "*" in media_type or "," in media_type else declared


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
