"""Picking the variant of a union, by the rule that every runtime follows.

If the value is an object with a string in the union's tag property, the candidates are the
variants with that tag. Any other object can only be a variant with no tags. A lone variant with
the tag is taken as it is. Among the candidates that fit, the fewest faults win, then the most
merits, then the first. If none fits, the value is unknown.

- A scalar fits a type that can hold it. An integer type earns a merit.
- An enum earns two merits if it lists the value, and otherwise a fault.
- An object earns a fault for each required property that it lacks, and a merit for each declared
  one that is null or of the right JSON kind. With faults and no declared property at all, it does
  not fit.
- An array fits if all its items do, and earns their faults and merits.
- A map fits if all its values do, and earns nothing.
- A union within a union counts as its own best variant.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .models import DateTime, Deferred, Model
from .time import parse_time

if TYPE_CHECKING:
    from .codec_plan import Plan

Score = tuple[int, int]  # faults, and merits negated: the least is the best. None does not fit.
Choice = tuple["Plan | None", Score | None]


def choose(union: Plan, value: Any) -> Plan | None:
    if type(value) is str:  # spares importing the models that an id could have been expanded to
        for variant in union.variants:
            if variant.form is DateTime or variant.enum:
                break
            if variant.form is str:
                return variant
    return _Judge().choose(union, value, scored=False)[0]


class _Judge:
    def __init__(self) -> None:
        # Without these, unions of unions, or of arrays of them, would take exponential time.
        self._choices: dict[tuple[Plan, int], Choice] = {}

    def choose(self, union: Plan, value: Any, scored: bool = True) -> Choice:
        candidates, tagged = candidates_of(union, value)
        if tagged and len(candidates) == 1:
            return candidates[0], (self._judge(candidates[0], value) if scored else None) or (0, 0)
        candidates = [variant for variant in candidates if variant.admits(value)]
        if not scored and len(candidates) == 1 and _surely_fits(candidates[0], value):
            return candidates[0], None
        best: Choice = None, None
        for variant in candidates:
            score = self._judge(variant, value)
            if score and variant.enum:
                score = (score[0], score[1] - 2) if value in variant.enum else (score[0] + 1, score[1])
            if score and (best[1] is None or score < best[1]):
                best = variant, score
        return best

    def _judge(self, plan: Plan, value: Any) -> Score | None:
        if plan.is_emptied_by(value):
            return 0, 0
        if not plan.admits(value):
            return None
        if plan.form is Deferred:
            return self._judge_union(plan, value) if plan.type.is_union else self._judge(plan.variants[0], value)
        if plan.form is Model:
            return _judge_properties(plan, value)
        if plan.form is list:
            return self._judge_items(plan.element, value)
        if plan.form is dict:
            return self._judge_items(plan.element, value.values()) and (0, 0)
        if plan.form is int:
            return (0, -1) if value % 1 == 0 else None
        return None if plan.form is DateTime and not parse_time(value) else (0, 0)

    def _judge_items(self, element: Plan, items: Any) -> Score | None:
        faults = merits = 0
        for item in items:
            if not (score := self._judge(element, item)):
                return None
            faults, merits = faults + score[0], merits + score[1]
        return faults, merits

    def _judge_union(self, union: Plan, value: Any) -> Score | None:
        key = (union, id(value))
        if value is not None and key not in self._choices:
            self._choices[key] = None, None  # ends the search in a union that contains itself
            self._choices[key] = self.choose(union, value)
        return None if value is None else self._choices[key][1]


def candidates_of(union: Plan, value: Any) -> tuple[list[Plan], bool]:
    """Return the variants that the value's tag leaves, and whether they have that tag."""
    if not union.type.tag or type(value) is not dict:
        return union.variants, False
    tag = value.get(union.type.tag)
    if type(tag) is str and (tagged := union.by_tag.get(tag)):
        return tagged, True
    return [variant for variant, tags in zip(union.variants, union.type.tags, strict=True) if not tags], False


def _surely_fits(plan: Plan, value: Any) -> bool:
    plan = plan.target
    return plan.form is Model and type(value) is dict and not plan.properties.keys().isdisjoint(value)


def _judge_properties(plan: Plan, members: dict[str, Any]) -> Score | None:
    fits, faults, merits = plan.required == 0, plan.required, 0
    for key, value in members.items():
        if declared := plan.properties.get(key):
            fits, faults = True, faults - declared.required
            merits += value is None or declared.plan.admits(value)
    return (faults, -merits) if fits else None
