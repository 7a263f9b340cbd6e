"""Percent-encoding, and what headers may hold."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

Escape = Callable[[str], str]
TOKEN_MARKS = "!#$%&'*+-.^_`|~"
RESERVED_PATH = "!$&'()*+,;=:@"
CONTROL_FAULT = "must not hold a line break or another control character"
FRAMING_HEADERS = (
    *("Host", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection"),
    *("Te", "Trailer", "Transfer-Encoding", "Upgrade"),
)


def percent(match: re.Match[str]) -> str:
    return "%" + match[0].encode("utf-8", "replace").hex("%").upper()


@cache
def _unsafe(marks: str) -> re.Pattern[str]:
    return re.compile(f"[^A-Za-z0-9{re.escape('-._~' + marks)}]+" + ("|%(?![0-9A-Fa-f]{2})" if "%" in marks else ""))


def escaping(marks: str) -> Escape:
    """Return the encoding that leaves letters, digits, "-._~" and marks. A "%" in them keeps what is encoded."""
    return lambda text: text if text.isascii() and text.isalnum() else _unsafe(marks).sub(percent, text)


def verbatim(text: str) -> str:
    return text


strictly = escaping("")
reserved_query = escaping("!$'()*,;=:@/?%")  # "&", "+" and "#" would change the query's meaning
literally = escaping("!$&'()*+,;=:@/?[]%")
cookie_octets = escaping("!#$%&'()*+/:<=>?@[]^`{|}")


def has_control(text: str) -> bool:
    return not text.isprintable() and any(c < " " or c == "\x7f" for c in text)


def is_token(name: str) -> bool:
    """Report whether a header can have this name."""
    return name != "" and name.isascii() and all(c.isalnum() or c in TOKEN_MARKS for c in name)


def header_key(name: str) -> str:
    """Spell all forms of a header's name alike: X-Request-Id."""
    return "-".join(map(str.capitalize, name.split("-")))
