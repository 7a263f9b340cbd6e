"""The inspect command, in the shapes of `tangram-gen inspect` less what they repeat."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from tangram_runtime import Table
from tangram_runtime.core.json import EXACT

from .command import MAX_BYTES, Arguments, CommandError, invalid_arguments, listed_keys, size
from .grant import HAS_GATEWAY, Grant

Object = dict[str, Any]

_OF_ACTION = ("resourceType", "name", "effect", "idempotent", "requiresConfirmation", "requiredPrivileges")
_OF_BINDING = ("id", "operationId", "method", "path")
_ALL_LEVELS = 1000
# Ever shorter ways to show a schema: how many levels have their fields, and how many their descriptions.
_FOLDS = ((_ALL_LEVELS, 2), (_ALL_LEVELS, 1), (3, 1), (2, 1), (1, 1), (1, 0))


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    overview: Object = json.loads(files["assets/overview.json"])
    tools = files["assets/tools.jsonl"].splitlines()
    budget = arguments.count("max-bytes", MAX_BYTES) or float("inf")
    grant = Grant(files)
    if grant.folder:
        overview["files"] = grant.folder
    if HAS_GATEWAY:
        overview["capabilityReport"]["blockedActions"] = []
    keys = listed_keys(files)

    def tool_at(place: int) -> Object:
        tool: Object = EXACT.decode(tools[place].decode())
        return {**tool, "policy": "gateway"} if grant.gateway_decides(keys[place]) else tool

    if not arguments.at_most(1):
        if "input" in arguments.flags:
            raise invalid_arguments("--input needs the REF of an action")
        return _describe_api(overview, tools, tool_at, budget)

    binding = arguments.binding(Table(files["assets/call-table.json"]), files)
    if binding.key not in keys:
        raise CommandError("policy_denied", f"{binding.action} is outside the scope; `search` finds what is inside")
    tool = tool_at(keys.index(binding.key))
    if "input" in arguments.flags:
        tool["inputSchema"] = _only_input(tool["inputSchema"], arguments.flags["input"])
        if sources := tool.pop("inputSources", {}).get(arguments.flags["input"]):
            tool["inputSources"] = {arguments.flags["input"]: sources}
    return _describe_action(overview, tool, budget)


def _describe_api(overview: Object, tools: list[bytes], tool_at: Callable[[int], Object], budget: float) -> Object:
    if size(overview) + sum(map(len, tools)) <= budget:
        return {**overview, "tools": list(map(tool_at, range(len(tools))))}
    left_out = f"the {len(tools)} tools"
    if size(overview) > budget:
        overview["capabilityReport"]["blockedActions"] = []
        left_out += " and the blocked actions"
    if size(overview) > budget:
        overview["resources"] = {}
        left_out = "the resources, " + left_out
    hint = f"{left_out} are left out; use `search QUERY`, `inspect REF` or references/tools.md"
    return {**overview, "tools": [], "truncated": {"hint": hint}}


def _describe_action(overview: Object, tool: Object, budget: float) -> Object:
    report = overview["capabilityReport"]
    report["blockedActions"] = [entry for entry in report["blockedActions"] if entry["action"] == tool["actionId"]]
    action = {name: tool[name] for name in _OF_ACTION}
    action.update(id=tool["actionId"], bindings=[{name: tool[name] for name in _OF_BINDING}])
    data = {"package": overview["package"], "capabilityReport": report, "ui": overview["ui"]}
    data.update(action=action, tool=tool)
    if "inputSources" in tool:
        data["inputSources"] = tool.pop("inputSources")
    whole = tool["inputSchema"]
    for levels, described in _FOLDS:
        if size(data) <= budget:
            break
        tool["inputSchema"] = _without_unused(_fold(whole, levels, described))
        tool["description"] = tool["description"][: int(budget) // 8]
        hint = "nested fields or descriptions are left out; add --input NAME to see one input, or --max-bytes 0"
        data["truncated"] = {"hint": hint}
    return data


def _only_input(schema: Object, name: str) -> Object:
    inputs = schema.get("properties", {})
    if name not in inputs:
        raise invalid_arguments(f"the action has no input {name!r}; it has: {', '.join(inputs) or 'none'}")
    required = [each for each in schema.get("required", ()) if each == name]
    return _without_unused({**schema, "properties": {name: inputs[name]}, "required": required})


def _fold(schema: Any, levels: int, described: int) -> Any:
    """Returns a schema with only so many levels of fields, and of their descriptions."""
    if isinstance(schema, list):
        return [_fold(choice, levels, described) for choice in schema]
    if not isinstance(schema, dict):
        return schema
    folded: Object = {}
    for keyword, value in schema.items():
        if keyword in ("properties", "$defs"):
            if levels > 0:
                folded[keyword] = {name: _fold(field, levels - 1, described - 1) for name, field in value.items()}
        elif keyword in ("items", "additionalProperties", "anyOf", "oneOf", "allOf"):
            if levels > 0 or value is not False:
                folded[keyword] = _fold(value, levels, described)
        elif keyword not in ("description", "title") or described >= 0:
            folded[keyword] = value
    return folded


def _without_unused(schema: Object) -> Object:
    """Drops the definitions that nothing refers to any more."""
    unused, used = dict(schema.get("$defs", {})), {}
    root = {keyword: value for keyword, value in schema.items() if keyword != "$defs"}
    pending = _references(root)
    while pending:
        if (name := pending.pop()) in unused:
            used[name] = unused.pop(name)
            pending += _references(used[name])
    return {**root, "$defs": used} if used else root


def _references(value: object) -> list[str]:
    if isinstance(value, dict) and isinstance(target := value.get("$ref"), str):
        name = unquote(target.removeprefix("#/$defs/")).replace("~1", "/").replace("~0", "~")
        return [name, *_references({**value, "$ref": None})]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [name for part in parts for name in _references(part)]
