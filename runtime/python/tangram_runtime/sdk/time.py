"""Dates as servers write them."""

from __future__ import annotations

import re
from datetime import datetime, timezone


def parse_time(text: str) -> datetime | None:
    """Read RFC 3339 and what servers send in its place.

    That is an offset with no colon, no zone (taken as UTC), a space for the T, no seconds, no time.
    """
    pattern = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?"
    if not (match := re.fullmatch(pattern, text.upper(), re.ASCII)):
        return None
    day, clock, seconds, fraction, hours, minutes = match.groups("")
    zone = f"{hours}:{minutes or '00'}" if hours else ""
    try:
        time = datetime.fromisoformat(f"{day}T{clock or '00:00'}{seconds or ':00'}.{fraction[:6]:0<6}{zone}")
    except ValueError:
        return None
    return time if zone else time.replace(tzinfo=timezone.utc)
