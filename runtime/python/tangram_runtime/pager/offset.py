"""Paging by how many items to skip. It goes on until a page is empty, since servers cap sizes and miscount totals."""

from __future__ import annotations

from typing import Any

from .base import Page, Pager, Progress


class _OffsetPager(Pager):
    def next(self, progress: Progress, page: Page) -> tuple[Any, str] | None:
        if not page.items:
            return None if progress.next_page_sign(page) else (None, "")
        progress.position += len(page.items)
        return progress.position, ""


PART = _OffsetPager()
