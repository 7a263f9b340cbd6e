"""The call command: the runtime's call path, under the grant that is locked into the skill."""

from __future__ import annotations

import codecs
import json
import os
import re
import sys
from typing import TYPE_CHECKING, Any, NoReturn, TextIO

from tangram_runtime import (
    APIError,
    DecodeError,
    InputError,
    NoBaseURLError,
    Policy,
    PolicyError,
    StdlibClient,
    Table,
    TangramError,
)
from tangram_runtime.core.json import EXACT, canonical, write_json
from tangram_runtime.core.number import Number
from tangram_runtime.core.urls import Endpoint

from .command import MAX_BYTES, Arguments, CommandError, invalid_arguments, size
from .grant import HAS_GATEWAY, Grant, ask_to_connect
from .guard import Guard
from .hide import Hider

if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

    from tangram_runtime import Options, Result
    from tangram_runtime.core.table import Entry

_STRING = r'"(?:[^"\\]|\\.)*"'
_SCOPE_REMEDIES = {
    "pin": "pinned inputs are filled in, so leave them out; only the skill's owner can change them",
    "rule": "keep to the rule, or tell the user: only the skill's owner can change it",
}
_DELEGATED = ("__FROM", "_PRIVATE_KEY")  # the ends of the variables for which a skill may need tangram-gen
_FILLER = r"//[^\n]*|/\*.*?\*/|[\u00a0\u200b\ufeff]"


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    if not arguments.at_most(1):
        raise invalid_arguments("REF is missing; `search` finds actions")
    return Caller(files).call(arguments, lambda: _read_input(arguments.flags.get("input-json"), sys.stdin))


