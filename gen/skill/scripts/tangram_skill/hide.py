"""Hides the secrets in a result or an error and copies all else. It needs no valid JSON, so it serves for events."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .grant import HAS_GATEWAY

if TYPE_CHECKING:
    from tangram_runtime import Result

    from .guard import Guard

MARKER = "[hidden]"

# Where a value has several marks, the last of these wins.
_MARKS = ("", "plain", "text", "bytes", "other", "kept")
_SECRET_MARKS = ("text", "bytes", "other")
# These levels reach the items of a page, and the object of an event.
_OWNER_LEVELS = 2
_MAX_NESTING = 3
_LONGEST_SETTING = 100  # bounds the name of the first setting in a text
_SHORTEST_SECRET = len('"a://:b@c"')

_OPENING = re.compile(r"[{\[]")
# A string also stops at a line's end, so that a stray quote in prose swallows no more.
_TOKEN = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*("|\\\Z)?|[-0-9][-+.0-9eE]*|[{}\[\],]', re.DOTALL)
_PUBLIC_KEY = r'"(ssh-(rsa|dss|ed25519) |ecdsa-sha2-|-----BEGIN ([A-Z]+ )?PUBLIC KEY)'
_SECRET_VALUE = r'(?a)"(-----BEGIN [A-Z ]*PRIVATE KEY|(Bearer|Basic) [\w.~+/\\=-]{16,}"?\Z)'
_URL_PASSWORD = r'(?a)("[A-Za-z][\w+.:-]*:\\?/\\?/[^/:@\s"]*:)[^/@\s"]+@'
_SETTING = r"(?a)(?:\A|; ?)([\w.-]+)=[^;=]"
_QUERY_VALUE = r"(?a)([?&#])([\w.%-]+)=[^&#\s]+"
_PAGE_NAME = r"next|prev|first|last|page|\Aurl\Z"
_STRUCTURED = r"[{\[<:]|(data|event|id|retry):|(null|true|false)\Z"
# The formats that hold the same fields as JSON, where no scanner finds them.
_UNREADABLE = r"yaml|yml|toml|csv|tab-separated|proto|msgpack|cbor|bson|smile"
# The other labels that servers give to the XML that is expected of them.
_MAY_BE_XML = r"\+xml\Z|\Atext/(plain|html)\Z|/octet-stream\Z|\A\Z"
# Each alternative of these captures a name and its value. The second kind may lie inside the first.
_ELEMENT_OR_FIELD = (
    r"(?a)<([\w:.-]+)(?:\s[^<>]*)?>((?:\s*(?:<!\[CDATA\[(?s:.*?)(?:\]\]>|\Z)|[^<\s][^<]*))+)"
    r'|(?:^|[?&\s])([\w.%-]+)=([^&\s"<>]+)'
)
_SINGLE_QUOTED = r"(?a)\s([\w:.-]+)='([^'<]+)"
_ATTRIBUTE_OR_FRAGMENT = r'(?a)\s([\w:.-]+)="([^"<]+)|#([\w.%-]+)=([^&\s"<>]+)'


def to_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Hider:
    """Hides what one call brings back, unless its guard reveals it."""

    def __init__(self, guard: Guard) -> None:
        self._guard, self._rules = guard, Rules(guard.table)
        self._holds: bool = guard.rules.get("holds", False)
        self._has_secret: bool = self._holds or guard.rules.get("marked", False)
        self._is_secret = self._rules.root(guard.rules.get("result", 0), False).mark in _SECRET_MARKS
        self._expects_json = guard.entry.result in ("", "json")

    def scanner(self, shape: str = "result", prose: bool = False) -> Scanner:
        scanner = Scanner(self._rules, self._rules.root(self._guard.rules.get(shape, 0), self._holds), prose)
        scanner.xml, scanner.plain = self._guard.rules.get("xml", ()), self._guard.rules.get("xmlPlain", ())
        return scanner

    def result(self, result: Result, collected: bool) -> Result:
        """Returns a result whose body has no secret. Its value is kept only where to_json reads that."""
        if HAS_GATEWAY and result.kind == "json":  # which hides bytes in a form that typed clients can decode
            return result._replace(body=result.body.replace(b'"W2hpZGRlbl0="', f'"{MARKER}"'.encode()))
        if self._guard.reveal or result.kind == "empty":
            return result
        text, syntax = to_text(result.body), self.syntax_of(result.headers.get("content-type", ""))
        if not collected and (self.is_all_secret(text) or (syntax == "unsearchable" and result.kind != "json")):
            return result._replace(kind="text", body=MARKER.encode(), value=MARKER)
        if result.kind == "json":
            text = self.scanner("item" if collected else "result").scan(text)
        elif syntax:
            text = scan_whole(self.scanner(), text, syntax)
        return result._replace(body=to_bytes(text), value=text if result.kind == "text" else None)

    def message(self, text: str) -> str:
        """Hides what an error's message quotes of a response, or the query of a URL."""
        if self._guard.reveal:
            return text
        before, quotes, _ = text.partition("the response is not JSON: ")  # and so cannot be searched
        if quotes and self._has_secret:
            text = before + quotes + MARKER
        return scan_whole(self.scanner(prose=True), text, "xml_or_form")

    def is_all_secret(self, body: str) -> bool:
        """Reports whether a body is the secret itself: it is declared as one or a read of one, and has no fields."""
        if not (self._is_secret or (self._holds and self._guard.entry.binding.effect == "Stateless")):
            return False
        body = body.lstrip("\ufeff").strip()
        return bool(body) and not re.match(_STRUCTURED, body)

    def syntax_of(self, content_type: str) -> str:
        """Returns "json", "xml_or_form", "unsearchable" for what is hidden whole, or "" for a file that is not read."""
        media_type = content_type.lower().partition(";")[0]
        if self._guard.reveal:
            return ""
        if media_type.endswith(("/xml", "urlencoded")):
            return "xml_or_form"
        if self._guard.entry.xml.get("responses") and re.search(_MAY_BE_XML, media_type):
            return "xml_or_form"
        if "json" in media_type or media_type in ("text/event-stream", ""):
            return "json"
        if self._is_secret or (self._has_secret and re.search(_UNREADABLE, media_type)):
            return "unsearchable"
        if self._holds:
            return "xml_or_form"
        return "json" if media_type == "text/plain" and self._expects_json else ""

    def may_be_json(self, content_type: str) -> bool:
        """Reports whether a body that is labelled as text or bytes may be the JSON that was expected."""
        is_vague = content_type.lower().startswith("text/") or "/octet-stream" in content_type.lower()
        return is_vague and self._expects_json and not self._guard.reveal


