"""Paging by a cursor that each page gives for the next."""

from __future__ import annotations

from typing import Any

from .base import Page, Pager, Progress


class _CursorPager(Pager):
    def next(self, progress: Progress, page: Page) -> tuple[Any, str] | None:
        return None if page.cursor is None else (page.cursor, "cursor")


PART = _CursorPager()
