"""Reading a response within the limits."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import TangramError, TransportError
from .limits import header_bytes, text_too_deep
from .result import kind_of, to_utf8
from .steps import Ask, Flow
from .transport import Response
from .value import CHUNK

if TYPE_CHECKING:
    from .client import Exchange

_ENCODINGS = ("gzip", "x-gzip", "deflate")


class Body:
    """A response's body, unpacked a bounded piece at a time."""

    _inflater: Any = None
    _packed = b""  # read, and not yet unpacked

    def __init__(self, x: Exchange, response: Response) -> None:
        self.x, self.status, self.headers, self.note = x, response.status, response.headers, response.note
        self._source = response.body
        self.pieces: list[bytes] = []  # what read_all has got so far
        headers = response.headers.lowered
        self._encoding = headers.get("content-encoding", "").lower()
        self._is_packed = response.status != 206 and self._encoding in _ENCODINGS
        if self._is_packed:
            del headers["content-encoding"]
            headers.pop("content-length", None)

    def read(self) -> Flow[bytes]:
        """Return the next piece. At the end, and on an error, it closes the body."""
        try:
            piece = yield from (self._unpack() if self._is_packed else self._next())
        except BaseException as cause:
            yield from self.close()
            if isinstance(cause, Exception):
                self.x.last.broken = True
                raise transport_error(self.x, cause)
            raise
        if not piece:
            yield from self.close()
        return piece

    def _next(self) -> Flow[bytes]:
        source = self._source
        if isinstance(source, bytes):
            self._source = b""
            return source
        if self.x.deadline.held:
            self.x.deadline.restart()
        self.x.deadline.left()
        piece: bytes = yield Ask(source.read)
        return piece

    def _unpack(self) -> Flow[bytes]:
        import zlib

        while True:
            packed = self._packed or (yield from self._next())
            if self._inflater is None or self._inflater.eof:  # streams may follow one another
                if not packed:
                    return b""
                if len(packed) == 1:  # it takes two bytes to tell the forms of deflate apart
                    packed += yield from self._next()
                self._inflater = zlib.decompressobj(_window_bits(self._encoding, packed))
            inflater = self._inflater
            piece: bytes = inflater.decompress(packed, CHUNK)
            self._packed = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if piece:
                return piece
            if not packed and not inflater.eof:
                raise EOFError("the compressed body is cut short")

    def read_all(self, limit: int) -> Flow[bytes]:
        size = 0
        while piece := (yield from self.read()):
            self.pieces.append(piece)
            if (size := size + len(piece)) > limit:
                yield from self.close()
                raise TransportError(
                    "upstream_failed", f"the response is over the limit of {limit} bytes", self.x.action
                )
        return b"".join(self.pieces)

    def discard(self) -> Flow[None]:
        """Read what little a body should hold, so that its connection is kept."""
        try:
            yield from self.read_all(CHUNK)
        except TangramError:
            return

    def close(self) -> Flow[None]:
        source, self._source, self._packed, self._is_packed = self._source, b"", b"", False
        if not isinstance(source, bytes):
            yield Ask(source.close)


def _window_bits(encoding: str, start: bytes) -> int:
    """Name a format to zlib. Servers send deflate both with zlib's header, as they should, and without."""
    if encoding != "deflate":
        return 31
    return 15 if start[0] & 0x0F == 8 and int.from_bytes(start[:2], "big") % 31 == 0 else -15


def receive(x: Exchange, response: object) -> Flow[Body]:
    """Return the body of a success. Any other response is an error."""
    if not isinstance(response, Response):
        raise TransportError("upstream_failed", "the transport returned no Response", x.action)
    x.last.status, x.last.headers, x.last.final = response.status, response.headers, response.final
    size, limit = header_bytes(response.headers.lowered), x.config.limits.header_bytes
    if x.config.redact_answers:
        from .redact import redacted_body

        body = redacted_body(x, response)
    else:
        body = Body(x, response)
    try:
        if size > limit:
            raise TransportError(
                "upstream_failed", f"the response's headers are over the limit of {limit} bytes", x.action
            )
        for observe in x.config.observers:
            yield Ask(observe, response.status, response.headers)
    except BaseException:
        yield from body.close()
        raise
    if response.status == 303 and 303 in x.entry.redirects and x.entry.binding.method not in ("GET", "HEAD"):
        yield from body.discard()  # the write is done, and its body only points to the Location
        body.pieces.clear()
    elif not 200 <= response.status <= 299:
        from .upstream import api_error

        raise (yield from api_error(body))
    return body


def transport_error(x: Exchange, cause: Exception) -> TangramError:
    if isinstance(cause, TangramError):
        return cause
    said = str(cause) or type(cause).__name__
    message = x.redact(said)
    prefix = "timed out: " if isinstance(cause, TimeoutError) else ""
    error = TransportError("upstream_failed", prefix + message, x.action)
    error.__cause__ = cause if message == said else None  # a traceback must not repeat a credential
    return error


class Answer(NamedTuple):
    """The body of a success, before it is known whether its label is true."""

    label: str  # the kind that it claims to be, or "empty"
    raw: bytes
    text: bytes  # raw in UTF-8, as far as it can be converted


def read_answer(body: Body, fallback: str) -> Flow[Answer]:
    """Read the body, and take it for the fallback kind unless its label says otherwise."""
    raw = yield from body.read_all(body.x.config.limits.response_bytes)
    content_type = body.headers.lowered.get("content-type", "")
    label = kind_of(content_type) or fallback
    text = to_utf8(raw, content_type, label)
    if text is None:
        return Answer("json" if label == "json" else "binary", raw, raw)
    if not (raw if label == "binary" else text) or (label == "json" and text.isspace()):
        return Answer("empty", raw, b"")
    if label == "json" and "mailText" in body.x.entry.adaptation:
        from .view import with_mail_text

        text = with_mail_text(body.x, text)
    return Answer(label, raw, text)


def mend_utf8(data: bytes) -> bytes:
    try:
        data.decode()
    except UnicodeDecodeError:
        return re.sub("[\udc80-\udcff]+", "\ufffd", data.decode("utf-8", "surrogateescape")).encode()
    return data


def decode_json(body: Body, data: bytes, decode: Callable[[bytes], Any]) -> Any:
    depth = body.x.config.limits.depth
    fault = f"nests deeper than the limit of {depth}"
    try:
        if not text_too_deep(data, depth):
            return decode(data)
    except RecursionError:
        fault = "nests deeper than Python can follow"
    except ValueError:
        fault = "is not JSON"
    from .upstream import decode_error

    raise decode_error(body, data, fault)


def test_success(body: Body, data: bytes) -> None:
    signs = body.x.entry.failure_keys  # few pages have such a member, and the others are not parsed twice
    if body.x.table.api.success or (signs and any(sign in data for sign in signs)):
        from .checks import apply_success_test

        apply_success_test(body, data)


def check_result(body: Body, kind: str, data: bytes, delivered: object) -> Flow[None]:
    """Run the checks that the caller asked for. The error of one holds what would have been delivered."""
    if body.x.config.check_responses or body.x.config.checks:
        from .checks import run_checks

        yield from run_checks(body, kind, data, delivered)
