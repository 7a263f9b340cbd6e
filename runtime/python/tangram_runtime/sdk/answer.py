"""Fitting the answer of a success to the type that a generated method returns."""

from __future__ import annotations

from binascii import b2a_base64
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..core.errors import excerpt
from ..core.json import parse_digits, parse_plain
from ..core.media import essence
from ..core.response import Body, decode_error
from ..core.response_decode import (
    Answer,
    Content,
    Parse,
    as_json,
    check_result,
    check_success,
    classify,
    fallback_kind,
    read_answer,
)
from ..core.steps import Flow
from ..core.table import Entry

if TYPE_CHECKING:
    from .models import Plan

_plans: dict[Entry, Plan] = {}


def read_nothing(body: Body) -> Flow[None]:
    if not (body.x.config.checks or body.x.table.api.success):
        yield from body.discard()
        return
    answer = yield from read_answer(body, "text")
    check_success(body, answer.text)
    yield from check_result(body, answer.label, answer.text, None)


def read_text(body: Body) -> Flow[str]:
    answer = yield from read_answer(body, "text")
    check_success(body, answer.text)
    text = answer.text.decode("utf-8", "replace")
    if answer.label == "json" and text.startswith('"') and (quoted := as_json(body, text.encode(), parse_plain)):
        text = quoted.value
    yield from check_result(body, "text" if text else "empty", text.encode("utf-8", "replace"), text)
    return text


def read_json(body: Body, result: Callable[[], object], decimals: bool) -> Flow[Any]:
    """Read a result that is declared as JSON. With decimals, its numbers are parsed with every digit."""
    answer = yield from read_answer(body, fallback_kind(body))
    entry, content = body.x.entry, None
    if answer.label == "json" and not decimals:
        content = _read_as_declared(body, answer, _plan(entry, result))
    # Without the API's own test, only a page that lacks items can be a failure. This spares searching the others.
    if body.x.table.api.success or not (content and _has_items(content.value, entry)):
        check_success(body, answer.text)
    if entry.xml:
        body.x.config.parts("codec/xml").check_fit(body, answer.raw)
    if answer.label == "empty":
        content = Content("empty", b"", None)
    content = content or _fit(body, answer, _plan(entry, result), parse_digits if decimals else parse_plain)
    yield from check_result(body, *content)
    return content.value


def _has_items(value: Any, entry: Entry) -> bool:
    for key in entry.paging.get("items", ()):
        members = value._tangram_members() if hasattr(value, "_tangram_members") else value
        value = members.get(key) if type(members) is dict else None
    return type(value) is list and value != []


def _plan(entry: Entry, result: Callable[[], object]) -> Plan:
    if entry not in _plans:
        from .models import plan_of

        _plans[entry] = plan_of(result())
    return _plans[entry]


def _read_as_declared(body: Body, answer: Answer, plan: Plan) -> Content | None:
    value = plan.decode(answer.text, body.x.config.limits.depth)
    return None if value is None else Content("json", answer.text, value)


def _fit(body: Body, answer: Answer, plan: Plan, parse: Parse) -> Content:
    """Give the type whatever it can hold of an answer that Pydantic has not read."""
    entry, depth = body.x.entry, body.x.config.limits.depth
    kind, data, value = content = classify(body, answer, parse)
    if kind != "json" and entry.mixed:
        return content
    if kind != "json" and plan.form is not str:
        kind, data, value = as_json(body, answer.text, parse) or content
    if kind == "json" and plan.holds(value):
        return Content(kind, data, plan.read_whole(value, depth))
    if plan.form is Any:
        return content
    if "string" not in entry.result_types and plan.form is not str:
        raise _unfit(body, answer)
    text = b2a_base64(data, newline=False).decode() if kind == "binary" else data.decode()
    return Content(kind, data, plan.read_whole(text, depth))


def _unfit(body: Body, answer: Answer) -> Exception:
    fault, label = "cannot be read as the declared JSON", essence(body.headers.get("content-type", ""))
    if label and answer.label != "json":
        fault = f"is {excerpt(label)} and {fault}"
    error = decode_error(body, answer.raw, fault)
    error.remedy = "the answer is in this error's body, and the client's call or raw_response returns one of any kind"
    return error
