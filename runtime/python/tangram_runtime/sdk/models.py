"""What generated models are made of, and how JSON is read into them, tolerantly.

Pydantic reads a response that is as declared, at its own speed. One that is not has still
happened, so it is read again piece by piece, and what does not fit stays as it came.
"""

from __future__ import annotations

import decimal
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from functools import cache, cached_property
from importlib import import_module
from threading import RLock
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import core_schema

from ..core.json import parse_digits, write_json
from ..core.number import WrittenFloat
from ..core.response import Body, decode_error
from ..core.schema_input import make_room

__all__ = [
    "DateTime",
    "Decimal",
    "JsonValue",
    "Model",
    "UnknownVariant",
    "deferred",
    "imported",
    "one_of",
]


def _digits(value: object) -> object:
    return value.text if type(value) is WrittenFloat else value


if TYPE_CHECKING:
    from datetime import datetime as DateTime

    from pydantic import GetCoreSchemaHandler, JsonValue
    from typing_extensions import Self

    Decimal = decimal.Decimal
else:
    from pydantic import AwareDatetime as DateTime  # so that one without a zone is read leniently, as UTC

    JsonValue = Any  # what comes from JSON needs no checking
    Decimal = Annotated[decimal.Decimal, BeforeValidator(_digits)]


class Model(BaseModel):
    """An object in a response. Properties that the API does not declare are in model_extra."""

    model_config = ConfigDict(defer_build=True, extra="allow", protected_namespaces=(), serialize_by_alias=True)

    @classmethod
    def model_read(cls, value: object) -> Self:
        """Read a JSON object as a response is read: a missing field is None, and an ill-typed one stays as it came."""
        model = plan_of(cls).read(value)
        if not isinstance(model, cls):
            raise ValueError(f"{cls.__name__} is read from a JSON object, not from {type(value).__name__}")  # noqa: TRY004
        return model

    def _tangram_members(self) -> dict[str, Any]:
        """Return what was received or assigned, under its names in JSON, to be sent."""
        fields, given = type(self).model_fields, self.model_fields_set
        declared = {
            name if field.alias is None else field.alias: getattr(self, name)
            for name, field in fields.items()
            if name in given
        }
        return declared | (self.model_extra or {})


class UnknownVariant(Model):
    """An object that is none of a union's variants, perhaps a new one. Its properties are in model_extra."""


class Deferred(type):
    """Stands for a type that is looked at only when a value for it arrives.

    Pydantic builds a validator for all that a model reaches, which in some APIs is everything.
    This is where it stops.
    """

    variants: Callable[[], Sequence[object]]
    is_union: bool
    tag: str
    tags: Sequence[Sequence[str]]
    small = False

    def __get_pydantic_core_schema__(cls, _: object, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        plan, anything = plan_of(cls), core_schema.any_schema()
        in_python = core_schema.no_info_after_validator_function(plan.read_deferred, anything)
        if not cls.small:
            return in_python
        # The lone owner of a tag is what choose picks too, so Pydantic can read such an object by itself.
        owners = {tag: variants[0].target for tag, variants in plan.by_tag.items() if len(variants) == 1}
        # Each writes its own values. Pydantic may hold its lock here, so waiting for ours could deadlock.
        for owner in owners.values():
            owner.type.model_rebuild(_parent_namespace_depth=0)
        choices = {tag: handler.generate_schema(owner.type) for tag, owner in owners.items()}
        by_tag = core_schema.tagged_union_schema(choices, cls.tag, from_attributes=False)
        as_any = core_schema.simple_ser_schema("any")
        return core_schema.union_schema([by_tag, in_python], mode="left_to_right", serialization=as_any)

    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, Any]:
        return {}

    def __instancecheck__(cls, instance: object) -> bool:
        variants = [*cls.variants(), *[UnknownVariant] * cls.is_union]
        return any(isinstance(variant, type) and isinstance(instance, variant) for variant in variants)


def _defer(name: str, variants: Callable[[], Sequence[object]], **union: object) -> Any:
    return Deferred(name, (), {"variants": staticmethod(variants), "is_union": bool(union), **union})


def deferred(name: str, target: Callable[[], object]) -> Any:
    """Stand for a type that cannot be written yet, because it contains itself."""
    return _defer(name, lambda: [target()])


def imported(package: str, module: str, name: str) -> Any:
    """Stand for a type of another module."""
    return deferred(name, lambda: getattr(import_module(module, package), name))


