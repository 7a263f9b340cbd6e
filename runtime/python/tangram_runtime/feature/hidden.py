"""Applying a policy's hidden fields to what a call brings back.

Paging, polling and the tests of success read what the server sent, and nothing else does.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..core.call import Exchange, Response, whole_input
from ..core.errors import Failure, PolicyError, bad_argument, did_you_mean, excerpt, invalid
from ..core.json import items_of, members_of, quote
from ..core.media import essence, kind_of, to_utf8
from ..core.policy_paths import overlapping
from ..core.response import Body, too_large
from ..core.response_decode import Answer
from ..core.steps import Flow
from ..core.table import Entry, Table
from .hidden_search import MARKER, FieldSearch

_JSON = "application/json"
# These hold the same fields as JSON, where no search finds them.
_OTHER_FORMATS = r"(?i)ya?ml|toml|csv|tab-separated|proto|msgpack|cbor|bson|smile"
_SEARCHABLE_TYPES = r"(?i)json|[/+]xml|event-stream|urlencoded|\*"
_JSON_SCALAR = rb'"|(-?\d[\d.eE+-]*|null|true|false)\s*\Z'
_BEFORE_CONTENT = b"\xef\xbb\xbf \t\r\n\x1e"
_LONG_VALUE = 1 << 20  # such a value is not searched again for each piece of it


def _as_text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _as_bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeError:  # half a pair, from an escape in JSON that was kept as text
        return text.encode("utf-8", "replace")


def _syntax_of(entry: Entry, headers: Mapping[str, str], start: bytes) -> str:
    """Return "json", "xml", "form", or "" for text and bytes, by a body's label and its start."""
    label, start = essence(headers.get("content-type", "")), start.lstrip(_BEFORE_CONTENT)
    if not start or label == "text/event-stream":
        return "json"
    is_range = headers.get("content-range", "").startswith("bytes")
    if is_range or (label != _JSON and re.search(_OTHER_FORMATS, label)):
        return ""
    if start[0] in b"{[" or ("json" in label and re.match(_JSON_SCALAR, start)):
        return "json"
    if start.startswith(b"<") and ("xml" in label or entry.xml or (label != "text/html" and entry.result != "binary")):
        return "xml"
    if label.endswith("urlencoded") or entry.result_form is not None:
        return "form"
    return "json" if entry.stream and start.startswith((b"data:", b"event:", b"id:", b"retry:", b":")) else ""


def _answering(x: Exchange) -> list[Entry]:
    """Return the call's binding, and the others that the server may take its request for."""
    entry = x.entry
    if entry.raw:
        from .raw import reached_by

        return reached_by(x.table, entry.binding.method, entry.binding.path, x.config.base_url)
    return [entry, *overlapping(x)]


def _declarations(table: Table, entries: Iterable[Entry], seen: set[str]) -> Iterator[Mapping[str, Any]]:
    """Yield every object in the schemas and the layouts of some bindings' results, but those of the names seen."""
    todo: list[Any] = []
    for entry in entries:
        todo += entry.responses, entry.polling.get("responses"), entry.xml.get("responses")
        todo.append({"properties": dict.fromkeys(entry.result_fields)})
    while todo:
        if type(value := todo.pop()) is list:
            todo += value
        elif type(value) is dict:
            yield value
            todo += value.values()
            if type(name := value.get("$ref") or value.get("shape")) is str and name not in seen:
                seen.add(name)
                todo.append(table.find("schemas", name))


def _properties(table: Table, entries: Iterable[Entry], seen: set[str]) -> set[str]:
    """Return the names of the properties in some bindings' results, in lower case."""
    declared = _declarations(table, entries, seen)
    return {name.lower() for found in declared for name in members_of(found.get("properties"))}


def _holds_any_name(table: Table, schemas: Iterable[Any]) -> bool:
    """Report whether one of the schemas, or of their items or parts, is a map or says nothing of its members."""
    todo, seen = list(schemas), set[str]()
    while todo:
        schema = members_of(todo.pop())
        inner = [part for key in ("items", "allOf", "anyOf", "oneOf") for part in items_of(schema.get(key, []))]
        if (ref := schema.get("$ref")) and ref not in seen:
            seen.add(ref)
            inner.append(table.find("schemas", ref))
        is_bare = not (ref or inner or "properties" in schema)
        may_hold = not {"object", "array"}.isdisjoint(items_of(schema.get("type", "object")))
        is_map = schema.get("additionalProperties", False) is not False or "patternProperties" in schema
        if is_map or (is_bare and may_hold):
            return True
        todo += inner
    return False


