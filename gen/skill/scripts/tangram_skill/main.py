"""Reads the command line, runs one command, and prints its envelope."""

from __future__ import annotations

import sys
from importlib import import_module

from .arguments import USAGE, Arguments
from .envelope import emit
from .failure import CommandError


def run(files: dict[str, bytes], argv: list[str]) -> int:
    sys.setrecursionlimit(5000)  # a result may nest 256 deep, and each level takes a few frames
    try:
        emit({"ok": True, "data": _dispatch(files, argv)})
    except CommandError as failure:
        emit({"ok": False, "error": failure.error, **({"data": failure.data} if failure.data else {})})
        return failure.exit_status
    except KeyboardInterrupt:
        return 130
    except Exception as cause:  # noqa: BLE001 - no traceback, and no text, which could hold a credential
        emit({"ok": False, "error": {"code": "internal_error", "message": f"unexpected {type(cause).__name__}"}})
        return 1
    return 0


def _dispatch(files: dict[str, bytes], argv: list[str]) -> object:
    if "--help" in argv or "-h" in argv:
        return {"help": USAGE}
    arguments = Arguments(argv)
    # Nothing is cached between runs, so only the command that is asked for is compiled.
    return import_module(f"{__package__}.{arguments.command}").run(files, arguments)
