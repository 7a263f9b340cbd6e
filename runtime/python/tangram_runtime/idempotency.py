"""The key by which a server recognises a repeated call."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from .style import plain_text

if TYPE_CHECKING:
    from .client import Exchange


def choose_key(x: Exchange) -> str:
    """Return the key that every attempt of the call sends."""
    name, headers = x.entry.key_header, x.config.headers
    given = (plain_text(value) for item, value in x.arguments.parameters if (item.place, item.wire) == ("header", name))
    return headers.get(name) or headers.get("Idempotency-Key") or next(given, "") or new_key()


def new_key() -> str:
    """Return a random UUID, the form that some servers insist on. Importing uuid takes longer than a call."""
    octets = bytearray(os.urandom(16))
    octets[6], octets[8] = octets[6] & 0x0F | 0x40, octets[8] & 0x3F | 0x80
    text = octets.hex()
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"
