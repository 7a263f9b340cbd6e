"""Removing credentials from what an error holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote_plus

from .credentials import THE_TOKEN, encode_basic, in_path, is_secret_header, secret_of
from .escape import cookie_octets, strictly
from .json import quote

if TYPE_CHECKING:
    from .client import Exchange

_MIN_SECRET = 4  # a shorter one is not looked for in a text, which it would only garble


def redactor(x: Exchange) -> Callable[[str], str]:
    """Return what removes a call's credentials from a text, in every form in which they could come back."""
    texts = {form for secret in _secrets(x) if len(secret) >= _MIN_SECRET for form in _forms(secret)}
    if not texts:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text)))))
    return lambda text: pattern.sub("[redacted]", text)


def _secrets(x: Exchange) -> Iterator[str]:
    config, api = x.config, x.table.api
    yield from _with_last_word(secret_of(config, api, THE_TOKEN))
    yield from _basic_secrets(config.basic)
    for scheme in api.schemes.values():
        value = secret_of(config, api, scheme)
        yield from _basic_secrets(value) if scheme.kind == "basic" else _with_last_word(value.strip())
    if api.connector:
        from .connector import derived_secrets

        yield from derived_secrets(x)
    if x.has_sources:
        yield from _sourced_secrets(x)
    for name, value in (*config.headers.items(), *config.default_headers().items()):
        if is_secret_header(name):
            yield from _with_last_word(value)


def _sourced_secrets(x: Exchange) -> Iterator[str]:
    from .sources import source_of

    for scheme, value, _, _ in x.fetched:
        yield from _basic_secrets(value) if scheme.kind == "basic" else _with_last_word(value)
    for scheme in (*x.table.api.schemes.values(), THE_TOKEN):
        if source := source_of(x, scheme):
            yield from source.secrets()


def _with_last_word(value: str) -> tuple[str, str]:
    """A secret may have been given with its prefix, and come back without."""
    return value, value.rpartition(" ")[2]


def _basic_secrets(secret: str) -> Iterator[str]:
    if secret:
        user, _, password = secret.partition(":")
        yield from (encode_basic(secret), password)
        if len(password) < _MIN_SECRET or len(user) >= 20:  # the user name is an API key
            yield user


def _forms(secret: str) -> tuple[str, ...]:
    quoted = quote(secret)[1:-1]
    encoded = (strictly(secret), in_path(secret), cookie_octets(secret), quote_plus(secret, errors="replace"))
    return (secret, quoted, quoted.replace("/", "\\/"), *encoded)
