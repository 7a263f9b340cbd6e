"""What a successful response must pass."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .json import EXACT, parse_plain
from .lookup import value_at
from .policy import names_binding
from .response import decode_json
from .result import Result
from .steps import Ask, Flow
from .validate import same

if TYPE_CHECKING:
    from .binding import Entry
    from .response import Body


def apply_success_test(body: Body, data: bytes) -> None:
    """Tell a failure from a success where both have a 2xx status."""
    test, entry = body.x.table.api.success, body.x.entry
    try:
        value = EXACT.decode(data.decode("utf-8", "replace"))
    except (ValueError, RecursionError):  # whoever reads it as JSON says so
        return
    if (test and _fails(test, value)) or _shows_failure(entry, value):
        from .upstream import failed_success

        raise failed_success(body, data, "the response says that the call failed")


def _fails(test: Mapping[str, Any], value: Any) -> bool:
    return not same(value_at(value, test.get("path", ()), test.get("equals")), test.get("equals"))


def _shows_failure(entry: Entry, page: Any) -> bool:
    """Report whether a page without items has a member that says why."""
    items = value_at(page, entry.paging.get("items", ()))
    if type(page) is not dict or not entry.paging or (type(items) is list and items):
        return False
    return any(page.get(name) is False for name in entry.failure.get("flags", ())) or any(
        page.get(name) for name in entry.failure.get("errors", ())
    )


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
