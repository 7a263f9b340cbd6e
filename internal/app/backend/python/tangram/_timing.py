"""When a schedule is next due."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_BOUNDS = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)]
_LEAP_DAY_GAP = 8 * 366


def due_after(schedule: Mapping[str, Any], now: datetime) -> datetime:
    """Raises ValueError for a cadence that is malformed, or that has no time after now."""
    if "cron" in schedule:
        return _next_cron(schedule["cron"], now, ZoneInfo(schedule["timezone"]))
    if "every" in schedule:
        if not (interval := re.fullmatch(r"([1-9][0-9]*)([smhd])", schedule["every"])):
            raise ValueError("every is a number and s, m, h or d, such as 30m")
        return now + timedelta(**{_UNITS[interval[2]]: int(interval[1])})
    at = datetime.fromisoformat(schedule["at"])
    if at.tzinfo is None or at <= now:
        raise ValueError("at is a time to come, with its offset from UTC")
    return at.astimezone(UTC)


def _next_cron(line: str, now: datetime, zone: ZoneInfo) -> datetime:
    fields = line.split()
    if len(fields) != len(_BOUNDS):
        raise ValueError("cron has five fields: minute, hour, day, month and weekday")
    minutes, hours, days, months, weekdays = (_values(f, *bounds) for f, bounds in zip(fields, _BOUNDS, strict=True))
    combine = all if "*" in (fields[2], fields[4]) else any  # given both a day and a weekday, cron takes either
    for ahead in range(_LEAP_DAY_GAP):
        day = now.astimezone(zone).date() + timedelta(days=ahead)
        weekday = day.isoweekday()
        if day.month in months and combine([day.day in days, bool({weekday, weekday % 7} & weekdays)]):
            times = (datetime.combine(day, time(h, m), zone).astimezone(UTC) for h in hours for m in minutes)
            if first := min((t for t in times if t > now), default=None):
                return first
    raise ValueError("no date matches the cron line")


def _values(field: str, least: int, most: int) -> set[int]:
    values: set[int] = set()
    for part in field.split(","):
        if not (match := re.fullmatch(r"(?:\*|([0-9]+)(?:-([0-9]+))?)(?:/([1-9][0-9]*))?", part)):
            raise ValueError(f"{part!r} in the cron line is not a number, a range or *")
        first, last, step = match.groups()
        start, end = int(first or least), int(last or (most if step or not first else first))
        if not least <= start <= end <= most:
            raise ValueError(f"{part!r} in the cron line is not within {least}-{most}")
        values.update(range(start, end + 1, int(step or 1)))
    return values