def one_of(
    name: str,
    variants: Callable[[], Sequence[object]],
    tag: str = "",
    tags: Sequence[Sequence[str]] = (),
    small: bool = False,
) -> Any:
    """Stand for a union. If a property tells the variants apart, tag names it and tags has its values for each.

    The variants of a small one are tagged models that reach little, and no union. They are built with their user.
    """
    return _defer(name, variants, tag=tag, tags=tags, small=small)


_PYDANTIC_DEPTH = 201  # its parser refuses deeper JSON
_NUMBERS = (int, float, decimal.Decimal)
_SCALARS = (bool, *_NUMBERS, str, DateTime)
_HOLDS: dict[object, tuple[type, ...]] = {
    bool: (bool,),
    **dict.fromkeys(_NUMBERS, (int, float, WrittenFloat)),
    str: (str,),
    DateTime: (str,),
    list: (list,),
    dict: (dict,),
    Model: (dict,),
}
_building = RLock()  # Pydantic's deferred building is not safe for threads


def _is_hidden(value: object) -> bool:
    """A hidden field that cannot hold its marker is None, and is not sent back."""
    return value == "[hidden]"


class Property(NamedTuple):
    name: str  # in Python
    plan: Plan
    required: bool


class Plan:
    """What a type says about reading a value. Each part is worked out when it is first needed."""

    form: object  # one of _SCALARS, list, dict, Model, Deferred or Any
    nullable = clearable = False
    enum: tuple[object, ...] = ()

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation
        members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
        literals = [value for member in members if get_origin(member) is Literal for value in get_args(member)]
        others = [member for member in members if member is not NoneType and get_origin(member) is not Literal]
        self.type: Any = others[0] if others else Any
        self.nullable, self.clearable = NoneType in members, "" in literals
        self.enum = tuple(literals) if self.type in (str, int) and literals != [""] else ()
        self.form = get_origin(self.type) or self.type
        if isinstance(self.type, Deferred):
            self.form = Deferred
        elif self.type is decimal.Decimal or self.type == Decimal:  # a model's field has lost the annotation
            self.form, self.annotation = decimal.Decimal, Decimal
        elif isinstance(self.form, type) and issubclass(self.form, Model):
            self.form = Model

    @cached_property
    def element(self) -> Plan:
        return plan_of(get_args(self.type)[-1])

    @cached_property
    def variants(self) -> list[Plan]:
        return [plan_of(variant) for variant in self.type.variants()]

    @cached_property
    def by_tag(self) -> dict[str, list[Plan]]:
        """The variants of a tagged union that have each tag."""
        owners: dict[str, list[Plan]] = {}
        for variant, tags in zip(self.variants, self.type.tags, strict=True):
            for tag in set(tags):
                owners.setdefault(tag, []).append(variant)
        return owners

    @cached_property
    def target(self) -> Plan:
        """What this stands for, if it is deferred and no union."""
        return self.variants[0].target if self.form is Deferred and not self.type.is_union else self

    @cached_property
    def properties(self) -> dict[str, Property]:
        """By name in JSON."""
        self._build()
        return {
            name if field.alias is None else field.alias: Property(name, plan_of(field.annotation), field.is_required())
            for name, field in self.type.model_fields.items()
        }

    @cached_property
    def required(self) -> int:
        return sum(p.required for p in self.properties.values())

    def _build(self) -> None:
        with _building:
            self.type.model_rebuild(_parent_namespace_depth=0)

    @cached_property
    def validator(self) -> Any:
        if self.form is Model:
            self._build()
            return self.type.__pydantic_validator__
        with _building:
            return TypeAdapter(self.annotation, _parent_depth=0).validator

    def is_emptied_by(self, value: object) -> bool:
        return (value is None and self.nullable) or (value == "" and self.clearable)

    def admits(self, value: object) -> bool:
        """Report whether the value is of the right JSON kind."""
        if self.form is Deferred and not self.type.is_union:
            return self.is_emptied_by(value) or self.variants[0].admits(value)
        return self.form not in _HOLDS or type(value) in _HOLDS[self.form] or self.is_emptied_by(value)

    def holds(self, value: object) -> bool:
        """Report whether the value can be a whole result or item. A number may come in quotes."""
        if value is None or self.admits(value):
            return True
        return self.form in _NUMBERS and type(value) is str and type(self._read_scalar(value)) is not str

    def decode(self, data: bytes, depth: int) -> Any:
        """Read a response that is as declared. Returns None for any other, and where Pydantic cannot tell."""
        if depth < _PYDANTIC_DEPTH or self.form is Deferred:
            return None
        try:
            return self.validator.validate_json(data)
        except ValidationError:
            return None
        except RecursionError:
            make_room(depth)
            return None

    def read_item(self, body: Body, value: Any) -> Any:
        """Read an item of a page or of a stream."""
        if not self.holds(value):
            data = write_json(value).encode("utf-8", "replace")
            raise decode_error(body, data, "has an item that cannot be read as the declared JSON")
        return self.read_whole(value, body.x.config.limits.depth)

    def read_exact_item(self, body: Body, value: Any) -> Any:
        """Like read_item, for a value whose numbers are still text."""
        return self.read_item(body, parse_digits(write_json(value)))

    def read_whole(self, value: Any, depth: int) -> Any:
        try:
            return self.read(value)
        except RecursionError:
            make_room(depth)
            return self.read(value)

    def read(self, value: Any, *, try_pydantic: bool = True) -> Any:
        """Read what fits of a value.

        Below a model that Pydantic has refused, it is not tried again (try_pydantic is False), or
        faults at every level would take exponential time.
        """
        form, kind = self.form, type(value)
        if value is None or (form is kind and form in _SCALARS):
            return value
        if kind is str and form not in (Any, Deferred) and _is_hidden(value):
            return None
        if form is Deferred:
            plan = choose(self, value) if self.type.is_union else self.variants[0]
            return (plan or plan_of(UnknownVariant)).read(value, try_pydantic=try_pydantic)
        if form is Model and kind is dict:
            return self._read_model(value, try_pydantic)
        if form is list and kind is list:
            return [self.element.read(item, try_pydantic=try_pydantic) for item in value]
        if form is dict and kind is dict:
            return {key: self.element.read(item, try_pydantic=try_pydantic) for key, item in value.items()}
        return self._read_scalar(value) if form in _SCALARS else value

    def read_deferred(self, value: Any) -> Any:
        """Do as read does, for Pydantic, with a short cut for an object whose model is plain to see."""
        if type(value) is dict:
            plan = self.target
            if plan.form is Deferred:
                variants, tagged = candidates_of(plan, value)
                plan = variants[0].target if tagged and len(variants) == 1 else plan
            if plan.form is Model:
                return plan._read_model(value, True)
        return self.read(value)

    def _read_scalar(self, value: Any) -> Any:
        try:
            return self.validator.validate_python(value)
        except ValidationError:
            return (parse_time(value) or value) if self.form is DateTime and type(value) is str else value

    def _read_model(self, members: dict[str, Any], try_pydantic: bool) -> Any:
        if try_pydantic:
            try:
                return self.validator.validate_python(members)
            except ValidationError:
                pass
        properties = self.properties
        fields = {p.name: p.plan.read(members.get(key), try_pydantic=False) for key, p in properties.items()}
        given = ((properties[key].name if key in properties else key, value) for key, value in members.items())
        model = self.type.__new__(self.type)
        model.__setstate__(
            {
                "__dict__": fields,
                "__pydantic_extra__": {key: value for key, value in members.items() if key not in properties},
                "__pydantic_fields_set__": {
                    name for name, value in given if not _is_hidden(value) or fields.get(name, value)
                },
                "__pydantic_private__": None,
            }
        )
        return model


