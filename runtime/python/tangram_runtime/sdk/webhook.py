"""The typed payloads of webhooks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Generic
from urllib.parse import unquote_to_bytes

from ..core.call import Limits
from ..core.json import parse_digits, text_too_deep
from ..core.steps import T
from ..feature.webhook import WebhookError


class Webhook(Generic[T]):
    """A kind of delivery. Its model is imported when a payload is first parsed."""

    def __init__(self, name: str, payload: Callable[[], object]) -> None:
        self.name, self._payload = name, payload

    def __repr__(self) -> str:
        return f"Webhook({self.name!r})"

    def parse(self, body: bytes) -> T:
        """Read a delivery as tolerantly as a response. This does not check who sent it: a Verifier does."""
        from .models import plan_of

        plan, value = plan_of(self._payload()), _parse_delivery(body)
        if not plan.admits(value):
            raise WebhookError("invalid_input", f"the delivery is not the declared JSON of {self.name}")
        payload: T = plan.read_whole(value, Limits().depth)
        return payload


def parse_named(members: Iterable[object], name: str, body: bytes) -> Any:
    """Parse a delivery with the member of a module that is the named webhook, or else as plain JSON."""
    named = (member for member in members if isinstance(member, Webhook) and member.name == name)
    return next((webhook.parse for webhook in named), _parse_delivery)(body)


def _parse_delivery(body: bytes) -> Any:
    if body.startswith(b"payload="):  # how GitHub sends it, unless told to send JSON
        body = unquote_to_bytes(body.removeprefix(b"payload=").replace(b"+", b" "))
    try:
        if text_too_deep(body, Limits().depth):
            raise ValueError("it nests too deep")
        return parse_digits(body.decode("utf-8-sig", "replace"))
    except ValueError as fault:
        raise WebhookError("invalid_input", f"the delivery is not JSON: {fault}") from None
