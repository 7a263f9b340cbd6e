"""A transport for testing code that uses a client."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping

from .codec import Encoder
from .json import quote, write_json
from .limits import Limits
from .policy import names_binding
from .transport import Call, Response

Handler = Callable[[Call], Response | Awaitable[Response]]


class Fake:
    """Answers calls with canned replies, and records them. A call that has no reply fails.

    It serves sync and async clients, and replaces only the transport: validation and the policy still run.
    """

    def __init__(self) -> None:
        self._handlers: list[tuple[str, Handler]] = []
        self.calls: list[Call] = []
        """The calls that reached the fake, in order."""

    def reply(self, action: str, status: int, body: object = None, headers: Mapping[str, str] | None = None) -> None:
        """Answer every call to an action, which may be a pattern. Of the replies that match, the last set wins.

        A str is sent as text, bytes as they are, None as nothing, and anything else as JSON.
        """
        if body is None or isinstance(body, bytes):
            content_type, data = "application/octet-stream", body or b""
        elif isinstance(body, str):
            content_type, data = "text/plain; charset=utf-8", body.encode()
        else:
            content_type, data = "application/json", write_json(Encoder(Limits().depth).encode(body)).encode()
        sent = {"content-type": content_type, **{name.lower(): value for name, value in (headers or {}).items()}}
        self.handle(action, lambda _: Response(status, sent, data))

    def handle(self, action: str, answer: Handler) -> None:
        """Like reply, for an answer that depends on the call or raises."""
        self._handlers.append((action, answer))

    def send(self, call: Call) -> Response | Awaitable[Response]:
        self.calls.append(call)
        for action, answer in reversed(self._handlers):
            if names_binding(action, call.binding):
                return answer(call)
        raise LookupError(f"the fake has no reply; set one with reply({quote(call.action)}, status, body)")
