"""The calls that do not end in one printed response: a dry run, a collection of items, and a download."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from .failure import invalid_arguments
from .hiding import Filter, Hider

if TYPE_CHECKING:
    from tangram_runtime.binding import Entry
    from tangram_runtime.result import Result
    from tangram_runtime.stdlib import StdlibClient

    from .arguments import Arguments


def call_as_asked(
    client: StdlibClient, entry: Entry, given: str, arguments: Arguments, folder: str, hider: Hider
) -> Result | dict[str, Any]:
    """Returns the items as a result, or else the envelope's data."""
    binding, flags = entry.binding, arguments.flags
    if "max-items" in flags:
        _check_collecting(entry, arguments)
    if "dry-run" in flags:  # without the command's curl line, which would invite a way around the policy
        return {**json.loads(client.dry_run(binding.id, given).to_json()), "dryRun": True}
    if "max-items" in flags:
        return client.collect_items(binding.id, given, limit=arguments.count("max-items", 1))
    from .folder import Folder

    with Folder(folder).create(flags["output"]) as file:
        body = Filter(hider, file)
        result = client.with_options(on_response=body.start).download_to(body, binding.id, given)
        body.finish()
        saved = {"file": flags["output"], "bytes": file.tell(), "contentType": result.headers.get("content-type", "")}
    if body.scanner.hidden:
        saved["hidden"] = body.scanner.hidden
    return {"bindingId": binding.id, "result": saved}


def _check_collecting(entry: Entry, arguments: Arguments) -> None:
    if arguments.count("max-items", 1) < 1:
        raise invalid_arguments("--max-items is at least 1")
    if not entry.paging and not entry.stream and entry.binding.method != "GET":  # any GET may send a Link
        raise invalid_arguments(f"{entry.binding.action} has neither pages nor a stream; leave out --max-items")
    if "output" in arguments.flags:
        raise invalid_arguments("--output saves one response; leave it out, or leave out --max-items")
