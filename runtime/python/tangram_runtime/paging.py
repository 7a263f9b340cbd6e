"""Walking through the pages of a call. A walk ends only where nothing shows more items."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from hashlib import sha256
from time import monotonic
from typing import TYPE_CHECKING, Any

from .answer import as_json, classify
from .errors import APIError, InputError, TangramError, TransportError
from .idempotency import new_key
from .input import Arguments
from .json import EXACT, parse_plain
from .link import find_link
from .lookup import input_path, set_input_at, value_at, without_value_at
from .page import Page, PageReader, leads_on, whole_number
from .response import Body, check_result, read_answer, test_success
from .steps import Flow
from .style import plain_text

if TYPE_CHECKING:
    from .client import Exchange
    from .items import Sink
    from .result import Result

_MAX_EMPTY_PAGES = 1000
_DECLARE = "; declare how it is paged with x-tangram-pagination, in the document or an overlay"


def walk_pages(first: Exchange, sink: Sink) -> Flow[None]:
    """The policy is asked once. Each page then has its own deadline, retries and audit event."""
    if first.config.has_extras:
        from .extras import protect_paging

        protect_paging(first)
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
            yield from sink.put(item)
            if sink.stopped:
                return
        if failure:
            raise failure
        items = []


def with_more(x: Exchange, result: Result) -> Result:
    """Say on the result of a call for one page whether there are other items."""
    pager = _Pager(x)
    page = pager.reader.read(result.value, result.headers, False)
    if page.fault:  # it may be no list at all
        leads = bool(x.entry.paging) and (page.more or page.cursor is not None)
        return result._replace(more=leads or bool(find_link(result.headers.get("link", ""), "next")))
    pager.add(page)
    more = pager.doubts_total(page) or bool(pager.sign_of_more(page))
    return result._replace(more=more, total=page.total if more and page.total > pager.count else 0)


class _Pager:
    """Where a page stands among the others, and whether anything shows more."""

    def __init__(self, x: Exchange) -> None:
        self.spec: Mapping[str, Any] = x.entry.paging or {"kind": "link"}
        spec, names = self.spec, x.table.api.page_names
        self.reader, self._usual_sizes = PageReader(spec, names), names.get("sizes", ())
        self.kind: str = spec["kind"]
        self.counts = self.kind in ("offset", "page")
        # The source says where a response leads on, so its absence is an end.
        self.says_where = (self.kind == "link" and not spec.get("linked")) or (
            self.kind != "lastId" and ("next" in spec or "header" in spec)
        )
        self.size: int = max(whole_number(_given(x, spec.get("size"))) or 0, 0) or spec.get("defaultSize", 0)
        self.start: int = spec.get("start", 0)
        self.position: int = self.start  # the offset or the number of the current page
        self.index = self.count = 0  # the pages up to and with it, and their items
        self.largest = 0  # of the pages before it
        self.led = ""  # "cursor" or "link", if the walk has come here by one
        # The caller chose where to begin, so index and count are not the server's.
        self.midway = any(leads_on(_given(x, path)) for path in spec.get("positions", ()))
        self.given = _given(x, spec.get("input"))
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
        if self.kind == "offset" and not self.led:
            if is_first and not self.position and page.number == 1:  # the server counts items from 1
                self.start = self.position = 1
            self.count = self.position - self.start
        elif self.kind == "page" and not self.led:
            self.index = self.position - self.start + 1
            if is_first and self.position > self.start:
                each = n if self.is_full(n) else self.size
                self.count, self.midway = (self.index - 1) * each, self.midway or not each
        self.count += n

    def points_on(self, page: Page) -> str:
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
        if sign := self.points_on(page):
            return sign
        if not self.midway and page.total > self.count:
            return f"ends after {self.count} of {page.total} items"
        if self.says_end(page) or self.says_where or self.led or (self.spec.get("declared") and self.kind == "unknown"):
            return ""
        return f"has {len(page.items)} items, which may be a full page" if self.is_full(len(page.items)) else ""

    def says_end(self, page: Page) -> bool:
        return page.closed or (not self.midway and (page.total == self.count or page.pages == self.index))

    def doubts_total(self, page: Page) -> bool:
        """Some servers give the page's own length as the total."""
        n = len(page.items)
        full = n == self.size if self.size else n in self._usual_sizes
        return self.counts and not page.last and not page.closed and page.total == n and full


