"""What a successful response must pass."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .json import EXACT, parse_plain
from .lookup import value_at
from .policy import names_binding
from .response import decode_json
from .result import Result
from .steps import Ask, Flow
from .validate import same

if TYPE_CHECKING:
    from .response import Body


def apply_success_test(body: Body, data: bytes) -> None:
    """Tell a failure from a success where both have a 2xx status."""
    test = body.x.table.api.success
    try:
        value = EXACT.decode(data.decode("utf-8", "replace"))
    except (ValueError, RecursionError):  # whoever reads it as JSON says so
        return
    if not same(value_at(value, test.get("path", ()), test.get("equals")), test.get("equals")):
        from .upstream import failed_success

        raise failed_success(body, data, "the response says that the call failed")


def run_checks(body: Body, kind: str, data: bytes, delivered: object) -> Flow[None]:
    from .upstream import check_schema, decode_error

    x = body.x
    if x.config.check_responses and kind == "json":
        check_schema(body, data, delivered)
    for pattern, test in x.config.checks:
        if not names_binding(pattern, x.entry.binding):
            continue
        text = data.decode("utf-8", "replace")
        value = text if kind == "text" else data or None
        if kind == "json":
            value = decode_json(body, data, lambda whole: parse_plain(whole.decode("utf-8", "replace")))
        try:
            if (yield Ask(test, Result(x.entry.binding.id, body.status, body.headers, kind, data, value))) is False:
                raise ValueError("it returned False")
        except Exception as cause:
            error = decode_error(body, data, "fails a check: " + (str(cause) or type(cause).__name__))
            error.code, error.result = "check_failed", delivered
            raise error from cause
