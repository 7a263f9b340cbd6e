"""The commands of a generated skill. They read only the bytes that the entry script verified.

This is the twin of the Go package internal/agent. A call goes through grant, guard, call, hide and result.
Nothing is cached between runs, so a module is imported, and so compiled, only by a run that needs it.
"""

from __future__ import annotations

import json
import sys
from hashlib import sha256
from importlib import import_module

from .command import USAGE, Arguments, CommandError, emit


def run(files: dict[str, bytes], argv: list[str]) -> int:
    """Runs one command, prints its envelope, and returns the exit status."""
    sys.setrecursionlimit(5000)  # a result may nest 256 deep, and each level takes a few frames
    try:
        return emit(_dispatch(files, argv))
    except CommandError as failure:
        return emit(failure.data, failure)
    except KeyboardInterrupt:
        return 130
    except Exception as cause:  # noqa: BLE001 - no traceback, and no text, which could hold a credential
        return emit(None, CommandError("internal_error", f"unexpected {type(cause).__name__}"))


def _dispatch(files: dict[str, bytes], argv: list[str]) -> object:
    if "--help" in argv or "-h" in argv:
        return {"help": USAGE}
    arguments = Arguments(argv)
    if arguments.command == "verify":
        return _verify(files, arguments)
    module = "describe" if arguments.command == "inspect" else arguments.command
    return import_module(f"{__package__}.{module}").run(files, arguments)


def _verify(files: dict[str, bytes], arguments: Arguments) -> object:
    """Reports the digest of the lock, which the entry script has checked the files against."""
    arguments.at_most(0)
    lock = files["skill.lock.json"]
    digest = sha256(lock).hexdigest()
    if arguments.flags.get("digest", digest).strip().lower().removeprefix("sha256:") != digest:
        message = "the lock is not the one that --digest names: the skill was generated again or rewritten"
        raise CommandError("capability_graph_stale", message)
    return {"digest": "sha256:" + digest, "files": len(json.loads(lock)["targets"]["skill"])}