class _Walk(_Pager):
    """The state of a walk."""

    def __init__(self, x: Exchange, sink: Sink) -> None:
        super().__init__(x)
        self._sink, self._data = sink, b""
        self._page: Page | None = None
        self._backward = self.given is None and self.kind == "lastId" and _given(x, self.spec.get("back")) is not None
        self.likely_end = False  # the next request only confirms the end, since totals are often wrong
        self._first: Page | None = None  # page 0, or one without a number, until page 1 shows whether they are the same
        self._skip = 0  # items that were yielded with that page and come again
        self._seen: set[bytes] = set()
        self._previous = b""
        self._empty_pages, self._empty_since = 0, 0.0
        if self.given is not None and not self.counts:
            self._seen.add(_fingerprint("next", plain_text(self.given)))
        elif self.given is None and self.kind == "page" and not self.spec.get("startUnknown"):
            _set_fitting(x, self.spec["input"], self.start)  # without it, some servers answer with everything

    def take_items(self) -> list[Any]:
        """Return the new items of the last step, which a page that only fails a check has too."""
        items = self._page.items if self._page else []
        fresh, self._skip = items[self._skip :], max(self._skip - len(items), 0)
        return fresh

    def step(self, x: Exchange) -> Flow[Exchange | None]:
        """Fetch a page, and return the call for the next."""
        self._page = None
        try:
            page = yield from x.run(self._read)
        except TangramError as error:
            if self.likely_end and _is_past_the_end(error):
                return None
            raise
        if page is None:
            return None
        self.add(page)
        return self._advance(x, page)

    def _fault(self, fault: str, quoted: bool = False) -> TangramError:
        from .upstream import decode_error, quote_body

        body = self._sink.body
        return decode_error(body, self._data, fault + (quote_body(body, self._data) if quoted else ""))

    def _read(self, body: Body) -> Flow[Page | None]:
        kind, self._data, value = classify(body, (yield from read_answer(body, "json")))
        self._sink.body = body
        if kind not in ("json", "empty"):
            content = as_json(body, self._data, parse_plain)
            if content is None:
                raise self._fault("is not JSON", quoted=True)
            value = content.value
        test_success(body, self._data)
        trusted = self.led == self.kind == "cursor" and "next" in self.spec
        page = self.reader.read(value, body.headers, trusted)
        if page.fault:
            raise self._fault(page.fault, quoted=True)
        if (page.items and self._sink.exact) or type(page.cursor) not in (str, type(None)):  # keep every digit
            exact = self.reader.read(EXACT.decode(self._data.decode()), body.headers, trusted)
            page.items, page.cursor = exact.items if self._sink.exact else page.items, exact.cursor
        if self._repeats(page):
            return None
        self._page = page
        yield from check_result(body, kind, self._data, value)
        return page

    def _repeats(self, page: Page) -> bool:
        """Report whether a page is the last one again, as servers answer past the end. Any other repeat is an error."""
        keys = self.reader.identities(page, self.counts)
        if self._first and self._is_same_page(self._first, page, keys):  # so pages count from 1
            self.start, self._skip, self.count, self.largest = 1, len(self._first.items), 0, 0
            self._seen.discard(self._previous)
        self._first = None
        if not keys:
            return False
        mark = _fingerprint("page", *keys)
        if mark not in self._seen:
            self._seen.add(mark)
            self._previous = mark
            return False
        if self.likely_end and mark == self._previous:
            return True
        raise self._fault("repeats an earlier page, so paging would never end" + _DECLARE)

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
            raise self._fault("leads back to an earlier page, so paging would never end")
        self._seen.add(mark)
        self.led = how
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
        if self.led != "link" and not (self.spec.get("linked") and follows):
            if self.counts and ((position := self._next_position(page)) is not None or not self.points_on(page)):
                return position, ""
            if self.kind == "lastId":
                item = page.items[0 if self._backward else -1] if page.items else None
                return value_at(item, self.spec.get("next", ["id"])), "cursor"
            if self.kind == "cursor" and page.cursor is not None:
                return page.cursor, "cursor"
        return (page.link, "link") if follows else (None, "")

    def _next_position(self, page: Page) -> int | None:
        """Go on until a page is empty, since servers cap the size that was asked for and miscount their totals."""
        if self.kind == "offset" and page.items:
            self.position += len(page.items)
        elif self.kind == "page" and not self.position:
            self.position, self._first = 1, page
        elif self.kind == "page" and (page.items or self.points_on(page)):
            self.position += 1
        else:
            return None
        return self.position

    def _next_call(self, x: Exchange, value: Any) -> Exchange:
        following = x.sequel()
        following.key = x.key and new_key()  # with the last page's key, the server would answer with the last page
        if self.led == "link":
            following.link = plain_text(value)
            return following
        _set_fitting(following, self.spec["back" if self._backward else "input"], value)
        if self.kind == "cursor" and _given(x, self.spec.get("back")) is not None:  # the two exclude each other
            following.input = without_value_at(following.input, input_path(x, self.spec["back"]))
        return following


def _given(x: Exchange, path: Sequence[str] | None) -> Any:
    return value_at(x.input, input_path(x, path)) if path else None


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
        trial = x.sequel()
        set_input_at(trial, path, candidate)
        try:
            Arguments(trial)
        except InputError as error:
            return len(error.failures)
        return 0

    number = whole_number(value) if type(value) is str else None
    other = plain_text(value) if number is None else number
    set_input_at(x, path, other if faults_with(value) > faults_with(other) else value)
