"""Reading a response within the limits, and the errors that are made of one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from .call import CHUNK, Exchange, Headers, Response, choose_endpoint, header_bytes
from .errors import APIError, DecodeError, TangramError, TransportError, excerpt
from .media import to_utf8
from .request_credentials import explained, redactor
from .steps import Flow
from .urls import Endpoint, is_on, literally

_ENCODINGS = ("gzip", "x-gzip", "deflate")


class Body:
    """A response's body, unpacked a bounded piece at a time."""

    sent = b""  # the JSON as it came, if fields have been hidden in it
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
                self.x.last.transient = True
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
        if self.x.deadline.streaming:
            self.x.deadline.restart()
        self.x.deadline.left()
        piece: bytes = yield source.read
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
                raise too_large(self.x, "the response is", limit)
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
            yield source.close


def _window_bits(encoding: str, start: bytes) -> int:
    """Name a format to zlib. Servers send deflate both with zlib's header, as they should, and without."""
    if encoding != "deflate":
        return 31
    return 15 if start[0] & 0x0F == 8 and int.from_bytes(start[:2], "big") % 31 == 0 else -15


def too_large(x: Exchange, subject: str, limit: int) -> TransportError:
    return TransportError("upstream_failed", f"{subject} over the limit of {limit} bytes", x.action)


def receive(x: Exchange, response: object) -> Flow[Body]:
    """Return the body of a success. Any other response is an error."""
    if not isinstance(response, Response):
        raise TransportError("upstream_failed", "the transport returned no Response", x.action)
    x.last.status, x.last.headers, x.last.final = response.status, response.headers, response.final
    size, limit = header_bytes(response.headers.lowered), x.config.limits.header_bytes
    body: Body = (x.config.open_body or Body)(x, response)
    try:
        if size > limit:
            raise too_large(x, "the response's headers are", limit)
        for observe in x.config.on_response:
            yield partial(observe, response.status, response.headers)
    except BaseException:
        yield from body.close()
        raise
    if response.status == 303 and 303 in x.entry.redirects and x.entry.binding.method not in ("GET", "HEAD"):
        yield from body.discard()  # the write is done, and its body only points to the Location
        body.pieces.clear()
    elif not 200 <= response.status <= 299:
        raise (yield from api_error(body))
    return body


def transport_error(x: Exchange, cause: Exception) -> TangramError:
    if isinstance(cause, TangramError):
        return cause
    prefix = "timed out: " if isinstance(cause, TimeoutError) else ""
    return explained(x, TransportError("upstream_failed", prefix, x.action), cause)


def api_error(body: Body) -> Flow[APIError]:
    from http import HTTPStatus

    limit = body.x.config.limits.response_bytes
    try:
        data = yield from body.read_all(limit)
    except TangramError:  # the status matters more than a body cut short
        data = b"".join(body.pieces)[:limit]
    phrase = next((" " + status.phrase for status in HTTPStatus if status == body.status), "")
    error = answer_error(body, data, f"HTTP {body.status}{phrase}{_detail(body, data)}")
    error._json = body.x.config.parts("codec/xml").translate(body, error.body) if body.x.entry.xml else None
    return error


def _detail(body: Body, data: bytes) -> str:
    x, family = body.x, body.status // 100
    if body.note:
        return ": " + body.note
    if body.status == 404 and _shows_details(x) and x.url:  # another transport's request has no URL
        base = choose_endpoint(x, False)
        return f" for {excerpt(redactor(x)(_asked_for(x, base)))}{quote_body(body, data)}{_base_url_hint(x, base)}"
    return quote_body(body, data) if family == 4 or (family == 5 and x.config.server_error_bodies) else ""


def _asked_for(x: Exchange, base: Endpoint) -> str:
    """Name the request, without its query or a path that may hold a credential."""
    entry, url, path = x.entry, urlsplit(x.url), ""
    if is_on(url, base.origin) and not (x.link and x.config.hider):  # any other may be signed, or show a hidden field
        in_path = any(credential.place == "path" for together in entry.security for credential in together)
        path = base.path + entry.binding.path if in_path or entry.adaptation.get("variables") else url.path
    return f"{entry.binding.method} {url.scheme}://{url.netloc}{path}"


def _base_url_hint(x: Exchange, base: Endpoint) -> str:
    """Say that the base URL lacks the path of the document's server, if it does."""
    path = x.table.api.server.path().rstrip("/") if base is x.config.base_url else ""
    if not path.startswith("/") or "{" in path or literally(path) + "/" in base.path + "/":
        return ""
    return f"; the base URL lacks {literally(path)}, the path of the document's server"


def failed_success(body: Body, data: bytes, fault: str) -> APIError:
    """Return the error for a 2xx response that says in its body that the call failed."""
    return answer_error(body, data, f"HTTP {body.status}, but {fault}{quote_body(body, data)}")


def _shows_details(x: Exchange) -> bool:
    """Report whether the message of an APIError may say more than its status."""
    return not x.table.api.is_manifest if x.config.error_bodies is None else x.config.error_bodies


def quote_body(body: Body, data: bytes) -> str:
    """Return what a message may show of an error's body, after a colon."""
    x = body.x
    if not _shows_details(x):
        return ""
    data = x.config.hider.in_error(body, data) if x.config.hider else data
    text = to_utf8(data, body.headers.get("content-type", ""), "text") or data
    return f": {excerpt(redactor(x)(text.decode('utf-8', 'replace')))}".removesuffix(": ")


def answer_error(body: Body, data: bytes, message: str) -> APIError:
    error = APIError("upstream_failed", message, body.x.action)
    _attach(error, body, data, redactor(body.x))
    error.request_id = _request_id(error.headers)
    return error


def decode_error(body: Body, data: bytes, fault: str) -> DecodeError:
    redact = redactor(body.x)
    message = f"the call succeeded with status {body.status}, but the response {redact(fault)}"
    error = DecodeError("upstream_failed", message, body.x.action)
    _attach(error, body, data, redact)
    return error


def _attach(error: APIError | DecodeError, body: Body, data: bytes, redact: Callable[[str], str]) -> None:
    data = body.x.config.hider.in_error(body, data) if body.x.config.hider else data
    error.status = body.status
    error.headers = Headers((name, redact(value)) for name, value in body.headers.items())
    error.body = redact(data.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")


def _request_id(headers: Mapping[str, str]) -> str:
    """Find X-Request-Id, Request-Id, X-Amzn-Requestid and their like. The shortest name wins."""
    names = [name for name in headers if name.replace("-", "").endswith("requestid")]
    return headers.get(min(names, key=lambda name: (len(name), name), default="x-correlation-id"), "")