def _unknown_step(table: Table, names: Mapping[str, list[Any]], field: str) -> str | None:
    """Return the first step of a field that is not among the names, unless one before it may hold any."""
    for step in () if field.lower() in names else field.lower().split("."):
        if step not in names:
            return step
        if _holds_any_name(table, names[step]):
            break
    return None


def check_fields(table: Table, fields: Iterable[str]) -> None:
    """Refuse a hidden field with a step that no result has. The table does not say what events have."""
    missing, names, seen = list(fields), dict[str, list[Any]](), set[str]()
    for entry in map(table.entry, table.rows):
        for found in _declarations(table, [entry], seen):
            for name, schema in members_of(found.get("properties")).items():
                names.setdefault(name.lower(), []).append(schema)
        missing = [field for field in missing if _unknown_step(table, names, field) is not None]
        if entry.stream or not missing:
            return
    hint = did_you_mean(_unknown_step(table, names, missing[0]) or "", sorted(names))
    raise bad_argument(f"no result has the hidden field {quote(missing[0])}{hint}")


def _find_marker(value: object, path: str) -> str:
    """Return the path of a text that is the marker, or is JSON or XML that has it as a value."""
    if type(value) is str:
        return path if value == MARKER or f'"{MARKER}"' in value or f">{MARKER}<" in value else ""
    parts = [(f"{path}[{index}]", item) for index, item in enumerate(value)] if type(value) is list else []
    parts += ((f"{path}.{key}", item) for key, item in members_of(value).items())
    return next(filter(None, (_find_marker(item, place) for place, item in parts)), "")


class Hider:
    """The hidden fields of all of a client's scopes."""

    def __init__(self, fields: Iterable[str]) -> None:
        self.fields = tuple(fields)
        paths = (path for field in self.fields for path in ((field.lower(),), tuple(field.lower().split("."))))
        self.search = FieldSearch(dict.fromkeys(paths))  # a name may hold dots

    def withheld(self, body: Body, reason: str) -> PolicyError:
        """Return the error for a success whose result the policy keeps back."""
        message = f"the call was made and succeeded with status {body.status}, but its result is withheld: {reason}"
        error = PolicyError("policy_denied", message, body.x.action)
        error.may_have_happened, body.x.last.final = body.x.entry.binding.effect != "Stateless", True
        return error

    def check(self, x: Exchange) -> None:
        """Refuse a valid call that would overwrite a hidden value, or asks for a result that cannot be searched."""
        if x.entry.binding.effect != "Stateless" and (path := _find_marker(whole_input(x), "$")):
            fault = "holds the marker of a hidden field, and would overwrite its value; leave that field out"
            raise invalid(x.action, Failure(path, "hidden", fault))
        accept = x.config.headers.get("Accept") or x.entry.accept
        if accept not in ("", _JSON) and not re.search(_SEARCHABLE_TYPES, accept) and (field := self._declared(x)):
            x.decision = "deny"
            reason = f"not sent: the policy hides {field}, which cannot be found in {excerpt(accept)}"
            raise PolicyError("policy_denied", reason, x.action, "ask for JSON")

    def _declared(self, x: Exchange) -> str:
        """Return a hidden field all of whose steps are properties in the call's results, or ""."""
        names = _properties(x.table, _answering(x), set())
        return next((".".join(path) for path in self.search.paths if names.issuperset(path)), "")

    def _with_xml_names(self, x: Exchange) -> FieldSearch:
        """Add the names that the hidden fields have in the call's XML, where those differ."""
        paths = list(self.search.paths)
        for layout in _declarations(x.table, _answering(x), set()):
            key, name = layout.get("key"), layout.get("name") or members_of(layout.get("item")).get("name")
            if type(key) is str and type(name) is str:
                key, name = key.lower(), name.rpartition(":")[2].lower()
                paths += ((name, *p[p.index(key) + 1 :]) for p in self.search.paths if key in p and key != name)
        return FieldSearch(paths)

    def in_body(self, x: Exchange, syntax: str, data: bytes) -> bytes:
        """Hide the fields in a whole body, and in any JSON that text quotes."""
        given = text = _as_text(data)
        if syntax in ("xml", "form"):
            text = self._with_xml_names(x).in_xml(text) if syntax == "xml" else self.search.in_form(text)
        text = self.search.in_json(text)
        return data if text == given else _as_bytes(text)

    def _screen(self, body: Body, start: bytes) -> str:
        """Return the syntax of a success, or refuse one that has none and is declared to hold a hidden field."""
        headers = body.headers.lowered
        if "location" in headers:
            headers["location"] = self.search.in_form(headers["location"])
        syntax = _syntax_of(body.x.entry, headers, start)
        if not syntax and (field := self._declared(body.x)):
            raise self.withheld(body, f"the policy hides {field}, and the result cannot be searched for it")
        return syntax

    def answer(self, body: Body, answer: Answer) -> Answer:
        """Hide the fields in an answer, and keep the JSON that came as the body's sent."""
        syntax = self._screen(body, answer.text)
        if not syntax and answer.label == "binary":
            return answer
        if (hidden := self.in_body(body.x, syntax, answer.text)) is answer.text:
            return answer
        body.sent = answer.text if syntax == "json" else b""
        return Answer(answer.label, hidden, hidden)

    def in_error(self, body: Body, data: bytes) -> bytes:
        """Return what an error may hold or quote of a body."""
        x, content_type = body.x, body.headers.get("content-type", "")
        if data and re.search(_OTHER_FORMATS, content_type) and self._declared(x):
            return MARKER.encode()
        text = to_utf8(data, content_type, "json") or data
        syntax = "xml" if text.lstrip().startswith(b"<") else _syntax_of(x.entry, body.headers, text)
        return data if (hidden := self.in_body(x, syntax, text)) is text else hidden

    def download(self, body: Body) -> Flow[Body]:
        """Return a body that hides the fields as the program reads it."""
        content_type = body.headers.get("content-type", "")
        start = b"" if essence(content_type) == "text/event-stream" else (yield from _read_start(body))
        try:
            syntax, is_text = self._screen(body, start), bool(kind_of(content_type))
            if is_text and 0 in start[:4]:
                raise self.withheld(
                    body, "the policy hides fields, and UTF-16 cannot be searched for them as it arrives"
                )
        except PolicyError:
            yield from body.close()
            raise
        return _HiddenBody(self, body, start, syntax or "json" * is_text)


