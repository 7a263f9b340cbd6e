"""The checks that a program asks a successful response to pass."""

from __future__ import annotations

from functools import partial

from ..core.call import Exchange
from ..core.errors import Failure, join_some
from ..core.json import EXACT
from ..core.policy import names_binding
from ..core.request_credentials import redactor
from ..core.response import Body, decode_error
from ..core.response_decode import Result, parse_json
from ..core.schema import Schema
from ..core.schema_check import Validator
from ..core.schema_input import Encoder
from ..core.steps import Flow


def run_checks(body: Body, kind: str, data: bytes, delivered: object) -> Flow[None]:
    x = body.x
    if x.config.check_responses and kind == "json":
        _check_schema(body, data, delivered)
    for pattern, test in x.config.checks:
        if not names_binding(pattern, x.entry.binding):
            continue
        text = data.decode("utf-8", "replace")
        value = text if kind == "text" else data or None
        if kind == "json":
            value = parse_json(body, data)
        try:
            if (yield partial(test, Result(x.entry.binding.id, body.status, body.headers, kind, data, value))) is False:
                raise ValueError("it returned False")
        except Exception as cause:
            error = decode_error(body, data, "fails a check: " + (str(cause) or type(cause).__name__))
            error.code, error.result = "check_failed", delivered
            raise error from cause


def _check_schema(body: Body, data: bytes, result: object) -> None:
    if failures := schema_failures(body.x, body.status, body.sent or data):
        error = decode_error(body, data, "does not match its schema: " + join_some(failures, "; "))
        error.failures, error.result = failures, result
        raise error


def schema_failures(x: Exchange, status: int, data: bytes) -> list[Failure]:
    schemas, v = x.entry.responses, Validator(x.table, x.config.parts, response=True)
    source = next((schemas[key] for key in (str(status), "2XX", "default") if key in schemas), None)
    value = EXACT.decode(data.decode("utf-8", "replace"))
    v.validate(Schema(source), Encoder(x.config.limits.depth, x.config.simplify).encode(value))
    redact = redactor(x) if v.failures else str
    return [Failure(redact(path), code, redact(message)) for path, code, message in v.report()]
