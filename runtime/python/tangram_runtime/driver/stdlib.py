"""A client that needs only the standard library, for where nothing can be installed."""

from __future__ import annotations

import io
import socket
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlsplit

from ..client import BlockingClient
from ..core.call import Deadline, NotConnected, Request, Response
from ..core.request_credentials import encode_basic
from ..core.table import Table
from ..core.urls import origin_of
from ..options import Options, derive_config
from .base import Threaded, proxy_for, wire_headers
from .http1 import request_head, response_body, response_head

if TYPE_CHECKING:
    from ssl import SSLContext

    from typing_extensions import Unpack


class StdlibClient(BlockingClient):
    """Calls over HTTP/1.1, with one connection for each request.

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
        origin, proxy = urlsplit(request.origin), urlsplit(proxy_for(request))
        if proxy.scheme not in ("", "http"):
            raise OSError("only a proxy whose URL starts with http:// can be used")
        head = _head(request, origin, proxy)
        tls = (request.tls or self._default_tls()) if origin.scheme == "https" else None
        try:
            sock = _connect(request, origin, proxy, tls)
        except OSError as cause:
            raise NotConnected(str(cause)) from cause
        try:
            _write(sock, head, request)
            reader: io.BufferedReader = io.BufferedReader(_Socket(sock, request.deadline))
            status, headers = response_head(reader)
            return Response(status, headers, _Stream(sock, response_body(reader, request.method, status, headers)))
        except BaseException:
            sock.close()
            raise


def _head(request: Request, origin: SplitResult, proxy: SplitResult) -> bytes:
    host = _authority(origin).removesuffix(b":443" if origin.scheme == "https" else b":80")
    headers = [(b"Host", host), *wire_headers(request), (b"Connection", b"close")]
    if proxy.scheme and origin.scheme != "https":
        return request_head(request.method, request.url, headers + _proxy_headers(proxy))
    return request_head(request.method, "/" + request.target.removeprefix("/"), headers)


def _authority(url: SplitResult) -> bytes:
    _, host, port = origin_of(url)
    return b"%b:%d" % (f"[{host.partition('%')[0]}]".encode() if ":" in host else host.encode("idna"), port)


def _proxy_headers(proxy: SplitResult) -> list[tuple[bytes, bytes]]:
    if not proxy.username:
        return []
    basic = encode_basic(unquote(f"{proxy.username}:{proxy.password or ''}"))
    return [(b"Proxy-Authorization", b"Basic " + basic.encode())]


def _connect(request: Request, origin: SplitResult, proxy: SplitResult, tls: SSLContext | None) -> socket.socket:
    if request.socket and not proxy.scheme:
        return _dial_socket(request)
    _, host, port = origin_of(proxy if proxy.scheme else origin)
    sock = _dial(request.addresses if request.addresses and not proxy.scheme else [host], port, request.deadline)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not tls:
            return sock
        if proxy.scheme:
            _tunnel(sock, _authority(origin), proxy, request.deadline)
        return tls.wrap_socket(sock, server_hostname=origin.hostname)
    except BaseException:
        sock.close()
        raise


def _dial(hosts: Sequence[str], port: int, deadline: Deadline) -> socket.socket:
    *others, last = ((host, port) for host in hosts)
    for address in others:
        try:
            return socket.create_connection(address, deadline.left())
        except OSError:
            continue
    return socket.create_connection(last, deadline.left())


def _dial_socket(request: Request) -> socket.socket:
    if not hasattr(socket, "AF_UNIX"):
        raise OSError("this system has no Unix sockets")
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.settimeout(request.deadline.left())
        sock.connect(request.socket)
    except BaseException:
        sock.close()
        raise
    return sock


def _tunnel(sock: socket.socket, to: bytes, proxy: SplitResult, deadline: Deadline) -> None:
    sock.sendall(request_head("CONNECT", to.decode(), [(b"Host", to), *_proxy_headers(proxy)]))
    status, _ = response_head(io.BufferedReader(_Socket(sock, deadline)))  # in TLS, the client speaks first
    if status != 200:
        raise OSError(f"the proxy refused a tunnel with status {status}")


def _default_tls() -> SSLContext:
    import ssl

    context = ssl.create_default_context()
    context.set_alpn_protocols(["http/1.1"])
    return context


def _write(sock: socket.socket, head: bytes, request: Request) -> None:
    sock.sendall(head)
    try:
        for chunk in request.chunks():
            sock.settimeout(request.deadline.left())
            sock.sendall(b"%x\r\n%b\r\n" % (len(chunk), chunk) if request.length is None else chunk)
        if request.length is None:
            sock.sendall(b"0\r\n\r\n")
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


class _Stream:
    def __init__(self, sock: socket.socket, pieces: Iterator[bytes]) -> None:
        self._sock, self._pieces = sock, pieces

    def read(self) -> bytes:
        return next(self._pieces, b"")

    def close(self) -> None:
        self._sock.close()
