"""Walking through the pages of a call. A walk ends only where nothing shows more items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import takewhile
from time import monotonic
from typing import Any

from ..core.call import Exchange
from ..core.client import run_call
from ..core.errors import APIError, InputError, TangramError, TransportError, bad_argument
from ..core.json import EXACT, parse_plain
from ..core.request import new_key
from ..core.request_style import plain_text
from ..core.response import Body, decode_error, quote_body
from ..core.response_decode import as_json, check_result, check_success, classify, read_answer
from ..core.schema_input import validate_input
from ..core.steps import Flow
from ..pager.base import Page, Pager, Progress, whole_number
from ..pager.link import find_link, render_link
from .lookup import input_at, input_path, set_input_at, without_value_at
from .page import PageReader

_MAX_EMPTY_PAGES = 1000
_DECLARE = "; declare how it is paged with x-tangram-pagination, in the document or an overlay"


class Sink:
    """Hands each item to the caller's loop, converted if a function is given."""

    exact = False  # it wants numbers as they were written
    exhausted = False  # the last item is known to have been handed over
    body: Body  # the response being read

    def __init__(self, convert: Callable[[Body, Any], object] | None = None) -> None:
        self._convert = convert

    def put(self, item: object) -> Flow[bool]:
        """Take an item, and report whether more are wanted."""
        wanted: bool = yield Emit(self._convert(self.body, item) if self._convert else item)
        return wanted


class Emit:
    """The step at which a loop pauses. Its answer says whether more items are wanted."""

    def __init__(self, item: object) -> None:
        self.item = item

    def __call__(self) -> object:
        raise AssertionError("a walk needs iterate or iterate_async")


def walk_pages(first: Exchange, sink: Sink) -> Flow[None]:
    """The policy is asked once. Each page then has its own deadline, retries and audit event."""
    _protect_paging(first)
    walk = _Walk(first, sink)
    x: Exchange | None = first
    items: list[Any] = []
    while x:
        failure = None
        try:
            x = yield from walk.step(x)
        except TangramError as error:
            x, failure = None, error
        fresh = walk.take_items()
        waits, items = not items or not fresh, items + fresh
        if x and walk.likely_end and waits:  # to know whether these items are the last
            continue
        for count, item in enumerate(items, 1):
            sink.exhausted = not x and not failure and count == len(items)
            if not (yield from sink.put(item)):
                return
        if failure:
            raise failure
        items = []


