"""Credentials that are fetched when a request needs them."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable

from ..core.call import Exchange, Fetched, Source, stage
from ..core.errors import TangramError
from ..core.request_credentials import choose_credentials, explained, given_for
from ..core.steps import Flow
from ..core.table import Credential, Scheme


class Callback:
    """The source of a secret that a function gives."""

    def __init__(self, function: Callable[[], str | Awaitable[str]]) -> None:
        self._function = function

    def __call__(self) -> object:
        return self._function()

    def get(self, *_: object) -> Flow[str]:
        secret: str = yield self
        return secret

    def forget(self, _: str) -> bool:
        return False

    def secrets(self) -> Iterable[str]:
        return ()


def fetch_credentials(x: Exchange) -> Flow[None]:
    """Ask the sources of the credentials that the attempt will send."""
    api = x.table.api
    values = api.connector.get("values", {}).values()
    templated = [api.schemes[value["name"]] for value in values if value.get("secret")]
    wanted = [(given_for(x.config, api, scheme), scheme, scheme.usual) for scheme in templated]
    wanted += [(offer.given, offer.scheme, offer.credential) for offer in choose_credentials(x)]
    for given, scheme, credential in wanted:
        if given.source:
            yield from stage(x, "credentials", _fetch(x, given.source, scheme, credential))
    for scheme in api.schemes.values():
        if "login" in scheme.signing:
            yield from x.config.parts(scheme.part).log_in(x, scheme)


def _fetch(x: Exchange, source: Source, scheme: Scheme, credential: Credential) -> Flow[None]:
    try:
        value: object = yield from source.get(x, scheme, credential)
        if not isinstance(value, str) or not value.strip():
            raise ValueError("it is empty" if isinstance(value, str) else "it is not a string")
    except Exception as cause:  # noqa: BLE001 - a callback may raise anything
        error = TangramError("credential_failed", "not sent: getting a credential failed: ", x.action)
        raise explained(x, error, cause) from error.__cause__
    x.fetched = (*x.fetched, Fetched(scheme, value.strip(), source, x.last.number))
