"""How a call reaches the API."""

from __future__ import annotations

import os
import sys
from math import isnan
from typing import TYPE_CHECKING, Any

from tangram_runtime.hosts import Endpoint

from .failure import CommandError, invalid_arguments
from .place import HAS_GATEWAY, SKILL, is_within

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from ssl import SSLContext

    from tangram_runtime.audit import AuditEvent
    from tangram_runtime.options import Options

LONGEST_TIMEOUT = 2**21  # some systems' sockets take no more seconds


def connection_options(flags: dict[str, str], locked: dict[str, Any]) -> Options:
    if HAS_GATEWAY:
        return {"timeout": _timeout(flags), "tls": _tls(flags), **_gateway_options(flags)}
    if stray := sorted(flags.keys() & {"approval", "approval-wait", "connection"}):
        raise invalid_arguments(f"--{stray[0]} is for a gateway, and TANGRAM_GATEWAY is not set")
    backend = _backend(flags["backend"], locked["backends"]) if "backend" in flags else locked["backend"]
    network: Options = {"base_url": backend or None, "timeout": _timeout(flags), "proxy": True, "tls": _tls(flags)}
    return {**network, "refresh_store": _keep_refresh_token}


def _keep_refresh_token(token_url: str, first: str) -> AbstractContextManager[list[str]]:
    from .tokens import keep_refresh_token

    return keep_refresh_token(token_url, first)


def _gateway_options(flags: dict[str, str]) -> Options:
    """The gateway knows where the API is, so --backend has no effect, and the same command serves both ways."""
    from tangram_runtime.errors import TangramError
    from tangram_runtime.gateway import Gateway

    if "local-package" in flags:
        raise invalid_arguments("TANGRAM_GATEWAY is set, so every call goes through it; leave out --local-package")
    wait = _seconds(flags, "approval-wait") if "approval-wait" in flags else 0
    try:
        gateway = Gateway(connection=flags.get("connection", ""), approval_wait=wait, on_approval=_announce)
    except TangramError as error:
        raise CommandError(error.code, error.message) from None
    return {"transport": gateway, "approval": flags.get("approval")}


def _announce(approval: str) -> None:
    print(f"waiting for the gateway's operator to approve {approval}", file=sys.stderr, flush=True)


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
    return _seconds(flags, "timeout") if "timeout" in flags else 30


def _seconds(flags: dict[str, str], name: str) -> float:
    try:
        seconds = float(flags[name])
    except ValueError:
        seconds = 0
    if seconds <= 0 or isnan(seconds):
        raise invalid_arguments(f"--{name} is a positive number of seconds, not {flags[name]!r}")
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


def _is_log(path: str) -> bool:
    """The caller names this file, so it must not be a way to damage any other."""
    if path.endswith((".jsonl", ".ndjson", ".log")) or not os.access(path, os.R_OK):  # it may be closed to its writers
        return True
    with open(path, "rb") as file:
        line = file.readline(1 << 16)
    return not line or (b'"outcome"' in line)


class AuditFile:
    """Opens the log before anything is sent, so that no call goes unrecorded for want of a file."""

    def __init__(self, path: str) -> None:
        path = os.path.realpath(path)
        if is_within(path, SKILL):
            raise invalid_arguments(
                "--audit-path is inside the skill, whose lock it would break; choose another folder"
            )
        try:
            if os.path.isfile(path) and not _is_log(path):
                raise invalid_arguments("--audit-path names a file that is not an audit log; choose another")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        except OSError as fault:
            raise invalid_arguments(f"--audit-path: {fault}") from None

    def __call__(self, event: AuditEvent) -> None:
        try:
            os.write(self._descriptor, event.to_json().encode() + b"\n")
        except OSError as fault:
            print(f"the audit log is incomplete: {fault}", file=sys.stderr)