def _read_start(body: Body) -> Flow[bytes]:
    """Read enough of a body to tell its syntax."""
    start = b""
    while len(text := start.lstrip(_BEFORE_CONTENT)) < len("event:") and not text.endswith(b"\n"):
        if len(start) > _LONG_VALUE or not (piece := (yield from body.read())):
            break
        start += piece
    return start


class _HiddenBody(Body):
    """Holds back only a hidden value that has not ended, or all of XML or a form. Without a syntax it hides nothing."""

    def __init__(self, hider: Hider, source: Body, start: bytes, syntax: str) -> None:
        super().__init__(source.x, Response(source.status))
        self.headers, self._hider, self._body, self._syntax = source.headers, hider, source, syntax
        self._start, self._held = start, bytearray()
        self._searched = 0  # how much was held after the last search
        if syntax:
            self.headers.lowered.pop("content-length", None)

    def read(self) -> Flow[bytes]:
        limit = self.x.config.limits.response_bytes
        while piece := self._start or (yield from self._body.read()):
            self._start = b""
            if not self._syntax:
                return piece
            self._held += piece
            if self._syntax == "json" and (ready := self._release(limit)):
                return ready
            if len(self._held) > limit:
                yield from self.close()
                raise too_large(self.x, "what must be searched for hidden fields is", limit)
        rest, self._held = bytes(self._held), bytearray()
        return self._hider.in_body(self.x, self._syntax, rest)

    def _release(self, limit: int) -> bytes:
        held = self._held
        if self._searched >= _LONG_VALUE and len(held) < min(2 * self._searched, limit) and not held.endswith(b"}\n"):
            return b""
        ready, rest = self._hider.search.in_json_piece(_as_text(bytes(held)), False)
        self._held = bytearray(_as_bytes(rest))
        self._searched = len(self._held)
        return _as_bytes(ready)

    def close(self) -> Flow[None]:
        self._start, self._held = b"", bytearray()
        return self._body.close()
