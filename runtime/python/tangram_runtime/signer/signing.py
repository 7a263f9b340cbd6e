"""What the parts that a scheme's signing configures have in common."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ..core.call import Exchange
from ..core.request_credentials import choose_credentials, getenv, given_for, value_of
from ..core.table import Scheme


def variable(x: Exchange, name: str) -> str:
    """Return "" unless the client reads the environment."""
    return getenv(name).strip() if x.config.env_credentials else ""


def setting(x: Exchange, signing: Mapping[str, Any], name: str) -> str:
    """Return what an option or the environment gives for one of a part's settings."""
    return x.config.settings.get(name, "").strip() or variable(x, signing["settings"][name])


def chosen_secret(x: Exchange, scheme: Scheme) -> str:
    """Return a scheme's secret, or "" if the call does not use it."""
    offers = (offer for offer in choose_credentials(x) if offer.scheme is scheme and not offer.is_header)
    return next((value_of(x, scheme, offer.given).strip() for offer in offers), "")


def known_secrets(x: Exchange, part: str) -> Iterator[tuple[Scheme, str]]:
    """Yield each scheme of a part with what the call has for it: given, which may be "", or fetched."""
    for scheme in x.table.api.schemes.values():
        if scheme.signing.get("part") == part:
            yield scheme, given_for(x.config, x.table.api, scheme).value.strip()
            yield from ((scheme, fetched.value) for fetched in x.fetched if fetched.scheme is scheme)
