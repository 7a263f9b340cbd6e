"""What generated models are made of."""

from __future__ import annotations

import decimal
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, NewType

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import core_schema

from ..number import WrittenFloat


def _digits(value: object) -> object:
    return value.text if type(value) is WrittenFloat else value


if TYPE_CHECKING:
    from datetime import datetime as DateTime

    from pydantic import JsonValue
    from typing_extensions import Self

    Decimal = decimal.Decimal
    # A value that an enum does not list. A checker lets it be sent back, and still catches a misspelt literal.
    UnknownStr = NewType("UnknownStr", str)
    UnknownInt = NewType("UnknownInt", int)
else:
    from pydantic import AwareDatetime as DateTime  # so that one without a zone is read leniently, as UTC

    JsonValue = Any  # what comes from JSON needs no checking
    Decimal = Annotated[decimal.Decimal, BeforeValidator(_digits)]
    UnknownStr, UnknownInt = str, int

__all__ = [
    "DateTime",
    "Decimal",
    "JsonValue",
    "Model",
    "UnknownInt",
    "UnknownStr",
    "UnknownVariant",
    "deferred",
    "imported",
    "one_of",
]


class Model(BaseModel):
    """An object in a response. Properties that the API does not declare are in model_extra."""

    model_config = ConfigDict(defer_build=True, extra="allow", protected_namespaces=(), serialize_by_alias=True)

    @classmethod
    def model_read(cls, value: object) -> Self:
        """Read a JSON object as a response is read: a missing field is None, and an ill-typed one stays as it came."""
        from .codec_plan import plan_of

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

    def __get_pydantic_core_schema__(cls, *_: object) -> core_schema.CoreSchema:
        from .codec_plan import plan_of

        return core_schema.no_info_after_validator_function(plan_of(cls).read_deferred, core_schema.any_schema())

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
    name: str, variants: Callable[[], Sequence[object]], tag: str = "", tags: Sequence[Sequence[str]] = ()
) -> Any:
    """Stand for a union. If a property tells the variants apart, tag names it and tags has its values for each."""
    return _defer(name, variants, tag=tag, tags=tags)
