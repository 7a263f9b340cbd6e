"""What one response of a list holds, and what it says of the others."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.call import Exchange
from ..core.json import members_of, parse_plain, value_at, write_json
from ..core.request_style import plain_text
from ..core.response_decode import Result
from ..pager.base import HIDDEN, Page, Progress, is_cursor, whole_number
from ..pager.link import find_link

_MISSING = object()
_NO_ITEMS = "has no array of items"
_DEEPEST = 4
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
_LINK = re.compile(r"https?://|\?|/.*[?.-]", re.DOTALL)


def plain_name(name: str) -> str:
    """Keep a name's ASCII letters and digits, in lower case."""
    return re.sub("[^a-z0-9]", "", name.lower())


class PageReader:
    """Reads pages by a binding's paging, and by the table's names for what a source leaves out."""

    def __init__(self, spec: Mapping[str, Any], names: Mapping[str, Any]) -> None:
        self._spec = spec
        self._names: dict[str, list[str]] = {key: text.split() for key, text in names.items() if type(text) is str}
        self._input_name = plain_name(spec["input"][-1]) if "input" in spec else ""

    def _named(self, key: str) -> list[str]:
        return self._names.get(key, [])

    def read(self, value: Any, headers: Mapping[str, str], trusted: bool) -> Page:
        """With trusted, the declared cursor has worked, so its absence is the end."""
        page = Page(value, headers)
        path = self._find_items(page)
        found: dict[str, Any] = {}
        self._add_signs(found, value, "", path, True, 0)
        for name, text in sorted(headers.items()):
            key = plain_name(name.lower().removeprefix("x-")).removeprefix("pagination")
            found.setdefault(key, {"true": True, "false": False}.get(text, text))
        unit, _, total = headers.get("content-range", "").partition("/")
        if total and not unit.startswith("bytes"):
            found.setdefault("total", total)
        self._read_counts(page, found)
        self._read_flags(page, found)
        self._read_next(page, found, trusted)
        return page

    def _find_items(self, page: Page) -> Sequence[str]:
        """Set the items, and return their path. Servers leave out an array that is empty, or send null."""
        body, path = page.value, self._spec.get("items", ())
        if body is None or type(body) is list:
            page.items = body or []
            return ()
        if not path:
            page.items, searched, page.fault = self._search_items(body)
            return searched
        found = value_at(body, path, _MISSING)
        if type(found) is list:
            page.items = found
            return list(path)
        others, other, _ = self._search_items(body)
        misplaced = others and plain_name(other[-1]) in self._named("items")
        lacks = found is _MISSING and (self._spec.get("required") or misplaced)
        status = members_of(body).get("status")
        failed = type(status) is str and plain_name(status) in self._named("failed")
        if failed or lacks or type(body) is not dict or found not in (None, _MISSING):
            page.fault = f"{_NO_ITEMS} at $.{'.'.join(path)}"
        return list(path)

    def _search_items(self, value: Any) -> tuple[list[Any], list[str], str]:
        """Find the only array, or the one that is named as items are, perhaps in an object that is named so."""
        members = members_of(value)
        arrays = [n for n, v in members.items() if type(v) is list and plain_name(n) not in self._named("aside")]
        named = [n for n, v in members.items() if type(v) in (list, dict) and plain_name(n) in self._named("items")]
        if len(named) == 1:
            if type(members[named[0]]) is list:
                return members[named[0]], named, ""
            items, path, fault = self._search_items(members[named[0]])
            if not fault or len(arrays) != 1:
                return items, named + path, fault
        if len(arrays) == 1:
            return members[arrays[0]], arrays, ""
        several = (
            "has several arrays, and the API does not say which holds the items; name it with x-tangram-pagination"
        )
        return [], [], several if arrays else _NO_ITEMS

    def _add_signs(
        self, found: dict[str, Any], value: Any, prefix: str, items: Sequence[str], about_page: bool, depth: int
    ) -> None:
        """Take all from an object that is about the page.

        From another, unless that is a thing or a list of its own, take only what plainly leads on.
        Of two values under one name, the shallower stays.
        """
        members = [(name, plain_name(name), member) for name, member in sorted(members_of(value).items())]
        is_thing = any(key in self._named("id") for _, key, _ in members)
        if depth > _DEEPEST or (not about_page and (is_thing or any(type(v) is list for _, _, v in members))):
            return
        for written, name, member in members:
            key = prefix + name
            is_links = about_page and type(member) is list and "link" in key and written not in items
            if is_links and (link := _next_among(member)):
                found.setdefault("next", link)
            wanted = (about_page and not (is_thing and key == "total")) or (
                key != "next" and key in self._named("next")
            )
            if wanted and type(member) is not list:
                found.setdefault(key, member)
        for name, key, member in members:
            if type(member) is dict:
                wraps = len(items) > 1 and name == items[0]
                holds = wraps or any(part in key for part in self._named("holders"))
                inner = "next" if key in self._named("next") else ""
                self._add_signs(found, member, inner, items[1:] if wraps else (), about_page and holds, depth + 1)

    def _at(self, page: Page, key: str, missing: object = None) -> Any:
        return value_at(page.value, self._spec[key], missing) if key in self._spec else missing

    def _read_counts(self, page: Page, found: dict[str, Any]) -> None:
        """Take no total that a declared paging does not name, so that declaring overrules a false one."""

        def read(declared: Any, names: Sequence[str]) -> int:
            counts = map(whole_number, [declared, *(found.get(name) for name in names)])
            return next((n for n in counts if n is not None and n >= 0), -1)

        if "pages" in self._spec:
            found.pop(plain_name(self._spec["pages"][-1]), None)  # it may be named as a total is
        guesses = not self._spec.get("declared")
        page.total = read(self._at(page, "total"), self._named("total") if guesses else ())
        page.pages = read(self._at(page, "pages"), self._named("pages") if guesses else ())
        page.number = read(None, [self._input_name, *(self._named("number") if self._spec["kind"] == "page" else ())])

    def _read_flags(self, page: Page, found: dict[str, Any]) -> None:
        more, last = _flag_of(self._at(page, "more")), _flag_of(self._at(page, "last"))
        page.last = more is False or last is True
        if page.last:
            return
        if more is None and last is None:
            more = _flag_of(_first(found, self._named("more"), lambda v: _flag_of(v) is not None))
            last = _flag_of(_first(found, self._named("last"), _is_word_flag))
        page.more = more is True or last is False
        page.closed = not page.more and (more is False or last is True)

    def _read_next(self, page: Page, found: dict[str, Any], trusted: bool) -> None:
        """Look where the source says, then in Link, and then under the table's names."""
        declared = self._declared_next(page)
        if declared is not _MISSING and is_cursor(declared):
            if self._spec["kind"] == "nextUrl":
                page.link = plain_text(declared)
            else:
                page.cursor = declared
            return
        if declared != HIDDEN and (declared is not _MISSING or trusted):  # a gateway that hides it sends a link
            page.closed = True
            return
        links = page.headers.get("link", "")
        page.link = find_link(links, "next")
        if page.link or page.closed:
            return
        names = ["next" + self._input_name, *self._named("next")]
        value = _first(found, names, is_cursor)
        if value is None:
            backward = find_link(links, "prev", "previous", "first", "last")
            page.closed = bool(backward) or any(name in found for name in names)
        elif type(value) is str and _LINK.match(value):
            page.link = value
        else:
            page.cursor = value

    def _declared_next(self, page: Page) -> Any:
        if "header" in self._spec:
            return page.headers.get(self._spec["header"].lower(), _MISSING)
        return _MISSING if self._spec["kind"] == "lastId" else self._at(page, "next", _MISSING)

    def identities(self, page: Page, as_text: bool) -> list[str]:
        """Return what tells a page's items apart.

        That is their ids if each has its own, since the rest may change between two requests.
        Otherwise it is their text, or nothing without as_text.
        """
        ids = [_first(members_of(item), self._named("id"), lambda _: True) for item in page.items]
        keys = [write_json(each) for each in ids if each not in (None, HIDDEN)]
        if len(set(keys)) == len(page.items):
            return keys
        return [write_json(item) for item in page.items] if as_text else []


