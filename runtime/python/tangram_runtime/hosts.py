"""Where requests may go."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from .errors import NoBaseURLError, bad_argument, join_some
from .escape import has_control, literally
from .json import quote

if TYPE_CHECKING:
    from .client import Exchange
    from .table import Table


class Endpoint:
    """A URL that paths are appended to. Its errors do not quote the URL, which may hold a secret."""

    def __init__(self, text: str) -> None:
        url = split_url(text.strip())
        if url is None or url.scheme not in ("http", "https"):
            raise ValueError("must be an http or https URL, such as https://api.example.com/v1")
        if "@" in url.netloc:
            raise ValueError("must not hold a user or a password: give them as credentials")
        if url.query or url.fragment:
            raise ValueError("must not have a query or a fragment")
        self.origin = f"{url.scheme}://{url.netloc}"
        self.path = literally(url.path).rstrip("/")
        self.loopback = is_loopback(url.hostname or "")
        self.safe_for_secrets = self.loopback or url.scheme == "https"

    def below(self, path: str) -> Endpoint:
        """Return this endpoint with an escaped path added to its own."""
        return Endpoint(self.origin + self.path + path) if path else self


class Server:
    """Where the source says that requests go."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.url: str = source.get("url", "")
        self.host: str = source.get("host", "").lower()  # if that is not the root server's
        self.suffix: str = source.get("suffix", "")  # what its path adds to the root server's
        try:
            self.endpoint = None if source.get("placeholder") else Endpoint(self.url)
        except ValueError:  # missing or relative: a call needs a base URL
            self.endpoint = None


def split_url(text: str) -> SplitResult | None:
    """Parse a URL that has a host, and nothing that parsers disagree about."""
    try:
        url = urlsplit(text)
        usable = url.hostname and url.port != -1  # reading the port checks it
    except ValueError:
        return None
    return url if usable and not has_control(text) and not any(c in url.netloc for c in ' \\"<>^`{|}') else None


def origin_of(url: SplitResult) -> tuple[str, str, int]:
    return url.scheme, url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def is_loopback(host: str) -> bool:
    if host in ("localhost", "127.0.0.1"):
        return True
    address = parse_address(host) if ":" in host or host.startswith("127.") else None
    return address is not None and bool(address.is_loopback)


def parse_address(host: str) -> Any:
    """Return the IP address that host spells, or None."""
    from ipaddress import ip_address

    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def check_server_urls(table: Table, overrides: Mapping[str, Endpoint]) -> None:
    """Refuse an override that replaces nothing, since its calls would go to the real host."""
    declared = sorted(set(table.hosts()))
    for host in sorted(overrides):
        if host not in declared:
            message = f"no operation of {table.api.name} has a server of its own on {quote(host)}"
            raise bad_argument(f"{message}; such hosts are: {join_some(declared) or 'none'}")


def choose_endpoint(x: Exchange, has_secrets: bool) -> Endpoint:
    server, base = x.entry.server, x.config.base_url
    if override := x.config.server_urls.get(server.host):
        return override
    if base and (not server.host or base.loopback):
        return base.below(server.suffix)
    if server.endpoint and (not has_secrets or server.endpoint.safe_for_secrets):
        return server.endpoint
    reason = "the API names no server"
    if server.endpoint:
        reason = f"credentials go to {server.endpoint.origin} unencrypted only if it is given as one"
    elif server.url:
        reason = f"its server {quote(server.url)} is relative or a placeholder"
    remedy = f"set one with server_urls={{{quote(server.host)}: url}}" if server.host else "set one with base_url"
    raise NoBaseURLError("invalid_arguments", "a base URL is needed, because " + reason, x.action, remedy)
