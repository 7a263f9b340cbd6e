"""HTTPS_PROXY, HTTP_PROXY and NO_PROXY."""

from __future__ import annotations

import os
from functools import lru_cache
from urllib.parse import urlsplit

from .hosts import is_loopback, origin_of, parse_address


def proxy_for(origin: str) -> str:
    """Return the URL of the proxy for an origin, or "". Loopback is always reached directly."""
    scheme, host, port = _parse(origin)
    proxy = "" if is_loopback(host) else _getenv(scheme + "_proxy")
    if not proxy or any(_exempts(rule.strip(), host, port) for rule in _getenv("no_proxy").lower().split(",")):
        return ""
    return proxy if "://" in proxy else "http://" + proxy


@lru_cache(maxsize=64)
def _parse(origin: str) -> tuple[str, str, int]:
    return origin_of(urlsplit(origin))


def _getenv(name: str) -> str:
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