def is_markup(start: str) -> bool:
    """Reports whether a body is XML, which it may be under the label of JSON."""
    return start.lstrip("\ufeff \t\r\n").startswith("<")


def scan_whole(scanner: Scanner, text: str, syntax: str) -> str:
    """Also finds the elements and attributes of XML and the fields of a form, by their names alone."""

    def hide(match: re.Match[str]) -> str:
        name, value = (match[1], match[2]) if match[1] else (match[3], match[4])
        kind = scanner.rules.classify(name)
        is_syntax = name.startswith("xml") or name in ("version", "encoding")
        is_declared = name[name.find(":") + 1 :].lower() in scanner.xml or ("*" in scanner.xml and not is_syntax)
        if not (kind.listed or (kind.owned and scanner.root.owners) or is_declared) or value.startswith("'" + MARKER):
            return match[0]
        scanner.hidden += 1
        return match[0].removesuffix(value) + MARKER

    text = scanner.scan(text)
    if syntax != "xml_or_form" and not is_markup(text):
        return text
    for field in (_SINGLE_QUOTED, _ELEMENT_OR_FIELD, _ATTRIBUTE_OR_FRAGMENT):
        text = re.sub(field, hide, text)
    return text


class Name(NamedTuple):
    """What a field's name says of it."""

    listed: bool = False
    owned: bool = False
    folded: str = ""


class Place(NamedTuple):
    """What is known of a value before it is read."""

    shapes: tuple[int, ...] = ()
    mark: str = ""
    named: bool = False
    """Its name makes it a secret if it is text."""
    spread: bool = False
    """Its members that are text are secrets too."""
    link: bool = False
    """Its name is that of a URL, and not of a page's."""
    awaits: bool = False
    """It is a "value" that no label has made a secret so far."""
    owners: int = 0
    """For how many levels of objects the owned names count."""


