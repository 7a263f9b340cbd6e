"""Which redirects are followed, and what follows them."""

from __future__ import annotations

from ipaddress import IPv4Address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote_plus, urljoin, urlsplit

from .escape import has_control, literally
from .hosts import is_loopback, origin_of, parse_address, split_url
from .http import REDIRECTS, Request
from .overlap import barred_at
from .response import Body
from .steps import Flow, Resolve, Send
from .style import Pairs

if TYPE_CHECKING:
    from .client import Exchange
    from .render import Draft
    from .transport import Response

_MAX_REDIRECTS = 5
_HARMLESS_HEADERS = ("Accept", "Accept-Encoding", "Range", "User-Agent")
_NOT_PUBLIC = (
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 "
    "192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3"
)


class _Refusal(Exception):
    """Why a redirect is not followed."""


def follow_redirects(x: Exchange, draft: Draft, request: Request, response: Response) -> Flow[Response]:
    """Return the last response, which is a redirect if the rules forbid following it."""
    abroad, hops = False, 0  # once the origin is left, nothing of the caller's is sent again
    while response.status in REDIRECTS:
        addresses = request.addresses
        try:
            to = _target(x, draft, request, response, hops)
            if origin_of(to) != origin_of(urlsplit(request.origin)):
                abroad = True
                addresses = yield from _admit_abroad(x, to, response.status)
        except _Refusal as refusal:
            response.note = f"the redirect was not followed, because {refusal}"
            break
        except BaseException:
            yield from Body(x, response).close()
            raise
        yield from Body(x, response).discard()
        headers = {name: value for name, value in request.headers.items() if not abroad or name in _HARMLESS_HEADERS}
        query = redirect_query(literally(to.query), draft.secret_query, abroad)
        request = Request(x, f"{to.scheme}://{to.netloc}", literally(to.path) + (query and "?" + query), headers)
        request.addresses, request.abroad, x.url = addresses, abroad, request.url
        response, hops = (yield Send(request)), hops + 1
    return response


def _target(x: Exchange, draft: Draft, request: Request, response: Response, hops: int) -> SplitResult:
    if x.table.api.is_manifest:
        raise _Refusal("calls to a manifest package follow none")
    if request.method not in ("GET", "HEAD") or draft.has_body:
        raise _Refusal("only a GET or a HEAD without a body follows one")
    if hops == _MAX_REDIRECTS:
        raise _Refusal("five came before it")
    location = response.headers.get("location", "")
    try:
        to = split_url(urljoin(request.url, location)) if location and not has_control(location) else None
    except ValueError:
        to = None
    if to is None or "@" in to.netloc or len(to.geturl()) > x.config.limits.url_bytes:
        raise _Refusal("its Location is not a usable URL")
    if x.entry.raw:
        from .raw import leaves_base

        if leaves_base(x, to):
            raise _Refusal("it leads out of the base URL")
    if action := barred_at(x, request.method, to.geturl()):
        raise _Refusal(f"it leads to {action}, which the policy does not allow")
    return to


def _admit_abroad(x: Exchange, to: SplitResult, status: int) -> Flow[list[str]]:
    """Refuse another origin, or return the addresses that it is held to, if any."""
    if status not in x.entry.redirects:
        raise _Refusal("it leads to another origin and the operation does not declare it")
    if to.scheme != "https":
        raise _Refusal("it leads to another origin without https")
    if x.config.private_redirects:
        return []
    host = to.hostname or ""
    try:
        addresses: list[str] = [host] if is_loopback(host) or parse_address(host) else (yield Resolve(host))
    except (OSError, UnicodeError):
        addresses = []
    if not addresses or not all(is_public(parse_address(address)) for address in addresses):
        raise _Refusal("it does not lead to a public address")
    return addresses


def is_public(address: Any) -> bool:
    if address is None:
        return False
    if address.version == 4:
        return not any(address in ip_network(network) for network in _NOT_PUBLIC.split())
    if address in ip_network("64:ff9b::/96"):  # NAT64 and 6to4 lead to the IPv4 address in them
        return is_public(IPv4Address(address.packed[12:]))
    if address.sixtofour:
        return is_public(address.sixtofour)
    return address in ip_network("2000::/3") and address not in ip_network("2001::/32")


def redirect_query(query: str, credentials: list[tuple[str, str]], abroad: bool) -> str:
    """Give the query its credentials at home, and take out any that a Location echoes abroad."""
    if not credentials:
        return query
    ours, own = {f"{key}={text}" for key, value in credentials for text in (value, "[redacted]")}, Pairs()
    for key, value in () if abroad else credentials:
        own.set(key, value)
    return own.join("&".join(field for field in query.split("&") if field and unquote_plus(field) not in ours), "&")
