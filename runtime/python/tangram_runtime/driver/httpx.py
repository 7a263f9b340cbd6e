"""The drivers over httpx2."""

from __future__ import annotations

import ssl
import weakref
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Generic, TypeVar

import httpcore2
import httpx2

from ..core.call import CHUNK, Deadline, Headers, NotConnected, Request, Response
from .base import proxy_for, wire_headers

Pool = TypeVar("Pool", httpx2.HTTPTransport, httpx2.AsyncHTTPTransport)
_LIMITS = httpx2.Limits(max_connections=None, max_keepalive_connections=64, keepalive_expiry=15)
_UNCONNECTED = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
# Seconds that the caller's async client gets to time out by itself. Only then does it drop a dead
# HTTP/2 connection: a request that is cancelled leaves it in the pool.
_GRACE = 0.25


class Timeout(float):
    """The seconds that were left, to a caller's own client, and the deadline itself to a Backend."""

    deadline: Deadline

    @classmethod
    def until(cls, deadline: Deadline) -> Timeout | None:
        if (left := deadline.left()) is None:
            return None
        timeout = cls(left)
        timeout.deadline = deadline
        return timeout


def _left(timeout: float | None) -> float | None:
    return timeout.deadline.left() if isinstance(timeout, Timeout) else timeout


class Backend(httpcore2.SyncBackend):
    """Holds each read and write of a blocking connection to the call's deadline.

    httpcore2 looks a timeout up once for all of a response's headers, and once for all of its body.
    """

    def connect_tcp(self, *arguments: Any, **keywords: Any) -> httpcore2.NetworkStream:
        return _Stream(super().connect_tcp(*arguments, **keywords))

    def connect_unix_socket(self, *arguments: Any, **keywords: Any) -> httpcore2.NetworkStream:
        return _Stream(super().connect_unix_socket(*arguments, **keywords))


