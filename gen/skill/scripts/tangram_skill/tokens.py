"""Keeps a refresh token that the server has replaced, in the files that `tangram-gen call` uses."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from tempfile import mkstemp

_PATIENCE = 60  # seconds to wait for another run


@contextmanager
def keep_refresh_token(token_url: str, first: str) -> Iterator[list[str]]:
    """Is the runtime's refresh_store. It writes a token only once the server has replaced the first."""
    home = os.environ.get("TANGRAM_HOME") or os.path.join(os.path.expanduser("~"), ".tangram")
    name = sha256(f"{token_url}\n{sha256(first.encode()).hexdigest()}".encode()).hexdigest()
    path = os.path.join(home, "tokens", name + ".json")
    with ExitStack() as held:
        # Without a folder to write to, a token that the server does not replace must still work.
        with suppress(OSError):
            os.makedirs(home, mode=0o700, exist_ok=True)
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            descriptor = os.open(path + ".lock", os.O_CREAT | os.O_RDWR, 0o600)
            held.callback(os.close, descriptor)
            _lock(descriptor)
        before = _read(path)
        kept = [before]
        yield kept
        if kept[0] != (before or first):
            _write(path, {"tokenUrl": token_url, "refreshToken": kept[0]})


def _lock(descriptor: int) -> None:
    give_up = time.monotonic() + _PATIENCE
    while time.monotonic() < give_up:
        with suppress(BlockingIOError, PermissionError):
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.02)
    raise RuntimeError("another run is still renewing the token")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return str(json.load(file)["refreshToken"])
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged; remove it") from None


def _write(path: str, content: dict[str, str]) -> None:
    try:
        descriptor, staged = mkstemp(prefix=".staged-", dir=os.path.dirname(path))  # only its owner can read it
        with open(descriptor, "w", encoding="utf-8") as file:
            json.dump(content, file)
            file.flush()
            os.fsync(descriptor)
        os.replace(staged, path)
    except OSError as fault:
        message = f"the server has replaced the refresh token, and the new one cannot be kept ({fault})"
        raise OSError(message + "; set TANGRAM_HOME to a folder that can be written, and get a new token") from None
