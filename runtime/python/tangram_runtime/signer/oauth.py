"""OAuth 2 access tokens, fetched once however many calls wait."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import inf
from threading import Lock
from time import time
from typing import Any
from urllib.parse import quote_plus, urlencode, urljoin, urlsplit

from ..core.call import Attempt, Deadline, Exchange, Request, Signer, Source, choose_endpoint, clone
from ..core.errors import TangramError, bad_argument, excerpt
from ..core.json import members_of, parse_plain
from ..core.request_credentials import encode_basic, getenv
from ..core.response import Body
from ..core.send import TRANSIENT_STATUSES, has_status
from ..core.send_http import is_transient, sending
from ..core.steps import Flow
from ..core.table import Credential, Scheme
from ..core.urls import is_loopback, is_on, split_url
from .source import Callback

_RENEWAL_MARGIN = 30  # seconds before its expiry that a token is replaced, or half its life if that is less
_TIMEOUT, _MAX_BYTES = 60, 1 << 20
_POLL = 0.005  # waiters may be threads, or tasks of several event loops, which share no way to be woken
_VARIABLES = (
    *("client_id", "client_secret", "token_url", "audience", "resource", "username", "password"),
    *("private_key", "key_id", "service_account", "subject", "assertion_audience"),
)
RefreshStore = Callable[[str, str], AbstractContextManager[list[str]]]
"""Keeps, between runs, the refresh token that has taken the place of the first one at a token URL.

Given those two, it yields a list of that token, or of "", and keeps what the list holds afterwards.
No two processes may be inside at once, since a token may work only once.
"""


@dataclass(frozen=True)
class Token:
    """An OAuth 2 token."""

    access: str = field(default="", repr=False)
    refresh: str = field(default="", repr=False)
    expiry: float | None = None
    """As time.time() gives it, if it is known."""


@dataclass(frozen=True, kw_only=True)
class OAuth:
    """How to get access tokens.

    It uses the first that it has of a refresh token, a username, a service account and the client's own credentials.
    Clients that are given the same OAuth share its tokens.
    """

    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    scheme: str = ""
    """By default, those that the token option fills."""
    token_url: str = ""
    """By default, the one that the API declares."""
    secret_in_body: bool = False
    """client_secret_post, for a server that refuses basic authentication."""
    scopes: Sequence[str] | None = None
    """By default, without a refresh token, those of each operation."""
    audience: str = ""
    """Of the token, for a server that asks for one."""
    resource: str = ""
    """The same, as RFC 8707 has it."""
    params: Mapping[str, str] = field(default_factory=dict, repr=False)
    """More fields for the request."""
    token: Token = Token()
    """To start with."""
    on_token: Callable[[Token], object] | None = None
    """Sees each new token before it is used. Store it: the old refresh token may be spent."""
    username: str = ""
    """For the password grant."""
    password: str = field(default="", repr=False)
    private_key: str = field(default="", repr=False)
    """Signs for the service account, or else for the client, in place of its secret (private_key_jwt).

    It is an RSA or P-256 key in PEM, or a service account's JSON key file, which also has defaults for
    service_account, key_id and token_url. It needs the package cryptography.
    """
    sign: Callable[[bytes], bytes | Awaitable[bytes]] | None = None
    """Takes the place of private_key. It returns the signature of a JWT's first two parts."""
    algorithm: str = "RS256"
    """That of sign."""
    key_id: str = ""
    service_account: str = ""
    """The issuer of a JWT bearer grant."""
    subject: str = ""
    """Whom it acts for; by default, itself."""
    assertion_audience: str = ""
    """Of what the key signs; by default, the token URL."""

    def __post_init__(self) -> None:
        if not (self.client_id or self.token.refresh or self.username or self.private_key or self.sign):
            raise bad_argument("OAuth needs a client_id, a refresh token, a username or a key")
        _ = self._source  # now, so that no two threads can each make one

    @cached_property
    def _source(self) -> TokenSource:
        return TokenSource(_with_key_file(self))


def _with_key_file(oauth: OAuth) -> OAuth:
    """Add what the private key says, if it is a key file."""
    file = _texts_of(oauth.private_key.lstrip("\ufeff"))
    if not file.get("private_key"):
        return oauth
    return replace(
        oauth,
        private_key=file["private_key"],
        key_id=oauth.key_id or file.get("private_key_id", ""),
        service_account=oauth.service_account or file.get("client_email", ""),
        token_url=oauth.token_url or file.get("token_uri", ""),
    )


