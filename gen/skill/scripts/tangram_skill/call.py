"""The call command: the runtime's call path, under the policy that is locked into the skill."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

from tangram_runtime.errors import APIError, InputError, NoBaseURLError, PolicyError, TangramError
from tangram_runtime.json import EXACT
from tangram_runtime.policy import Policy
from tangram_runtime.stdlib import StdlibClient
from tangram_runtime.table import Table

from .arguments import MAX_BYTES, Arguments
from .connection import AuditFile, connection_options
from .envelope import size
from .failure import CommandError, invalid_arguments
from .lookup import find
from .place import HAS_GATEWAY
from .reading import read_input

if TYPE_CHECKING:
    from tangram_runtime.binding import Binding
    from tangram_runtime.result import Result


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    if not arguments.at_most(1):
        raise invalid_arguments("REF is missing; `search` finds actions")
    table, locked = Table(files["assets/call-table.json"]), json.loads(files["assets/policy.json"])
    binding = find(table, arguments.words[0])
    budget = arguments.count("max-bytes", MAX_BYTES)
    options = connection_options(arguments.flags, locked)
    options["policy"] = _policy_for(binding, locked["actions"])
    options["agent_view"] = True
    given = read_input(arguments.flags.get("input-json"), sys.stdin)
    if "local-package" in arguments.flags:
        from .local import run_locally

        run_locally(options, arguments.flags, json.loads(files["assets/lock-header.json"])["packageDigest"])
    if "audit-path" in arguments.flags:
        options["audit"] = AuditFile(arguments.flags["audit-path"])
    if '"file"' in given:
        from .folder import Folder

        options["files"] = Folder(locked["files"]).uploads()
    fields = arguments.flags.get("fields", "")
    try:
        client = StdlibClient(table, **options)
        if arguments.flags.keys() & {"dry-run", "max-items", "output"}:
            from .manners import call_as_asked

            outcome = call_as_asked(client, table.entry(binding.key), given, arguments, locked["files"])
        else:
            outcome = client.call_result(binding.id, given)
    except TangramError as error:
        failure = _failure(error, binding)
        if error.result is not None and "max-items" in arguments.flags:
            failure.data = _present(error.result, fields, budget, collected=True)
        raise failure from None
    return outcome if isinstance(outcome, dict) else _present(outcome, fields, budget, "max-items" in arguments.flags)


def _policy_for(binding: Binding, grants: dict[str, dict[str, object]]) -> Policy | None:
    """Returns the policy for one call. A grant holds only for the method and path that it was given to."""
    grant = grants.get(binding.key, {})
    if HAS_GATEWAY and not grant.get("deny"):
        return None  # the runtime defers to a gateway, and is read-only over any other transport
    same = (grant.get("method"), grant.get("path")) == (binding.method, binding.path)
    return Policy(
        allow=["*"] if same and grant.get("allow") else [],
        confirmed=["*"] if same and grant.get("confirmed") else [],
        deny=["*"] if grant.get("deny") else [],
    )


def _failure(error: TangramError, binding: Binding) -> CommandError:
    """Puts the remedy in the words of a skill."""
    message, details = error.message, dict[str, object]()
    if isinstance(error, InputError):
        details["failures"] = [failure._asdict() for failure in error.failures]
    elif isinstance(error, APIError):
        details["status"] = error.status
    elif isinstance(error, PolicyError) and error.approval:
        details["approval"] = error.approval
        message += f"; once it is approved, repeat the call with --approval {error.approval}"
    elif isinstance(error, PolicyError) and not HAS_GATEWAY:
        message += f"; only the skill's owner can change that, by generating it with --permit {binding.action}"
        message += " and no --deny that matches it"
    elif isinstance(error, NoBaseURLError):
        message += "; give --backend a loopback URL, or have the skill generated with --skill-backend URL"
    if error.may_have_happened:
        details["mayHaveHappened"] = True
    return CommandError(error.code, message, **details)


def _present(result: Result, fields: str, budget: int, collected: bool) -> dict[str, Any]:
    data: dict[str, Any] = {"bindingId": result.binding_id, "result": EXACT.decode(result.to_json())}
    if collected:
        data["more"] = result.more
    if result.kind == "binary":
        data.update(encoding="base64", contentType=result.headers.get("content-type", ""))
    if paths := [path.strip() for path in fields.split(",") if path.strip()]:
        from .trimming import keep_fields

        keep_fields(data, paths)
    if budget and size(data["result"]) > budget:
        from .trimming import cut_result

        cut_result(data, budget)
    return data
