"""Which of the caller's secrets a request sends, where they go, and how they are kept out of errors."""

from __future__ import annotations

import os
from binascii import b2a_base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .call import UNSET, Config, Draft, Exchange, Given, is_secret_header
from .errors import TangramError, bad_argument
from .json import members_of
from .table import Api, Credential, Scheme
from .urls import CONTROL_FAULT, escaping, has_control

MASK = "TANGRAM0REDACTED"  # stands for a credential in a dry run; no encoding changes it
# A shorter secret is not looked for, since it is likelier to be in the text by chance than as an echo.
_MIN_IN_ERROR = 4
# These stand in for the schemes of an API that declares none of their kind.
_THE_TOKEN = Scheme({"name": "", "token": True, "in": "header", "wire": "Authorization", "prefix": "Bearer "})
_THE_BASIC = Scheme({"name": "", "kind": "basic", "in": "header", "wire": "Authorization"})
_OTHER_USER = "a credential that was given less directly may be another user's"
_in_path = escaping(":")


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
    token_url = scheme.token_url or (api.has_oauth and getenv(scheme.env + "_TOKEN_URL"))
    if not (token_url and any(getenv(scheme.env + end) for end in ("_CLIENT_ID", "_USERNAME", "_PRIVATE_KEY"))):
        return UNSET
    if scheme.env not in config.env_sources:
        config.env_sources.setdefault(scheme.env, config.parts("signer/oauth").from_env(scheme.env))
    return Given(source=config.env_sources[scheme.env], origin=scheme.env)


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


class Offer(NamedTuple):
    """A secret that a request could send, with its place."""

    given: Given
    credential: Credential
    scheme: Scheme
    is_header: bool = False  # the program has set that header itself, so there is nothing to add


def cookies_in(header: str) -> dict[str, str]:
    """Return the whole text of each cookie in a header, by its name."""
    return {text.partition("=")[0].strip(): text.strip() for text in header.split(";")}


def _header_level(x: Exchange, credential: Credential) -> int:
    """Return the level of the header that the program has set in a credential's place, or 0."""
    if credential.place == "cookie" and credential.wire in cookies_in(x.config.headers.get("Cookie", "")):
        return x.config.header_levels.get("Cookie", 0)
    return x.config.header_levels.get(credential.wire, 0) if credential.place == "header" else 0


def _offer(x: Exchange, credential: Credential, scheme: Scheme) -> list[Offer]:
    """Return what the caller has for a place, if anything."""
    given, level = given_for(x.config, x.table.api, scheme), _header_level(x, credential)
    if level > given.level or (level and not given):
        return [Offer(Given(origin="the header " + credential.wire, level=level), credential, scheme, True)]
    return [Offer(given, credential, scheme)] if given else []


def _top_level(offers: Iterable[Offer]) -> int:
    """Return the level of the most direct offer that says who the caller is, or -1."""
    return max([offer.given.level for offer in offers if not offer.scheme.modifier], default=-1)


def choose_credentials(x: Exchange) -> Sequence[Offer]:
    """Return the most direct credentials that the operation takes, what it needs beside them, and the modifiers."""
    (listed, best), usual = _listed_offers(x), _usual_offers(x)
    if (empty := x.config.empty) is not None and 0 <= _top_level(listed) < empty.level:
        raise bad_argument(f"not sent: {empty.origin} is empty, and {_OTHER_USER}", x.action)
    if len(listed) == 1 and not (usual or x.config.header_levels or x.config.basic or x.config.env_credentials):
        return listed
    top, given = _top_level(listed), _top_level(usual)
    if 0 <= top < given:
        origin = next(o.given.origin for o in usual if o.given.level == given and not o.scheme.modifier)
        fault = f"it does not take {origin}, and {_OTHER_USER}"
        raise bad_argument(f"not sent: {fault}; give one that it takes together with it", x.action)
    choice = _Choice(x)
    choice.add(best, again=True)
    choice.add([o for o in listed if o.scheme.modifier or o.given.level == top])
    if not any(scheme.kind == "basic" for scheme in x.table.api.schemes.values()):
        takes_env = max(top, given) <= 0 and not x.entry.server.host
        choice.add([o for o in _offer(x, _THE_BASIC.usual, _THE_BASIC) if o.given and (o.given.level or takes_env)])
    choice.lenient = True  # the operation has not asked for the rest, so they cannot clash
    choice.add([o for o in usual if o.scheme.modifier or (top < 0 and o.given.level == given)])
    return list(choice.chosen.values())


