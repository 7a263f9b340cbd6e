"""The errors that are made of a response."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import TYPE_CHECKING

from .codec import Encoder
from .errors import APIError, DecodeError, Failure, TangramError, join_some
from .json import EXACT
from .redact import redactor
from .result import to_utf8
from .schema import Schema
from .steps import Flow
from .transport import Headers
from .validate import Validator

if TYPE_CHECKING:
    from .client import Exchange
    from .response import Body

MAX_EXCERPT = 2048  # how many bytes of an error's body its message quotes


def api_error(body: Body) -> Flow[APIError]:
    limit = body.x.config.limits.response_bytes
    try:
        data = yield from body.read_all(limit)
    except TangramError:  # the status matters more than a body cut short
        data = b"".join(body.pieces)[:limit]
    phrase = next((" " + status.phrase for status in HTTPStatus if status == body.status), "")
    return _api_error(body, data, f"HTTP {body.status}{phrase}{_detail(body, data)}")


def _detail(body: Body, data: bytes) -> str:
    x, family = body.x, body.status // 100
    if body.note:
        return ": " + body.note
    if body.status == 404 and _shows_details(x):
        from .notfound import asked_for, base_url_hint

        request = asked_for(x)
        return (request and " for " + excerpt(x.redact(request))) + quote_body(body, data) + base_url_hint(x)
    return quote_body(body, data) if family == 4 or (family == 5 and x.config.server_error_bodies) else ""


def failed_success(body: Body, data: bytes, fault: str) -> APIError:
    """Return the error for a 2xx response that says in its body that the call failed."""
    return _api_error(body, data, f"HTTP {body.status}, but {fault}{quote_body(body, data)}")


def _shows_details(x: Exchange) -> bool:
    """Report whether the message of an APIError may say more than its status."""
    return not x.table.api.is_manifest if x.config.error_bodies is None else x.config.error_bodies


def quote_body(body: Body, data: bytes) -> str:
    """Return what a message may show of an error's body, after a colon."""
    x = body.x
    if not _shows_details(x):
        return ""
    text = to_utf8(data, body.headers.get("content-type", ""), "text") or data
    return f": {excerpt(x.redact(text.decode('utf-8', 'replace')))}".removesuffix(": ")


def _api_error(body: Body, data: bytes, message: str) -> APIError:
    error = APIError("upstream_failed", message, body.x.action)
    _attach(error, body, data, redactor(body.x))
    error.request_id = _request_id(error.headers)
    return error


def decode_error(body: Body, data: bytes, fault: str) -> DecodeError:
    redact = redactor(body.x)
    message = f"the call succeeded with status {body.status}, but the response {redact(fault)}"
    error = DecodeError("upstream_failed", message, body.x.action)
    _attach(error, body, data, redact)
    return error


def schema_failures(x: Exchange, status: int, data: bytes) -> list[Failure]:
    schemas, v = x.entry.responses, Validator(x.table, response=True)
    source = next((schemas[key] for key in (str(status), "2XX", "default") if key in schemas), None)
    v.validate(Schema(source), Encoder(x.config.limits.depth).encode(EXACT.decode(data.decode("utf-8", "replace"))))
    redact = redactor(x) if v.failures else str
    return [Failure(redact(path), code, redact(message)) for path, code, message in v.report()]


def check_schema(body: Body, data: bytes, result: object) -> None:
    if failures := schema_failures(body.x, body.status, data):
        error = decode_error(body, data, "does not match its schema: " + join_some(failures, "; "))
        error.failures, error.result = failures, result
        raise error


def _attach(error: APIError | DecodeError, body: Body, data: bytes, redact: Callable[[str], str]) -> None:
    error.status = body.status
    error.headers = Headers((name, redact(value)) for name, value in body.headers.items())
    error.body = redact(data.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")


def excerpt(text: str) -> str:
    """Cut a text short and put it on one line, with nothing that a terminal would obey."""
    data = text.strip().encode()
    text = data[:MAX_EXCERPT].decode("utf-8", "ignore") + "…" * (len(data) > MAX_EXCERPT)
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def _request_id(headers: Mapping[str, str]) -> str:
    """Find X-Request-Id, Request-Id, X-Amzn-Requestid and their like. The shortest name wins."""
    names = [name for name in headers if name.replace("-", "").endswith("requestid")]
    return headers.get(min(names, key=lambda name: (len(name), name), default="x-correlation-id"), "")
