"""The default transport: it renders a call, hands the request to the driver, and follows the redirects that it may."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import SplitResult, unquote_plus

from .call import Attempt, Config, Draft, Exchange, NotConnected, Request, Response, clone
from .errors import TangramError, bad_argument
from .policy_paths import link_fault
from .request import render
from .request_style import Pairs
from .response import Body
from .steps import Flow
from .urls import is_on, join_url, literally

_REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5
_HARMLESS_HEADERS = ("Accept", "Accept-Encoding", "Range", "User-Agent")


def send_http(x: Exchange) -> Flow[Response]:
    x.last.unsent = True
    if x.config.before_render:
        yield from x.config.before_render(x)
    request = render(x)
    x.url, x.last.unsent = request.url, False
    try:
        response = yield sending(x.config, request)
    except Exception as cause:
        note_failure(x.last, cause)
        raise
    if not isinstance(response, Response):
        raise bad_argument("a middleware returned no Response")
    if _tell(request, response).status in _REDIRECTS:
        response = yield from _follow_redirects(x, request, response)
        response.final = not x.entry.is_repeatable  # it has run, whatever a later 401 or 429 says
    return response


def _tell(request: Draft, response: Response) -> Response:
    for signer, _ in request.signers:
        signer.hear(request, response)
    return response


def sending(config: Config, request: Request) -> Callable[[], object]:
    """Return the step that sends a request through the middleware, which gets a copy."""
    send: Callable[[Request], Any] = config.driver.send
    for middleware in reversed(config.middleware):
        send = partial(lambda around, inner, request: around(request, inner), middleware, send)
    return partial(send, clone(request, headers=dict(request.headers)) if config.middleware else request)


def note_failure(last: Attempt, cause: Exception) -> None:
    """Sort the failure of an attempt's first request."""
    last.transient, last.unsent = is_transient(cause), isinstance(cause, NotConnected)


def is_transient(cause: BaseException) -> bool:
    """Report whether the failure of a request is one that waiting could fix."""
    return not isinstance(cause, (TangramError, TypeError)) and not any(map(_is_permanent, _causes(cause)))


def _causes(cause: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):  # causes can form a loop
        if cause is not None:
            yield cause
            cause = cause.__cause__ or cause.__context__


def _is_permanent(cause: BaseException) -> bool:
    socket, ssl = sys.modules.get("socket"), sys.modules.get("ssl")  # one that is not loaded has raised nothing
    if socket and isinstance(cause, socket.gaierror):
        return bool(cause.args[:1] == (socket.EAI_NONAME,))
    refusal = str(getattr(cause, "reason", "")) if ssl and isinstance(cause, ssl.SSLError) else ""
    return "CERTIFICATE" in refusal or "ALERT" in refusal


class _Refusal(Exception):
    """Why a redirect is not followed."""


def _follow_redirects(x: Exchange, request: Draft, response: Response) -> Flow[Response]:
    """Return the last response, which is a redirect if the rules forbid following it."""
    cross_origin, hops = False, 0  # once the origin is left, nothing of the caller's is sent again
    while response.status in _REDIRECTS:
        addresses = request.addresses
        try:
            to = _target(x, request, response, hops)
            if not is_on(to, request.origin):
                cross_origin = True
                addresses = yield from _admit_other_origin(x, to, response.status)
        except _Refusal as refusal:
            response.note = f"the redirect was not followed, because {refusal}"
            break
        except BaseException:
            yield from Body(x, response).close()
            raise
        yield from Body(x, response).discard()
        kept = {name: text for name, text in request.headers.items() if not cross_origin or name in _HARMLESS_HEADERS}
        query = redirect_query(literally(to.query), request.secret_query, cross_origin)
        origin, target = f"{to.scheme}://{to.netloc}", literally(to.path) + (query and "?" + query)
        request = clone(request, origin=origin, target=target, headers=kept, purpose="redirect")
        request.addresses, request.cross_origin = addresses, cross_origin
        x.url, request.signers = request.url, () if cross_origin else request.signers
        for signer, secret in request.signers:
            signer.sign(request, secret)
        response, hops = _tell(request, (yield sending(x.config, request))), hops + 1
    return response


def _target(x: Exchange, request: Draft, response: Response, hops: int) -> SplitResult:
    if x.table.api.is_manifest:
        raise _Refusal("calls to a manifest package follow none")
    if request.method not in ("GET", "HEAD") or request.has_body:
        raise _Refusal("only a GET or a HEAD without a body follows one")
    if hops == _MAX_REDIRECTS:
        raise _Refusal("five came before it")
    if not (to := join_url(request.url, response.headers.get("location", ""), x.config.limits.url_bytes)):
        raise _Refusal("its Location is not a usable URL")
    if x.entry.leaves_base and x.entry.leaves_base(x, to):
        raise _Refusal("it leads out of the base URL")
    if fault := link_fault(x, request.method, to.geturl())[0]:
        raise _Refusal("it " + fault)
    return to


def _admit_other_origin(x: Exchange, to: SplitResult, status: int) -> Flow[list[str]]:
    """Refuse another origin, or return the addresses that it is held to, if any."""
    if status not in x.entry.redirects:
        raise _Refusal("it leads to another origin and the operation does not declare it")
    if to.scheme != "https":
        raise _Refusal("it leads to another origin without https")
    if not x.config.public_addresses:
        return []
    if not (addresses := (yield from x.config.public_addresses(x, to.hostname or ""))):
        raise _Refusal("it does not lead to a public address")
    return addresses


def redirect_query(query: str, credentials: list[tuple[str, str]], cross_origin: bool) -> str:
    """Give the query its credentials, or for another origin take out any that a Location echoes."""
    if not credentials:
        return query
    ours, own = {f"{key}={text}" for key, value in credentials for text in (value, "[redacted]")}, Pairs()
    for key, value in () if cross_origin else credentials:
        own.set(key, value)
    return own.join("&".join(field for field in query.split("&") if field and unquote_plus(field) not in ours), "&")
