"""Paging by the id of a page's last item, or backwards by that of its first."""

from __future__ import annotations

from typing import Any

from ..core.json import value_at
from .base import HIDDEN, Page, Pager, Progress


class _LastIDPager(Pager):
    def next(self, progress: Progress, page: Page) -> tuple[Any, str] | None:
        item = page.items[0 if progress.backward else -1] if page.items else None
        last = value_at(item, progress.spec.get("next", ["id"]))
        return None if last == HIDDEN else (last, "cursor")  # a gateway that hides it sends a link


PART = _LastIDPager()