def _texts_of(document: str) -> dict[str, str]:
    with suppress(ValueError, RecursionError):
        return {name: value for name, value in members_of(parse_plain(document)).items() if type(value) is str}
    return {}


class _Grant:
    """A request for a token. Its fields are set before done is."""

    done = transient = False
    access = ""
    error: Exception | None = None

    def __init__(self) -> None:
        self.renew_at = time() + 2 * _TIMEOUT  # for a request whose event loop has gone

    def accept(self, token: Token) -> None:
        self.access, expiry = token.access, token.expiry or inf
        self.renew_at = expiry - min(_RENEWAL_MARGIN, (expiry - time()) / 2)


class TokenSource:
    def __init__(self, oauth: OAuth) -> None:
        self._oauth, self._refresh, self._lock = oauth, oauth.token.refresh, Lock()
        self._basic = encode_basic(f"{quote_plus(oauth.client_id)}:{quote_plus(oauth.client_secret)}")
        self._signs_for_client = bool(oauth.private_key or oauth.sign) and not oauth.service_account
        self._uses_basic = bool(oauth.client_secret) and not oauth.secret_in_body and not self._signs_for_client
        self._grants: dict[str, _Grant] = {}  # by URL and scope; a refresh token has one, under ""
        if oauth.token.access:
            grant = self._grants[""] = _Grant()
            grant.accept(oauth.token)
            grant.done = True

    def get(self, x: Exchange, scheme: Scheme, credential: Credential) -> Flow[str]:
        url, key, scopes = self._endpoint(x, scheme), "", self._oauth.scopes
        scopes = scopes.split() if isinstance(scopes, str) else scopes
        if self._oauth.token == Token():
            scopes = sorted(credential.scopes) if scopes is None else scopes
            key = " ".join([url, *scopes])
        with self._lock:
            known = self._grants.get(key)
            grant = self._grants[key] = known if known and not known.error and time() < known.renew_at else _Grant()
        if grant is not known:
            # It outlives a caller that gives up, since others wait and the answer may hold the only refresh token.
            yield partial(
                x.config.driver.spawn, self._obtain(clone(x, last=Attempt(0), fetched=()), url, scopes or (), grant)
            )
        while not grant.done:
            yield partial(x.config.driver.sleep, min(_POLL, x.deadline.left() or inf))
        x.last.transient = grant.transient
        if grant.error:
            raise grant.error
        return grant.access

    def forget(self, secret: str) -> bool:
        with self._lock:
            self._grants = {key: g for key, g in self._grants.items() if not g.done or g.access != secret}
        return True

    def secrets(self) -> Iterable[str]:
        oauth = self._oauth
        return oauth.client_secret, self._basic, self._refresh, oauth.token.refresh, oauth.password, oauth.private_key

    def _endpoint(self, x: Exchange, scheme: Scheme) -> str:
        """A declared URL gets the secret only over https, on loopback or on the caller's server."""
        own, base = self._oauth.token_url, choose_endpoint(x, True)
        text = own or (self._oauth.token.refresh and scheme.refresh_url) or scheme.token_url
        to = split_url(urljoin(f"{base.origin}{base.path}/", text)) if text else None
        if to and to.scheme in ("http", "https"):
            same_origin = is_loopback(to.hostname or "") or is_on(to, base.origin)
            if own or same_origin or to.scheme == "https":
                return to.geturl()
        raise ValueError("the API declares no https token URL, so OAuth needs a token_url")

    def _form(self, x: Exchange, url: str, scope: str) -> Flow[dict[str, str]]:
        oauth, account = self._oauth, self._oauth.service_account
        if self._refresh:
            form = {"grant_type": "refresh_token", "refresh_token": self._refresh}
        elif oauth.username:
            form = {"grant_type": "password", "username": oauth.username, "password": oauth.password}
        elif account:
            assertion = yield from self._assertion(x, account, oauth.subject or account, scope, url)
            form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
        else:
            form = {"grant_type": "client_credentials"}
        form.update(scope=scope, audience=oauth.audience, resource=oauth.resource)
        form["client_id"] = "" if self._uses_basic else oauth.client_id
        if self._signs_for_client:
            form["client_assertion"] = yield from self._assertion(x, oauth.client_id, oauth.client_id, "", url)
            form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
        elif oauth.secret_in_body:
            form["client_secret"] = oauth.client_secret
        return {**form, **oauth.params}

    def _assertion(self, x: Exchange, issuer: str, subject: str, scope: str, url: str) -> Flow[str]:
        if not issuer or not (self._oauth.private_key or self._oauth.sign):
            raise ValueError(
                "a private key goes with a client's id or a service account, and a service account needs one"
            )
        try:
            part = x.config.parts("signer/jwt")
        except TangramError:
            remedy = "declare the token URL in the source, and generate it again"
            raise ValueError(f"only the client of an API with OAuth can sign with a key; {remedy}") from None
        assertion: str = yield from part.assertion(self._oauth, issuer, subject, scope, url)
        return assertion

    def _request(self, x: Exchange, url: str, form: Mapping[str, str]) -> Request:
        to = urlsplit(url)
        headers = {"Accept": "application/json", "Content-Type": "application/x-www-form-urlencoded"}
        if self._uses_basic:
            headers["Authorization"] = "Basic " + self._basic
        request = Request(
            x.config, x.deadline, "POST", f"{to.scheme}://{to.netloc}", to.path + (to.query and "?" + to.query)
        )
        request.headers, request.content = headers, urlencode(sorted(pair for pair in form.items() if pair[1])).encode()
        request.length, request.binding, request.purpose = len(request.content), x.entry.binding, "token"
        return request

    def _obtain(self, x: Exchange, url: str, scopes: Sequence[str], grant: _Grant) -> Flow[None]:
        try:
            token = yield from self._renew(x, url, scopes, grant)
            if self._oauth.on_token:
                yield partial(self._oauth.on_token, token)
            grant.accept(token)
        except Exception as error:  # noqa: BLE001 - each waiter raises it
            grant.error = error
        except BaseException:
            grant.error = InterruptedError("the request for a token was cancelled")
            raise
        finally:
            grant.done = True

    def _renew(self, x: Exchange, url: str, scopes: Sequence[str], grant: _Grant) -> Flow[Token]:
        if not self._refresh:
            return (yield from self._post(x, url, scopes, grant))
        store = x.config.refresh_store
        with store(url, self._oauth.token.refresh) if store else nullcontext([""]) as kept:
            self._refresh = kept[0] or self._refresh
            token = yield from self._post(x, url, scopes, grant)
            self._refresh = kept[0] = token.refresh or self._refresh
        return Token(token.access, self._refresh, token.expiry)

    def _post(self, x: Exchange, url: str, scopes: Sequence[str], grant: _Grant) -> Flow[Token]:
        """No redirect is followed, since that would take the secret elsewhere."""
        x.deadline = Deadline(_TIMEOUT)
        form = yield from self._form(x, url, " ".join(scopes))
        try:
            response = yield sending(x.config, self._request(x, url, form))
            data = yield from Body(x, response).read_all(_MAX_BYTES)
        except Exception as cause:
            grant.transient = x.last.transient or is_transient(cause)
            raise
        grant.transient = has_status(TRANSIENT_STATUSES, response.status)
        if assertion := form.get("assertion") or form.get("client_assertion"):  # a refusal may quote it
            data = data.replace(assertion.encode(), b"[redacted]")
        return _parse_token(response.status, data)


