"""Checking that a webhook delivery comes from who holds a secret."""

from __future__ import annotations

import hmac
import re
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from time import time
from typing import Any, Literal, NamedTuple, Protocol

from ..core.call import Headers
from ..core.errors import TangramError, bad_argument
from ..core.json import members_of, parse_plain
from ..core.steps import Flow, run, run_async


class WebhookError(TangramError):
    """A delivery that is not to be handled: invalid_signature, invalid_input or duplicate_delivery."""

    delivery_id = ""
    """Of a duplicate."""


class HasItems(Protocol):
    """The headers of any web framework."""

    def items(self) -> Iterable[tuple[str, Any]]: ...


class _Claim(NamedTuple):
    """What a delivery's headers say."""

    signatures: list[str]
    prefix: str = ""  # what is signed before the body
    timestamp: str = ""
    id: str = ""


class Verifier:
    """Checks signatures in constant time.

    Args:
        secrets: Any one may match, so that a secret can be rotated.
        tolerance: How many seconds a timestamp may be from now.
        seen: Reports whether an id has come before. It is asked only about genuine deliveries.
    """

    def __init__(
        self,
        scheme: Literal["standard", "github", "stripe"],
        secrets: str | Iterable[str],
        *,
        tolerance: float = 300,
        max_bytes: int = 32 << 20,
        seen: Callable[[str], bool | Awaitable[bool]] | None = None,
        now: Callable[[], float] = time,
    ) -> None:
        if scheme not in ("standard", "github", "stripe"):
            raise bad_argument(f"the webhook scheme {scheme!r} is not standard, github or stripe")
        texts = [secrets] if isinstance(secrets, str) else list(secrets or ())
        if not texts or not all(texts):
            raise bad_argument("a webhook secret is missing or empty, and anyone could sign with that")
        self._keys = [_standard_key(text) if scheme == "standard" else text.encode() for text in texts]
        self._scheme, self._tolerance, self._max_bytes, self._seen, self._now = scheme, tolerance, max_bytes, seen, now

    def verify(self, headers: HasItems, body: bytes) -> str:
        """Return the id of a genuine delivery, or raise a WebhookError. The body must be the very bytes that came."""
        return run(self._verify(headers, body))

    async def verify_async(self, headers: HasItems, body: bytes) -> str:
        """Like verify, where seen is async."""
        return await run_async(self._verify(headers, body))

    def _verify(self, headers: HasItems, body: bytes) -> Flow[str]:
        if not isinstance(body, (bytes, bytearray)):
            raise bad_argument(f"a delivery's body must be the bytes that came, not a {type(body).__name__}")
        if len(body) > self._max_bytes:
            raise WebhookError("invalid_input", f"the delivery is over the limit of {self._max_bytes} bytes")
        claim = self._read(Headers(headers.items()))
        self._authenticate(claim, body)
        delivery_id = self._identify(claim, body)
        if self._seen and (yield partial(self._seen, delivery_id)):
            error = WebhookError("duplicate_delivery", "the delivery has come before")
            error.delivery_id = delivery_id
            raise error
        return delivery_id

    def _identify(self, claim: _Claim, body: bytes) -> str:
        if self._scheme == "github" and claim.id:  # it is not signed, so only the hash shows a replay under another
            return f"{claim.id}:{sha256(body).hexdigest()}"
        return (_event_id(body) if self._scheme == "stripe" else claim.id) or sha256(body).hexdigest()

    def _read(self, headers: Headers) -> _Claim:
        if self._scheme == "github":
            signatures = _labelled(headers.get("x-hub-signature-256", ""), ",", "sha256=")
            return _Claim(signatures, id=headers.get("x-github-delivery", ""))
        if self._scheme == "stripe":
            text = headers.get("stripe-signature", "")
            timestamp = next(iter(_labelled(text, ",", "t=")), "")
            return _Claim(_labelled(text, ",", "v1="), timestamp + ".", timestamp)
        name, timestamp, text = (
            headers.get("webhook-" + part) or headers.get("svix-" + part, "")
            for part in ("id", "timestamp", "signature")
        )
        return _Claim(_labelled(text, " ", "v1,"), f"{name}.{timestamp}.", timestamp, name)

    def _authenticate(self, claim: _Claim, body: bytes) -> None:
        if not claim.signatures:
            raise WebhookError("invalid_signature", f'the delivery has no signature of the scheme "{self._scheme}"')
        genuine = False
        for key in self._keys:
            digest = hmac.digest(key, claim.prefix.encode("utf-8", "replace") + body, "sha256")
            wanted = b64encode(digest) if self._scheme == "standard" else digest.hex().encode()
            for signature in claim.signatures:
                genuine |= hmac.compare_digest(signature.encode("utf-8", "replace"), wanted)
        if not genuine:
            remedy = "check the secret, and that the body is unchanged"
            raise WebhookError("invalid_signature", "the signature does not match", remedy=remedy)
        if self._scheme != "github" and not self._is_recent(claim.timestamp):
            remedy = "check this machine's clock"
            raise WebhookError("invalid_signature", "the delivery's timestamp is too far from now", remedy=remedy)

    def _is_recent(self, timestamp: str) -> bool:
        return bool(re.fullmatch("[0-9]{1,19}", timestamp)) and abs(self._now() - int(timestamp)) <= self._tolerance


def _labelled(text: str, separator: str, label: str) -> list[str]:
    """Return what follows label in each field that starts with it."""
    return [field.removeprefix(label) for field in map(str.strip, text.split(separator)) if field.startswith(label)]


def _standard_key(secret: str) -> bytes:
    text = secret.removeprefix("whsec_").rstrip("=\r\n")
    with suppress(ValueError):
        if key := b64decode(text + "=" * (-len(text) % 4), validate=True):
            return key
    raise bad_argument('a Standard Webhooks secret must be base64, after an optional "whsec_"')


def _event_id(body: bytes) -> str:
    try:
        found = members_of(parse_plain(body.decode())).get("id")
    except (ValueError, RecursionError):
        return ""
    return found if type(found) is str else ""
