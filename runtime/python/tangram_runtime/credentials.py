"""The secrets that options and the environment give, and which of them fills a scheme."""

from __future__ import annotations

import os
from binascii import b2a_base64
from typing import TYPE_CHECKING, NamedTuple

from .errors import bad_argument, join_some

if TYPE_CHECKING:
    from .client import Exchange
    from .options import Config
    from .sources import Source
    from .table import Api, Scheme

MASK = "TANGRAM0REDACTED"  # stands for a credential in a dry run; no encoding changes it
_SECRET_WORDS = ("auth", "cookie", "key", "token", "secret", "password", "session", "signature")


class Given(NamedTuple):
    """A credential's value, or the source that gives it. It is false if it has neither."""

    value: str = ""
    source: Source | None = None
    origin: str = ""  # the option or the variable that gave it
    level: int = 0  # 0 for the environment, 1 for a client, and one more for each derived client

    def __bool__(self) -> bool:
        return bool(self.value or self.source)


UNSET = Given()


def check_secrets(config: Config, api: Api) -> None:
    """Refuse a secret that would never be sent."""
    schemes = join_some(list(api.schemes)) or "none"
    if not config.credentials.keys() <= api.schemes.keys():
        message = f"{api.name} has no such security scheme as a credential was given for"
        raise bad_argument(f"{message}; its schemes are: {schemes}")
    if config.token and api.schemes and not any(scheme.token for scheme in api.schemes.values()):
        raise bad_argument(f"{api.name} takes no single token: give a credential for one of its schemes: {schemes}")
    if config.gateway:  # it beats the credentials of earlier options
        headers = [
            Given("set", None, "the header " + k, v) for k, v in config.header_levels.items() if is_secret_header(k)
        ]
        for given in (config.token, config.basic, *config.credentials.values(), *headers):
            if given and given.level == config.level:
                fault = f"a gateway calls with its own credentials, so {given.origin} would not be sent"
                raise bad_argument(fault + "; leave it out")


def given_for(config: Config, api: Api, scheme: Scheme) -> Given:
    """Return a scheme's secret: the one given most directly, and of those the most specific."""
    found = config.credentials.get(scheme.name, UNSET)
    if scheme.kind == "basic" and config.basic and (config.basic.level > found.level or not found):
        found = config.basic
    if scheme.token and config.token and (config.token.level > found.level or not found):
        found = config.token
    return found if found or not config.env_credentials else _from_env(config, api, scheme)


def _from_env(config: Config, api: Api, scheme: Scheme) -> Given:
    if scheme.kind == "basic" and (stem := scheme.env or api.basic_env):
        pair = f"{getenv(stem + '_USERNAME')}:{getenv(stem + '_PASSWORD')}"
        if pair != ":":
            return Given(pair, origin=stem)
    for name in (scheme.env, api.token_env * scheme.token, scheme.other_env):
        if name and (value := getenv(name)):
            return Given(value, origin=name)
    if not (scheme.token_url and (client_id := getenv(scheme.env + "_CLIENT_ID"))):
        return UNSET
    if scheme.env not in config.env_sources:
        from .oauth import OAuth, Token, TokenSource

        token = Token(refresh=getenv(scheme.env + "_REFRESH_TOKEN"))
        oauth = OAuth(client_id=client_id, client_secret=getenv(scheme.env + "_CLIENT_SECRET"), token=token)
        config.env_sources.setdefault(scheme.env, TokenSource(oauth))
    return Given(source=config.env_sources[scheme.env], origin=scheme.env)


def secret_for(x: Exchange, scheme: Scheme) -> str:
    """Return the secret that a call sends, or a stand-in for one that has yet to be fetched."""
    return value_of(x, scheme, given_for(x.config, x.table.api, scheme))


def value_of(x: Exchange, scheme: Scheme, given: Given) -> str:
    if given.source is None:
        return given.value
    return next((fetched.value for fetched in reversed(x.fetched) if fetched.scheme == scheme), MASK)


def getenv(name: str) -> str:
    """Drop the line end that a secret read from a file often keeps."""
    return os.environ.get(name, "").rstrip("\r\n")


def encode_basic(secret: str) -> str:
    """Take a secret without a colon for a user name, as APIs with keys expect."""
    pair = secret if ":" in secret else secret + ":"
    return b2a_base64(pair.encode("utf-8", "surrogateescape"), newline=False).decode()


def is_secret_header(name: str) -> bool:
    """Guess whether a header that the program set holds a credential."""
    name = name.lower()
    return "idempotency" not in name and any(word in name for word in _SECRET_WORDS)
