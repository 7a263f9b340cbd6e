"""Checks every file of this skill against its lock, then runs the bytes that it checked."""

# ruff: noqa: E402
import sys

# Any other import, even of __future__, could find a file planted beside this one.
if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
    del sys.path[0]
sys.dont_write_bytecode = True

import os

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
sys.path[:] = [entry for entry in sys.path if not (os.path.realpath(entry) + os.sep).startswith(ROOT + os.sep)]

import gc
import hashlib
import json
from importlib.machinery import ModuleSpec
from types import ModuleType

LOCK = "skill.lock.json"
IGNORED = (".DS_Store", "Thumbs.db", "desktop.ini")
OLDEST_PYTHON = (3, 10)


def fail(code: str, message: str) -> SystemExit:
    envelope = {"error": {"code": code, "message": message}, "ok": False, "schemaVersion": "1"}
    print(json.dumps(envelope, separators=(",", ":")))
    return SystemExit(3)


def list_files(folder: str = "") -> "dict[str, bool]":
    """Maps each path under the skill to whether it is a regular file."""
    found: dict[str, bool] = {}
    for entry in list(os.scandir(os.path.join(ROOT, folder))):
        path = folder + entry.name
        if path == ".git":  # a file, in a submodule or a work tree
            continue
        if entry.is_dir(follow_symlinks=False):
            found.update(list_files(path + "/"))
        elif entry.name not in IGNORED and not entry.name.startswith("._"):
            found[path] = entry.is_file(follow_symlinks=False)
    return found


def read(path: str) -> bytes:
    with open(os.path.join(ROOT, path), "rb") as file:
        return file.read()


def verified_files() -> "dict[str, bytes]":
    """Returns the locked files that the runner needs, or raises ValueError with what differs."""
    present = list_files()
    if not present.pop(LOCK, False):
        raise ValueError(f"{LOCK} is missing")
    lock = read(LOCK).replace(b"\r\n", b"\n")
    try:
        hashes = dict(json.loads(lock)["targets"]["skill"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(f"{LOCK} is damaged") from None

    files = {LOCK: lock}
    faults = [f"{path} was added" for path in sorted(present.keys() - hashes.keys())]
    for path, locked in hashes.items():
        data = read(path) if present.get(path) else None
        if data is None or "sha256:" + hashlib.sha256(data).hexdigest() != locked:
            faults.append(f"{path} was {'changed' if path in present else 'removed'}")
        elif not path.startswith("references/"):
            files[path] = data
    if faults:
        raise ValueError(", ".join(faults[:5]) + (f" and {len(faults) - 5} more" if faults[5:] else ""))

    header = json.loads(files.get("assets/lock-header.json", b"{}"))
    expected = {**header, "format": "1", "targets": {"skill": hashes}}
    if lock != json.dumps(expected, indent=2, sort_keys=True).encode() + b"\n":
        raise ValueError(f"{LOCK} was changed")
    return files


class VerifiedImporter:
    """Imports the skill's modules from memory, so a file swapped after the check is never run."""

    def __init__(self, files: "dict[str, bytes]") -> None:
        self.files = files

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        for suffix in (".py", "/__init__.py"):
            origin = "scripts/" + name.replace(".", "/") + suffix
            if origin in self.files:
                return ModuleSpec(name, self, origin=origin, is_package=suffix != ".py")  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        origin = getattr(module.__spec__, "origin", "")
        exec(compile(self.files[origin], origin, "exec", dont_inherit=True), module.__dict__)


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        raise fail("unsupported_requirement", f"this skill needs Python 3.10 or later, not {sys.version.split()[0]}")
    gc.disable()  # the process is short, and collecting would only slow it
    try:
        files = verified_files()
    except (OSError, ValueError) as fault:
        remedy = "ask its owner to remove any added file and generate it again"
        raise fail("capability_graph_stale", f"the skill differs from its lock: {fault}; {remedy}") from None
    sys.meta_path.insert(0, VerifiedImporter(files))
    from tangram_skill import run

    return run(files, sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