class Caller:
    """Makes calls for the runner and for the importable client. They share the first call's connection and tokens."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files, self._table, self._grant = files, Table(files["assets/call-table.json"]), Grant(files)
        if self._grant.is_scoped:  # as the table's own, they hold under any policy and through any transport
            self._table.api.scopes = EXACT.decode(files["assets/policy.json"].decode())["scopes"]
        self._guards: dict[str, Guard] = {}
        self._client: StdlibClient | None = None

    def call(self, arguments: Arguments, read_input: Callable[[], str]) -> dict[str, Any]:
        guard, flags = self._guard(arguments), arguments.flags
        _check_options(guard.entry, arguments)
        refusal = None
        try:
            client, given = self._connect(arguments), read_input()
            options: Options = {"agent_view": True, "redact_answers": True}
            read = None
            if '"file"' in given or (guard.entry.body and guard.entry.body.encoding == "text"):
                from .folder import Folder

                folder = Folder(self._grant.folder)
                options["files"], read = folder.uploads(), folder.read_document
            refusal = guard.check(given, read)
            if refusal and "dry-run" in flags and refusal.code != "policy_denied":
                raise refusal
            # The runtime gets a refused call as a denied one, so that it is validated and audited like any other.
            options["policy"] = Policy(deny=["*"]) if refusal else Policy(decide=guard.decide)
            return _send(client.with_options(**options), guard, given, arguments)
        except TangramError as error:
            failure = refusal if refusal and isinstance(error, PolicyError) else _explain(error, guard, self._table)
            if error.result is not None and "max-items" in flags:
                failure.data = _present(error.result, guard, arguments)
            raise failure from None

    def _guard(self, arguments: Arguments) -> Guard:
        key = arguments.binding(self._table, self._files).key
        if key not in self._guards:
            self._guards[key] = Guard(self._files["assets/guards.json"], self._grant, self._table.entry(key))
        return self._guards[key]

    def _connect(self, arguments: Arguments) -> StdlibClient:
        is_for_one_call = "approval" in arguments.flags
        if self._client and not is_for_one_call:
            return self._client
        client = StdlibClient(self._table, **_connection_options(self._files, self._grant, self._table, arguments))
        if not (HAS_GATEWAY or self._grant.profile) and any(name.endswith(_DELEGATED) for name in os.environ):
            from .connection import delegate

            delegate(client._config, self._table.api)
        if not is_for_one_call:
            self._client = client
        return client


def _check_options(entry: Entry, arguments: Arguments) -> None:
    arguments.count("max-bytes", MAX_BYTES)  # it is not read again before the call has been made
    if "max-items" not in arguments.flags:
        return
    if arguments.count("max-items", 1) < 1:
        raise invalid_arguments("--max-items is at least 1")
    if not entry.paging and not entry.stream and entry.binding.method != "GET":  # any GET may send a Link
        raise invalid_arguments(f"{entry.binding.action} has neither pages nor a stream; leave out --max-items")
    if "output" in arguments.flags:
        raise invalid_arguments("--output saves one response; leave it out, or leave out --max-items")


def _send(client: StdlibClient, guard: Guard, given: str, arguments: Arguments) -> dict[str, Any]:
    binding_id, flags = guard.entry.binding.id, arguments.flags
    if "dry-run" in flags:  # without the command's curl line, which would invite a way around the policy
        return {**json.loads(client.dry_run(binding_id, given).to_json()), "dryRun": True}
    if "output" in flags:
        from .folder import Folder

        saved = Folder(guard.grant.folder).save(flags["output"], client, binding_id, given, Hider(guard))
        return {"bindingId": binding_id, "result": saved}
    if "max-items" in flags:
        return _present(
            client.collect_items(binding_id, given, limit=arguments.count("max-items", 1)), guard, arguments
        )
    return _present(client.call_result(binding_id, given), guard, arguments)


def _present(result: Result, guard: Guard, arguments: Arguments) -> dict[str, Any]:
    """Returns what an agent gets to see: no secret, the fields that it asked for, and no more than fits."""
    hider, collected = Hider(guard), "max-items" in arguments.flags
    result = hider.result(result, collected)
    data: dict[str, Any] = {"bindingId": result.binding_id, "result": EXACT.decode(result.to_json())}
    if collected or result.more:
        data["more"] = result.more
    if result.total:
        data["total"] = result.total
    if result.kind == "empty" and (location := result.headers.get("location")):
        data["location"] = hider.message(location)
    if result.kind == "binary":
        data.update(encoding="base64", contentType=result.headers.get("content-type", ""))
    if paths := [path.strip() for path in arguments.flags.get("fields", "").split(",") if path.strip()]:
        from .result import select_fields

        select_fields(data, paths, ".".join(guard.rules.get("items", ())), collected)
    if (budget := arguments.count("max-bytes", MAX_BYTES)) and size(data["result"]) > budget:
        from .result import cut

        cut(data, budget)
    return data


def _explain(error: TangramError, guard: Guard, table: Table) -> CommandError:
    """Puts the remedy in the words of a skill."""
    message, details = error.message, dict[str, object]()
    if isinstance(error, (APIError, DecodeError)):
        message = Hider(guard).message(message)
    if isinstance(error, InputError):
        details["failures"] = [failure._asdict() for failure in error.failures]
    elif isinstance(error, APIError):
        details["status"] = error.status
        if error.status == 401 and not HAS_GATEWAY:
            message += "; " + (ask_to_connect() if guard.grant.profile else _ask_for_variable(table))
    elif isinstance(error, PolicyError) and error.approval:
        details["approval"] = error.approval
        message += f"; once it is approved, repeat the call with --approval {error.approval}"
    elif isinstance(error, PolicyError) and error.by_scope:
        message += "; a skill cannot ask for it, so " if error.code == "confirmation_required" else "; "
        message += _SCOPE_REMEDIES.get(error.by_scope, "do not try again: only the skill's owner can change the policy")
    elif isinstance(error, PolicyError) and error.other_action:
        message += "; if you mean that action, call it by its name"
    elif isinstance(error, PolicyError) and not HAS_GATEWAY:
        message += "; only the skill's owner can change that, by generating it with --permit "
        message += guard.entry.binding.action + " and no --deny that matches it"
    elif isinstance(error, NoBaseURLError):
        message += "; give --backend a loopback URL, or have the skill generated with --skill-backend URL"
    if error.may_have_happened:
        details["mayHaveHappened"] = True
    return CommandError(error.code, message, **details)


def _ask_for_variable(table: Table) -> str:
    schemes = [scheme for scheme in table.api.schemes.values() if not scheme.modifier]
    names = [table.api.token_env if scheme.token else scheme.env for scheme in schemes] or [table.api.token_env]
    names = sorted(dict.fromkeys(names), key=lambda name: name != table.api.token_env)
    return f"ask the user to set {' or '.join(names[:3])}, or to generate the skill with --connected"


def _connection_options(files: dict[str, bytes], grant: Grant, table: Table, arguments: Arguments) -> Options:
    flags = arguments.flags
    options: Options = {"timeout": arguments.seconds("timeout", 30)}
    certificates = {name: path for name, path in flags.items() if name in ("ca-cert", "client-cert", "client-key")}
    if not HAS_GATEWAY:
        if stray := sorted(flags.keys() & {"approval", "approval-wait", "connection"}):
            raise invalid_arguments(f"--{stray[0]} is for a gateway, and TANGRAM_GATEWAY is not set")
        backend, locked = grant.backend, grant.backends
        if grant.profile and "local-package" not in flags:
            from .signin import SignIn

            sign_in = SignIn(files, grant.profile, lambda: options.get("tls"))
            options.update(sign_in.options())
            own_pair = certificates.keys() - {"ca-cert"}
            kept = {name: path for name, path in sign_in.certificates.items() if name == "ca-cert" or not own_pair}
            certificates = kept | certificates
            if sign_in.base_url:
                backend, locked = backend or sign_in.base_url, [sign_in.base_url, *locked]
        if "backend" in flags:
            backend = _backend(flags["backend"], locked)
            if grant.is_scoped or grant.profile:
                _check_base_path(backend, locked, table)
            options["trust_base_url"] = backend.rstrip("/") in (known.rstrip("/") for known in locked)
        options.update({"base_url": backend or None, "proxy": True, "refresh_store": _keep_refresh_token})
    if HAS_GATEWAY or certificates or flags.keys() & {"local-package", "audit-path"}:
        from .connection import AuditFile, gateway_options, local_options, tls_context

        if HAS_GATEWAY:
            options.update(gateway_options(arguments))
        if certificates:
            options["tls"] = tls_context(certificates)
        if "local-package" in flags:
            options.update(local_options(flags, json.loads(files["assets/lock-header.json"])["packageDigest"]))
        if "audit-path" in flags:
            options["audit"] = AuditFile(flags["audit-path"])
    return options


def _keep_refresh_token(token_url: str, first: str) -> AbstractContextManager[list[str]]:
    from .connection import keep_refresh_token

    return keep_refresh_token(token_url, first)


def _backend(url: str, locked: list[str]) -> str:
    """Accepts loopback and what was locked. A path of the caller's own would turn an allowed action into another."""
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


