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
_SECRET_WORDS = ("auth", "cookie", "key", "token", "secret", "password", "session", "signature")
in_path = escaping(":")


def check_secrets(config: Config, api: Api) -> None:
    """Refuse a secret that would never be sent."""
    schemes = join_some(list(api.schemes)) or "none"
    if not config.credentials.keys() <= api.schemes.keys():
        message = f"{api.name} has no such security scheme as a credential was given for"
        raise bad_argument(f"{message}; its schemes are: {schemes}")
    if config.token and api.schemes and not any(scheme.token for scheme in api.schemes.values()):
        raise bad_argument(f"{api.name} takes no single token: give a credential for one of its schemes: {schemes}")


def secret_of(config: Config, api: Api, scheme: Scheme) -> str:
    """Return a scheme's secret. Options beat the environment, and in each the more specific wins."""
    basic = scheme.kind == "basic"
    value = config.credentials.get(scheme.name) or config.basic * basic or config.token * scheme.token
    if value or not config.env_credentials:
        return value
    if basic and (pair := f"{_getenv(scheme.env + '_USERNAME')}:{_getenv(scheme.env + '_PASSWORD')}") != ":":
        return pair
    return _getenv(scheme.env) or _getenv(api.token_env) * scheme.token or _getenv(scheme.other_env)


def _getenv(name: str) -> str:
    """Drop the line end that a secret read from a file often keeps."""
    return os.environ.get(name, "").rstrip("\r\n")


def encode_basic(secret: str) -> str:
    """Take a secret without a colon for a user name, as APIs with keys expect."""
    pair = secret if ":" in secret else secret + ":"
    return b2a_base64(pair.encode("utf-8", "surrogateescape"), newline=False).decode()


def _choose(x: Exchange) -> Sequence[tuple[Credential, Scheme, str]]:
    """Return the first alternative that is complete, else what there is of the first that has any value."""
    api = x.table.api
    partial: Sequence[tuple[Credential, Scheme, str]] = ()
    for alternative in x.entry.security:
        have = []
        for credential in alternative:
            scheme = api.schemes.get(credential.scheme) or Scheme()
            if value := secret_of(x.config, api, scheme):
                have.append((credential, scheme, value))
        if have and len(have) == len(alternative):
            return have
        partial = partial or have
    return partial


def add_credentials(x: Exchange, draft: Draft) -> None:
    if authorization := _undeclared_authorization(x.config, x.table.api):
        _add(x, draft, Credential("token", "header", "Authorization", ""), authorization)
    placed = set()
    for credential, scheme, secret in _choose(x):
        if (place := (credential.place, credential.wire)) not in placed:
            placed.add(place)
            value, prefix = secret.strip(), credential.prefix
            if scheme.kind == "basic":
                value, prefix = encode_basic(secret), prefix or "Basic "
            _add(x, draft, credential, prefix + value.removeprefix(prefix))


def _undeclared_authorization(config: Config, api: Api) -> str:
    """Return the header for a secret that the API has no scheme for."""
    if config.basic and not any(scheme.kind == "basic" for scheme in api.schemes.values()):
        return "Basic " + encode_basic(config.basic)
    if not api.schemes and (token := secret_of(config, api, THE_TOKEN)):
        return "Bearer " + token
    return ""


def _add(x: Exchange, draft: Draft, credential: Credential, value: str) -> None:
    if has_control(value):
        raise TangramError("invalid_arguments", f"the credential {credential.scheme} {CONTROL_FAULT}", x.action)
    draft.has_secrets = True
    _, place, wire, _ = credential
    if place == "header":
        draft.headers[wire] = value
    elif place == "cookie":
        draft.cookies.set(wire, value)
    elif place == "path":
        draft.variables[wire] = in_path(value)
    elif place == "query":
        draft.query.set(wire, value)
        draft.secret_query.append((wire, value))
    elif place == "field" and x.entry.body and (not draft.has_body or type(draft.body) is dict):
        others = {key: member for key, member in members_of(draft.body).items() if key != wire}
        draft.body, draft.has_body = {**others, wire: value}, True


def is_secret_header(name: str) -> bool:
    """Guess whether a header that the program set holds a credential."""
    name = name.lower()
    return "idempotency" not in name and any(word in name for word in _SECRET_WORDS)
