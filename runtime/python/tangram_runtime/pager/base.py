"""The pager seam: what a page says, where a walk stands, and what names the next page."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..core.call import Exchange
from ..core.request_style import plain_text
from ..feature.lookup import input_at

HIDDEN = "[hidden]"  # stands in the place of a hidden field's value


def whole_number(value: Any) -> int | None:
    if type(value) is int:
        return value
    if value is None or type(value) in (dict, list):
        return None
    return int(text) if re.fullmatch("[+-]?[0-9]{1,19}", text := plain_text(value)) else None


def is_cursor(value: Any) -> bool:
    """Tell a cursor from the ways to say that there is none."""
    if value is None or type(value) in (bool, list) or value == HIDDEN:
        return False
    return bool(value) if type(value) in (str, dict) else plain_text(value) not in ("0", "-1")


class Page:
    """One response. A count that it does not give is -1."""

    def __init__(self, value: Any, headers: Mapping[str, str]) -> None:
        self.value, self.headers = value, headers
        self.items: list[Any] = []
        self.fault = ""  # why it has no items
        self.cursor: Any = None  # for the next page
        self.link = ""  # to the next page
        self.more = False  # a flag says that there is another
        self.last = False  # the declared flag says that there is none
        self.closed = False  # something else says so: an empty cursor, or a flag that is not declared
        self.total = self.pages = self.number = -1


class Progress:
    """Where a page stands among the others, and whether anything shows more."""

    def __init__(self, x: Exchange) -> None:
        self.spec: Mapping[str, Any] = x.entry.paging or {"kind": "link"}
        spec, names = self.spec, x.table.api.page_names
        self._usual_sizes = names.get("sizes", ())
        self.kind: str = spec["kind"]
        self.counts = self.kind in ("offset", "page")
        # The source says where a response leads on, so its absence is an end.
        self.says_where = (self.kind == "link" and not spec.get("linked")) or (
            self.kind != "lastId" and ("next" in spec or "header" in spec)
        )
        self.size: int = max(whole_number(input_at(x, spec.get("size"))) or 0, 0) or spec.get("defaultSize", 0)
        self.start: int = spec.get("start", 0)
        self.position: int = self.start  # the offset or the number of the current page
        self.index = self.count = 0  # the pages up to and with it, and their items
        self.largest = 0  # of the pages before it
        self.came_by = ""  # "cursor" or "link", if the walk has come here by one
        # The caller chose where to begin, so index and count are not the server's.
        self.midway = any(is_cursor(input_at(x, path)) for path in spec.get("positions", ()))
        self.given = input_at(x, spec.get("input"))
        self.backward = self.given is None and self.kind == "lastId" and input_at(x, spec.get("back")) is not None
        self.first: Page | None = None  # page 0, or one without a number, until page 1 shows whether they are the same
        if self.given is not None and self.counts:
            self.position = whole_number(self.given) or 0
            if spec.get("startUnknown"):
                self.start = min(self.position, 1)
        elif self.given is not None:
            self.midway = True

    def is_full(self, n: int) -> bool:
        """Report whether a page of n items may have been cut short by its size."""
        return n > 0 and (n in (self.size, self.largest) or n in self._usual_sizes)

    def add(self, page: Page) -> None:
        """Count a page. Where the caller began at a later number, the items before it are estimated."""
        n, is_first = len(page.items), not self.index
        self.index += 1
        if self.kind == "offset" and not self.came_by:
            if is_first and not self.position and page.number == 1:  # the server counts items from 1
                self.start = self.position = 1
            self.count = self.position - self.start
        elif self.kind == "page" and not self.came_by:
            self.index = self.position - self.start + 1
            if is_first and self.position > self.start:
                each = n if self.is_full(n) else self.size
                self.count, self.midway = (self.index - 1) * each, self.midway or not each
        self.count += n

    def next_page_sign(self, page: Page) -> str:
        """Say what in a page, other than its total and its size, shows that another follows."""
        complete = not page.items and self.counts and page.total == self.count
        if page.more:
            return "says that there is another page"
        if (page.cursor is not None or page.link) and not complete:
            return "has a cursor or a link to another page"
        if not self.midway and page.pages > self.index and page.total != self.count and self.count:
            return f"is page {self.index} of {page.pages}"
        return ""

    def sign_of_more(self, page: Page) -> str:
        """Say what shows that there are items after a page's."""
        if page.last:
            return ""
        if sign := self.next_page_sign(page):
            return sign
        if not self.midway and page.total > self.count:
            return f"ends after {self.count} of {page.total} items"
        if (
            self.says_end(page)
            or self.says_where
            or self.came_by
            or (self.spec.get("declared") and self.kind == "unknown")
        ):
            return ""
        return f"has {len(page.items)} items, which may be a full page" if self.is_full(len(page.items)) else ""

    def says_end(self, page: Page) -> bool:
        return page.closed or (not self.midway and (page.total == self.count or page.pages == self.index))

    def doubts_total(self, page: Page) -> bool:
        """Some servers give the page's own length as the total."""
        n = len(page.items)
        full = n == self.size if self.size else n in self._usual_sizes
        return self.counts and not page.last and not page.closed and page.total == n and full


class Pager:
    """Says how to ask for the next page. It is found by the paging's kind: pager/offset is in pager/offset.py."""

    def next(self, progress: Progress, page: Page) -> tuple[Any, str] | None:
        """Return the next page's input and "cursor", or "" for a number. The input is None if there is no such page.

        Return None to leave it to the page's link. The walk proves the end, and finds loops.
        """
        return None
