"""Removing the caller's own credentials from answers, for an agent."""

from __future__ import annotations

import re

from ..core.call import Exchange, Headers, Response
from ..core.request_credentials import own_secrets
from ..core.response import Body
from ..core.steps import Flow
from .secrets import Redactor, replace_spans

_MIN_IN_ANSWER = 8  # a shorter secret is likelier to be in the text by chance than as an echo
_MAX_ESCAPE_BYTES = 32  # what layers of escapes can make of one byte


def redacted_body(x: Exchange, response: Response) -> Body:
    """Return the body of a response, and take the credentials out of it and of the headers."""
    redact = Redactor(own_secrets(x, with_modifiers=False), _MIN_IN_ANSWER)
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
