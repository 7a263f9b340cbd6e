"""The keywords of arrays and objects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .json import canonical
from .number import exact_number
from .pattern import matches
from .schema import Schema
from .value import File, replace_files

if TYPE_CHECKING:
    from .validate import Validator


def check_array(v: Validator, s: Schema, items: list[Any]) -> bool:
    ok = v.check_count(s.item_count, len(items), "Items", "items")
    twice = s.contains is not None  # the items are visited twice
    v.branches += twice
    if twice:
        ok &= _check_contains(v, s, items)
    for i, item in enumerate(items):
        if not (ok or v.explaining):
            break
        ok &= v.check_child("prefixItems" if i < len(s.prefix_items) else "items", s.item(i), i, item)
    if s.unique_items and len(items) > 1:
        ok &= _check_unique(v, items)
    v.branches -= twice
    return ok


def _check_contains(v: Validator, s: Schema, items: list[Any]) -> bool:
    count = sum(v.passes(s.contains, item) for item in items)
    if count == 0 and s.match_count[0] == 1:
        return v.fail("contains", "must have an item of the required kind")
    return v.check_count(s.match_count, count, "Contains", "items of the required kind")


def _check_unique(v: Validator, items: list[Any]) -> bool:
    ok, first = True, dict[str, int]()
    for i, item in enumerate(items):
        if type(item) is not File:
            j = first.setdefault(canonical(replace_files(item, lambda f: {"file": f.name}), exact_number), i)
            if j != i:
                ok = v.fail("uniqueItems", f"repeats item {j}", i)
    return ok


def check_object(v: Validator, s: Schema, members: dict[str, Any]) -> bool:
    twice = bool(s.dependencies or s.pattern_properties)  # a member may be visited twice
    v.branches += twice
    ok = v.check_count(s.member_count, len(members), "Properties", "properties")
    ok &= _check_present(v, s, members, s.required, None)
    for key, value in members.items():
        if not (ok or v.explaining):
            break
        ok &= _check_member(v, s, key, value)
    for name, required, schema in s.dependencies:
        if name in members:
            ok &= _check_present(v, s, members, required, name)
            ok &= v.check(schema, members)
    v.branches -= twice
    return ok


def _check_present(v: Validator, s: Schema, members: dict[str, Any], names: Sequence[str], trigger: str | None) -> bool:
    ok = True
    for name in names:
        if name not in members and name not in (s.write_only if v.response else s.read_only):
            if trigger is None:
                ok = v.fail("required", "is required", name)
            else:
                ok = v.fail("dependentRequired", "is required with " + trigger, name)
    return ok


def _check_member(v: Validator, s: Schema, key: str, value: Any) -> bool:
    declared = key in s.properties
    if value is None and v.stray_nulls and declared and s.may_be_stray_null(key):
        return True
    ok = not declared or v.check_child("properties", s.properties[key], key, value)
    for pattern, schema in s.pattern_properties:
        if matches(pattern, key):
            declared = True
            ok &= v.check_child("patternProperties", schema, key, value)
    if s.property_names and not v.passes(s.property_names, key):
        ok = v.fail("propertyNames", "is not an allowed name", key)
    if declared or s.additional is None:
        return ok
    if s.additional.never:
        return v.explaining and v.fail(
            "additionalProperties", "is not a known property" + v.hint(key, s.properties), key
        )
    return v.check_child("additionalProperties", s.additional, key, value) and ok