@cache
def plan_of(annotation: Any) -> Plan:
    return Plan(annotation)


Score = tuple[int, int]  # faults, and merits negated: the least is the best. None does not fit.
Choice = tuple["Plan | None", Score | None]


def choose(union: Plan, value: Any) -> Plan | None:
    """Pick the variant of a union, by the rule that every runtime follows.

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
    if type(value) is str:  # spares importing the models that an id could have been expanded to
        for variant in union.variants:
            if variant.form is DateTime or variant.enum:
                break
            if variant.form is str:
                return variant
    return _Judge().choose(union, value, scored=False)[0]


def fitting_plan(plan: Plan, value: Any) -> Plan | None:
    """Return the plan or the variant of it that the value fits, by the rule of choose, or else None."""
    if plan.target.form is Deferred:
        variant = choose(plan.target, value)
        return variant and fitting_plan(variant, value)
    return plan.target if _Judge()._judge(plan.target, value) else None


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


def parse_time(text: str) -> datetime | None:
    """Read RFC 3339 and what servers send in its place.

    That is an offset with no colon, no zone (taken as UTC), a space for the T, no seconds, no time.
    """
    pattern = r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:[.,](\d+))?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?"
    if not (match := re.fullmatch(pattern, text.upper(), re.ASCII)):
        return None
    day, clock, seconds, fraction, hours, minutes = match.groups("")
    zone = f"{hours}:{minutes or '00'}" if hours else ""
    try:
        time = datetime.fromisoformat(f"{day}T{clock or '00:00'}{seconds or ':00'}.{fraction[:6]:0<6}{zone}")
    except ValueError:
        return None
    return time if zone else time.replace(tzinfo=timezone.utc)
