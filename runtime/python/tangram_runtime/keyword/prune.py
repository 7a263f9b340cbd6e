"""Dropping what a request leaves out, and filling in its default tags."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.json import NULL, is_container, members_of
from ..core.schema import Schema
from ..core.schema_check import Validator
from ..core.table import Entry
from .combine import admits, consequence, fitting, lacks_tag, tagged_alternative


class Pruner:
    """Drops readOnly properties at any depth and, for a typed method, a None that can only mean "left out".

    A value is copied only if it changes, since a union tries several schemas on the original.
    """

    def __init__(self, validator: Validator, drops_none: bool) -> None:
        self.v = validator
        self.drops_none = drops_none
        self.pruned: dict[tuple[Schema, int], tuple[Any, object]] = {}  # as Validator.verdicts

    @staticmethod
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

    def prune(self, s: Schema | None, value: Any) -> Any:
        if s is None or not is_container(value):
            return value
        value = self._prune_object(s, value) if type(value) is dict else self._prune_array(s, value)
        if s.ref:
            value = self._prune_named(self.v.follow(s), value)
        for part in s.all_of:
            value = self.prune(part, value)
        value = self._prune_union(s, s.any_of, value)
        value = self._prune_union(s, s.one_of, value)
        value = self.prune(consequence(self.v, s, value), value)
        for name, _, schema in s.dependencies:
            if members_of(value).get(name) is not None:
                value = self.prune(schema, value)
        return value

    def _prune_named(self, s: Schema, value: Any) -> Any:
        key = (s, id(value))
        if key not in self.pruned:
            self.pruned[key] = (self.prune(s, value), value)
        return self.pruned[key][0]

    def _prune_array(self, s: Schema, items: list[Any]) -> list[Any]:
        kept = [self.prune(s.item(i), item) for i, item in enumerate(items)]
        return items if all(new is old for new, old in zip(kept, items, strict=True)) else kept

    def _prune_object(self, s: Schema, members: dict[str, Any]) -> dict[str, Any]:
        kept = {key: self._prune_member(s, key, value) for key, value in members.items() if self._keeps(s, key, value)}
        unchanged = len(kept) == len(members) and all(kept[key] is value for key, value in members.items())
        return members if unchanged else kept

    def _keeps(self, s: Schema, key: str, value: Any) -> bool:
        if key in s.read_only_properties:
            return False
        if value is None and self.drops_none and key in s.properties and key not in s.required:
            return bool(admits(self.v, s.properties[key]) & NULL)
        return True

    def _prune_member(self, s: Schema, key: str, value: Any) -> Any:
        declared = key in s.properties
        value = self.prune(s.properties.get(key), value)
        for pattern, schema in s.pattern_properties:
            if self.v.parts("keyword/pattern")(pattern, key):
                declared = True
                value = self.prune(schema, value)
        return value if declared else self.prune(s.additional_properties, value)

    def _prune_union(self, s: Schema, alternatives: Sequence[Schema], value: Any) -> Any:
        """Follow the discriminated alternative, else the first that is valid once pruned, else the only one."""
        if chosen := tagged_alternative(s, alternatives, value):
            return self.prune(chosen, value)
        if s.default_tags and lacks_tag(s, value) and (tagged := self._with_default_tag(s, alternatives, value)):
            return tagged
        candidates = fitting(self.v, alternatives, value)
        for alternative in candidates:
            pruned = self.prune(alternative, value)
            if len(candidates) == 1 or self.v.passes(alternative, pruned):
                return pruned
        return value

    def _with_default_tag(self, s: Schema, alternatives: Sequence[Schema], members: dict[str, Any]) -> Any:
        """Fill in the tag of the only alternative that an object can be, if that is its default. Else return None."""
        match = filled = None
        for tag in s.tags:
            tagged = {s.tag: tag, **members}
            alternative = tagged_alternative(s, alternatives, tagged)
            candidate = self.prune(alternative, tagged)
            if alternative is None or not self.v.passes(alternative, candidate):
                continue
            if match not in (None, alternative):
                return None
            match, filled = alternative, candidate if tag in s.default_tags else filled
        return filled


PART = Pruner
