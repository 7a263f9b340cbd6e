"""Files that an input names, and downloads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

from ..core.call import Exchange
from ..core.client import run_call
from ..core.errors import Failure, format_path, invalid
from ..core.json import File, members_of
from ..core.response import Body
from ..core.response_decode import Result
from ..core.steps import Flow
from ..core.table import BodySpec
from .lookup import input_path

Folder = str | os.PathLike[str] | Callable[[str, str], File]
"""A folder, or what makes a File of a name and a content type."""


class Writer(Protocol):
    def write(self, data: bytes, /) -> object: ...


class _Confined(os.PathLike[str]):
    """A file whose path has been found to lie in a folder, with no link on the way."""

    def __init__(self, root: str, steps: Sequence[str]) -> None:
        self._root, self._steps = root, steps

    def __fspath__(self) -> str:
        return os.path.join(self._root, *self._steps)

    def opener(self, path: str, flags: int) -> int:
        """Open it a step at a time, and refuse a link that has been put in the way since."""
        if os.open not in os.supports_dir_fd:  # Windows
            return os.open(path, flags)
        as_folder = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY
        folder = os.open(self._root, as_folder)
        try:
            for step in self._steps[:-1]:
                outer, folder = folder, os.open(step, as_folder | os.O_NOFOLLOW, dir_fd=folder)
                os.close(outer)
            return os.open(self._steps[-1], flags | os.O_NOFOLLOW, dir_fd=folder)
        finally:
            os.close(folder)


def find_files(x: Exchange) -> None:
    """Put a File in the place of each {"file": name}."""
    if not (spec := x.entry.body):
        return
    failures = []
    for name, *path in _file_places(x, spec):
        value = x.input.get(name)
        if value is None or (spec.lines and type(value) is list):  # a line may have a property named "file"
            continue
        try:
            x.input = {**x.input, name: find_at(value, path, x.config.files)}
        except ValueError as fault:
            failures.append(Failure(format_path([name]), "encoding", f"names a file that cannot be read: {fault}"))
    if failures:
        raise invalid(x.action, *failures)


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
    name, content_type = members_of(value).get("file"), members_of(value).get("contentType")
    if type(name) is not str:
        return value
    content_type = content_type if type(content_type) is str else ""
    if callable(folder):
        return folder(name, content_type)
    root = os.path.realpath(folder)
    path, inside = os.path.realpath(os.path.join(root, name)), os.path.join(root, "")
    if os.path.isabs(name) or not os.path.join(path, "").startswith(inside):
        raise ValueError("its name must be a relative path inside the folder")
    if not os.path.isfile(path):
        raise ValueError("it is a folder" if os.path.isdir(path) else "there is no such file")
    confined = _Confined(root, path.removeprefix(inside).split(os.sep))
    return File(confined, os.path.basename(os.path.normpath(name)), content_type)


def download(x: Exchange, to: Writer) -> Flow[Result]:
    def copy(body: Body) -> Flow[Result]:
        x.deadline.streaming, written = True, 0
        if x.config.hider:
            body = yield from x.config.hider.download(body)
        while piece := (yield from body.read()):
            try:
                yield partial(to.write, piece)
            except BaseException:
                yield from body.close()
                raise
            written += len(piece)
        return Result(x.entry.binding.id, body.status, body.headers, "empty", b"", None, written=written)

    return run_call(x, copy)
