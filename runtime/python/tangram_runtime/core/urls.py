"""URLs and headers: how they are escaped, and where they lead."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import SplitResult, urljoin, urlsplit

Escape = Callable[[str], str]
TOKEN_MARKS = "!#$%&'*+-.^_`|~"
RESERVED_PATH = "!$&'()*+,;=:@"
CONTROL_FAULT = "must not hold a line break or another control character"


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


class Endpoint:
    """A URL that paths are appended to. Its errors do not quote the URL, which may hold a secret."""

    def __init__(self, text: str) -> None:
        url = split_url(text.strip())
        if url is None or url.scheme not in ("http", "https"):
            raise ValueError("must be an http or https URL, such as https://api.example.com/v1")
        if "@" in url.netloc:
            raise ValueError("must not hold a user or a password: give them as credentials")
        if url.query or url.fragment:
            raise ValueError("must not have a query or a fragment")
        self.origin = f"{url.scheme}://{url.netloc}"
        self.path = literally(url.path).rstrip("/")
        self.loopback = is_loopback(url.hostname or "")
        self.safe_for_secrets = self.loopback or url.scheme == "https"


def split_url(text: str) -> SplitResult | None:
    """Parse a URL that has a host, and nothing that parsers disagree about."""
    try:
        url = urlsplit(text)
        usable = url.hostname and url.port != -1  # reading the port checks it
    except ValueError:
        return None
    return url if usable and not has_control(text) and not any(c in url.netloc for c in ' \\"<>^`{|}') else None


def join_url(base: str, link: str, limit: int) -> SplitResult | None:
    """Return where a link that a server sent leads, unless that is unusable or longer than limit."""
    try:
        to = split_url(urljoin(base, link)) if link and not has_control(link) else None
    except ValueError:
        return None
    return to if to and "@" not in to.netloc and len(to.geturl()) <= limit else None


def origin_of(url: SplitResult) -> tuple[str, str, int]:
    return url.scheme, url.hostname or "", url.port or (443 if url.scheme == "https" else 80)


def is_on(url: SplitResult, origin: str) -> bool:
    return origin_of(url) == origin_of(urlsplit(origin))


def is_loopback(host: str) -> bool:
    if host in ("localhost", "127.0.0.1"):
        return True
    address = parse_address(host) if ":" in host or host.startswith("127.") else None
    return address is not None and bool(address.is_loopback)


def parse_address(host: str) -> Any:
    """Return the IP address that host spells, or None."""
    from ipaddress import ip_address

    try:
        address = ip_address(host.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def count_dot_segments(path: str) -> int:
    """Count the segments that a server may read as "." or "..".

    Some take a backslash for a slash, and some ignore what follows a semicolon.
    """
    if "." not in path:
        return 0
    return sum(segment.partition(";")[0] in (".", "..") for segment in path.replace("\\", "/").split("/"))