class _Stream(httpcore2.NetworkStream):
    def __init__(self, inner: httpcore2.NetworkStream) -> None:
        self._inner = inner

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._inner.read(max_bytes, _left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), CHUNK):
            self._inner.write(buffer[start : start + CHUNK], _left(timeout))

    def close(self) -> None:
        self._inner.close()

    def start_tls(
        self, ssl_context: Any, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return _Stream(self._inner.start_tls(ssl_context, server_hostname, _left(timeout)))

    def get_extra_info(self, info: str) -> Any:
        return self._inner.get_extra_info(info)


class _Pools(Generic[Pool]):
    """Connections, for each set of settings that they must share.

    The transports are used without a client, which would keep cookies and log URLs, keys and all.
    """

    def __init__(self, make: Callable[..., Pool]) -> None:
        self._make: Callable[..., Pool] = make
        self.open: dict[object, Pool] = {}

    def of(self, request: Request) -> Pool:
        proxy, secure = proxy_for(request), request.origin.startswith("https:")
        key = (proxy, secure, request.tls, request.socket)
        if key not in self.open:
            # Plain HTTP is spared loading the trust store, which takes longer than a call.
            verify = (request.tls or True) if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            pool = self._make(verify=verify, proxy=proxy or None, uds=request.socket or None, limits=_LIMITS)
            self.open.setdefault(key, pool)
        return self.open[key]


def _convert(request: Request, content: Any, pins: bool) -> httpx2.Request:
    left, url, headers = Timeout.until(request.deadline), httpx2.URL(request.url), wire_headers(request)
    extensions: dict[str, Any] = {"timeout": {"connect": left, "write": left, "read": left, "pool": left}}
    extensions["tangram.action"] = request.action  # for the hooks and the transport of the caller's own client
    headers.insert(0, (b"Host", url.netloc))
    if pins and request.addresses and not proxy_for(request):
        headers.append((b"Connection", b"close"))  # the pool would lend it to another name at that address
        extensions["sni_hostname"] = url.raw_host.decode()
        url = url.copy_with(host=request.addresses[0])
    stream = httpx2.ByteStream(request.content) if isinstance(request.content, bytes) else content
    return httpx2.Request(request.method, url, headers=headers, stream=stream, extensions=extensions)


def _send_options(request: Request) -> dict[str, Any]:
    """Return how the caller's own client is to send a request. Its auth is for the API's origin alone."""
    return {"stream": True, "follow_redirects": False, **({"auth": None} if request.cross_origin else {})}


def _adopt(answer: httpx2.Response, request: Request, sent: httpx2.Request, body: Any) -> Response:
    headers = Headers(
        [(name.decode("latin-1"), value.decode("utf-8", "replace")) for name, value in answer.headers.raw]
    )
    if answer.is_stream_consumed:  # by a hook or a mock of the caller's client, which has unpacked it too
        headers.lowered.pop("content-encoding", None)
        return Response(answer.status_code, headers, answer.content)
    return Response(answer.status_code, headers, body(answer, request.deadline, sent.extensions["timeout"]))


class _Upload(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    scope: Any  # that bounds an async request, and follows the deadline as the upload moves it

    def __init__(self, request: Request) -> None:
        self._request = request

    def __iter__(self) -> Iterator[bytes]:
        return self._request.chunks()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        from anyio import current_time, to_thread

        chunks = self._request.chunks()
        while chunk := await to_thread.run_sync(next, chunks, b""):  # reading a file blocks
            if left := self._request.deadline.left():
                self.scope.deadline = current_time() + left
            yield chunk


def _blocking_pool(**settings: Any) -> httpx2.HTTPTransport:
    transport = httpx2.HTTPTransport(**settings)
    transport._pool._network_backend = Backend()  # httpx2 has no argument for it
    return transport


class SyncNetwork:
    def __init__(self, client: httpx2.Client | None) -> None:
        self._client = client
        self._pools = _Pools(_blocking_pool)
        weakref.finalize(self, _close_all, self._pools)

    def send(self, request: Request) -> Response:
        sent = _convert(request, _Upload(request), self._client is None)
        try:
            if self._client and not request.socket:
                answer = self._client.send(sent, **_send_options(request))
            else:
                answer = self._pools.of(request).handle_request(sent)
        except _UNCONNECTED as cause:
            raise NotConnected(str(cause)) from cause
        except httpx2.TimeoutException as cause:
            raise TimeoutError("the deadline passed") from cause
        return _adopt(answer, request, sent, _SyncBody)

    def close(self) -> None:
        _close_all(self._pools)


def _close_all(pools: _Pools[httpx2.HTTPTransport]) -> None:
    while pools.open:
        pools.open.popitem()[1].close()


class _SyncBody:
    def __init__(self, answer: httpx2.Response, deadline: Deadline, timeouts: dict[str, Any]) -> None:
        stream: Any = answer.stream
        self._answer, self._chunks = answer, filter(None, stream)
        self._deadline, self._timeouts = deadline, timeouts

    def read(self) -> bytes:
        self._timeouts["read"] = Timeout.until(self._deadline)
        try:
            return next(self._chunks, b"")
        except httpx2.TimeoutException as cause:
            raise TimeoutError("the deadline passed") from cause

    def close(self) -> None:
        self._answer.close()


class AsyncNetwork:
    def __init__(self, client: httpx2.AsyncClient | None) -> None:
        self._client = client
        self._pools = _Pools(httpx2.AsyncHTTPTransport)

    async def send(self, request: Request) -> Response:
        upload = _Upload(request)
        sent = _convert(request, upload, self._client is None)
        try:
            with _until(request.deadline) as upload.scope:
                if self._client and not request.socket:
                    upload.scope.deadline += _GRACE
                    answer = await self._client.send(sent, **_send_options(request))
                else:
                    sent.extensions["timeout"].clear()  # the scope bounds the whole, not each operation
                    answer = await self._pools.of(request).handle_async_request(sent)
        except _UNCONNECTED as cause:
            raise NotConnected(str(cause)) from cause
        except httpx2.TimeoutException as cause:
            raise TimeoutError("the deadline passed") from cause
        sent.extensions["timeout"].clear()
        return _adopt(answer, request, sent, _AsyncBody)

    async def close(self) -> None:
        while self._pools.open:
            await self._pools.open.popitem()[1].aclose()


def _until(deadline: Deadline) -> Any:
    from anyio import fail_after

    return fail_after(deadline.left())


class _AsyncBody:
    def __init__(self, answer: httpx2.Response, deadline: Deadline, _: object) -> None:
        stream: Any = answer.stream
        self._answer, self._chunks, self._deadline = answer, aiter(stream), deadline

    async def read(self) -> bytes:
        chunk: bytes | None = b""
        with _until(self._deadline):
            while chunk == b"":
                chunk = await anext(self._chunks, None)
        return chunk or b""

    async def close(self) -> None:
        await self._answer.aclose()
        if close := getattr(self._chunks, "aclose", None):
            await close()
