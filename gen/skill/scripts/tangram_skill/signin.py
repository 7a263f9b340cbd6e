"""The stored sign-in that the skill was generated with. Its file, its lock and its rules are those of tangram-gen."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any
from urllib.parse import quote_plus, urlencode

from tangram_runtime import NoBaseURLError
from tangram_runtime.core.call import choose_endpoint

from .command import CommandError
from .connection import home_folder, sign_jwt, take_lock, write_private
from .grant import ask_to_connect

if TYPE_CHECKING:
    from ssl import SSLContext

    from tangram_runtime import Options
    from tangram_runtime.core.call import Exchange
    from tangram_runtime.core.steps import Flow

Stored = dict[str, Any]

_MARGIN = 60  # seconds before its expiry that a token is replaced, or half its life if that is less
_ASSUMED_LIFETIME = 15 * 60  # of a token whose provider states none
_TIMEOUT = 60
_LONGEST_ANSWER = 1 << 20
_JWT_BEARER = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"


class SignIn:
    """Reads the file before each request, so that a refresh in another process is seen."""

    def __init__(self, files: dict[str, bytes], profile: str, tls: Callable[[], SSLContext | None]) -> None:
        self._source, self._tls = json.loads(files["assets/sign-in.json"]), tls
        folder = os.path.join(home_folder(), "connections", *(() if profile == "default" else ("profiles", profile)))
        self._stem = os.path.join(folder, self._source["id"].replace("/", "__").replace("\\", "__"))
        self.rejected = ""
        self.secrets: set[str] = set()
        try:
            self._first = self.load()
        except (OSError, ValueError) as fault:
            raise CommandError("credential_failed", f"not sent: {fault}; {ask_to_connect()}") from None
        self.base_url: str = self._first.get("baseUrl", "")
        self.certificates: dict[str, str] = self._first.get("tls", {})  # by the names of their flags

    def options(self) -> Options:
        scheme = self._first.get("scheme", "")
        sources: dict[str, Any] = {name: _Source(self, name) for name in self._first.get("others", {})}
        sources[scheme] = _Source(self, None)
        options: Options = {"token": sources.pop("", None), "credentials": sources}
        if self._source.get("tenant") and self._first.get("tenant"):
            options["settings"] = {self._source["tenant"]: self._first["tenant"]}
        return options

    def load(self) -> Stored:
        """Fails if the skill's source names a server that it did not when the token was made."""
        try:
            with open(self._stem + ".json", "rb") as file:
                stored: Stored = json.load(file)
            token = stored.get("origins") and stored.get("token", "").strip()
            origins = stored.get("origins", "") + " " + stored.get("declared", "")
            self._remember(stored)
        except (FileNotFoundError, NotADirectoryError):
            token = ""
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise ValueError(f"{self._stem}.json is damaged") from None
        if not token:
            raise ValueError("the skill uses a stored sign-in, and there is none")
        for origin in self._source.get("origins", ()):
            if not _has_origin(origins, origin):
                raise ValueError(f"the stored sign-in is for {stored['origins']}, and this skill names {origin}")
        return stored

    def _remember(self, stored: Stored) -> None:
        oauth = stored.get("oauth", {})
        found = (stored.get("token"), stored.get("refreshToken"), oauth.get("clientSecret"), _basic(oauth))
        self.secrets.update(secret for secret in found if secret)

    def current(self, origin: str) -> Stored:
        """Returns the sign-in for a request to origin. Loopback is no exception."""
        try:
            stored = self._fresh(self._bound(self.load(), origin))
        except (OSError, ValueError, RuntimeError) as fault:
            raise ValueError(f"{fault}; {ask_to_connect()}") from None
        if any(stored.get(key) != self._first.get(key) for key in ("tenant", "baseUrl", "scheme")):
            raise ValueError("the sign-in has just been replaced; call again")
        return self._bound(stored, origin)

    @staticmethod
    def _bound(stored: Stored, origin: str) -> Stored:
        if not _has_origin(stored["origins"], origin):
            raise ValueError(f"the stored sign-in is for {stored['origins']}, and is not sent to {origin}")
        return stored

    def _is_due(self, stored: Stored) -> bool:
        issued, expiry = _seconds(stored.get("createdAt")), _seconds(stored.get("expiresAt"))
        window = self._source.get("refreshSeconds")
        if expiry is None:
            window = min(_MARGIN if window is None else window, _ASSUMED_LIFETIME * 2 / 3)
            return issued is not None and issued + _ASSUMED_LIFETIME - time.time() <= window
        if window is None:
            window = _MARGIN if issued is None else max(0, min(_MARGIN, (expiry - issued) / 2))
        return bool(expiry - time.time() <= window)

    def _fresh(self, seen: Stored) -> Stored:
        """Of the processes that find the token due, one asks the provider and the others use its answer."""
        if not _renews(seen) or not (self._is_due(seen) or _secret(seen) == self.rejected):
            return seen
        with _locked(self._stem + ".lock"):
            stored = self.load()
            if (stored.get("createdAt") != seen.get("createdAt") and not _expired(stored)) or not _renews(stored):
                return stored
            try:
                stored = _renewed(stored, self._tls())
            except (OSError, ValueError) as fault:
                if _expired(stored):
                    raise ValueError(f"the token has expired and was not refreshed: {fault}") from None
                return stored  # it may still work, and the next call tries again
            self._remember(stored)
            write_private(self._stem + ".json", stored)
            return stored


