"""The keywords that combine schemas: allOf, anyOf, oneOf, not and if."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Any

from ..core.errors import join_some
from ..core.json import ANY_TYPE, INTEGER, NUMBER, members_of, name_types, quote, type_of
from ..core.schema import Schema
from ..core.schema_check import Validator

_MAX_EXPLAINED = 5  # bounds the alternatives whose failures a message quotes


def check_combiners(v: Validator, s: Schema, value: Any) -> bool:
    v.branches += 1
    ok = True
    for part in s.all_of:
        ok &= v.check(part, value)
    if s.any_of:
        ok &= _check_union(v, s, "anyOf", s.any_of, value)
    if s.one_of:
        ok &= _check_union(v, s, "oneOf", s.one_of, value)
    if s.negated and v.passes(s.negated, value):
        ok = v.fail("not", "matches a schema that it must not match")
    ok &= v.check(consequence(v, s, value), value)
    v.branches -= 1
    return ok


def consequence(v: Validator, s: Schema, value: Any) -> Schema | None:
    """Return the "then" or the "else" that applies to the value."""
    if s.when is None:
        return None
    return s.then if v.passes(s.when, value) else s.or_else


def _check_union(v: Validator, s: Schema, keyword: str, alternatives: Sequence[Schema], value: Any) -> bool:
    if chosen := tagged_alternative(s, alternatives, value):
        return v.check(chosen, value)
    matched = 0
    for alternative in alternatives:
        matched += v.passes(alternative, value)
        if matched and keyword == "anyOf":
            break
    if matched == 1 or not v.explaining:
        return matched == 1
    if matched > 1 and lacks_tag(s, value):
        return v.fail("required", "is required, to choose among the alternatives", s.tag)
    if matched > 1:
        return v.fail(keyword, f"must match exactly one alternative, not {matched}")
    candidates = fitting(v, alternatives, value)
    if len(candidates) == 1:
        return v.check(candidates[0], value)
    return v.fail(keyword, _explain_union(v, s, candidates, value))


def _explain_union(v: Validator, s: Schema, candidates: list[Schema], value: Any) -> str:
    if not candidates:
        return f"must be {name_types(admits(v, s))}, not {name_types(type_of(value))}"
    message = f"matches none of {len(candidates)} alternatives"
    if s.tags:
        return f"{message}: its {s.tag} must be one of {join_some([quote(tag) for tag in s.tags])}"
    if v.terse:
        return message
    reasons: list[str] = []
    for alternative in candidates[:_MAX_EXPLAINED]:
        inner = Validator(v.table, v.parts, v.response)
        inner.locate, inner.verdicts, inner.terse, inner.branches = v.locate, v.verdicts, True, 1
        inner.stray_nulls = v.stray_nulls
        inner.validate(alternative, value, *v.path)
        reasons += map(str, inner.failures[:1])
    return f"{message} ({', or '.join(reason for reason, _ in groupby(reasons))})"


def fitting(v: Validator, alternatives: Sequence[Schema], value: Any) -> list[Schema]:
    """Return the alternatives that admit the JSON type of the value."""
    return [s for s in alternatives if admits(v, s) & type_of(value)]


def admits(v: Validator, s: Schema) -> int:
    """Return the types that a valid value may have, counting integers as numbers."""
    if s.admitted is None:
        types = admits(v, v.follow(s)) if s.ref else ANY_TYPE & ~INTEGER
        types &= 0 if s.never else (s.types | NUMBER if s.types & INTEGER else s.types) or ANY_TYPE
        for choices in (s.enum, s.constant):
            if choices is not None:
                types &= _union(map(type_of, choices))
        for alternatives in (s.any_of, s.one_of, *([part] for part in s.all_of)):
            if alternatives:
                types &= _union(admits(v, alternative) for alternative in alternatives)
        s.admitted = types
    return s.admitted


def _union(types: Iterable[int]) -> int:
    return reduce(or_, types, 0)


def tagged_alternative(s: Schema, alternatives: Sequence[Schema], value: Any) -> Schema | None:
    """Return the alternative that the discriminator picks for the value, if it picks one."""
    tag = members_of(value).get(s.tag)
    index = s.tags.get(tag, len(alternatives)) if type(tag) is str else len(alternatives)
    return alternatives[index] if index < len(alternatives) else None


def lacks_tag(s: Schema, value: Any) -> bool:
    """Report whether there is a discriminator, and the value is an object without that property."""
    return bool(s.tags) and type(value) is dict and s.tag not in value


PART = check_combiners