def _listed_offers(x: Exchange) -> tuple[list[Offer], list[Offer]]:
    """Return the offers for all the operation's alternatives, and those for the best one."""
    schemes = x.table.api.schemes
    if not schemes:
        only = _offer(x, _THE_TOKEN.usual, _THE_TOKEN)
        return only, only
    started = []
    for alternative in x.entry.security:
        if offers := [o for c in alternative for o in _offer(x, c, schemes.get(c.scheme) or Scheme({"name": ""}))]:
            started.append((offers, len(alternative)))
    if len(started) < 2:
        only = started[0][0] if started else []
        return only, only
    return [offer for offers, _ in started for offer in offers], max(started, key=lambda each: _rank(*each))[0]


def _rank(offers: list[Offer], wanted: int) -> tuple[int, ...]:
    """The most direct, then a complete one, then the one with most secrets, then with fewest in the URL."""
    in_url = sum(offer.credential.place == "query" for offer in offers)
    return _top_level(offers), len(offers) == wanted, len({offer.given.origin for offer in offers}), -in_url


def _usual_offers(x: Exchange) -> list[Offer]:
    """Return what is sent even where the operation does not list it, since documents often leave that out.

    That is what options gave, and the environment's modifiers beside another credential.
    """
    api, security, offers = x.table.api, x.entry.security, []
    if x.entry.server.host:  # another host gets only what it asks for
        return []
    for scheme in api.schemes.values():
        if not scheme.usual.place or any(c.scheme == scheme.name for together in security for c in together):
            continue
        given = given_for(x.config, api, scheme)
        is_function = callable(given.source)  # it may get its token by calling this very operation
        if given and (given.level or (scheme.modifier and security)) and (security or not is_function):
            offers.append(Offer(given, scheme.usual, scheme))
    return offers


class _Choice:
    """Gathers offers, one for each place."""

    lenient = False  # of two that are given together for one place, the first is sent

    def __init__(self, x: Exchange) -> None:
        self._x = x
        self.chosen: dict[tuple[str, str], Offer] = {}

    def add(self, offers: list[Offer], again: bool = False) -> None:
        """Add a secret that is sent already only if again is set, and never to the query."""
        for offer in sorted(offers, key=lambda offer: offer.credential.place == "query"):
            sent = any(other.given.origin == offer.given.origin for other in self.chosen.values())
            if not sent or (again and offer.credential.place != "query"):
                self._put(offer)

    def _put(self, offer: Offer) -> None:
        given, credential = offer.given, offer.credential
        place = (credential.place, credential.wire)
        other = self.chosen[place].given if place in self.chosen else None
        if not offer.is_header and _header_level(self._x, credential) >= max(given.level, 1):
            self._clash(offer, "the header " + credential.wire)
        elif other is None or given.level > other.level:
            self.chosen[place] = offer
        elif 0 < given.level == other.level and (given.value, given.source) != (other.value, other.source):
            self._clash(offer, other.origin)

    def _clash(self, offer: Offer, other: str) -> None:
        if not self.lenient:
            fault = f"{other} and {offer.given.origin} were given together, and {offer.credential.wire} holds only one"
            raise bad_argument(f"not sent: {fault}; leave one out", self._x.action)


def add_credentials(x: Exchange, draft: Draft) -> None:
    for offer in choose_credentials(x):
        draft.has_secrets = True
        if not offer.is_header and not (offer.scheme.signer and offer.scheme.signing):  # that part takes it itself
            _add(x, draft, offer, *_text(offer, value_of(x, offer.scheme, offer.given)))


