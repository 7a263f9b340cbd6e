"""Credentials that are fetched when a request needs them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .binding import Credential
from .credentials import given_for
from .errors import TangramError
from .security import choose_credentials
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

    def __call__(self) -> object:
        return self._function()

    def get(self, *_: object) -> Flow[str]:
        secret: str = yield Ask(self)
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


def fetch_credentials(x: Exchange) -> Flow[None]:
    """Ask the sources of the credentials that the attempt will send."""
    api, unplaced = x.table.api, Credential("", "", "", "")
    values = api.connector.get("values", {}).values()
    templated = [api.schemes[value["name"]] for value in values if value.get("secret")]
    wanted = [(given_for(x.config, api, scheme), scheme, unplaced) for scheme in templated]
    wanted += [(offer.given, offer.scheme, offer.credential) for offer in choose_credentials(x)]
    for given, scheme, credential in wanted:
        if given.source:
            yield from x.stage("credentials", _fetch(x, given.source, scheme, credential))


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
