"""The default transport: it renders a call, adds credentials and yields requests to a driver."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .errors import bad_argument
from .render import render
from .steps import Flow, Send
from .transport import Response
from .value import File

if TYPE_CHECKING:
    from ssl import SSLContext

    from .client import Exchange

REDIRECTS = (301, 302, 303, 307, 308)


class Request:
    """One HTTP request, for a driver to send. A middleware may change it."""

    content: bytes | Sequence[bytes | File] = b""
    length: int | None = 0
    addresses: Sequence[str] = ()
    """If any, the only ones to dial: a name may resolve differently the second time."""
    abroad = False
    """A redirect has left the API's origin, so nothing of the caller's may be added."""
    socket = ""
    """If set, the path of the Unix socket to dial instead."""

    def __init__(self, x: Exchange, origin: str, target: str, headers: dict[str, str]) -> None:
        self.method = "GET" if x.link else x.entry.binding.method
        self.origin, self.target, self.headers = origin, target, headers
        self.deadline = x.deadline
        self.middleware: Sequence[Middleware] = x.config.middleware
        self.use_proxy = x.config.proxy
        self.tls: SSLContext | None = x.config.tls

    @property
    def url(self) -> str:
        return self.origin + self.target

    def copy(self) -> Request:
        twin = object.__new__(Request)
        vars(twin).update(vars(self), headers=dict(self.headers))
        return twin

    def wire_headers(self) -> list[tuple[bytes, bytes]]:
        """Return the headers with those of the connection, all but Host."""
        headers = {"User-Agent": "tangram-python", **self.headers}
        if "Range" not in headers and self.method != "HEAD":
            headers.setdefault("Accept-Encoding", "gzip")
        if self.length is None:
            headers["Transfer-Encoding"] = "chunked"
        elif self.length or self.method in ("POST", "PUT", "PATCH"):
            headers["Content-Length"] = str(self.length)
        return [(name.encode(), value.strip(" ").encode("utf-8", "replace")) for name, value in headers.items()]

    def chunks(self) -> Iterator[bytes]:
        """Read the body, which must be as long as was announced."""
        sent = 0
        for piece in [self.content] if isinstance(self.content, bytes) else self.content:
            for chunk in piece.chunks() if isinstance(piece, File) else [piece]:
                sent += len(chunk)
                if isinstance(piece, File):
                    self.deadline.restart()
                if self.length is not None and sent > self.length:
                    raise OSError("a file grew while it was sent")
                if chunk:
                    yield chunk
        if sent < (self.length or 0):
            raise OSError("a file shrank while it was sent")

    def proxy(self) -> str:
        """Return the URL of the proxy that the environment names for this request, or ""."""
        if not self.use_proxy:
            return ""
        from .proxy import proxy_for

        return proxy_for(self.origin)


Middleware = Callable[[Request, Callable[[Request], Any]], Response | Awaitable[Response]]
"""Takes a request and the function that sends it, whose result is awaitable with an async client."""


def send_http(x: Exchange) -> Flow[Response]:
    x.last.unsent = True
    if x.has_sources:
        from .sources import fetch_credentials

        yield from fetch_credentials(x)
    draft = render(x)
    request = Request(x, draft.origin, draft.target, draft.headers)
    request.content, request.length = draft.content, draft.length
    x.url, x.last.unsent = request.url, False
    try:
        response = yield Send(request)
    except Exception as cause:
        from .retry import note_failure

        note_failure(x.last, cause)
        raise
    if not isinstance(response, Response):
        raise bad_argument("a middleware returned no Response")
    if response.status in REDIRECTS:
        from .redirect import follow_redirects

        response = yield from follow_redirects(x, draft, request, response)
        response.final = not x.entry.is_repeatable  # it has run, whatever a later 401 or 429 says
    return response
