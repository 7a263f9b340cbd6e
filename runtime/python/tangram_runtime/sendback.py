"""The allowances that let what a read returned be edited and sent back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .binding import Entry
    from .schema import Schema
    from .table import Table


def without_returned(given: dict[str, Any], entry: Entry) -> dict[str, Any]:
    """Remove the properties that only the read has, if the input holds most of them.

    One or two alone are an attempt to set what cannot be set, which must not pass in silence.
    Where there is only one, the input must also hold most of the write's own fields.
    """
    names = entry.returned
    if len(names) == 1 and 2 * sum(field.name in given for field in entry.fields) <= len(entry.fields):
        return given
    kept = {name: value for name, value in given.items() if name not in names}
    return kept if 2 * (len(given) - len(kept)) > len(names) else given


def spread(table: Table, entry: Entry, members: Mapping[str, object]) -> dict[str, object]:
    """Return the inputs that send a result as a flattened body.

    A property that neither the read nor the write declares goes along, unless the write takes no others.
    """
    names = {item.wire: item.name for item in entry.fields}
    inputs = {names[key]: value for key, value in members.items() if key in names}
    in_path = (item.wire for item in entry.parameters if item.place == "path")
    known = {*names, *entry.returned, *entry.read_only, *in_path}
    is_open = entry.body is not None and _takes_others(table, entry.body.schema)
    return inputs | {"body": {key: value for key, value in members.items() if is_open and key not in known}}


def _takes_others(table: Table, schema: Schema) -> bool:
    if schema.ref:
        return _takes_others(table, table.schema(schema.ref))
    return bool(schema.pattern_properties) or not (schema.additional and schema.additional.never)


def without_null_members(patch: Any) -> Any:
    """Return what a merge patch sets. An array replaces its target whole, so the nulls in it are values."""
    if type(patch) is not dict:
        return patch
    return {key: without_null_members(value) for key, value in patch.items() if value is not None}
