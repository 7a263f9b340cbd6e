"""How a call reaches the API."""

from __future__ import annotations

import os
import sys
from math import isnan
from typing import TYPE_CHECKING, Any

from tangram_runtime.hosts import Endpoint

from .failure import CommandError, invalid_arguments

if TYPE_CHECKING:
    from ssl import SSLContext

    from tangram_runtime.audit import AuditEvent
    from tangram_runtime.options import Options

LONGEST_TIMEOUT = 2**21  # some systems' sockets take no more seconds


def connection_options(flags: dict[str, str], locked: dict[str, Any]) -> Options:
    backend = _backend(flags["backend"], locked["backends"]) if "backend" in flags else locked["backend"]
    return {"base_url": backend or None, "timeout": _timeout(flags), "proxy": "proxy" in flags, "tls": _tls(flags)}


def _backend(url: str, locked: list[str]) -> str:
    """Admits loopback and what was locked. A path of the caller's own would turn an allowed action into another."""
    try:
        asked = Endpoint(url)
    except ValueError as fault:
        raise invalid_arguments(f"--backend {fault}") from None
    if asked.loopback:
        return url
    on_origin = [known for known in locked if Endpoint(known).origin.lower() == asked.origin.lower()]
    exact = [known for known in on_origin if Endpoint(known).path == asked.path]
    if exact or (on_origin and not asked.path):
        return (exact or on_origin)[0]
    choices = " or ".join(["a loopback URL", *locked])
    raise CommandError("upstream_failed", f"not sent: --backend must be {choices}")  # Tangram's code for it


def _timeout(flags: dict[str, str]) -> float:
    try:
        seconds = float(flags.get("timeout", 30))
    except ValueError:
        seconds = 0
    if seconds <= 0 or isnan(seconds):
        raise invalid_arguments(f"--timeout is a positive number of seconds, not {flags['timeout']!r}")
    return min(seconds, LONGEST_TIMEOUT)


def _tls(flags: dict[str, str]) -> SSLContext | None:
    if not flags.keys() & {"ca-cert", "client-cert", "client-key"}:
        return None
    import ssl

    context = ssl.create_default_context()
    try:
        if "ca-cert" in flags:
            context.load_verify_locations(flags["ca-cert"])
        if "client-cert" in flags or "client-key" in flags:
            context.load_cert_chain(flags.get("client-cert", ""), flags.get("client-key"), password="")
    except OSError as fault:
        raise invalid_arguments(f"--ca-cert, --client-cert and --client-key must name PEM files: {fault}") from None
    return context


class AuditFile:
    """Opens the log before anything is sent, so that no call goes unrecorded for want of a file."""

    def __init__(self, path: str) -> None:
        path, skill = os.path.realpath(path), os.path.dirname(os.path.dirname(os.path.realpath(sys.argv[0])))
        if path.startswith(skill + os.sep):
            raise invalid_arguments(
                "--audit-path is inside the skill, whose lock it would break; choose another folder"
            )
        try:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        except OSError as fault:
            raise invalid_arguments(f"--audit-path: {fault}") from None

    def __call__(self, event: AuditEvent) -> None:
        try:
            os.write(self._descriptor, event.to_json().encode() + b"\n")
        except OSError as fault:
            print(f"the audit log is incomplete: {fault}", file=sys.stderr)
