"""Credentials that are fetched when a request needs them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .binding import Credential
from .credentials import THE_TOKEN, choose_credentials, getenv, secret_of
from .errors import TangramError
from .steps import Ask, Flow

if TYPE_CHECKING:
    from .client import Exchange
    from .table import Scheme


class Source(Protocol):
    def get(self, x: Exchange, scheme: Scheme, credential: Credential, /) -> Flow[str]: ...

    def forget(self, secret: str, /) -> bool:
        """Drop a secret that the server has rejected, and report whether another can be had."""
        ...

    def secrets(self) -> Iterable[str]:
        """Return what else must stay out of errors."""
        ...


class Callback:
    def __init__(self, function: Callable[[], str | Awaitable[str]]) -> None:
        self._function = function

    def get(self, *_: object) -> Flow[str]:
        secret: str = yield Ask(self._function)
        return secret

    def forget(self, _: str) -> bool:
        return False

    def secrets(self) -> Iterable[str]:
        return ()


class Fetched(NamedTuple):
    """A secret that a source gave to a call."""

    scheme: Scheme
    value: str
    source: Source
    attempt: int


def source_of(x: Exchange, scheme: Scheme) -> Source | None:
    """Return None if the scheme's secret is fixed or missing."""
    config = x.config
    if scheme.name and scheme.name in config.sources:
        return config.sources[scheme.name]
    if config.credentials.get(scheme.name):
        return None
    if scheme.token and "" in config.sources:
        return config.sources[""]
    if not (scheme.token_url and config.env_credentials) or secret_of(config, x.table.api, scheme):
        return None
    if not (client_id := getenv(scheme.env + "_CLIENT_ID")):
        return None
    from .oauth import OAuth, Token, TokenSource

    token = Token(refresh=getenv(scheme.env + "_REFRESH_TOKEN"))
    oauth = OAuth(client_id=client_id, client_secret=getenv(scheme.env + "_CLIENT_SECRET"), token=token)
    return config.env_sources.setdefault(scheme.env, TokenSource(oauth))


def fetch_credentials(x: Exchange) -> Flow[None]:
    """Ask the sources of the credentials that the attempt will send."""
    api, unplaced = x.table.api, Credential("", "", "", "")
    secrets = [value["name"] for value in api.connector.get("values", {}).values() if value.get("secret")]
    wanted = [(unplaced, api.schemes[name]) for name in secrets] if api.schemes else [(unplaced, THE_TOKEN)]
    wanted += [(credential, scheme) for credential, scheme, _ in choose_credentials(x)]
    for credential, scheme in wanted:
        if source := source_of(x, scheme):
            yield from x.stage("credentials", _fetch(x, source, scheme, credential))


def _fetch(x: Exchange, source: Source, scheme: Scheme, credential: Credential) -> Flow[None]:
    try:
        value: object = yield from source.get(x, scheme, credential)
        if not isinstance(value, str) or not value.strip():
            raise ValueError("it is empty" if isinstance(value, str) else "it is not a string")
    except Exception as cause:  # noqa: BLE001 - a callback may raise anything
        said = str(cause) or type(cause).__name__
        text = x.redact(said)
        error = TangramError("credential_failed", "not sent: getting a credential failed: " + text, x.action)
        raise error from (cause if text == said else None)
    x.fetched = (*x.fetched, Fetched(scheme, value.strip(), source, x.last.number))
