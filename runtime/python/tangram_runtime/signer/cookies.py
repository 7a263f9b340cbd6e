"""The cookies of a session, and its CSRF token in a header.

A client has a jar for each value of the setting "session", and for each "user:password" that a login is given.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from math import inf
from threading import Lock
from time import time
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from weakref import WeakSet

from ..core.call import Attempt, Draft, Exchange, Request, Response, Signer, choose_endpoint
from ..core.errors import TangramError
from ..core.json import write_json
from ..core.request_credentials import MASK, cookies_in, explained
from ..core.response import Body
from ..core.send_http import sending
from ..core.steps import Flow
from ..core.table import Scheme
from ..core.urls import has_control, header_key, origin_of, strictly
from .signing import chosen_secret, known_secrets, setting

_MAX_COOKIES = 100  # in a jar, which drops the oldest
_MIN_IN_ERRORS = 16  # a shorter one is a preference, whose text answers may hold too
_FORM = "application/x-www-form-urlencoded"
_LOGGED_IN: WeakSet[Attempt] = WeakSet()  # the attempts that began with a login
_Origin = tuple[str, str, int]


class _Cookie(NamedTuple):
    origin: _Origin
    name: str
    path: str
    value: str
    expires: float


class _Jar:
    """Gives a cookie back only to the origin that set it, whatever its Domain says."""

    def __init__(self) -> None:
        self.cookies: list[_Cookie] = []
        self._lock = Lock()

    def live_at(self, origin: str) -> list[_Cookie]:
        own, now = origin_of(urlsplit(origin)), time()
        return [cookie for cookie in self.cookies if cookie.origin == own and cookie.expires > now]

    def cookies_for(self, request: Request) -> list[_Cookie]:
        path = request.target.partition("?")[0] + "/"
        return [each for each in self.live_at(request.origin) if path.startswith(each.path.removesuffix("/") + "/")]

    def update(self, added: Iterable[_Cookie], dropped: Iterable[_Cookie] = ()) -> None:
        with self._lock:
            kept = [cookie for cookie in self.cookies if cookie not in dropped]
            for cookie in added:
                kept = [*(old for old in kept if old[:3] != cookie[:3]), cookie]
            self.cookies = kept[-_MAX_COOKIES:]


def _cookies_set(request: Request, response: Response) -> Iterable[_Cookie]:
    """Read Set-Cookie headers, which come joined by commas as their dates have them too."""
    for line in re.split(r", (?=[^\s;,=]+=)", response.headers.get("set-cookie", "")):
        (name, equals, value), *rest = (piece.partition("=") for piece in line.split(";"))
        attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
        if not (path := attributes.get("path", "")).startswith("/"):
            path = request.target.partition("?")[0].rpartition("/")[0] or "/"
        if equals and name.strip() and not has_control(name + value):
            yield _Cookie(origin_of(urlsplit(request.origin)), name.strip(), path, value.strip(), _expiry(attributes))


def _expiry(attributes: Mapping[str, str]) -> float:
    if re.fullmatch("-?[0-9]{1,18}", seconds := attributes.get("max-age", "")):
        return time() + int(seconds)
    try:
        return mktime_tz(date) if (date := parsedate_tz(attributes.get("expires", ""))) else inf
    except (ValueError, OverflowError, IndexError):
        return inf


def _add_cookies(request: Request, own: str, kept: list[_Cookie], scheme: Scheme) -> None:
    """Let the jar replace only the session's and the CSRF cookies, since a policy may have pinned another."""
    headers, csrf = request.headers, scheme.signing.get("csrf", {})
    replaced = {cookie.name for cookie in kept} & {scheme.usual.wire, *csrf}
    given = {name: text for name, text in cookies_in(own).items() if name and name not in replaced}
    texts = [*given.values(), *(f"{cookie.name}={cookie.value}" for cookie in kept if cookie.name not in given)]
    headers.pop("Cookie", None)
    if texts:
        headers["Cookie"] = "; ".join(texts)
    for name, _, token in (text.partition("=") for text in texts):
        if name in csrf and request.method not in ("GET", "HEAD", "OPTIONS"):
            headers.setdefault(header_key(csrf[name]), token if has_control(unquote(token)) else unquote(token))
            headers.setdefault("Referer", request.origin + "/")  # which servers check over https


