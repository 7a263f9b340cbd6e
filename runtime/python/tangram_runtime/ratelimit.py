"""What a response says about coming again later."""

from __future__ import annotations

import re
from collections.abc import Mapping
from time import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .transport import Attempt

_LONGEST = 1e6  # seconds


def is_rate_limited(last: Attempt) -> bool:
    """Report whether the server has refused an attempt for coming too soon, and so has not acted on it."""
    if last.status != 403:
        return last.status == 429
    return bool(last.headers.get("retry-after")) or _rate_limit(last.headers, "remaining", "r") == 0


def asked_wait(last: Attempt) -> float | None:
    """Return for how many seconds the server wants to be left alone, if it says."""
    wait = _retry_after(last.headers)
    if wait is not None or not is_rate_limited(last):
        return wait
    if _rate_limit(last.headers, "remaining", "r"):  # the reset is another limit's
        return None
    seconds = _rate_limit(last.headers, "reset", "t") or 0
    if seconds > 1e12:  # a Unix time in milliseconds
        seconds /= 1000
    if seconds > 1e9:  # a Unix time
        seconds -= _server_time(last.headers)
    return min(seconds, _LONGEST) if seconds > 0 else None


def _rate_limit(headers: Mapping[str, str], name: str, short: str) -> float | None:
    """Read the header RateLimit-NAME in its usual spellings, or else NAME= or its short form in RateLimit."""
    texts = [headers.get(prefix + name, "") for prefix in ("ratelimit-", "x-ratelimit-", "x-rate-limit-")]
    fields = (field.strip().partition("=") for field in re.split("[,;]", headers.get("ratelimit", "")))
    texts += [value for key, _, value in fields if key in (name, short)]
    return next((amount for amount in map(_amount, texts) if amount is not None), None)


def _amount(text: str) -> float | None:
    try:
        amount = float(text)
    except ValueError:
        return None
    return amount if amount >= 0 else None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if not (text := headers.get("retry-after")):
        return None
    if (seconds := _amount(text)) is not None:
        return min(seconds, _LONGEST)
    then = _parse_date(text)
    return None if then is None else max(then - _server_time(headers), 0)


def _server_time(headers: Mapping[str, str]) -> float:
    """Prefer the server's clock, which may differ from ours."""
    return _parse_date(headers.get("date", "")) or time()


def _parse_date(text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else None
    except (ValueError, OverflowError, IndexError):
        return None