class _Source:
    """The runtime's source of the token, or of the secret for another scheme that goes with it."""

    def __init__(self, sign_in: SignIn, other: str | None) -> None:
        self._sign_in, self._other = sign_in, other

    def get(self, x: Exchange, *_: object) -> Flow[str]:
        yield from ()
        try:
            origin = choose_endpoint(x, True).origin
        except NoBaseURLError:
            return "[redacted]"  # rendering fails next, with the same error and its remedy
        stored = self._sign_in.current(origin)
        return _secret(stored) if self._other is None else str(stored.get("others", {}).get(self._other, ""))

    def forget(self, secret: str) -> bool:
        if self._other is None:
            self._sign_in.rejected = secret
            with suppress(OSError, ValueError):
                stored = self._sign_in.load()
                return _renews(stored) or _secret(stored) != secret
        return False

    def secrets(self) -> set[str]:
        return self._sign_in.secrets.copy()


def _secret(stored: Stored) -> str:
    return str(stored.get("prefix", "") + stored["token"])


def _renews(stored: Stored) -> bool:
    return "oauth" in stored and (bool(stored.get("refreshToken")) or stored.get("flow") == "clientCredentials")


def _expired(stored: Stored) -> bool:
    expiry = _seconds(stored.get("expiresAt"))
    return expiry is not None and expiry <= time.time()


def _seconds(text: object) -> float | None:
    try:
        return datetime.fromisoformat(str(text).replace("Z", "+00:00")).timestamp()
    except ValueError:
        return None


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="microseconds")


def _has_origin(origins: str, origin: str) -> bool:
    def plain(text: str) -> str:
        return text.removesuffix(":443" if text.startswith("https:") else ":80")

    return plain(origin.lower()) in map(plain, origins.split())


@contextmanager
def _locked(path: str) -> Iterator[None]:
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
    try:
        take_lock(descriptor)
        yield
    finally:
        os.close(descriptor)


def _basic(oauth: Stored) -> str:
    from base64 import b64encode

    if not oauth.get("clientSecret") or oauth.get("secretInBody"):
        return ""
    return b64encode(f"{quote_plus(oauth['clientId'])}:{quote_plus(oauth['clientSecret'])}".encode()).decode()


def _assertion(oauth: Stored, url: str) -> str:
    issued, client = int(time.time()) - 10, oauth["clientId"]  # early, for a server whose clock is behind
    claims = {"iss": client, "sub": client, "aud": url, "iat": issued, "exp": issued + 300, "jti": os.urandom(16).hex()}
    return sign_jwt(oauth["privateKey"], oauth.get("keyId", ""), claims)


def _renewed(stored: Stored, tls: SSLContext | None) -> Stored:
    """Asks the token endpoint that was stored at sign-in."""
    oauth, basic = stored["oauth"], _basic(stored["oauth"])
    url = oauth["token_endpoint"]
    if stored.get("flow") == "clientCredentials":
        scope = " ".join(oauth.get("scopes", ()))
        form = {"grant_type": "client_credentials", "scope": scope, "audience": oauth.get("audience")}
    else:
        url = oauth.get("refresh_endpoint", url)
        form = {"grant_type": "refresh_token", "refresh_token": stored["refreshToken"]}
    form["resource"] = oauth.get("resource")
    if not basic:
        form.update(client_id=oauth.get("clientId"), client_secret=oauth.get("clientSecret"))
    if oauth.get("privateKey"):
        form.update(client_assertion_type=_JWT_BEARER, client_assertion=_assertion(oauth, url))
    status, answer = _post(url, {name: value for name, value in form.items() if value}, basic, tls)
    if status // 100 != 2 or answer.get("error") or not isinstance(answer.get("access_token"), str):
        reason = f"{answer.get('error', 'with no token')} {answer.get('error_description', '')}"
        if assertion := form.get("client_assertion"):
            reason = reason.replace(assertion, "[redacted]")
        raise ValueError(f"the token endpoint answered {status} {reason.strip()}")
    now = time.time()
    renewed = {**stored, "token": answer["access_token"], "createdAt": _timestamp(now)}
    for ours, theirs in (("refreshToken", "refresh_token"), ("scope", "scope")):
        if answer.get(theirs) and isinstance(answer[theirs], str):
            renewed[ours] = answer[theirs]
    renewed.pop("expiresAt", None)
    with suppress(KeyError, TypeError, ValueError, OverflowError):  # the new refresh token must be kept in any case
        if life := float(answer["expires_in"]):
            renewed["expiresAt"] = _timestamp(now + life)
    return renewed


def _post(url: str, form: dict[str, Any], basic: str, tls: SSLContext | None) -> tuple[int, Stored]:
    """An opener with only these handlers follows no redirect, which would take the secrets elsewhere."""
    from http.client import HTTPException
    from urllib import request
    from urllib.parse import parse_qsl, urlsplit

    from tangram_runtime.core.urls import is_loopback

    opener = request.OpenerDirector()
    proxies: dict[str, str] | None = {} if is_loopback(urlsplit(url).hostname or "") else None
    handlers = (request.ProxyHandler(proxies), request.HTTPHandler(), request.HTTPSHandler(context=tls))
    for handler in (*handlers, request.UnknownHandler()):
        opener.add_handler(handler)
    headers = {"Accept": "application/json", "User-Agent": "tangram-python"}
    headers.update({"Authorization": "Basic " + basic} if basic else {})
    try:
        with opener.open(request.Request(url, urlencode(form).encode(), headers), timeout=_TIMEOUT) as response:
            status, body = response.status, response.read(_LONGEST_ANSWER)
    except HTTPException as fault:
        raise OSError(f"the token endpoint's answer cannot be read: {type(fault).__name__}") from None
    try:
        answer = json.loads(body)
    except ValueError:
        answer = dict(parse_qsl(body.decode(errors="replace")))  # some providers answer with a form
    return status, answer if isinstance(answer, dict) else {}
