"""Finding secrets in a text however JSON, URLs, HTML or base64 spell them."""

from __future__ import annotations

import re
from binascii import b2a_base64
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from ..core.urls import strictly

Spans = list[tuple[int, int]]
_MARKER = "[redacted]"
_MAX_LAYERS = 3  # such as a URL in HTML in JSON
_MIN_BASE64 = 8  # a shorter stretch of base64 turns up by chance
_ESCAPE = (
    rb"""\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|["'\\/nr])"""
    rb"|%[0-9a-fA-F]{2}|&(?:#[0-9]{1,9}|#[xX][0-9a-fA-F]{1,8}|[a-zA-Z]{2,6});|[\r\n]"
)
_ENTITY_NAMES = (  # HTML's names for the marks of ASCII
    b"excl! quot\" num# dollar$ percnt% amp& apos' lpar( rpar) ast* plus+ comma, period. sol/ colon: semi; "
    b"lt< equals= gt> quest? commat@ lsqb[ lbrack[ bsol\\ rsqb] rbrack] Hat^ lowbar_ grave` "
    b"lcub{ lbrace{ vert| verbar| rcub} rbrace}"
)
_ENTITIES = {b"&%s;" % entry[:-1]: entry[-1:] for entry in _ENTITY_NAMES.split()}


class Redactor:
    """Looks for secrets in a text as it is, and again each time that it has decoded a layer of escapes."""

    def __init__(self, secrets: Iterable[str], min_length: int) -> None:
        self.needles = {needle for secret in set(secrets) for needle in _needles(secret, min_length)}

    def __call__(self, text: str) -> str:
        """Return text with "[redacted]" for each secret."""
        data = _encode(text)
        spans = self.find(data) if self.needles else []
        return replace_spans(data, spans).decode("utf-8", "surrogateescape") if spans else text

    def find(self, data: bytes, layers: int = _MAX_LAYERS) -> Spans:
        """Return the spans of data that spell a secret, in order and apart."""
        decoded = re.sub(_ESCAPE, _decode, data) if layers else data
        spans = _before_decoding(data, self.find(decoded, layers - 1)) if decoded != data else []
        for needle in self.needles:
            at = data.find(needle)
            while at >= 0:
                spans.append((at, at + len(needle)))
                at = data.find(needle, at + len(needle))
        merged: Spans = []
        for start, end in sorted(spans):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], max(merged[-1][1], end))
            else:
                merged.append((start, end))
        return merged


def replace_spans(data: bytes, spans: Spans) -> bytes:
    pieces, done = [], 0
    for start, end in spans:
        marker = "\0".join(_MARKER) if b"\0" in data[start:end] else _MARKER  # for a text in UTF-16
        pieces += [data[done:start], marker.encode()]
        done = end
    return b"".join([*pieces, data[done:]])


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        return text.encode("utf-8", "replace")


def _needles(secret: str, min_length: int) -> Iterator[bytes]:
    data, before = _encode(secret), b""
    if len(data) < min_length:
        return
    yield from (data.replace(b" ", b"+"), _encode("\0".join(secret)))  # a form, and UTF-16
    for inner in {data, strictly(secret).encode(), data.replace(b"/", b"\\/")}:
        for shift in range(3):  # the characters that the secret alone decides, at each alignment
            stretch = b2a_base64(bytes(shift) + inner)[(shift * 8 + 5) // 6 : (shift + len(inner)) * 8 // 6]
            if len(stretch) >= _MIN_BASE64:
                yield from (stretch, stretch.replace(b"+", b"-").replace(b"/", b"_"))
    while data != before and len(data) >= min_length:  # decoding also changes a secret that looks escaped itself
        yield data
        data, before = re.sub(_ESCAPE, _decode, data), data


def _decode(match: re.Match[bytes]) -> bytes:
    """A line end stands for nothing, since it may wrap base64."""
    escape = match[0]
    if escape in (b"\n", b"\r", b"\\n", b"\\r"):
        return b""
    if escape.startswith(b"%"):
        return bytes([int(escape[1:], 16)])
    if escape.startswith(b"\\u"):
        return bytes.fromhex(escape.replace(b"\\u", b"").decode()).decode("utf-16-be", "replace").encode()
    if escape.startswith(b"\\"):
        return escape[1:]
    if not escape.startswith(b"&#"):
        return _ENTITIES.get(escape, escape)
    code = int(escape[3:-1], 16) if escape[2] in b"xX" else int(escape[2:-1])
    return chr(code).encode("utf-8", "replace") if code <= 0x10FFFF else escape


def _before_decoding(data: bytes, spans: Spans) -> Spans:
    """Move spans from the decoded text to data."""
    if not spans:
        return []
    starts, ends, shrunk = [], [], [0]  # of each escape in the decoded text, and what those so far have saved
    for match in re.finditer(_ESCAPE, data):
        starts.append(match.start() - shrunk[-1])
        ends.append(starts[-1] + len(_decode(match)))
        shrunk.append(match.end() - ends[-1])
    return [(start + shrunk[bisect_right(ends, start)], end + shrunk[bisect_left(starts, end)]) for start, end in spans]