class _Session(Signer):
    """Serves the requests of one attempt."""

    def __init__(self, x: Exchange, scheme: Scheme) -> None:
        self._x, self._scheme, self._secret = x, scheme, chosen_secret(x, scheme)
        self._login: Mapping[str, Any] = scheme.signing.get("login", {}) if self._secret else {}
        name = setting(x, scheme.signing, "session")
        self.is_on = bool(name or self._login)
        self._jar: _Jar = x.config.jars.setdefault((scheme.name, name, self._secret), _Jar()) if self.is_on else _Jar()
        self._own: str | None = None  # the Cookie header as it was rendered
        self._sent: list[_Cookie] = []  # from the jar, with the last request
        self._is_first = True  # no redirect has come

    def sign(self, request: Request, secret: str) -> None:
        if self._own is None:
            self._own = request.headers.get("Cookie", "")
        self._sent = kept = self._jar.cookies_for(request)
        if self._x.masked:
            awaited = [_Cookie(("", "", 0), self._login["cookie"], "/", "", inf)] if self._login else []
            kept = [cookie._replace(value=MASK) for cookie in kept or awaited]
        _add_cookies(request, self._own, kept, self._scheme)

    def hear(self, request: Request, response: Response) -> None:
        """Also end a session that the server has refused, and have the call sign in again unless it just has."""
        refused = self._sent if response.status in (401, 403) else []
        ended = [cookie for cookie in refused if cookie.name == self._login.get("cookie")]
        self._jar.update(_cookies_set(request, response), ended)
        self._x.last.lapsed = bool(ended) and self._is_first and self._x.last not in _LOGGED_IN
        self._is_first = False

    def ensure(self) -> Flow[None]:
        """Sign in, unless there is no login or the jar has a session for the origin."""
        origin = choose_endpoint(self._x, True).origin if self._login else ""
        if not origin or self._has_session(self._jar, origin):
            return
        _LOGGED_IN.add(self._x.last)
        try:
            yield from self._log_in(origin)
        except Exception as cause:  # noqa: BLE001 - a driver may raise anything
            error = TangramError("credential_failed", "not sent: signing failed: ", self._x.action)
            raise explained(self._x, error, cause) from error.__cause__

    def _has_session(self, jar: _Jar, origin: str) -> bool:
        return any(cookie.name == self._login["cookie"] for cookie in jar.live_at(origin))

    def _log_in(self, origin: str) -> Flow[None]:
        login, fresh = self._login, _Jar()
        user, colon, password = self._secret.partition(":")
        if not colon:
            raise ValueError('a login needs the credential as "user:password"')
        fields = {login["user"]: user, login["password"]: password}
        form = "&".join(f"{strictly(name)}={strictly(text)}" for name, text in fields.items())
        body = (write_json(fields), "application/json") if login.get("json") else (form, _FORM)
        yield from self._visit(fresh, "GET", origin)  # for the CSRF token
        status = yield from self._visit(fresh, "POST", origin, *body)
        if status >= 400 or not self._has_session(fresh, origin):
            fault = f"the login at {login['path']} answered {status} and began no session"
            raise ValueError(fault + "; check the user and the password")
        self._jar.update(fresh.cookies)

    def _visit(self, jar: _Jar, method: str, origin: str, body: str = "", content_type: str = "") -> Flow[int]:
        """Send one request of a login, and follow no redirect."""
        x = self._x
        request = Request(x.config, x.deadline, method, origin, self._login["path"])
        request.content = body.encode("utf-8", "surrogateescape")
        request.length, request.binding, request.purpose = len(request.content), x.entry.binding, "token"
        request.headers = {"Content-Type": content_type} if body else {}
        _add_cookies(request, "", jar.cookies_for(request), self._scheme)
        response: Response = yield sending(x.config, request)
        yield from Body(x, response).discard()
        jar.update(_cookies_set(request, response))
        return response.status


class _CookiesPart(Signer):
    def log_in(self, x: Exchange, scheme: Scheme) -> Flow[None]:
        return _Session(x, scheme).ensure()

    def join(self, x: Exchange, draft: Draft, scheme: Scheme) -> None:
        if (session := _Session(x, scheme)).is_on:
            draft.signers = (*draft.signers, (session, ""))

    def secrets(self, x: Exchange) -> Iterable[str]:
        for scheme, secret in known_secrets(x, "cookies"):
            if "login" in scheme.signing:
                yield secret.partition(":")[2]
            for key in (secret, ""):
                if jar := x.config.jars.get((scheme.name, setting(x, scheme.signing, "session"), key)):
                    yield from (cookie.value for cookie in jar.cookies if len(cookie.value) >= _MIN_IN_ERRORS)


PART = _CookiesPart()