def _check_base_path(url: str, locked: list[str], table: Table) -> None:
    """Even on loopback, a path of the caller's own would escape a scope, or take a sign-in to another action."""
    known = [Endpoint(each).path for each in locked] + [table.api.server.path().rstrip("/")]
    if Endpoint(url).path not in known:
        paths = " or ".join(path or "/" for path in dict.fromkeys(known))
        remedy = "for another, the skill's owner must give --skill-backend URL"
        raise CommandError("policy_denied", f"not sent: under this policy the path of --backend is {paths}; {remedy}")


def _read_input(inline: str | None, stdin: TextIO | None) -> str:
    """Returns the input as strict JSON. Nothing at all, or a terminal that was not asked for, is no input."""
    name, data = "--input-json", os.fsencode(inline or "")
    if stdin and (inline == "-" or (inline is None and not stdin.isatty())):
        name, data = "<stdin>", stdin.buffer.read()
    try:
        value = _parse(data)
    except json.JSONDecodeError as fault:
        raise invalid_arguments(f"{name}:{fault.lineno}:{fault.colno}: the input is not JSON: {fault.msg}") from None
    except RecursionError:
        raise invalid_arguments(f"{name}: the input is nested too deeply") from None
    if not isinstance(value, dict):
        raise invalid_arguments('the input must be a JSON object; a whole request body goes under "body"')
    return write_json(value)


def _parse(data: bytes) -> object:
    decoder = json.JSONDecoder(
        parse_float=Number, parse_int=Number, parse_constant=_refuse, object_pairs_hook=_distinct, strict=False
    )
    try:
        return decoder.decode(data.decode() or "{}")
    except ValueError:
        return decoder.decode(_strict_json(data).rstrip() or "{}")


def _refuse(constant: str) -> NoReturn:
    raise invalid_arguments(f"JSON has no {constant}; give a number or null")


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members and canonical(members[key], repr) != canonical(value, repr):
            raise invalid_arguments(f"the input has the key {key!r} twice, with different values; remove one")
        members[key] = value
    return members


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


def _strict_json(data: bytes) -> str:
    """Takes JSON as shells, editors and models write it. It blanks comments and trailing commas, so positions hold."""
    codecs.register_error("windows-1252", _windows_1252)
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "windows-1252" if encoding.startswith("utf-8") else "replace")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff").rstrip("\0\x1a"))
    if fenced := re.fullmatch(r"(\s*)```[^\n]*(.*\n)```\s*", text, re.DOTALL):
        text = fenced[1] + fenced[2]
    text = re.sub(f"({_STRING})|{_FILLER}", _keep_strings, text, flags=re.DOTALL)
    return re.sub(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])", lambda match: match[1] or " ", text, flags=re.DOTALL)


def _keep_strings(match: re.Match[str]) -> str:
    if match[1]:
        return re.sub(r"\\(.)", lambda escape: "'" if escape[1] == "'" else escape[0], match[1])
    return re.sub(r"[^\n]", " ", match[0])
