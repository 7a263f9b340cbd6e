"""The one folder that calls upload from and save to. It is locked into the skill, and no name or link leads out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, NoReturn

from tangram_runtime import File

from .command import CommandError, invalid_arguments
from .grant import HAS_GATEWAY, SKILL, is_within
from .hide import MARKER, Hider, is_markup, scan_whole, to_bytes, to_text

if TYPE_CHECKING:
    from tangram_runtime import StdlibClient

_MAX_READ = 64 << 20
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Folder:
    def __init__(self, path: str) -> None:
        self.path = path

    def uploads(self) -> str | Callable[[str, str], File]:
        """Returns where an input's files are found: here, or else in the folder that a gateway grants."""
        if self.path or not HAS_GATEWAY:
            return self.path or _no_folder
        from tangram_runtime import Gateway

        return Gateway.file

    def read_document(self, name: str) -> str | None:
        """Returns the text of a regular file that starts as JSON or XML does, "" for any other, and None for none."""
        with suppress(OSError, ValueError):  # the call reports a file that cannot be read
            if os.path.isfile(path := self._locate(name)):
                with open(path, "rb") as file:
                    start = file.read(64)
                    if start.lstrip().startswith((b"{", b"[", b"<")):
                        return (start + file.read(_MAX_READ)).decode("latin-1")
                return ""
        return None

    def _locate(self, name: str) -> str:
        if not self.path:
            _no_folder()
        path = os.path.realpath(os.path.join(self.path, name))
        if os.path.isabs(name) or not is_within(path, self.path):
            raise ValueError(f"its name must be a relative path inside {self.path}")
        return path

    def save(self, name: str, client: StdlibClient, binding_id: str, given: str, hider: Hider) -> dict[str, object]:
        """Makes a call whose response goes to a new file, and describes that file."""
        with self._create(name) as file:
            body = _Filter(hider, file)
            result = client.with_options(on_response=body.start).download_to(body, binding_id, given)
            body.finish()
            saved = {"file": name, "bytes": file.tell(), "contentType": result.headers.get("content-type", "")}
        return {**saved, "hidden": body.scanner.hidden} if body.scanner.hidden else saved

    @contextmanager
    def _create(self, name: str) -> Iterator[BinaryIO]:
        """Makes a new file, which appears only once it is whole and never replaces another."""
        with ExitStack() as cleanup:
            try:
                folder, path = self._open_parent(name, cleanup)
                partial = os.path.join(os.path.dirname(path), ".partial-" + os.urandom(8).hex())
                created = os.open(partial, _NEW_FILE, 0o666, dir_fd=folder)
            except (OSError, ValueError) as fault:
                raise invalid_arguments(f"--output: {fault}") from None
            try:
                with open(created, "wb") as file:
                    yield file
                _publish(folder, partial, path)
            except OSError as fault:
                message = f"the call was made, but its response could not be saved: {fault}"
                raise CommandError("output_failed", message) from None
            finally:
                with suppress(OSError):
                    os.remove(partial, dir_fd=folder)

    def _open_parent(self, name: str, cleanup: ExitStack) -> tuple[int | None, str]:
        """Returns a descriptor of a new file's folder, which it makes if need be, and the file's path from there."""
        path = self._locate(name)
        if os.path.lexists(os.path.join(self.path, name)) or os.path.lexists(path):
            raise ValueError(f"{name} exists; choose another name")
        if is_within(path, SKILL):
            raise ValueError("it is inside the skill, whose lock it would break")
        if os.open not in os.supports_dir_fd:  # Windows
            os.makedirs(os.path.dirname(path), exist_ok=True)
            return None, path
        os.makedirs(self.path, exist_ok=True)
        *steps, last = os.path.relpath(path, self.path).split(os.sep)
        as_folder = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
        folder = os.open(self.path, as_folder)
        cleanup.callback(os.close, folder)
        for step in steps:  # one at a time, to refuse a link that has been put in the way since the check
            with suppress(FileExistsError):
                os.mkdir(step, dir_fd=folder)
            folder = os.open(step, as_folder, dir_fd=folder)
            cleanup.callback(os.close, folder)
        return folder, last


def _no_folder(*_: str) -> NoReturn:
    raise ValueError("this skill has no folder for files; its owner can generate it with --skill-files DIR")


def _publish(folder: int | None, partial: str, path: str) -> None:
    try:
        os.link(partial, path, src_dir_fd=folder, dst_dir_fd=folder)
    except FileExistsError:
        raise
    except OSError:  # the file system has no links
        os.rename(partial, path, src_dir_fd=folder, dst_dir_fd=folder)


class _Filter:
    """Hides the secrets in a response as it is written to a file. finish writes what it has held back."""

    def __init__(self, hider: Hider, file: BinaryIO) -> None:
        self._hider, self._file, self._syntax = hider, file, hider.syntax_of("")
        self.scanner = hider.scanner()
        self._pieces: list[bytes] = []  # that are not yet scanned
        self._waiting = 0  # their size
        self._buffers: bool | None = None  # the body cannot be scanned in pieces
        self._sniffs = False  # its start will show whether it is JSON

    def start(self, _: int, headers: Mapping[str, str]) -> None:
        self._syntax = self._hider.syntax_of(headers.get("content-type", ""))
        self._sniffs = not self._syntax and self._hider.may_be_json(headers.get("content-type", ""))

    def write(self, piece: bytes) -> None:
        if self._sniffs and (start := piece.lstrip()[:1]):
            self._sniffs, self._syntax = False, "json" if start in b"{[" else ""
        if not self._syntax:
            self._file.write(piece)
            return
        if self._buffers is None and piece.strip():
            text = to_text(piece)
            self._buffers = self._syntax != "json" or is_markup(text) or self._hider.is_all_secret(text)
        self._pieces.append(piece)
        self._waiting += len(piece)
        if not self._buffers and self._waiting >= len(self.scanner.held):  # so a long string is scanned few times
            self._file.write(to_bytes(self.scanner.scan(self._take(), last=False)))

    def _take(self) -> str:
        pieces, self._pieces, self._waiting = self._pieces, [], 0
        return to_text(b"".join(pieces))

    def finish(self) -> None:
        text = self._take()
        if self._buffers and (self._syntax == "unsearchable" or self._hider.is_all_secret(text)):
            text, self.scanner.hidden = f'"{MARKER}"' if self._syntax == "json" else MARKER, 1
        else:
            text = scan_whole(self.scanner, text, self._syntax)
        self._file.write(to_bytes(text))
