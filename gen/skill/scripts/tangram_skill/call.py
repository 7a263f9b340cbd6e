"""The call command: the runtime's call path, under the policy that is locked into the skill."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tangram_runtime.errors import APIError, DecodeError, InputError, NoBaseURLError, PolicyError, TangramError
from tangram_runtime.json import EXACT
from tangram_runtime.policy import Decision, Policy
from tangram_runtime.stdlib import StdlibClient
from tangram_runtime.table import Table

from .arguments import MAX_BYTES, Arguments
from .connection import AuditFile, connection_options
from .envelope import size
from .failure import CommandError, invalid_arguments
from .guard import Guard
from .hiding import Hider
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
    given = read_input(arguments.flags.get("input-json"), sys.stdin)
    guard = Guard(files["assets/guards.json"], table.entry(binding.key), _reveals(binding, locked["actions"]))
    hider, refusal = Hider(guard), guard.check(given)
    if '"file"' in given:
        from .folder import Folder

        folder = Folder(locked["files"])
        options["files"], refusal = folder.uploads(), refusal or guard.check_uploads(given, folder.read_document)
    if refusal and "dry-run" in arguments.flags and refusal.error["code"] != "policy_denied":
        raise refusal
    # The runtime gets a refused call as a denied one, so that it is validated and audited like any other.
    options["policy"] = Policy(deny=["*"]) if refusal else _policy_for(guard, locked["actions"])
    options["agent_view"] = options["redact_answers"] = True
    if "local-package" in arguments.flags:
        from .local import run_locally

        run_locally(options, arguments.flags, json.loads(files["assets/lock-header.json"])["packageDigest"])
    if "audit-path" in arguments.flags:
        options["audit"] = AuditFile(arguments.flags["audit-path"])
    view = _View(hider, arguments.flags.get("fields", ""), guard.rules.get("items", ()), budget)
    try:
        client = StdlibClient(table, **options)
        if arguments.flags.keys() & {"dry-run", "max-items", "output"}:
            from .manners import call_as_asked

            outcome = call_as_asked(client, guard.entry, given, arguments, locked["files"], hider)
        else:
            outcome = client.call_result(binding.id, given)
    except TangramError as error:
        failure = refusal if refusal and isinstance(error, PolicyError) else _failure(error, binding, hider)
        if error.result is not None and "max-items" in arguments.flags:
            failure.data = view.present(error.result, collected=True)
        raise failure from None
    return outcome if isinstance(outcome, dict) else view.present(outcome, "max-items" in arguments.flags)


def _reveals(binding: Binding, grants: dict[str, dict[str, object]]) -> bool:
    """A gateway hides what its own grant does not reveal."""
    grant = grants.get(binding.key, {})
    same = (grant.get("method"), grant.get("path")) == (binding.method, binding.path)
    return HAS_GATEWAY or (same and bool(grant.get("reveal")))


def _policy_for(guard: Guard, grants: dict[str, dict[str, object]]) -> Policy:
    """Returns the policy for one call. A grant holds only for the method and path that it was given to."""

    def decide(binding: Binding) -> Decision:
        grant = grants.get(binding.key, {})
        if grant.get("deny") or HAS_GATEWAY:  # a gateway decides the rest
            return "deny" if grant.get("deny") else "allow"
        if (grant.get("method"), grant.get("path")) != (binding.method, binding.path):
            grant = {}
        if binding.effect != "Stateless" and not grant.get("allow"):
            return "deny"
        if binding.key != guard.entry.binding.key and not guard.may_reach(binding, bool(grant.get("reveal"))):
            return "deny"
        needs_confirmation = binding.needs_confirmation or binding.effect == "Irreversible"
        return "confirmation_required" if needs_confirmation and not grant.get("confirmed") else "allow"

    return Policy(decide=decide)


def _failure(error: TangramError, binding: Binding, hider: Hider) -> CommandError:
    """Puts the remedy in the words of a skill."""
    message, details = error.message, dict[str, object]()
    if isinstance(error, (APIError, DecodeError)):
        message = hider.message(message)
    if isinstance(error, InputError):
        details["failures"] = [failure._asdict() for failure in error.failures]
    elif isinstance(error, APIError):
        details["status"] = error.status
    elif isinstance(error, PolicyError) and error.approval:
        details["approval"] = error.approval
        message += f"; once it is approved, repeat the call with --approval {error.approval}"
    elif isinstance(error, PolicyError) and error.other_action:
        message += "; if you mean that action, call it by its name"
    elif isinstance(error, PolicyError) and not HAS_GATEWAY:
        message += f"; only the skill's owner can change that, by generating it with --permit {binding.action}"
        message += " and no --deny that matches it"
    elif isinstance(error, NoBaseURLError):
        message += "; give --backend a loopback URL, or have the skill generated with --skill-backend URL"
    if error.may_have_happened:
        details["mayHaveHappened"] = True
    return CommandError(error.code, message, **details)


class _View(NamedTuple):
    """What an agent gets to see of a result: no secret, the fields that it asked for, and no more than fits."""

    hider: Hider
    fields: str
    items: Sequence[str]
    """Where a page has its items."""
    budget: int

    def present(self, result: Result, collected: bool) -> dict[str, Any]:
        result = self.hider.result(result, collected)
        data: dict[str, Any] = {"bindingId": result.binding_id, "result": EXACT.decode(result.to_json())}
        if collected or result.more:
            data["more"] = result.more
        if result.total:
            data["total"] = result.total
        if result.kind == "empty" and (location := result.headers.get("location")):
            data["location"] = self.hider.message(location)
        if result.kind == "binary":
            data.update(encoding="base64", contentType=result.headers.get("content-type", ""))
        if paths := [path.strip() for path in self.fields.split(",") if path.strip()]:
            from .trimming import keep_fields

            keep_fields(data, paths, ".".join(self.items), collected)
        if self.budget and size(data["result"]) > self.budget:
            from .trimming import cut_result

            cut_result(data, self.budget)
        return data
