"""The client that `from tangram_agent import Client` gives. Each call is the runner's `call`, without the process."""

from __future__ import annotations

import base64
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

from tangram_runtime.core.json import write_json

from .call import Caller
from .command import Arguments, CommandError, invalid_arguments

_OPTIONS = ("backend", "timeout", "audit_path", "ca_cert", "client_cert", "client_key", "connection", "approval_wait")

Input = Mapping[str, Any] | None


class Client:
    """Calls the API under the skill's policy, pins and hidden fields. Every failure is a tangram_agent.Error."""

    def __init__(
        self,
        files: dict[str, bytes],
        options: Mapping[str, object],
        error: Callable[[str, str, dict[str, object]], Exception],
    ) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))  # as for the runner
        if stray := sorted(options.keys() - _OPTIONS):
            reason = f"Client takes {', '.join(_OPTIONS)}, and not {stray[0]}; a skill's policy is fixed"
            raise error("invalid_arguments", reason, {})
        self._caller, self._options, self._error = Caller(files), options, error

    def call(self, ref: str, input: Input = None, *, approval: str | None = None, output: str | None = None) -> Any:
        """Returns one call's whole result: JSON, text, bytes or None. Of a list, that is one page."""
        data = self._run(ref, input, approval=approval, output=output)
        return base64.b64decode(data["result"]) if "encoding" in data else data["result"]

    def all(self, ref: str, input: Input = None, *, limit: int = 10_000, approval: str | None = None) -> list[Any]:
        """Returns the items of every page, or of a stream. More than limit of them is an error."""
        if limit < 1:
            raise self._error("invalid_arguments", "limit is at least 1", {})
        items: list[Any] = (data := self._run(ref, input, approval=approval, max_items=limit + 1))["result"]
        if len(items) > limit:
            raise self._error("invalid_arguments", f"{ref} has over {limit} items; filter them, or raise limit", {})
        if data["more"]:
            reason = f"{ref} gave {len(items)} items and may have more, with no known way to get them; use call"
            raise self._error("upstream_failed", reason, {})
        return items

    def _run(self, ref: str, input: Input, **options: object) -> dict[str, Any]:
        given = {**self._options, **options, "max_bytes": 0}
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in given.items() if value is not None]
        try:
            data = self._caller.call(Arguments(["call", *flags, "--", str(ref)]), lambda: _encode(input))
            result: dict[str, Any] = json.loads(write_json(data))  # the numbers become int and float
            return result
        except CommandError as failure:
            details = dict(failure.error)
            error = self._error(str(details.pop("code")), str(details.pop("message")), details)
        except Exception as cause:  # noqa: BLE001 - its text could hold a credential
            error = self._error("internal_error", f"unexpected {type(cause).__name__}", {})
        raise error  # outside the handlers, so that it does not lead to an answer whose secrets are not hidden


def _encode(input: Input) -> str:
    if input is not None and not isinstance(input, Mapping):
        raise invalid_arguments('the input must be a dict; a whole request body goes under "body"')
    try:
        return json.dumps(dict(input or {}), allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as fault:
        raise invalid_arguments(f"the input must be JSON: {fault}") from None
