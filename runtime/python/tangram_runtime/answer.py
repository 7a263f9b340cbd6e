"""What the body of a success is, going by its label, its declaration and its content."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from .json import parse_plain, write_json
from .limits import text_too_deep
from .response import Answer, Body, check_result, mend_utf8, read_answer, test_success
from .result import Result, is_utf8

if TYPE_CHECKING:
    from .steps import Flow

Parse = Callable[[str], Any]
_TYPE_BY_START = {b"{": "object", b"[": "array", b'"': "string", b"t": "boolean", b"f": "boolean"} | {
    bytes([start]): "number" for start in b"-0123456789"
}


class Content(NamedTuple):
    """What an answer turned out to be. The fields are those of a Result."""

    kind: str
    body: bytes
    value: Any


def read_value(body: Body) -> Flow[Result]:
    """Like read_result, for a caller that takes only the value, and is spared the search for more items."""
    return read_result(body, seeks_more=False)


def read_result(body: Body, seeks_more: bool = True) -> Flow[Result]:
    """Read the answer to an untyped call."""
    x = body.x
    kind, data, value = classify(body, (yield from read_answer(body, fallback_kind(body))))
    if kind == "json":
        test_success(body, data)
    yield from check_result(body, kind, data, value)
    result = Result(x.entry.binding.id, body.status, body.headers, kind, data, value)
    if seeks_more and kind == "json" and (x.entry.paging or (x.entry.binding.method == "GET" and b"[" in data)):
        from .paging import with_more

        result = with_more(x, result)
    if kind == "json" and x.config.agent_view and "view" in x.entry.adaptation:
        from .view import viewed

        data = viewed(x, data)
        return result._replace(body=data, value=parse_plain(data.decode()))
    return result


def fallback_kind(body: Body) -> str:
    """Return the kind of a body whose label is missing or unknown."""
    declared = body.x.entry.result
    return "binary" if body.headers.lowered.get("content-type") and declared != "text" else declared or "text"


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
    if entry.result_form is not None:
        from .answer_form import parse_form

        if (form := parse_form(answer.text.decode(), entry.result_form)) is not None:
            text = write_json(form)
            return Content("json", text.encode(), parse(text))
    return Content("text", answer.text, answer.text.decode())


def _classify_labelled_json(body: Body, answer: Answer, parse: Parse) -> Content:
    """Tell JSON from the text and bytes that servers give its label, and both from broken JSON."""
    declared, types, found = body.x.entry.result, body.x.entry.result_types, _json_type(answer.text)
    if found not in ("number", "boolean") or types != ["string"]:
        repaired = answer.text if declared == "binary" else mend_utf8(answer.text)
        if content := as_json(body, repaired, parse):
            return content
        if declared == "binary":
            return Content("binary", answer.raw, answer.raw)
        if declared != "text" and "string" not in types and _is_broken(body, answer.text, found):
            raise _fault(body, answer.text, "is not JSON")
    if is_utf8(answer.text):
        return Content("text", answer.text, answer.text.decode())
    return Content("binary", answer.raw, answer.raw)


def as_json(body: Body, data: bytes, parse: Parse) -> Content | None:
    """Parse what may not be JSON at all. Only an array or an object that nests too deep is an error."""
    if text_too_deep(data, body.x.config.limits.depth):
        if _json_type(data) in ("object", "array"):
            raise _fault(body, data, f"nests deeper than the limit of {body.x.config.limits.depth}")
        return None
    try:
        return Content("json", data, parse(data.decode()))
    except ValueError:
        return None
    except RecursionError:
        raise _fault(body, data, "nests deeper than Python can follow") from None


def _fault(body: Body, data: bytes, fault: str) -> Exception:
    from .upstream import decode_error

    return decode_error(body, data, fault)


def _is_broken(body: Body, text: bytes, found: str) -> bool:
    if found in ("object", "array", "string"):
        return not all(as_json(body, line, parse_plain) for line in text.split(b"\n") if line.strip())
    return bool(body.x.entry.result_types) and not is_utf8(text)


def _json_type(text: bytes) -> str:
    """Return the type that the text has if it is JSON, or "" for null and for what cannot be JSON."""
    return _TYPE_BY_START.get(text.lstrip(b" \t\r\n")[:1], "")
