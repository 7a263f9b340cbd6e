"""Server-sent events and JSON lines."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from ..core.call import Codec
from ..core.errors import MAX_EXCERPT, DecodeError, TransportError
from ..core.json import members_of, parse_plain, write_json
from ..core.media import essence, kind_of
from ..core.response import Body, decode_error, failed_success, quote_body, too_large
from ..core.response_decode import Parse, check_success, parse_json
from ..core.steps import Flow

_WHOLE_EVENTS = ("event", "jsonEvent")  # the forms of item that have an event's name and id
_FIELDS = (b"", b"data", b"event", b"id", b"retry")  # the first is a comment


class _Event:
    """A server-sent event, or a JSON line as its data."""

    name = id = ""
    retry: int | None = None
    whole = False  # it is all of an answer that is no stream

    def __init__(self, data: bytes = b"") -> None:
        self.data = bytearray(data)


class _EventCodec(Codec):
    def read_items(self, body: Body, parse: Parse, put: Callable[[object], Flow[bool]]) -> Flow[None]:
        """Hand each item of a stream to put, until that reports that no more are wanted."""
        spec = body.x.entry.stream
        next_event, sentinel = _Reader(body).for_kind(spec.get("kind", "")), spec.get("sentinel", "").encode()
        while (event := (yield from next_event())) and not (sentinel and event.data.strip() == sentinel):
            for item in _items_of(body, event, parse):
                if not (yield from put(item)):
                    return


PART = _EventCodec()


def _items_of(body: Body, event: _Event, parse: Parse) -> list[object]:
    """Return an event's one item, or none for a keep-alive."""
    spec, data, text = body.x.entry.stream, bytes(event.data), event.data.decode("utf-8", "replace")
    form = spec.get("data", "json")
    if event.whole:
        check_success(body, data)
    if _reports_error(event, spec):
        raise failed_success(body, data, "the stream reported an error")
    if hider := body.x.config.hider:
        data = hider.in_body(body.x, "json", data)
        text = data.decode("utf-8", "replace")
    if form in _WHOLE_EVENTS:
        fields = {"event": event.name, "id": event.id, "retry": event.retry}
        item = {name: value for name, value in fields.items() if value not in ("", None)} | {"data": text}
        if form == "jsonEvent":
            with suppress(DecodeError):
                item["data"] = parse_json(body, data, parse)
        return [parse(hider.search.in_json(write_json(item))) if hider else item]
    if form == "text":
        return [text]
    if not data.strip():
        return []
    value = parse_json(body, data, parse)
    return [members_of(value).get(spec["unwrap"], value) if "unwrap" in spec else value]


def _reports_error(event: _Event, spec: Mapping[str, Any]) -> bool:
    if spec.get("data") in _WHOLE_EVENTS:
        return event.name == spec.get("errorEvent")
    key = spec.get("errorKey", "")
    if event.name == "error" or not key or key.encode() not in event.data:  # spares parsing an item twice
        return event.name == "error"
    try:
        members = members_of(parse_plain(event.data.decode("utf-8", "replace")))
    except (ValueError, RecursionError):
        return False
    return bool(members.get(key)) and (len(members) == 1 or not spec.get("errorAlone"))


class _Reader:
    """Splits bytes, not characters, so a character may arrive in pieces."""

    _started = _after_cr = False
    _labelled = False  # as server-sent events
    _checked = False  # the first line has been seen to belong to an event
    _last_id = ""

    def __init__(self, body: Body) -> None:
        self._body, self._limit = body, body.x.config.limits.event_bytes
        self._parts: deque[bytes] = deque()  # each with its line end, but perhaps the last

    def for_kind(self, kind: str) -> Callable[[], Flow[_Event | None]]:
        """Return what gives the next event, or None at the end."""
        label = self._body.headers.get("content-type", "")
        self._labelled = essence(label) == "text/event-stream"
        if self._labelled or (kind == "sse" and kind_of(label) != "json"):
            return self._server_sent
        return self._whole if kind == "sse" else self._json_line

    def _bound(self, data: bytearray) -> None:
        if len(data) > self._limit:
            raise too_large(self._body.x, "an event is", self._limit)

    def _line(self) -> Flow[bytes | None]:
        """The last line needs no line end."""
        line, ended = bytearray(), False
        while not ended:
            if not self._parts:
                self._parts.extend((yield from self._body.read()).splitlines(keepends=True))
            if not self._parts:
                break
            part = self._parts.popleft()
            ended = part.endswith((b"\r", b"\n")) and not (self._after_cr and part == b"\n")
            self._after_cr = part.endswith(b"\r")
            line += part.rstrip(b"\r\n")
            self._bound(line)
        mark, self._started = b"" if self._started else b"\xef\xbb\xbf", True
        return bytes(line).removeprefix(mark) if line or ended else None

    def _json_line(self) -> Flow[_Event | None]:
        while (line := (yield from self._line())) is not None:
            if data := line.strip(b" \t\x1e"):  # application/json-seq starts a line with 0x1e
                return _Event(data)
        return None

    def _whole(self) -> Flow[_Event | None]:
        """Read the one JSON value of a server that chose not to stream."""
        event = _Event()
        event.whole = True
        while piece := (yield from self._body.read()):
            event.data += piece
            self._bound(event.data)
        return event if event.data else None

    def _server_sent(self) -> Flow[_Event | None]:
        """Follow the HTML standard, but keep a last event that lacks its blank line, and an error without data."""
        event = _Event()
        while True:
            if line := (yield from self._line()):
                if not self._checked and line.strip():
                    yield from self._check_start(line.strip())
                self._add_field(event, line)
            elif event.data or event.name == "error":
                event.id, event.data = self._last_id, event.data[:-1]
                return event
            elif line is None:
                return None
            else:
                event = _Event()

    def _check_start(self, line: bytes) -> Flow[None]:
        """Refuse a body whose first line is no part of an event. By the standard alone it would be an empty stream."""
        self._checked = (self._labelled and line[:1] not in b"<{[") or line.partition(b":")[0] in _FIELDS
        if self._checked:
            return
        start = b"".join([line, b"\n", *self._parts])
        with suppress(TransportError):  # more is read only to quote it
            while len(start) <= MAX_EXCERPT and (piece := (yield from self._body.read())):
                start += piece
        raise decode_error(self._body, start, "is not a stream of events" + quote_body(self._body, start))

    def _add_field(self, event: _Event, line: bytes) -> None:
        name, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if name == b"data":
            event.data += value + b"\n"
            self._bound(event.data)
        elif name == b"event":
            event.name = value.decode("utf-8", "replace")
        elif name == b"id" and 0 not in value:
            self._last_id = value.decode("utf-8", "replace")
        elif name == b"retry" and value.isdigit():
            with suppress(ValueError):  # too long for int()
                event.retry = int(value)
