"""On Linux, ends what the backend leaves behind, even programs that left its process group."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

PR_SET_CHILD_SUBREAPER = 36


def fork_under_reaper() -> None:
    """Returns in a child. This process stays to inherit its orphans, and ends them once it has ended."""
    if sys.platform != "linux" or ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        return
    if backend := os.fork():
        os.setpgid(0, 0)  # the backend's group is killed as one, and the reaper's work comes after that
        status = _wait_for(backend)
        _kill_orphans()
        _exit_with(status)


def _wait_for(backend: int) -> int:
    def pass_on(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(backend, number)

    signal.signal(signal.SIGTERM, pass_on)
    while (ended := os.wait())[0] != backend:
        pass
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return os.waitstatus_to_exitcode(ended[1])


def _kill_orphans() -> None:
    """Each one that ends hands its own children to the reaper."""
    while killed := [pid for pid in _children() if _kill(pid)]:
        for pid in killed:
            os.waitpid(pid, 0)


def _children() -> list[int]:
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):  # it has ended since
            parent = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()[1]
            if int(parent) == os.getpid():
                found.append(int(pid))
    return found


def _kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except PermissionError:  # it has become another user's
        return False
    return True


def _exit_with(status: int) -> NoReturn:
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(abs(status))
