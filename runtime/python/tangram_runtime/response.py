"""Reading a response within the limits."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .errors import TangramError, TransportError
from .json import parse_plain
from .limits import header_bytes, text_too_deep
from .result import Result, kind_of, to_utf8
from .steps import Ask, Flow
from .transport import Response
from .value import CHUNK

if TYPE_CHECKING:
    from .client import Exchange


class Body:
    """A response's body, unpacked a bounded piece at a time."""

    _gzip: Any = None
    _packed = b""  # read, and not yet unpacked

    def __init__(self, x: Exchange, response: Response) -> None:
        self.x, self.status, self.headers, self.note = x, response.status, response.headers, response.note
        self._source = response.body
        self.pieces: list[bytes] = []  # what read_all has got so far
        headers = response.headers.lowered
        self._is_packed = response.status != 206 and headers.get("content-encoding", "").lower() == "gzip"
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
            if self._gzip is None or self._gzip.eof:  # gzip streams may follow one another
                if not packed:
                    return b""
                self._gzip = zlib.decompressobj(zlib.MAX_WBITS | 16)
            piece: bytes = self._gzip.decompress(packed, CHUNK)
            self._packed = self._gzip.unused_data if self._gzip.eof else self._gzip.unconsumed_tail
            if piece:
                return piece
            if not packed and not self._gzip.eof:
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


def receive(x: Exchange, response: object) -> Flow[Body]:
    """Return the body of a success. Any other response is an error."""
    if not isinstance(response, Response):
        raise TransportError("upstream_failed", "the transport returned no Response", x.action)
    x.last.status, x.last.headers, x.last.final = response.status, response.headers, response.final
    size, limit = header_bytes(response.headers.lowered), x.config.limits.header_bytes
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
    if not 200 <= response.status <= 299:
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


def read_kind(body: Body, fallback: str) -> Flow[tuple[bytes, str]]:
    """Return the content, in UTF-8 unless it is binary, and its kind."""
    data = yield from body.read_all(body.x.config.limits.response_bytes)
    content_type = body.headers.lowered.get("content-type", "")
    kind = kind_of(content_type) or fallback
    if kind != "binary":
        if (text := to_utf8(data, content_type, kind)) is not None:
            data = text
        elif kind == "text":
            kind = "binary"
    if kind == "json" and "mailText" in body.x.entry.adaptation:
        from .view import with_mail_text

        data = with_mail_text(body.x, data)
    return (b"", "empty") if not data or (kind == "json" and data.isspace()) else (data, kind)


def read_result(body: Body) -> Flow[Result]:
    entry = body.x.entry
    labelled = body.headers.get("content-type") and entry.result != "text"
    data, kind = yield from read_kind(body, "binary" if labelled else entry.result or "text")
    value: Any = data or None
    if kind == "text":
        value = data.decode()
    elif kind == "json":
        data = mend_utf8(data)
        value = decode_json(body, data, lambda text: parse_plain(text.decode()))
        test_success(body, data)
    yield from check_result(body, kind, data, value)
    if kind == "json" and body.x.config.agent_view and "view" in entry.adaptation:
        from .view import viewed

        data = viewed(body.x, data)
        value = parse_plain(data.decode())
    return Result(entry.binding.id, body.status, body.headers, kind, data, value)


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
    if body.x.table.api.success:
        from .checks import apply_success_test

        apply_success_test(body, data)


def check_result(body: Body, kind: str, data: bytes, delivered: object) -> Flow[None]:
    """Run the checks that the caller asked for. The error of one holds what would have been delivered."""
    if body.x.config.check_responses or body.x.config.checks:
        from .checks import run_checks

        yield from run_checks(body, kind, data, delivered)
