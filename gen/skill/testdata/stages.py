"""Runs the vectors on standard input through the stages of the skill in argv[1], and prints what came of each."""

import contextlib
import io
import json
import sys
from pathlib import Path
from typing import Any

sys.path.insert(0, sys.argv[1] + "/scripts")

from tangram_skill import call, command, describe, grant, guard, result, search

FILES = {f"assets/{path.name}": path.read_bytes() for path in Path(sys.argv[1], "assets").iterdir()}


def run(v: dict[str, Any]) -> object:
    match v["stage"]:
        case "decide":
            table, granted = call.Table(FILES["assets/call-table.json"]), {"assets/policy.json": json.dumps(v["grant"])}
            own = guard.Guard(FILES["assets/guards.json"], grant.Grant(granted), table.entry(v["action"]))
            return own.decide(table.entry(v.get("reaches", v["action"])).binding)
        case "search":
            hits = search.run(FILES, command.Arguments(["search", v["query"]]))["results"]
            return hits[0]["ref"] if hits else None
        case "prerequisites":
            hits = search.run(FILES, command.Arguments(["search", v["query"]]))["results"]
            return {hit["ref"]: hit["neededBy"] for hit in hits if "neededBy" in hit}
        case "sources":
            return describe.run(FILES, command.Arguments(["inspect", v["action"]])).get("inputSources", {})
        case "describe":
            tool = describe.run(FILES, command.Arguments(["inspect", v["action"]]))["tool"]
            facts = {name: tool[name] for name in ("method", "path", "effect")}
            return {**facts, "decision": tool["policy"], "required": tool["inputSchema"].get("required") or None}
        case "select":
            data = {"result": v["value"]}
            result.select_fields(data, v["fields"], v.get("items", ""), v.get("collected", False))
            return {"result": data["result"], "missing": data.get("missingFields")}
        case "cut":
            cutter = result.Cutter()
            return {"result": cutter.fit(v["value"], "$", v["room"]), "cuts": cutter.cuts or None}
    with contextlib.redirect_stdout(io.TextIOWrapper(printed := io.BytesIO())):
        command.emit(v.get("value"), command.CommandError(**v["error"]) if "error" in v else None)
        return json.loads(printed.getvalue())


print(json.dumps({"data": {"got": [run(vector) for vector in json.load(sys.stdin.buffer)]}}))