class Rules:
    """The names and the shapes of assets/guards.json."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._shapes: list[dict[str, Any]] = table["shapes"]
        self._names: dict[str, tuple[str, ...]] = {kind: tuple(names) for kind, names in table["names"].items()}
        self._known: dict[str, Name] = {}

    def classify(self, name: str) -> Name:
        if name not in self._known:
            folded = re.sub("[^a-zA-Z0-9]", "", name).lower()
            self._known[name] = Name(self._is_listed(folded), folded in self._names["owned"], folded)
        return self._known[name]

    def _is_listed(self, folded: str) -> bool:
        name = folded.rstrip("0123456789")
        stems = {name, *(name.removesuffix(form.rstrip("0123456789")) for form in self._names["forms"])}
        return any(map(self._has_ending, stems)) and not any(word in name for word in self._names["public"])

    def _has_ending(self, name: str) -> bool:
        kind = name.removesuffix("token")
        spared = kind in ("", name) or kind.endswith(self._names["spared"]) or kind.startswith("next")
        return name.removesuffix("s").endswith(self._names["secret"]) or not spared

    def place_of(self, shapes: Iterable[int], owners: int) -> Place:
        found: set[int] = set()
        pending = list(shapes)
        while pending:
            if (shape := pending.pop()) and shape not in found:
                found.add(shape)
                pending += self._shapes[shape].get("also", ())
        mark = max((self._shapes[shape].get("mark", "") for shape in found), key=_MARKS.index, default="")
        return Place(tuple(found), mark, owners=owners)

    def root(self, shape: int, holds: bool) -> Place:
        return self.place_of([shape], _OWNER_LEVELS if holds else 0)

    def member(self, at: Place, key: str, labelled: bool) -> Place:
        if at.mark in _SECRET_MARKS or at.mark == "kept":
            return Place(mark=at.mark)
        name, shapes = self.classify(key), [self._shapes[shape] for shape in at.shapes]
        members = [shape.get("members", {}).get(key, shape.get("others", 0)) for shape in shapes]
        place = self.place_of(members, max(at.owners - 1, int(name.listed)))
        if name.folded.endswith("url") and not re.search(_PAGE_NAME, name.folded):
            place = place._replace(link=True)
        if place.mark == "plain":
            return place
        spread = at.owners > 0 and name.owned
        named = spread or at.spread or name.listed or (labelled and name.folded == "value")
        named = named or (at.named and key == "#text")  # of an element that has attributes
        return place._replace(
            named=named, spread=spread, awaits=name.folded == "value" and not named and not place.mark
        )


class _Container:
    def __init__(self, place: Place, is_object: bool) -> None:
        self.place, self.is_object, self.wants_key = place, is_object, is_object
        self.next = Place() if is_object else place._replace(spread=False)
        self.key = ""
        self.labelled = False  # its "name" or "key" is a secret's, which makes its "value" one
        self.values: list[int] = []  # where in the output the strings are that such a label would make secrets


class Scanner:
    """Takes a text in pieces. In prose, which an error is, a secret's name may lead to a complaint about it."""

    def __init__(self, rules: Rules, root: Place, prose: bool = False, depth: int = 0) -> None:
        self.rules, self.root, self._prose, self._depth = rules, root, prose, depth
        self._open: list[_Container] = []
        self._members: dict[tuple[Place, str, bool], Place] = {}
        self.held = ""  # a string or a number that has not ended
        self.hidden = 0  # how many values were replaced
        self.xml: Collection[str] = ()  # the names that are declared as secrets in XML
        self.plain: Collection[str] = ()  # the properties that are called like one of those, and are none
        self._out: list[str] = []  # which is kept back while a string in it awaits a label
        self._waiting = 0  # how many do

    def scan(self, piece: str, last: bool = True) -> str:
        text, self.held = self.held + piece, ""
        copied = end = 0
        while match := (_TOKEN if self._open else _OPENING).search(text, end):
            token, end = match[0], match.end()
            if not last and end == len(text) and token[0] not in "{}[]," and match[1] != '"':
                self.held = token
                break
            waiting, replacement = self._waiting, self._take(token)
            if replacement or self._waiting > waiting:
                self._out += text[copied : match.start()], replacement or token
                copied = end
                self.hidden += bool(replacement)
        self._out.append(text[copied : len(text) - len(self.held)])
        if self._waiting and not last:
            return ""
        out, self._out = self._out, []
        return "".join(out)

    def _take(self, token: str) -> str:
        """Returns what replaces a token, or ""."""
        first = token[0]
        if first in "{[":
            self._open.append(_Container(self._open[-1].next if self._open else self.root, first == "{"))
            return ""
        top = self._open[-1]
        if first in "}]":
            closed = self._open.pop()
            if not closed.is_object and self._open:  # a list's strings await the label of the object around it
                self._open[-1].values += closed.values
            else:
                self._waiting -= len(closed.values)
        elif first == ",":
            top.wants_key = top.is_object
        elif first != '"':
            return f'"{MARKER}"' if not top.wants_key and top.next.mark in _SECRET_MARKS else ""
        elif top.wants_key:
            self._enter(top, _unquote(token))
        else:
            if self.rules.classify(top.key).folded in ("name", "key") and self.rules.classify(_unquote(token)).listed:
                self._label(top)
            if top.next.awaits:
                top.values.append(len(self._out) + 1)  # scan adds the text before it, and then the string
                self._waiting += 1
            return self._hide_string(top.next, token)
        return ""

    def _label(self, top: _Container) -> None:
        """Makes an object's "value" a secret, also if that came first."""
        for at in top.values:
            if hidden := self._hide_string(Place(named=True), self._out[at]):
                self._out[at] = hidden
                self.hidden += 1
        self._waiting -= len(top.values)
        top.labelled, top.values = True, []

    def _enter(self, top: _Container, key: str) -> None:
        asked = (top.place, key, top.labelled)
        if asked not in self._members:
            place = self.rules.member(*asked)
            is_stray_secret = key.lstrip("#@").split(":", 1)[-1].lower() in self.xml and key not in self.plain
            self._members[asked] = place._replace(mark="text") if is_stray_secret and not place.mark else place
        top.wants_key, top.key, top.next = False, key, self._members[asked]

    def _hide_string(self, at: Place, token: str) -> str:
        """Takes a string with its quotes. Where the place says nothing, the text may."""
        if at.mark == "kept" or len(token) <= len('""'):
            return ""
        if at.named or at.mark in _SECRET_MARKS:
            complaint = self._prose and " " in token and not re.match(_SECRET_VALUE, token)
            return "" if complaint or re.match(_PUBLIC_KEY, token) else f'"{MARKER}"'
        if len(token) < _SHORTEST_SECRET:
            return ""
        if token[1] in "{[":
            return self._hide_nested(token)
        if token[1] in "-B" and re.match(_SECRET_VALUE, token):
            return f'"{MARKER}"'
        url = re.match(_URL_PASSWORD, token) if "@" in token else None
        hidden = f"{url[1]}{MARKER}@{token[url.end() :]}" if url else ""
        equals, is_url = token.find("="), token.startswith('"http')
        if equals < 0 or (not is_url and equals > _LONGEST_SETTING):
            return hidden
        text = _unquote(hidden or token)
        without = self._hide_settings(text)
        if is_url:
            without = self._hide_query(without, at.link)
        return json.dumps(without) if without != text else hidden

    def _hide_settings(self, text: str) -> str:
        """Hides a line such as "Host=h;Password=p" from its first secret on, since that may hold a semicolon."""
        for setting in () if "\n" in text else re.finditer(_SETTING, text):
            if self.rules.classify(setting[1]).listed:
                return f"{text[: setting.end(1)]}={MARKER}"
        return text

    def _hide_query(self, url: str, link: bool) -> str:
        """A plain "token" is as often a cursor, so it counts only in a link."""

        def hide(pair: re.Match[str]) -> str:
            secret = self.rules.classify(pair[2]).listed or (link and pair[2] == "token")
            return f"{pair[1]}{pair[2]}={MARKER}" if secret else pair[0]

        return re.sub(_QUERY_VALUE, hide, url)

    def _hide_nested(self, token: str) -> str:
        """Looks into JSON that is kept as text, such as an object's earlier version."""
        if self._depth == _MAX_NESTING:
            return ""
        inner = Scanner(self.rules, Place(owners=self.root.owners), self._prose, self._depth + 1)
        text = inner.scan(_unquote(token))
        return json.dumps(text) if inner.hidden else ""


def _unquote(token: str) -> str:
    """Returns the text of a string, also of one that was cut off."""
    inner = token[1:].removesuffix('"')
    if "\\" not in inner:
        return inner
    try:
        return str(json.loads(token))
    except ValueError:
        return inner.replace('\\"', '"')