class _Walk(Progress):
    """The state of a walk."""

    def __init__(self, x: Exchange, sink: Sink) -> None:
        super().__init__(x)
        self._sink, self._data = sink, b""
        self._items: list[Any] = []  # of the last step
        self.reader = PageReader(self.spec, x.table.api.page_names)
        by_link = self.kind in ("link", "nextUrl", "unknown")
        self._pager: Pager = Pager() if by_link else x.config.parts("pager/" + self.kind.lower())
        self.likely_end = False  # the next request only confirms the end, since totals are often wrong
        self._skip = 0  # items that were yielded with the first page and come again
        self._before: list[Any] = []  # the items of the page before
        self._total = -1  # its total
        self._seen: set[bytes] = set()
        self._previous = b""
        self._empty_pages, self._empty_since = 0, 0.0
        if self.given is not None and not self.counts:
            self._seen.add(_fingerprint("next", plain_text(self.given)))
        elif self.given is None and self.kind == "page" and not self.spec.get("startUnknown"):
            _set_fitting(x, self.spec["input"], self.start)  # without it, some servers answer with everything

    def take_items(self) -> list[Any]:
        """Return the new items of the last step, which a page that only fails a check has too."""
        items = self._items
        fresh, self._skip = items[self._skip :], max(self._skip - len(items), 0)
        return fresh

    def step(self, x: Exchange) -> Flow[Exchange | None]:
        """Fetch a page, and return the call for the next."""
        self._items = []
        try:
            page = yield from run_call(x, self._read)
        except TangramError as error:
            if self.likely_end and _is_past_the_end(error):
                return None
            raise
        if page is None:
            return None
        if not page.items and page.total < 0:  # it may be no page at all
            page.total = self._total
        self._total = page.total
        self.add(page)
        return self._advance(x, page)

    def _fault(self, fault: str, quoted: bool = False) -> TangramError:
        body = self._sink.body
        return decode_error(body, self._data, fault + (quote_body(body, self._data) if quoted else ""))

    def _read(self, body: Body) -> Flow[Page | None]:
        answer = yield from read_answer(body, "json")
        if body.x.entry.xml:
            body.x.config.parts("codec/xml").check_fit(body, answer.raw)
        kind, self._data, value = classify(body, answer)
        self._sink.body = body
        if kind not in ("json", "empty"):
            content = as_json(body, self._data, parse_plain)
            if content is None:
                raise self._fault("is not JSON", quoted=True)
            value = content.value
        check_success(body, self._data)
        trusted = self.came_by == self.kind == "cursor" and "next" in self.spec
        sent = body.sent.decode("utf-8", "replace")
        page = self.reader.read(parse_plain(sent) if sent else value, body.headers, trusted)
        if page.fault:
            raise self._fault(page.fault, quoted=True)
        if (page.items and self._sink.exact) or type(page.cursor) not in (str, type(None)):  # keep every digit
            exact = self.reader.read(EXACT.decode(sent or self._data.decode()), body.headers, trusted)
            page.items, page.cursor = exact.items if self._sink.exact else page.items, exact.cursor
        if self._repeats(page):
            return None
        self._items = self._shown_items(body, page, value) if sent else page.items
        yield from check_result(body, kind, self._data, value)
        return page

    def _shown_items(self, body: Body, page: Page, hidden: Any) -> list[Any]:
        """Return a page's items as its hidden body has them."""
        value = EXACT.decode(self._data.decode()) if self._sink.exact else hidden
        items = self.reader.read(value, body.headers, False).items
        if len(items) != len(page.items):
            raise body.x.config.hider.withheld(body, "the policy hides the list of its items")
        return items

    def _repeats(self, page: Page) -> bool:
        """Report whether a page is the last one again, as servers answer past the end. Any other repeat is an error."""
        keys = self.reader.identities(page, self.counts)
        if self.first and self._is_same_page(self.first, page, keys):  # so pages count from 1
            self.start, self._skip, self.count, self.largest = 1, len(self.first.items), 0, 0
            self._seen.discard(self._previous)
        self.first = None
        if not keys:
            return False
        mark = _fingerprint("page", *keys)
        if mark not in self._seen:
            self._seen.add(mark)
            self._previous = mark
            if self.kind == "offset":
                self._skip_overlap(page)
            return False
        if self.likely_end and mark == self._previous:
            return True
        raise self._fault("repeats an earlier page, so paging would never end" + _DECLARE)

    def _skip_overlap(self, page: Page) -> None:
        """Skip the items that the page before had too, as when offsets count from 1 or the server filters its pages."""
        overlap = len(list(takewhile(self._before.__contains__, page.items)))
        if overlap and self.reader.identities(page, False):
            self._skip = overlap
        self._before = page.items

    def _is_same_page(self, first: Page, second: Page, keys: list[str]) -> bool:
        """Go by the pages' own numbers, or else by whether most items of the second are in the first."""
        known = set(self.reader.identities(first, True))
        return 0 <= first.number == second.number or 2 * sum(key in known for key in keys) > len(keys)

    def _advance(self, x: Exchange, page: Page) -> Exchange | None:
        if page.last:
            return None
        sign, n = self.sign_of_more(page), len(page.items)
        value, how = self._next_value(x, page)
        is_short = max(self.size, self.largest) > 0 and not self.is_full(n)
        self.likely_end = not how and not sign and (not n or self.says_end(page) or is_short)
        self.largest = max(self.largest, n)
        if value is None:
            if sign:
                raise self._fault(f"{sign}, and nothing says how to get the rest{_DECLARE}")
            return None
        if (mark := _fingerprint("next", plain_text(value))) in self._seen:
            if self.spec.get("echoes") and not n and not page.more:
                return None
            raise self._fault("leads back to an earlier page, so paging would never end")
        self._seen.add(mark)
        self.came_by = how
        self._check_progress(x, page)
        return self._next_call(x, value)

    def _check_progress(self, x: Exchange, page: Page) -> None:
        """Bound a run of empty pages, by their number and by the time that one call may take."""
        self._empty_pages = 0 if page.items else self._empty_pages + 1
        if self._empty_pages <= 1:
            self._empty_since = monotonic()
        elif self._empty_pages >= _MAX_EMPTY_PAGES:
            raise self._fault(f"is the last of {_MAX_EMPTY_PAGES} empty pages in a row, so paging may never end")
        elif x.config.limits.timeout and monotonic() - self._empty_since > x.config.limits.timeout:
            raise TransportError(
                "upstream_failed", f"timed out: {self._empty_pages} pages in a row were empty", x.action
            )

    def _next_value(self, x: Exchange, page: Page) -> tuple[Any, str]:
        """Return the cursor, link, id or number of the next page, and which of the first two it is."""
        # A link is fetched with a GET, so only a Link header or a declared one can stand for another method.
        in_header = page.link == find_link(page.headers.get("link", ""), "next")
        follows = page.link and (x.entry.binding.method == "GET" or self.kind == "nextUrl" or in_header)
        by_link = self.came_by == "link" or (self.spec.get("linked") and follows)
        return (not by_link and self._pager.next(self, page)) or ((page.link, "link") if follows else (None, ""))

    def _next_call(self, x: Exchange, value: Any) -> Exchange:
        following = _follow_up(x)
        following.key = x.key and new_key()  # with the last page's key, the server would answer with the last page
        if self.came_by == "link":
            following.link, following.locate = plain_text(value), render_link
            return following
        _set_fitting(following, self.spec["back" if self.backward else "input"], value)
        if self.kind == "cursor" and input_at(x, self.spec.get("back")) is not None:  # the two exclude each other
            following.input = without_value_at(following.input, input_path(x, self.spec["back"]))
        return following


