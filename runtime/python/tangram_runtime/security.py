"""Choosing among an operation's credentials, and adding them to a request."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .binding import Credential
from .credentials import MASK, Given, encode_basic, given_for, value_of
from .errors import TangramError
from .escape import CONTROL_FAULT, escaping, has_control
from .table import Scheme
from .value import members_of

if TYPE_CHECKING:
    from .client import Exchange
    from .render import Draft

# These stand in for the schemes of an API that declares none of their kind.
THE_TOKEN = Scheme(token=True, usual=Credential("", "header", "Authorization", "Bearer "))
THE_BASIC = Scheme(kind="basic", usual=Credential("", "header", "Authorization", ""))
_in_path = escaping(":")


class Offer(NamedTuple):
    """A secret that a request could send, with its place."""

    given: Given
    credential: Credential
    scheme: Scheme
    is_header: bool = False  # the program has set that header itself, so there is nothing to add


def _header_level(x: Exchange, credential: Credential) -> int:
    """Return the level of the header that the program has set in a credential's place, or 0."""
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
    if len(listed) == 1 and not (usual or x.config.header_levels or x.config.basic or x.config.env_credentials):
        return listed
    top, given = _top_level(listed), _top_level(usual)
    if 0 <= top < given:
        origin = next(o.given.origin for o in usual if o.given.level == given and not o.scheme.modifier)
        message = (
            f"not sent: it does not take {origin}, and a credential that was given less directly may be another user's"
        )
        raise TangramError("invalid_arguments", message + "; give one that it takes together with it", x.action)
    choice = _Choice(x)
    choice.add(best, again=True)
    choice.add([o for o in listed if o.scheme.modifier or o.given.level == top])
    if not any(scheme.kind == "basic" for scheme in x.table.api.schemes.values()):
        takes_env = max(top, given) <= 0 and not x.entry.server.host
        choice.add([o for o in _offer(x, THE_BASIC.usual, THE_BASIC) if o.given and (o.given.level or takes_env)])
    choice.lenient = True  # the operation has not asked for the rest, so they cannot clash
    choice.add([o for o in usual if o.scheme.modifier or (top < 0 and o.given.level == given)])
    return list(choice.chosen.values())


def _listed_offers(x: Exchange) -> tuple[list[Offer], list[Offer]]:
    """Return the offers for all the operation's alternatives, and those for the best one."""
    schemes = x.table.api.schemes
    if not schemes:
        only = _offer(x, THE_TOKEN.usual, THE_TOKEN)
        return only, only
    started = []
    for alternative in x.entry.security:
        if offers := [o for c in alternative for o in _offer(x, c, schemes.get(c.scheme) or Scheme())]:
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
            raise TangramError("invalid_arguments", f"not sent: {fault}; leave one out", self._x.action)


def add_credentials(x: Exchange, draft: Draft) -> None:
    for offer in choose_credentials(x):
        draft.has_secrets = True
        if not offer.is_header:
            _add(x, draft, offer.credential, *_text(offer, value_of(x, offer.scheme, offer.given)))


def _text(offer: Offer, secret: str) -> tuple[str, str]:
    """Return what goes in the offer's place, in two parts. A prefix that the secret has is not doubled."""
    prefix, value = offer.credential.prefix, secret.strip()
    if offer.scheme.kind == "basic":
        return prefix or "Basic ", encode_basic(secret)
    if offer.scheme.kind == "key" and " " in value and not value.startswith(prefix):
        return "", value  # it has a prefix of its own
    return prefix, value.removeprefix(prefix)


def _add(x: Exchange, draft: Draft, credential: Credential, prefix: str, value: str) -> None:
    if has_control(value):
        message = f"the credential {credential.scheme or 'token'} {CONTROL_FAULT}"
        raise TangramError("invalid_arguments", message, x.action)
    place, wire, value = credential.place, credential.wire, prefix + (MASK if x.masked else value)
    if place == "header":
        draft.headers[wire] = value
        draft.beaten_headers = (*draft.beaten_headers, wire)
    elif place == "cookie":
        draft.cookies.set(wire, value)
    elif place == "path":
        draft.variables[wire] = _in_path(value)
    elif place == "query":
        draft.query.set(wire, value)
        draft.secret_query.append((wire, value))
    elif place == "field" and x.entry.body and not x.link and (not draft.has_body or type(draft.body) is dict):
        others = {key: member for key, member in members_of(draft.body).items() if key != wire}
        draft.body, draft.has_body = {**others, wire: value}, True
