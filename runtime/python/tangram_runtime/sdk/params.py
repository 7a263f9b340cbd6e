"""The types that the parameters of generated methods are written with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import IO, Any, Protocol, TypeAlias, TypeVar

from ..core.json import File

T_co = TypeVar("T_co", covariant=True)
Upload: TypeAlias = File | os.PathLike[str] | IO[bytes] | bytes


class Items(Protocol[T_co]):
    """A list or a tuple. Unlike list it is covariant, and unlike Sequence it does not admit a str."""

    def __iter__(self) -> Iterator[T_co]: ...
    def __contains__(self, value: object, /) -> bool: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> T_co: ...
    def count(self, value: Any, /) -> int: ...
