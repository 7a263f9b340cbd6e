"""Removing a call's own credentials from its errors and, for an agent, from its answers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .credentials import encode_basic, given_for, is_secret_header
from .response import Body
from .security import THE_BASIC, THE_TOKEN
from .spellings import Redactor, replace_spans
from .steps import Flow
from .transport import Headers, Response

if TYPE_CHECKING:
    from .client import Exchange

# A shorter secret is not looked for, since it is likelier to be in the text by chance than as an echo.
_MIN_IN_ERROR, _MIN_IN_ANSWER = 4, 8
_MAX_ESCAPE_BYTES = 32  # what layers of escapes can make of one byte


def redactor(x: Exchange) -> Callable[[str], str]:
    """Return what removes a call's credentials from the text of an error."""
    return Redactor(_own_secrets(x, with_modifiers=True), _MIN_IN_ERROR)


def _own_secrets(x: Exchange, with_modifiers: bool) -> Iterator[str]:
    """A secret may have been given with a prefix such as "Bearer", and come back without."""
    for secret in _given_secrets(x, with_modifiers):
        yield from (secret, secret.partition(" ")[2])


def _given_secrets(x: Exchange, with_modifiers: bool) -> Iterator[str]:
    """A modifier names a user, whom answers may name too."""
    config, api = x.config, x.table.api
    values = [(fetched.scheme, fetched.value) for fetched in x.fetched]
    for scheme in (*api.schemes.values(), THE_TOKEN, THE_BASIC):
        given = given_for(config, api, scheme)
        values.append((scheme, given.value))
        yield from given.source.secrets() if given.source else ()
    for scheme, value in values:
        if scheme.kind == "basic":
            yield from _basic_secrets(value)
        elif with_modifiers or not scheme.modifier:
            yield value.strip()
    if api.connector:
        from .connector import derived_secrets

        yield from derived_secrets(x)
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


def redacted_body(x: Exchange, response: Response) -> Body:
    """Return the body of a response, and take the credentials out of it and of the headers."""
    redact = Redactor(_own_secrets(x, with_modifiers=False), _MIN_IN_ANSWER)
    if not redact.needles:
        return Body(x, response)
    response.headers = Headers((name, redact(value)) for name, value in response.headers.items())
    return _RedactedBody(x, response, redact)


class _RedactedBody(Body):
    """Removes secrets as they pass. It holds back only an unfinished word, so events and lines are not delayed."""

    def __init__(self, x: Exchange, response: Response, redact: Redactor) -> None:
        super().__init__(x, response)
        self._redact, self._held = redact, b""
        self._longest = _MAX_ESCAPE_BYTES * max(map(len, redact.needles))  # no spelling is longer
        marks = re.escape(bytes(set(b"".join(redact.needles))))
        self._word = re.compile(rb"(?:[\w\\%&#;" + marks + rb"]|(?:\n\r?|\r)(?=[\w+/-]{60}))*")  # read backwards

    def read(self) -> Flow[bytes]:
        while piece := (yield from super().read()):
            self._held += piece
            if ready := self._release(self._last_word()):
                return ready
        return self._release(len(self._held))

    def _last_word(self) -> int:
        """Return where the unfinished word starts or, in a very long one, where a secret could still start."""
        word = self._word.match(self._held[: -2 * self._longest - 1 : -1])
        size = word.end() if word else 0
        return len(self._held) - (self._longest if size + 62 >= 2 * self._longest else size)

    def _release(self, end: int) -> bytes:
        """Return what comes before end, short of a secret that reaches over it."""
        spans = self._redact.find(self._held) if end else []
        while spans and spans[-1][1] > end:
            end = min(end, spans.pop()[0])
        ready, self._held = self._held[:end], self._held[end:]
        return replace_spans(ready, spans)
