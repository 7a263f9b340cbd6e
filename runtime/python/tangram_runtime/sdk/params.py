"""The types that the parameters of generated methods are written with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, Final, Literal, NewType, Protocol, TypeAlias, TypeVar, final

from ..core.json import File

T_co = TypeVar("T_co", covariant=True)
Upload: TypeAlias = File | os.PathLike[str] | IO[bytes] | bytes

if TYPE_CHECKING:
    # A value that an enum does not list. A checker lets it be sent back, and still catches a misspelt literal.
    UnknownStr = NewType("UnknownStr", str)
    UnknownInt = NewType("UnknownInt", int)
else:
    UnknownStr, UnknownInt = str, int


@final
class Omit:
    """The type of OMIT."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "OMIT"

    def __reduce__(self) -> str:
        return "OMIT"  # a copy is the same object

    def __bool__(self) -> Literal[False]:
        return False


OMIT: Final = Omit()
"""Leaves a keyword out. It is the default where None has a meaning, such as to clear a field. No result holds it."""


class AnyModel(Protocol):
    """A Pydantic model, a result's or the program's own, where any object is taken."""

    @property
    def model_fields_set(self) -> set[str]: ...


class Items(Protocol[T_co]):
    """A list or a tuple. Unlike list it is covariant, and unlike Sequence it does not admit a str."""

    def __iter__(self) -> Iterator[T_co]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> T_co: ...
    def count(self, value: Any, /) -> int: ...