def _flag_of(value: Any) -> bool | None:
    """Return the boolean that a value spells, as a word or a digit."""
    return _FLAGS.get(str(value).lower())


def _is_word_flag(value: Any) -> bool:
    """A digit may be the number of the last page."""
    return _flag_of(value) is not None and not str(value).isdigit()


def _next_among(links: list[Any]) -> Any:
    """Return the URL of the next page in a list of links, such as [{"rel": "next", "href": URL}]."""
    for link in map(members_of, links):
        if "next" in (link.get("rel"), link.get("relation")):
            return link.get("href", link.get("url"))
    return None


def _first(found: Mapping[str, Any], names: Sequence[str], fits: Callable[[Any], bool]) -> Any:
    return next((found[name] for name in names if name in found and fits(found[name])), None)


def with_more(x: Exchange, result: Result, sent: bytes = b"") -> Result:
    """Say on the result of a call for one page whether there are other items.

    Sent is its body before fields were hidden. That decides, but gives no total that is hidden.
    """
    if sent:
        whole = with_more(x, result._replace(value=parse_plain(sent.decode("utf-8", "replace"))))
        return result._replace(more=whole.more, total=whole.total and with_more(x, result).total)
    progress = Progress(x)
    page = PageReader(progress.spec, x.table.api.page_names).read(result.value, result.headers, False)
    if page.fault:  # it may be no list at all
        leads = bool(x.entry.paging) and (page.more or page.cursor is not None)
        return result._replace(more=leads or bool(find_link(result.headers.get("link", ""), "next")))
    progress.add(page)
    more = progress.doubts_total(page) or bool(progress.sign_of_more(page))
    return result._replace(more=more, total=page.total if more and page.total > progress.count else 0)
