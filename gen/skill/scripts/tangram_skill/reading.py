"""Reads a call's input."""

from __future__ import annotations

import json
import os
from typing import Any, NoReturn, TextIO

from tangram_runtime.json import canonical, write_json
from tangram_runtime.number import Number

from .failure import invalid_arguments


def read_input(inline: str | None, stdin: TextIO | None) -> str:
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
        from .lenient import strict_json

        return decoder.decode(strict_json(data).rstrip() or "{}")


def _refuse(constant: str) -> NoReturn:
    raise invalid_arguments(f"JSON has no {constant}; give a number or null")


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members and canonical(members[key], repr) != canonical(value, repr):
            raise invalid_arguments(f"the input has the key {key!r} twice, with different values; remove one")
        members[key] = value
    return members
