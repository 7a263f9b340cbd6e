"""The allowances that let what a read returned be edited and sent back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .binding import Entry


def without_returned(given: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Remove the properties that only the read has, if the input holds most of them.

    One or two alone are an attempt to set what cannot be set, which must not pass in silence.
    """
    kept = {name: value for name, value in given.items() if name not in names}
    return kept if 2 * (len(given) - len(kept)) > len(names) else given


def spread(entry: Entry, members: Mapping[str, object]) -> dict[str, object]:
    """Return the inputs that send a result as a flattened body. What the write does not declare goes under "body"."""
    names = {item.wire: item.name for item in entry.fields}
    inputs = {names[key]: value for key, value in members.items() if key in names}
    known = {
        *names,
        *entry.returned,
        *entry.read_only,
        *(item.wire for item in entry.parameters if item.place == "path"),
    }
    return inputs | {"body": {key: value for key, value in members.items() if key not in known}}


def without_null_members(patch: Any) -> Any:
    """Return what a merge patch sets. An array replaces its target whole, so the nulls in it are values."""
    if type(patch) is not dict:
        return patch
    return {key: without_null_members(value) for key, value in patch.items() if value is not None}