def _parse_token(status: int, data: bytes) -> Token:
    """Quote only a failure's standard fields, since the rest of a body may be a token."""
    answer, life = {}, 0.0
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        answer = members_of(parse_plain(data.decode("utf-8-sig", "replace")))
        life = float(answer.get("expires_in", 0))

    def text(name: str) -> str:
        return value if type(value := answer.get(name)) is str else ""

    if status // 100 != 2 or not text("access_token"):
        reason = excerpt(f"{text('error')} {text('error_description')}") or "no access token"
        raise ValueError(f"the token endpoint answered HTTP {status}: {reason}")
    return Token(text("access_token"), text("refresh_token"), time() + life if life > 0 else None)


class _OAuthSigner(Signer):
    def from_env(self, stem: str) -> Source:
        """Return the source that the variables with this stem describe."""
        given: dict[str, Any] = {name: getenv(f"{stem}_{name.upper()}") for name in _VARIABLES}
        method, scopes = getenv(stem + "_AUTH_METHOD"), getenv(stem + "_SCOPES")

        def refuse() -> str:
            methods = "client_secret_basic, client_secret_post or, with a private key, private_key_jwt"
            raise ValueError(f"{stem}_AUTH_METHOD must be {methods}")

        if method not in ("", "client_secret_basic", "client_secret_post", given["private_key"] and "private_key_jwt"):
            return Callback(refuse)
        given.update(secret_in_body=method == "client_secret_post", scopes=scopes.split() if scopes else None)
        return OAuth(**given, token=Token(refresh=getenv(stem + "_REFRESH_TOKEN")))._source


PART = _OAuthSigner()
