"""What the body of a success is, going by its label, its declaration and its content."""

from __future__ import annotations

import re
from binascii import b2a_base64
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from .json import EXACT, is_equal, parse_plain, text_too_deep, value_at, write_json
from .media import is_utf8, kind_of, to_utf8
from .response import Body, decode_error, failed_success
from .steps import Flow
from .table import Entry

Parse = Callable[[str], Any]
_TYPE_BY_START = {b"{": "object", b"[": "array", b'"': "string", b"t": "boolean", b"f": "boolean"} | {
    bytes([start]): "number" for start in b"-0123456789"
}


class Result(NamedTuple):
    """The successful response to an untyped call."""

    binding_id: str
    status: int
    headers: Mapping[str, str]
    kind: str
    """One of "empty", "json", "text" and "binary"."""
    body: bytes
    """JSON and text are in UTF-8, without a byte-order mark."""
    value: Any
    """None, the decoded JSON, the text or the bytes."""
    more: bool = False
    """A list may have items after these: collect_items stopped before the end, or one page says so or is full."""
    written: int = 0
    """How many bytes download_to wrote."""
    total: int = 0
    """Beside more, how many items the server says that there are in all."""

    def to_json(self) -> str:
        """Return JSON as it came, text as a string, bytes in base64, and null for an empty body."""
        if self.kind == "json":
            return self.body.decode()
        return write_json(b2a_base64(self.body, newline=False).decode() if self.kind == "binary" else self.value)


class Answer(NamedTuple):
    """The body of a success, before it is known whether its label is true."""

    label: str  # the kind that it claims to be, or "empty"
    raw: bytes
    text: bytes  # raw in UTF-8, as far as it can be converted


class Content(NamedTuple):
    """What an answer turned out to be. The fields are those of a Result."""

    kind: str
    body: bytes
    value: Any


def read_result(body: Body) -> Flow[Result]:
    """Read the answer to an untyped call."""
    kind, data, value = classify(body, (yield from read_answer(body, fallback_kind(body))))
    if kind == "json":
        check_success(body, data)
    yield from check_result(body, kind, data, value)
    return Result(body.x.entry.binding.id, body.status, body.headers, kind, data, value)


def fallback_kind(body: Body) -> str:
    """Return the kind of a body whose label is missing or unknown."""
    declared = body.x.entry.result
    return "binary" if body.headers.lowered.get("content-type") and declared != "text" else declared or "text"


def read_answer(body: Body, fallback: str) -> Flow[Answer]:
    """Read the body, and take it for the fallback kind unless its label says otherwise."""
    answer = _label_answer(body, (yield from body.read_all(body.x.config.limits.response_bytes)), fallback)
    return body.x.config.hider.answer(body, answer) if body.x.config.hider else answer


def _label_answer(body: Body, raw: bytes, fallback: str) -> Answer:
    if body.x.entry.xml and (translated := body.x.config.parts("codec/xml").translate(body, raw)):
        return Answer("json", raw, translated)
    content_type = body.headers.lowered.get("content-type", "")
    label = kind_of(content_type) or fallback
    text = to_utf8(raw, content_type, label)
    if text is None:
        return Answer("json" if label == "json" else "binary", raw, raw)
    if not (raw if label == "binary" else text) or (label == "json" and text.isspace()):
        return Answer("empty", raw, b"")
    if label == "json" and "mailText" in body.x.entry.adaptation:
        text = body.x.config.parts("codec/mail").decode(body.x, text)
    return Answer(label, raw, text)


def classify(body: Body, answer: Answer, parse: Parse = parse_plain) -> Content:
    """Follow the rules of "Reading an answer" in docs/reference/call-table.md."""
    entry = body.x.entry
    if answer.label == "empty":
        return Content("empty", b"", None)
    if answer.label == "json":
        return _classify_labelled_json(body, answer, parse)
    declared = not entry.mixed and _json_type(answer.text) in entry.result_types
    if declared and (content := as_json(body, answer.text, parse)):
        return content
    if answer.label == "binary":
        return Content("binary", answer.raw, answer.raw)
    if entry.result_form is not None and (form := body.x.config.parts("codec/form").decode(body.x, answer.text)):
        return Content("json", form, parse(form.decode()))
    return Content("text", answer.text, answer.text.decode())


