"""Audit events, which hold no argument, result or credential."""

from __future__ import annotations

import time
from hashlib import sha256
from math import isinf
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from .errors import APIError, DecodeError, TangramError
from .json import canonical
from .number import Exact, exact_number

if TYPE_CHECKING:
    from .client import Exchange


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


def describe(x: Exchange, error: BaseException | None) -> AuditEvent:
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    now = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{microseconds:06}+00:00"
    outcome, kind = _classify(error, x.decision)
    binding = x.entry.binding
    return AuditEvent(
        now,
        *x.config.principal,
        x.table.api.digest,
        binding.action_id,
        binding.id,
        binding.effect,
        hash_arguments(x.described_input()),
        x.decision,
        outcome,
        "tangram_app.errors." + kind if kind else None,
    )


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


def hash_arguments(arguments: dict[str, Any]) -> str:
    return "sha256:" + sha256(canonical(arguments, _hashed_number).encode("utf-8", "replace")).hexdigest()


def _hashed_number(number: Any) -> str:
    """Write a number as RFC 8785 does, but keep every digit of an integer, or of what no double can hold."""
    text = repr(number)
    if text.removeprefix("-").isdigit() and text != "-0":
        return text
    double = float(text)
    if isinf(double):
        return exact_number(number)
    if double and not 1e-6 <= abs(double) < 1e21:
        return repr(double).replace("e-0", "e-")
    return str(Exact(double))
