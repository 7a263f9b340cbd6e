"""Writes what `tangram-gen` writes: one compact line of ASCII, with sorted keys and exact numbers."""

from __future__ import annotations

import json
import os
import sys

_ENCODER = json.JSONEncoder(separators=(",", ":"), sort_keys=True)


def emit(fields: dict[str, object]) -> None:
    try:
        sys.stdout.buffer.write(_write({**fields, "schemaVersion": "1"}).encode() + b"\n")
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def size(value: object) -> int:
    """Returns no less than the number of bytes that value takes in an envelope."""
    return len(json.dumps(value, separators=(",", ":"), default=repr))


def _write(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except TypeError:  # somewhere in it is a number that is kept as text
        if isinstance(value, dict):
            return "{" + ",".join([f"{_write(key)}:{_write(value[key])}" for key in sorted(value)]) + "}"
        if isinstance(value, list):
            return "[" + ",".join([_write(item) for item in value]) + "]"
        return repr(value)