def _fingerprint(*texts: str) -> bytes:
    """Stand for a cursor or a page, so that a long walk does not keep them."""
    return sha256("\0".join(texts).encode("utf-8", "surrogatepass")).digest()


def _is_past_the_end(error: TangramError) -> bool:
    """Report whether this is how a server, a schema or a recording refuses a page that does not exist."""
    if isinstance(error, APIError):
        return error.status in (400, 404, 416, 422)
    return error.code in ("invalid_input", "invalid_arguments")


def _set_fitting(x: Exchange, path: Sequence[str], value: Any) -> None:
    """Set an input, turning a number into a string or back where a response and an input disagree."""

    def faults_with(candidate: Any) -> int:
        trial = _follow_up(x)
        set_input_at(trial, path, candidate)
        try:
            validate_input(trial)
        except InputError as error:
            return len(error.failures)
        return 0

    number = whole_number(value) if type(value) is str else None
    other = plain_text(value) if number is None else number
    set_input_at(x, path, other if faults_with(value) > faults_with(other) else value)


def _follow_up(x: Exchange) -> Exchange:
    """Return a call that goes on from this one, with its input and the policy's decision."""
    following = Exchange(x.table, x.config, x.entry)
    following.input, following.drops_none, following.decision, following.url = x.input, x.drops_none, x.decision, x.url
    following.broken_rules = x.broken_rules
    return following


def _protect_paging(x: Exchange) -> None:
    """Refuse an extra that replaces what a walk sets, since each page would be the same."""
    paging = x.entry.paging
    for path in (paging.get("input"), paging.get("back")):
        if not path or not (item := x.entry.by_name.get(path[0])):
            continue
        name = path[1] if item.place == "body" and len(path) > 1 else item.wire
        if name in (x.config.extra_body if item.place in ("body", "field") else x.config.extra_query):
            remedy = "give its first value as an input, not as an extra"
            raise bad_argument(f"a walk sets {name} for each page; {remedy}", x.action)