def _classify_labelled_json(body: Body, answer: Answer, parse: Parse) -> Content:
    """Tell JSON from the text and bytes that servers give its label, and both from broken JSON."""
    declared, types, found = body.x.entry.result, body.x.entry.result_types, _json_type(answer.text)
    if found not in ("number", "boolean") or types != ["string"]:
        repaired = answer.text if declared == "binary" else _repair_utf8(answer.text)
        if content := as_json(body, repaired, parse):
            return content
        if declared == "binary":
            return Content("binary", answer.raw, answer.raw)
        if declared != "text" and "string" not in types and _is_broken(body, answer.text, found):
            raise decode_error(body, answer.text, "is not JSON")
    if is_utf8(answer.text):
        return Content("text", answer.text, answer.text.decode())
    return Content("binary", answer.raw, answer.raw)


def _repair_utf8(data: bytes) -> bytes:
    if is_utf8(data):
        return data
    return re.sub("[\udc80-\udcff]+", "\ufffd", data.decode("utf-8", "surrogateescape")).encode()


def as_json(body: Body, data: bytes, parse: Parse) -> Content | None:
    """Parse what may not be JSON at all. Only an array or an object that nests too deep is an error."""
    if text_too_deep(data, body.x.config.limits.depth):
        if _json_type(data) in ("object", "array"):
            raise decode_error(body, data, f"nests deeper than the limit of {body.x.config.limits.depth}")
        return None
    try:
        return Content("json", data, parse(data.decode()))
    except ValueError:
        return None
    except RecursionError:
        raise decode_error(body, data, "nests deeper than Python can follow") from None


def _is_broken(body: Body, text: bytes, found: str) -> bool:
    if found in ("object", "array", "string"):
        return not all(as_json(body, line, parse_plain) for line in text.split(b"\n") if line.strip())
    return bool(body.x.entry.result_types) and not is_utf8(text)


def _json_type(text: bytes) -> str:
    """Return the type that the text has if it is JSON, or "" for null and for what cannot be JSON."""
    return _TYPE_BY_START.get(text.lstrip(b" \t\r\n")[:1], "")


def parse_json(body: Body, data: bytes, parse: Parse = parse_plain) -> Any:
    """Parse what must be JSON."""
    if content := as_json(body, data.decode("utf-8", "replace").encode(), parse):
        return content.value
    raise decode_error(body, data, "is not JSON")


def check_success(body: Body, data: bytes) -> None:
    """Tell a failure from a success where both have a 2xx status."""
    test, entry, data = body.x.table.api.success, body.x.entry, body.sent or data
    if not (test or (data[:1] != b"[" and any(key in data for key in entry.failure_keys))):
        return  # few pages have such a member, and the others are not parsed twice
    try:
        value = EXACT.decode(data.decode("utf-8", "replace"))
    except (ValueError, RecursionError):  # whoever reads it as JSON says so
        return
    wanted = test.get("equals")
    if (test and not is_equal(value_at(value, test.get("path", ()), wanted), wanted)) or _shows_failure(entry, value):
        raise failed_success(body, data, "the response says that the call failed")


def _shows_failure(entry: Entry, page: Any) -> bool:
    """Report whether a page without items has a member that says why."""
    items = value_at(page, entry.paging.get("items", ()))
    if type(page) is not dict or not entry.paging or (type(items) is list and items):
        return False
    flags, errors = (map(page.get, entry.failure.get(key, ())) for key in ("flags", "errors"))
    return any(flag is False for flag in flags) or any(errors)


def check_result(body: Body, kind: str, data: bytes, delivered: object) -> Iterable[Callable[[], object]]:
    """Run the checks that the caller asked for. The error of one holds what would have been delivered."""
    return body.x.config.check_result(body, kind, data, delivered) if body.x.config.check_result else ()
