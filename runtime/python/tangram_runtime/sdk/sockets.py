"""Holds each read and write of a blocking connection to the call's deadline.

httpcore2 looks a timeout up once for all of a response's headers, and once for all of its body.
"""

from __future__ import annotations

from typing import Any

import httpcore2

from ..deadline import Deadline
from ..value import CHUNK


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
