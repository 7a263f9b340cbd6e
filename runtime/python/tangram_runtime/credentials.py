"""Choosing credentials and adding them to a request."""

from __future__ import annotations

import os
from binascii import b2a_base64
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .binding import Credential
from .errors import TangramError, bad_argument, join_some
from .escape import CONTROL_FAULT, escaping, has_control
from .table import Api, Scheme
from .value import members_of

if TYPE_CHECKING:
    from .client import Exchange
    from .options import Config
    from .render import Draft

THE_TOKEN = Scheme(token=True)
MASK = "TANGRAM0REDACTED"  # stands for a credential in a dry run; no encoding changes it
_SECRET_WORDS = ("auth", "cookie", "key", "token", "secret", "password", "session", "signature")
in_path = escaping(":")


def check_secrets(config: Config, api: Api) -> None:
    """Refuse a secret that would never be sent."""
    schemes = join_some(list(api.schemes)) or "none"
    if not config.credentials.keys() | (config.sources.keys() - {""}) <= api.schemes.keys():
        message = f"{api.name} has no such security scheme as a credential was given for"
        raise bad_argument(f"{message}; its schemes are: {schemes}")
    if (
        (config.token or "" in config.sources)
        and api.schemes
        and not any(scheme.token for scheme in api.schemes.values())
    ):
        raise bad_argument(f"{api.name} takes no single token: give a credential for one of its schemes: {schemes}")


def secret_of(config: Config, api: Api, scheme: Scheme) -> str:
    """Return a scheme's secret. Options beat the environment, and in each the more specific wins."""
    basic = scheme.kind == "basic"
    value = config.credentials.get(scheme.name) or config.basic * basic or config.token * scheme.token
    if value or not config.env_credentials:
        return value
    if basic and (pair := f"{getenv(scheme.env + '_USERNAME')}:{getenv(scheme.env + '_PASSWORD')}") != ":":
        return pair
    return getenv(scheme.env) or getenv(api.token_env) * scheme.token or getenv(scheme.other_env)


def secret_for(x: Exchange, scheme: Scheme) -> str:
    """Return the secret that a call sends, or a stand-in for one that has yet to be fetched."""
    if x.has_sources:
        from .sources import source_of

        if source_of(x, scheme):
            return next((fetched.value for fetched in reversed(x.fetched) if fetched.scheme == scheme), MASK)
    return secret_of(x.config, x.table.api, scheme)


def getenv(name: str) -> str:
    """Drop the line end that a secret read from a file often keeps."""
    return os.environ.get(name, "").rstrip("\r\n")


def encode_basic(secret: str) -> str:
    """Take a secret without a colon for a user name, as APIs with keys expect."""
    pair = secret if ":" in secret else secret + ":"
    return b2a_base64(pair.encode("utf-8", "surrogateescape"), newline=False).decode()


def choose_credentials(x: Exchange) -> Sequence[tuple[Credential, Scheme, str]]:
    """Return the first alternative that is complete, else what there is of the first that has any value."""
    api = x.table.api
    partial: Sequence[tuple[Credential, Scheme, str]] = ()
    for alternative in x.entry.security:
        have = []
        for credential in alternative:
            scheme = api.schemes.get(credential.scheme) or Scheme()
            if value := secret_for(x, scheme):
                have.append((credential, scheme, value))
        if have and len(have) == len(alternative):
            return have
        partial = partial or have
    return partial


def add_credentials(x: Exchange, draft: Draft) -> None:
    prefix, value = _undeclared_authorization(x)
    if value:
        _add(x, draft, Credential("token", "header", "Authorization", ""), prefix, value)
    placed = set()
    for credential, scheme, secret in choose_credentials(x):
        if (place := (credential.place, credential.wire)) not in placed:
            placed.add(place)
            value, prefix = secret.strip(), credential.prefix
            if scheme.kind == "basic":
                value, prefix = encode_basic(secret), prefix or "Basic "
            _add(x, draft, credential, prefix, value.removeprefix(prefix))


def _undeclared_authorization(x: Exchange) -> tuple[str, str]:
    """Return the header's prefix and value for a secret that the API has no scheme for."""
    schemes = x.table.api.schemes
    if x.config.basic and not any(scheme.kind == "basic" for scheme in schemes.values()):
        return "Basic ", encode_basic(x.config.basic)
    return "Bearer ", "" if schemes else secret_for(x, THE_TOKEN)


def _add(x: Exchange, draft: Draft, credential: Credential, prefix: str, value: str) -> None:
    if has_control(value):
        raise TangramError("invalid_arguments", f"the credential {credential.scheme} {CONTROL_FAULT}", x.action)
    draft.has_secrets = True
    place, wire, value = credential.place, credential.wire, prefix + (MASK if x.masked else value)
    if place == "header":
        draft.headers[wire] = value
    elif place == "cookie":
        draft.cookies.set(wire, value)
    elif place == "path":
        draft.variables[wire] = in_path(value)
    elif place == "query":
        draft.query.set(wire, value)
        draft.secret_query.append((wire, value))
    elif place == "field" and x.entry.body and not x.link and (not draft.has_body or type(draft.body) is dict):
        others = {key: member for key, member in members_of(draft.body).items() if key != wire}
        draft.body, draft.has_body = {**others, wire: value}, True


def is_secret_header(name: str) -> bool:
    """Guess whether a header that the program set holds a credential."""
    name = name.lower()
    return "idempotency" not in name and any(word in name for word in _SECRET_WORDS)
