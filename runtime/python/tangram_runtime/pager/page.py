"""Paging by a page's number. It goes on until a page is empty, since servers cap sizes and miscount totals."""

from __future__ import annotations

from typing import Any

from .base import Page, Pager, Progress


class _NumberPager(Pager):
    def next(self, progress: Progress, page: Page) -> tuple[Any, str]:
        if not progress.position:
            progress.first = page
        elif not (page.items or progress.next_page_sign(page)):
            return None, ""
        progress.position += 1
        return progress.position, ""


PART = _NumberPager()
