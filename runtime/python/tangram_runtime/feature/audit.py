"""Audit events, which hold no argument, result or credential."""

from __future__ import annotations

from functools import partial
from time import gmtime, strftime, time_ns
from typing import IO, NamedTuple

from ..core.call import Exchange, hash_arguments, whole_input
from ..core.errors import APIError, DecodeError, TangramError
from ..core.json import canonical
from ..core.steps import Flow


class AuditEvent(NamedTuple):
    """The record of one call."""

    timestamp: str
    principal_id: str
    principal_kind: str
    package_digest: str
    action_id: str
    binding_id: str
    effect: str
    arguments_hash: str
    decision: str
    outcome: str
    """One of "success", "denied", "invalid_input" and "error"."""
    error_type: str | None
    """Tangram's name for the kind of error; None on success or denial."""

    def to_json(self) -> str:
        """Write the event in Tangram's format: compact, with sorted keys."""
        return canonical(self._asdict(), repr)


def audit_call(x: Exchange, error: BaseException | None) -> Flow[None]:
    """Hand the event of a call that has ended to those who asked for it."""
    seconds, microseconds = divmod(time_ns() // 1000, 1_000_000)
    now = f"{strftime('%Y-%m-%dT%H:%M:%S', gmtime(seconds))}.{microseconds:06}+00:00"
    binding, (outcome, kind) = x.entry.binding, _classify(error, x.decision)
    what = x.table.api.digest, binding.action_id, binding.id, binding.effect, hash_arguments(whole_input(x))
    error_type = "tangram_app.errors." + kind if kind else None
    event = AuditEvent(now, *x.config.principal, *what, x.decision, outcome, error_type)
    for record in x.config.audit:
        yield partial(record, event)


def _classify(error: BaseException | None, decision: str) -> tuple[str, str]:
    """Return the outcome of a call, and the class that Tangram raises for it."""
    code = error.code if isinstance(error, TangramError) else ""
    if error is None:
        return "success", ""
    if code in ("policy_denied", "confirmation_required"):
        return "denied", ""
    if code == "invalid_input":
        return code, "RequestRenderError" if decision == "allow" else "InputValidationError"
    if code == "unsupported_requirement":
        return "error", "UnsupportedRequirementError"
    if isinstance(error, APIError):
        return "error", "HttpResponseError"
    return "error", "OutputValidationError" if isinstance(error, DecodeError) and error.failures else "DriverError"


class AuditLog:
    """Writes each event as a JSON line, in one write. Give it as a client's audit option."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.error: Exception | None = None
        """The first failure to write, which cannot undo the call that was being recorded."""

    def __call__(self, event: AuditEvent) -> None:
        try:
            self._file.write(event.to_json() + "\n")
            self._file.flush()
        except (OSError, ValueError) as error:
            self.error = self.error or error
