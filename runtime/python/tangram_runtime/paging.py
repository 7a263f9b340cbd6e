"""Walking through the pages of a call."""

from __future__ import annotations

import marshal
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from .errors import TangramError
from .idempotency import new_key
from .json import EXACT, parse_plain
from .link import next_link
from .lookup import input_path, set_input_at, value_at
from .response import Body, check_result, decode_json, mend_utf8, read_kind, test_success
from .steps import Flow
from .style import plain_text
from .validate import Validator

if TYPE_CHECKING:
    from .client import Exchange
    from .items import Sink


def walk_pages(first: Exchange, sink: Sink) -> Flow[None]:
    """The policy is asked once. Each page then has its own deadline, retries and audit event."""
    pager = _Pager(first, sink)
    x: Exchange | None = first
    while x:
        failure, pager.items = None, []
        try:
            yield from x.run(pager.read)
            x = pager.advance(x)  # before the items, to know whether they are the last
        except TangramError as error:
            x, failure = None, error
        for count, item in enumerate(pager.items, 1):
            sink.exhausted = not x and not failure and count == len(pager.items)
            yield from sink.put(item)
            if sink.stopped:
                return
        if failure:
            raise failure


class _Pager:
    # Of the current page:
    items: list[Any]
    _data: bytes
    _value: Any

    def __init__(self, x: Exchange, sink: Sink) -> None:
        self._spec = spec = x.entry.paging or {"kind": "link"}
        self._sink, self._kind = sink, spec.get("kind")
        self._counted = self._kind in ("offset", "page")
        self._seen: set[bytes] = set()  # cursors, links and, where pages are counted, their items
        self._start: int = spec.get("start", 0)
        self._position, self._count = self._start, 0  # the page's offset or number, and the items so far
        if "input" in spec and (first := value_at(x.input, input_path(x, spec["input"]))) is not None:
            self._position = _whole_number(first) or 0
            self._repeats(plain_text(first))

    def _repeats(self, value: Any) -> bool:
        digest = sha256(marshal.dumps(value, 2)).digest()  # later versions write shared objects differently
        seen = digest in self._seen
        self._seen.add(digest)
        return seen

    def _fault(self, fault: str) -> TangramError:
        from .upstream import decode_error

        return decode_error(self._sink.body, self._data, fault)

    def read(self, body: Body) -> Flow[None]:
        """Take a page's items, even if it then fails a check."""
        data, kind = yield from read_kind(body, "json")
        self._sink.body, self._data = body, mend_utf8(data)
        self._value = decode_json(body, self._data, lambda text: parse_plain(text.decode())) if data else None
        test_success(body, self._data)
        items = self._find_items(self._value)
        if self._counted and items and self._repeats(items):
            raise self._fault("repeats an earlier page, so paging would never end")
        self.items = self._find_items(self._exact()) if items and self._sink.exact else items
        yield from check_result(body, kind, self._data, self._value)

    def _exact(self) -> Any:
        return EXACT.decode(self._data.decode())

    def _find_items(self, page: Any) -> list[Any]:
        """Servers leave out an array that is empty, or send null."""
        path = self._spec.get("items", ())
        found = value_at(page, path)
        if type(found) is dict and not path:
            arrays = [member for member in found.values() if type(member) is list]
            if len(arrays) != 1:
                several = "has several arrays, and the API does not say which holds the items"
                raise self._fault(several if arrays else "has no array of items")
            found = arrays[0]
        if found is not None and type(found) is not list:
            raise self._fault("has no array of items at " + ".".join(["$", *path]))
        return found or []

    def _at(self, key: str) -> Any:
        return value_at(self._value, self._spec[key]) if key in self._spec else None

    def advance(self, x: Exchange) -> Exchange | None:
        """Return the call for the next page."""
        more = self._at("more")
        value = self._next_value(more is True)
        ended = value is None or value == ""
        if more is False or (ended and more is not True):
            return None
        if ended:
            raise self._fault("says that there is another page and not how to get it")
        if self._repeats(plain_text(value)):
            raise self._fault("leads back to an earlier page, so paging would never end")
        following = x.sequel()
        following.key = x.key and new_key()  # with the last page's key, the server would answer with the last page
        if "input" not in self._spec or self._kind in ("link", "nextUrl"):
            following.link = plain_text(value)
        else:
            set_input_at(following, self._spec["input"], _fit_input(x, self._spec["input"], value))
        return following

    def _next_value(self, more: bool) -> Any:
        if self._counted:
            return self._next_position(more)
        if self._kind == "link":
            return next_link(self._sink.body.headers.get("link", ""))
        value = self._cursor_in(self._value)
        return value if value is None or type(value) is str else self._cursor_in(self._exact())

    def _cursor_in(self, page: Any) -> Any:
        if self._kind == "lastId":
            return value_at(self._find_items(page)[-1], self._spec.get("next", ["id"])) if self.items else None
        value = value_at(page, self._spec.get("next", ()))
        return None if value is False else value

    def _next_position(self, more: bool) -> int | None:
        """A short page is not taken for the last, since servers cap the size that was asked for."""

        def reached(count: int, key: str) -> bool:
            return not more and (bound := _whole_number(self._at(key))) is not None and count >= bound

        size, by_offset = len(self.items), self._kind == "offset"
        self._position += size if by_offset else 1
        passed = self._position - self._start
        self._count = passed if by_offset else self._count + size
        ended = not size or reached(self._count, "total") or (not by_offset and reached(passed, "pages"))
        return None if ended else self._position


def _whole_number(value: Any) -> int | None:
    if type(value) is int:
        return value
    return int(text) if re.fullmatch("[+-]?[0-9]{1,19}", text := plain_text(value)) else None


def _fit_input(x: Exchange, path: Sequence[str], value: Any) -> Any:
    """Turn a number into a string or back, where a response and a parameter disagree."""
    item = x.entry.by_name.get(path[0])
    if item is None or len(path) > 1 or Validator(x.table).passes(item.schema, value):
        return value
    if type(value) is not str:
        return plain_text(value)
    return value if (number := _whole_number(value)) is None else number
