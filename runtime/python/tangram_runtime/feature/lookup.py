"""Reading and replacing values in a call's input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.call import Exchange
from ..core.json import members_of, value_at


def with_value_at(value: Any, path: Sequence[str], new: object) -> Any:
    """Return a copy of value that has new at path."""
    if not path:
        return new
    members = members_of(value)
    return {**members, path[0]: with_value_at(members.get(path[0]), path[1:], new)}


def without_value_at(value: Any, path: Sequence[str]) -> Any:
    """Return a copy of value that has nothing at path."""
    others = {name: member for name, member in members_of(value_at(value, path[:-1])).items() if name != path[-1]}
    return with_value_at(value, path[:-1], others)


def set_input_at(x: Exchange, path: Sequence[str], value: object) -> None:
    x.input = with_value_at(x.input, input_path(x, path), value)


def input_path(x: Exchange, path: Sequence[str]) -> Sequence[str]:
    """Lead into "body" if the caller gave a flattened field there."""
    item = x.entry.by_name.get(path[0])
    if item and item.place == "field" and "body" not in x.entry.by_name:
        return path if value_at(x.input, ("body", item.wire)) is None else ("body", item.wire, *path[1:])
    return path


def input_at(x: Exchange, path: Sequence[str] | None) -> Any:
    return value_at(x.input, input_path(x, path)) if path else None
