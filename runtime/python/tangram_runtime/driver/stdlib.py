"""A client that needs only the standard library, for where nothing can be installed."""

from __future__ import annotations

import io
import socket
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote, urlsplit

from ..client import BlockingClient
from ..core.call import CHUNK, Deadline, Headers, NotConnected, Request, Response
from ..core.request_credentials import encode_basic
from ..core.table import Table
from ..core.urls import origin_of
from ..options import Options, derive_config
from .base import Threaded, proxy_for, wire_headers

if TYPE_CHECKING:
    from http.client import HTTPConnection, HTTPResponse
    from ssl import SSLContext

    from typing_extensions import Unpack


class StdlibClient(BlockingClient):
    """Calls over http.client, with one connection for each request.

    Its defaults are those of an agent's surface: credentials come from the environment, and no
    redirect leads to a private address.
    """

    def __init__(self, table: Table, **options: Unpack[Options]) -> None:
        super().__init__(table, StdlibDriver(), {"env_credentials": True, "private_redirects": False})
        self._config = derive_config(self._config, table, options)


class StdlibDriver(Threaded):
    def __init__(self) -> None:
        self._default_tls = cache(_default_tls)  # which reads every authority's certificate

    def send(self, request: Request) -> Response:
        from http.client import HTTPResponse

        connection, target = _open(request, self._default_tls)
        try:
            _connect(connection)
            _write(connection, target, request)
            answer: Any = HTTPResponse(
                cast(socket.socket, _Socket(connection.sock, request.deadline)), method=request.method
            )
            answer.begin()
            while answer.status in (102, 103):  # http.client skips only 100
                answer.headers = None
                answer.begin()
        except BaseException:
            connection.close()
            raise
        headers = Headers(
            (name, value.encode("latin-1").decode("utf-8", "replace")) for name, value in answer.getheaders()
        )
        return Response(answer.status, headers, _Stream(connection, answer))


def _default_tls() -> SSLContext:
    import ssl

    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _open(request: Request, default_tls: Callable[[], SSLContext]) -> tuple[HTTPConnection, str]:
    """Return a connection that is not yet dialled, and what to ask it for."""
    from http.client import HTTPConnection, HTTPSConnection

    scheme, host, port = origin_of(urlsplit(request.origin))
    proxy = urlsplit(proxy_for(request))
    if proxy.scheme not in ("", "http"):
        raise OSError("only a proxy whose URL starts with http:// can be used")
    first = origin_of(proxy)[1:] if proxy.scheme else (host, port)
    timeout = request.deadline.left()
    connection: Any = (
        HTTPSConnection(*first, timeout=timeout, context=request.tls or default_tls())
        if scheme == "https"
        else HTTPConnection(*first, timeout=timeout)
    )
    if proxy.scheme and scheme == "https":
        connection.set_tunnel(host, port, dict(_proxy_headers(request)))
    elif proxy.scheme:
        return connection, request.url
    elif request.socket:
        connection.connect = lambda: _dial_socket(connection, request)
    elif request.addresses:
        connection._create_connection = lambda *_: _dial(request, port)
    return connection, request.target or "/"


def _connect(connection: HTTPConnection) -> None:
    try:
        connection.connect()
    except OSError as cause:
        raise NotConnected(str(cause)) from cause


def _dial_socket(connection: HTTPConnection, request: Request) -> None:
    if not hasattr(socket, "AF_UNIX"):
        raise OSError("this system has no Unix sockets")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.settimeout(request.deadline.left())
    connection.sock.connect(request.socket)


def _dial(request: Request, port: int) -> socket.socket:
    *others, last = request.addresses
    for address in others:
        try:
            return socket.create_connection((address, port), request.deadline.left())
        except OSError:
            continue
    return socket.create_connection((last, port), request.deadline.left())


def _proxy_headers(request: Request) -> Iterator[tuple[str, str]]:
    proxy = urlsplit(proxy_for(request))
    if proxy.username:
        yield "Proxy-Authorization", "Basic " + encode_basic(unquote(f"{proxy.username}:{proxy.password or ''}"))


def _write(connection: HTTPConnection, target: str, request: Request) -> None:
    connection.putrequest(request.method, "/" + target if target[0] == "?" else target, skip_accept_encoding=True)
    for name, value in [*wire_headers(request), (b"Connection", b"close")]:
        connection.putheader(name, value)
    for header in _proxy_headers(request) if target == request.url else ():
        connection.putheader(*header)
    connection.endheaders()
    try:
        for chunk in request.chunks():
            connection.sock.settimeout(request.deadline.left())
            connection.send(b"%x\r\n%b\r\n" % (len(chunk), chunk) if request.length is None else chunk)
        if request.length is None:
            connection.send(b"0\r\n\r\n")
    except ConnectionError:
        pass  # the server may have answered before it hung up, as with 413; reading tells


class _Socket(io.RawIOBase):
    """Gives each read only the time that is left, so that a slow drip cannot outlast the deadline."""

    def __init__(self, sock: socket.socket, deadline: Deadline) -> None:
        self._sock, self._deadline = sock, deadline

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._sock.settimeout(self._deadline.left())
        return self._sock.recv_into(buffer)

    def makefile(self, _: str) -> io.BufferedReader:
        return io.BufferedReader(self)


class _Stream:
    def __init__(self, connection: HTTPConnection, answer: HTTPResponse) -> None:
        self._connection, self._answer = connection, answer

    def read(self) -> bytes:
        piece = self._answer.read1(CHUNK)
        if not piece and self._answer.length:
            raise EOFError("the body is cut short")
        return piece

    def close(self) -> None:
        self._answer.close()
        self._connection.close()
