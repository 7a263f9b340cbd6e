"""What the drivers share: waiting, resolving, a connection's headers, and HTTPS_PROXY, HTTP_PROXY and NO_PROXY."""

from __future__ import annotations

import os
from functools import lru_cache
from time import sleep
from typing import Any
from urllib.parse import urlsplit

from ..core.call import Request
from ..core.steps import Flow, run
from ..core.urls import is_loopback, origin_of, parse_address


class Threaded:
    """How the blocking drivers resolve, wait and spawn."""

    def resolve(self, host: str) -> Any:
        import socket

        return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]

    def sleep(self, seconds: float) -> Any:
        sleep(seconds)

    def spawn(self, flow: Flow[None]) -> Any:
        from contextvars import copy_context
        from threading import Thread

        Thread(target=copy_context().run, args=(run, flow), daemon=True).start()


def wire_headers(request: Request) -> list[tuple[bytes, bytes]]:
    """Return a request's headers with those of the connection, all but Host."""
    headers = {"User-Agent": "tangram-python", **request.headers}
    if "Range" not in headers and request.method != "HEAD":
        headers.setdefault("Accept-Encoding", "gzip")
    length = len(request.content) if isinstance(request.content, bytes) else request.length
    if length is None:
        headers["Transfer-Encoding"] = "chunked"
    elif length or request.method in ("POST", "PUT", "PATCH"):
        headers["Content-Length"] = str(length)
    return [(name.encode(), value.strip(" ").encode("utf-8", "replace")) for name, value in headers.items()]


def proxy_for(request: Request) -> str:
    """Return the URL of the proxy for a request, or "". Loopback is always reached directly."""
    scheme, host, port = _parse_origin(request.origin)
    proxy = "" if is_loopback(host) or not request.use_proxy else _proxy_variable(scheme + "_proxy")
    if not proxy or any(_exempts(rule.strip(), host, port) for rule in _proxy_variable("no_proxy").lower().split(",")):
        return ""
    return proxy if "://" in proxy else "http://" + proxy


@lru_cache(maxsize=64)
def _parse_origin(origin: str) -> tuple[str, str, int]:
    return origin_of(urlsplit(origin))


def _proxy_variable(name: str) -> str:
    if name == "http_proxy" and "REQUEST_METHOD" in os.environ:
        return os.environ.get(name, "")  # under CGI, a request's Proxy header sets HTTP_PROXY
    return os.environ.get(name.upper()) or os.environ.get(name, "")


def _exempts(rule: str, host: str, port: int) -> bool:
    if "/" in rule:
        from ipaddress import ip_network

        try:
            return (address := parse_address(host)) is not None and address in ip_network(rule, strict=False)
        except ValueError:
            return False
    name = rule.removesuffix(f":{port}").strip("[]").removeprefix("*")
    return rule == "*" or (name != "" and (host == name or host.endswith("." + name.removeprefix("."))))
