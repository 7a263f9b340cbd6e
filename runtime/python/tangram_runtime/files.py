"""Files that an input names, files that must be sent again, and downloads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from .errors import Failure, invalid
from .lookup import input_path
from .result import Result
from .steps import Ask, Flow
from .transport import Call
from .validate import format_path
from .value import File, members_of

if TYPE_CHECKING:
    from .binding import BodySpec
    from .client import Exchange
    from .response import Body


Folder = str | os.PathLike[str] | Callable[[str, str], File]
"""A folder, or what makes a File of a name and a content type."""


class Writer(Protocol):
    def write(self, data: bytes, /) -> object: ...


def find_files(x: Exchange, spec: BodySpec, folder: Folder) -> None:
    """Put a File in the place of each {"file": name}."""
    failures = []
    for name, *path in _file_places(x, spec):
        value = x.input.get(name)
        if value is None or (spec.lines and type(value) is list):  # a line may have a property named "file"
            continue
        try:
            x.input = {**x.input, name: find_at(value, path, folder)}
        except ValueError as fault:
            failures.append(Failure(format_path([name]), "encoding", f"names a file that cannot be read: {fault}"))
    if failures:
        raise invalid(x.entry, *failures)


def _file_places(x: Exchange, spec: BodySpec) -> Iterator[Sequence[str]]:
    """Yield the paths in the input at which a file may stand."""
    paths: list[Sequence[str]] = [*spec.nested_files, *([field] for field in spec.files)]
    for item in x.entry.inputs:
        for path in [()] if spec.encoding in ("binary", "text") else paths:
            if item.place == "body":
                yield [item.name, *path]
            elif item.place == "field" and path and path[0] == item.wire:
                yield input_path(x, [item.name, *path[1:]])


def find_at(value: Any, path: Sequence[str], folder: Folder) -> Any:
    """Find the files at a path that leads through every item of an array. Raises ValueError for one that is missing."""
    if type(value) is list:
        return [find_at(item, path, folder) for item in value]
    if not path:
        return _find(value, folder)
    inner = members_of(value).get(path[0])
    return value if inner is None else {**value, path[0]: find_at(inner, path[1:], folder)}


def _find(value: Any, folder: Folder) -> Any:
    from pathlib import Path

    name, content_type = members_of(value).get("file"), members_of(value).get("contentType")
    if type(name) is not str:
        return value
    if callable(folder):
        return folder(name, content_type if type(content_type) is str else "")
    root = os.path.realpath(folder)
    path = Path(os.path.realpath(os.path.join(root, name)))
    if os.path.isabs(name) or not path.is_relative_to(root):
        raise ValueError("its name must be a relative path inside the folder")
    if not os.path.isfile(path):
        raise ValueError("it is a folder" if os.path.isdir(path) else "there is no such file")
    return File(path, os.path.basename(os.path.normpath(name)), content_type if type(content_type) is str else "")


def mark_files(x: Exchange) -> Callable[[], bool]:
    """Return a function that puts each open file back where it is now, and reports whether it could."""
    try:
        marks = [(f.body, f.body.tell()) for f in Call(x).files if not isinstance(f.body, (bytes, os.PathLike))]
    except (OSError, ValueError, AttributeError):
        return lambda: False

    def rewind() -> bool:
        try:
            for file, offset in marks:
                file.seek(offset)
        except (OSError, ValueError, AttributeError):
            return False
        return True

    return rewind


def download(x: Exchange, to: Writer) -> Flow[Result]:
    def copy(body: Body) -> Flow[Result]:
        x.deadline.held, written = True, 0
        while piece := (yield from body.read()):
            try:
                yield Ask(to.write, piece)
            except BaseException:
                yield from body.close()
                raise
            written += len(piece)
        return Result(x.entry.binding.id, body.status, body.headers, "empty", b"", None, written=written)

    return x.run(copy)
