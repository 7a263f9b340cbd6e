"""The one folder that calls upload from and save to. It is locked into the skill, and no name or link leads out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NoReturn

from tangram_runtime.value import File

from .failure import CommandError, invalid_arguments
from .place import HAS_GATEWAY, SKILL, is_within, locked_folder

_LARGEST_READ = 64 << 20


class Folder:
    def __init__(self, locked: str) -> None:
        self.path = locked_folder(locked)

    def uploads(self) -> str | Callable[[str, str], File]:
        """Returns where an input's files are found: here, or else in the folder that a gateway grants."""
        if self.path or not HAS_GATEWAY:
            return self.path or _no_folder
        from tangram_runtime.gateway import Gateway

        return Gateway.file

    def read_document(self, name: str) -> str:
        """Returns the text of a regular file that starts as JSON or XML does, and else ""."""
        with suppress(OSError, ValueError):  # the call reports a file that cannot be read
            if os.path.isfile(path := self._locate(name)):
                with open(path, "rb") as file:
                    start = file.read(64)
                    if start.lstrip().startswith((b"{", b"[", b"<")):
                        return (start + file.read(_LARGEST_READ)).decode("latin-1")
        return ""

    def _locate(self, name: str) -> str:
        if not self.path:
            _no_folder()
        path = os.path.realpath(os.path.join(self.path, name))
        if os.path.isabs(name) or not is_within(path, self.path):
            raise ValueError(f"its name must be a relative path inside {self.path}")
        return path

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """Makes a new file, which appears only once it is whole and never replaces another."""
        try:
            path, file = self._begin(name)
        except (OSError, ValueError) as fault:
            raise invalid_arguments(f"--output: {fault}") from None
        try:
            with file:
                yield file
            _publish(file.name, path)
        except OSError as fault:
            message = f"the call was made, but its response could not be saved: {fault}"
            raise CommandError("output_failed", message) from None
        finally:
            with suppress(OSError):
                os.remove(file.name)

    def _begin(self, name: str) -> tuple[str, BinaryIO]:
        path = self._locate(name)
        if os.path.lexists(os.path.join(self.path, name)) or os.path.lexists(path):
            raise ValueError(f"{name} exists; choose another name")
        if is_within(path, SKILL):
            raise ValueError("it is inside the skill, whose lock it would break")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return path, open(os.path.join(os.path.dirname(path), ".partial-" + os.urandom(8).hex()), "xb")


def _no_folder(*_: str) -> NoReturn:
    raise ValueError("this skill has no folder for files; its owner can generate it with --skill-files DIR")


def _publish(partial: str, path: str) -> None:
    try:
        os.link(partial, path)
    except FileExistsError:
        raise
    except OSError:  # the file system has no links
        os.rename(partial, path)
