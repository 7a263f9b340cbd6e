"""Reading JSON into types, tolerantly.

Pydantic reads a response that is as declared, at its own speed. One that is not has still
happened, so it is read again piece by piece, and what does not fit stays as it came.
"""

from __future__ import annotations

import decimal
from functools import cache, cached_property
from threading import RLock
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Union, get_args, get_origin

from pydantic import TypeAdapter, ValidationError

from ..json import parse_digits, write_json
from ..limits import make_room
from ..number import WrittenFloat
from .codec_union import candidates_of, choose
from .models import DateTime, Decimal, Deferred, Model, UnknownVariant
from .time import parse_time

if TYPE_CHECKING:
    from ..response import Body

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
            from ..upstream import decode_error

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

    def read(self, value: Any, *, hopeful: bool = True) -> Any:
        """Read what fits of a value.

        Below a model that Pydantic has refused, it is not tried again (hopeful is False), or
        faults at every level would take exponential time.
        """
        form, kind = self.form, type(value)
        if value is None or (form is kind and form in _SCALARS):
            return value
        if form is Deferred:
            plan = choose(self, value) if self.type.is_union else self.variants[0]
            return (plan or plan_of(UnknownVariant)).read(value, hopeful=hopeful)
        if form is Model and kind is dict:
            return self._read_model(value, hopeful)
        if form is list and kind is list:
            return [self.element.read(item, hopeful=hopeful) for item in value]
        if form is dict and kind is dict:
            return {key: self.element.read(item, hopeful=hopeful) for key, item in value.items()}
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

    def _read_model(self, members: dict[str, Any], hopeful: bool) -> Any:
        if hopeful:
            try:
                return self.validator.validate_python(members)
            except ValidationError:
                pass
        properties = self.properties
        fields = {p.name: p.plan.read(members.get(key), hopeful=False) for key, p in properties.items()}
        model = self.type.__new__(self.type)
        model.__setstate__(
            {
                "__dict__": fields,
                "__pydantic_extra__": {key: value for key, value in members.items() if key not in properties},
                "__pydantic_fields_set__": {properties[key].name if key in properties else key for key in members},
                "__pydantic_private__": None,
            }
        )
        return model


@cache
def plan_of(annotation: Any) -> Plan:
    return Plan(annotation)
