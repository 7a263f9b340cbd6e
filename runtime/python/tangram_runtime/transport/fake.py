"""A transport that answers with canned replies, for testing code that uses a client."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping

from ..core.call import Call, Limits, Response
from ..core.errors import TangramError, join_some
from ..core.json import quote, write_json
from ..core.policy import names_binding
from ..core.schema_input import Encoder
from ..feature.checks import schema_failures
from ..feature.typed import simplify

Handler = Callable[[Call], Response | Awaitable[Response]]


class Fake:
    """Answers calls with canned replies, and records them. A call that has no reply fails.

    It serves sync and async clients, and replaces only the transport: validation and the policy still run.
    If it is strict, the successes given to reply are held against all of their schemas.
    """

    def __init__(self, *, strict: bool = False) -> None:
        self._strict = strict
        self._handlers: list[tuple[str, Handler]] = []
        self.calls: list[Call] = []
        """The calls that reached the fake, in order."""

    def reply(self, action: str, status: int, body: object = None, headers: Mapping[str, str] | None = None) -> None:
        """Answer every call to an action, which may be a pattern. Of the replies that match, the last set wins.

        A str is sent as text, bytes as they are, None as nothing, and anything else as JSON. It is not retried.
        A success may leave fields out and use new enum values, but the call fails if it has a value of the
        wrong type. To test how such a response is taken, use handle.
        """
        if body is None or isinstance(body, bytes):
            content_type, data = "application/octet-stream", body or b""
        elif isinstance(body, str):
            content_type, data = "text/plain; charset=utf-8", body.encode()
        else:
            content_type, data = "application/json", write_json(Encoder(Limits().depth, simplify).encode(body)).encode()
        sent = {"content-type": content_type, **{name.lower(): value for name, value in (headers or {}).items()}}

        def answer(call: Call) -> Response:
            if content_type == "application/json" and status // 100 == 2:
                self._check(call, status, data)
            return Response(status, sent, data, final=True)

        self.handle(action, answer)

    def _check(self, call: Call, status: int, data: bytes) -> None:
        if faults := [f for f in schema_failures(call._x, status, data) if self._strict or f.code == "type"]:
            message = "the fake's reply does not match the schema: " + join_some(faults, "; ")
            raise TangramError("invalid_arguments", message, call.action)

    def handle(self, action: str, answer: Handler) -> None:
        """Like reply, for an answer that depends on the call or raises. It is retried as HTTP would be."""
        self._handlers.append((action, answer))

    def send(self, call: Call) -> Response | Awaitable[Response]:
        self.calls.append(call)
        for action, answer in reversed(self._handlers):
            if names_binding(action, call.binding):
                return answer(call)
        raise LookupError(f"the fake has no reply; set one with reply({quote(call.action)}, status, body)")