def _text(offer: Offer, secret: str) -> tuple[str, str]:
    """Return what goes in the offer's place, in two parts. A prefix that the secret has is not doubled."""
    prefix, value = offer.credential.prefix, secret.strip()
    if offer.scheme.signer:
        return "", value
    if offer.scheme.kind == "basic":
        return prefix or "Basic ", encode_basic(secret)
    if offer.scheme.kind == "key" and " " in value and not value.startswith(prefix):
        return "", value  # it has a prefix of its own
    return prefix, value.removeprefix(prefix)


def _add(x: Exchange, draft: Draft, offer: Offer, prefix: str, value: str) -> None:
    credential = offer.credential
    if has_control(value):
        raise bad_argument(f"the credential {credential.scheme or 'token'} {CONTROL_FAULT}", x.action)
    place, wire, value = credential.place, credential.wire, prefix + (MASK if x.masked else value)
    if offer.scheme.signer:
        draft.signers = (*draft.signers, (x.config.parts(offer.scheme.signer), value))
    elif place == "header":
        draft.headers[wire] = value
        draft.credential_headers = (*draft.credential_headers, wire)
    elif place == "cookie":
        draft.cookies.set(wire, value)
        if _header_level(x, credential):  # it was given more directly than the header's cookie of that name
            header = (draft.headers if "Cookie" in draft.credential_headers else x.config.headers)["Cookie"]
            draft.headers["Cookie"] = "; ".join(text for name, text in cookies_in(header).items() if name != wire)
            draft.credential_headers = (*draft.credential_headers, "Cookie")
    elif place == "path":
        draft.variables[wire] = _in_path(value)
    elif place == "query":
        draft.query.set(wire, value)
        draft.secret_query.append((wire, value))
    elif place == "field" and x.entry.body and not x.link and (not draft.has_body or type(draft.body) is dict):
        others = {key: member for key, member in members_of(draft.body).items() if key != wire}
        draft.body, draft.has_body = {**others, wire: value}, True


def redactor(x: Exchange) -> Callable[[str], str]:
    """Return what removes a call's credentials from the text of an error."""
    return x.config.redactor(own_secrets(x, with_modifiers=True), _MIN_IN_ERROR)


def explained(x: Exchange, error: TangramError, cause: Exception) -> TangramError:
    """Add what a cause says to an error's message. One that quotes a credential stays out of the traceback."""
    said = str(cause) or type(cause).__name__
    text = redactor(x)(said)
    error.message, error.__cause__ = error.message + text, cause if text == said else None
    return error


def own_secrets(x: Exchange, with_modifiers: bool) -> Iterator[str]:
    """A secret may have been given with a prefix such as "Bearer", and come back without."""
    for secret in _given_secrets(x, with_modifiers):
        yield from (secret, secret.partition(" ")[2])


def _given_secrets(x: Exchange, with_modifiers: bool) -> Iterator[str]:
    """A modifier names a user, whom answers may name too."""
    config, api = x.config, x.table.api
    values = [(fetched.scheme, fetched.value) for fetched in x.fetched]
    for scheme in (*api.schemes.values(), _THE_TOKEN, _THE_BASIC):
        given = given_for(config, api, scheme)
        values.append((scheme, given.value))
        yield from given.source.secrets() if given.source else ()
        yield from config.parts(scheme.part).secrets(x) if scheme.signing or (scheme.part and given) else ()
    for scheme, value in values:
        if scheme.kind == "basic":
            yield from _basic_secrets(value)
        elif with_modifiers or not scheme.modifier:
            yield value.strip()
    if api.connector:
        yield from config.parts("signer/connector").secrets(x)
    declared = {scheme.usual.wire for scheme in api.schemes.values() if not scheme.modifier}
    headers = (*config.headers.items(), *config.default_headers().items())
    if with_modifiers:
        yield from (text for name, texts in config.extra_query.items() if is_secret_header(name) for text in texts)
    yield from (value for name, value in headers if name in declared or is_secret_header(name))


def _basic_secrets(secret: str) -> Iterator[str]:
    if secret:
        user, _, password = secret.partition(":")
        yield from (encode_basic(secret), password)
        if (len(password) < _MIN_IN_ERROR or len(user) >= 20) and "@" not in user:  # the user name is an API key
            yield user
