"""The time that a call may take."""

from __future__ import annotations

from math import inf
from time import monotonic


class Deadline:
    """It can move, so that a file or a stream is bounded by its silences and not its length."""

    held = False  # the body is the caller's now, and only the time spent reading it counts

    def __init__(self, span: float | None) -> None:
        self._span = span or inf
        self.restart()

    def restart(self) -> None:
        self._end = monotonic() + self._span

    def allows(self, wait: float) -> bool:
        return monotonic() + wait < self._end

    def left(self) -> float | None:
        """Return the seconds that remain, None if there is no bound, or raise TimeoutError."""
        if (left := self._end - monotonic()) <= 0:
            raise TimeoutError("the deadline passed")
        return None if left == inf else left
