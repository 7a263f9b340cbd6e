"""Paging by the id of a page's last item, or backwards by that of its first."""

from __future__ import annotations

from typing import Any

from ..core.json import value_at
from .base import Page, Pager, Progress


class _LastIDPager(Pager):
    def next(self, progress: Progress, page: Page) -> tuple[Any, str]:
        item = page.items[0 if progress.backward else -1] if page.items else None
        return value_at(item, progress.spec.get("next", ["id"])), "cursor"


PART = _LastIDPager()
