"""Checks every file of this skill against its lock, then runs the bytes that it checked.

Run it for the commands, or import it for Client.
"""

# ruff: noqa: E402
import sys

# Any other import, even of __future__, could find a file planted beside this one.
if __name__ == "__main__":
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        del sys.path[0]
    sys.dont_write_bytecode = True

import os

ROOT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))


def leave_path() -> None:
    sys.path[:] = [entry for entry in sys.path if not (os.path.realpath(entry) + os.sep).startswith(ROOT + os.sep)]


leave_path()

import _thread
import gc
import hashlib
from importlib.machinery import ModuleSpec
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tangram_skill import client

LOCK = "skill.lock.json"
IGNORED = (".DS_Store", "Thumbs.db", "desktop.ini")
OLDEST_PYTHON = (3, 10)
# A thread hashes these while the standard modules that a command needs are imported.
LARGE_FILES = ("references/capability-graph.json", "assets/tools.jsonl")
MODULES_OF_A_CALL = ("typing", "http.client", "encodings.idna")


class Error(Exception):
    """A failure with the code and the message that the runner would print."""

    def __init__(self, code: str, message: str, details: "dict[str, object] | None" = None) -> None:
        super().__init__(code, message, details)
        self.code, self.message = code, message
        self.details = details or {}  # the other members of the runner's error, such as status and approval

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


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
    with open(os.path.join(ROOT, path), "rb", buffering=0) as file:
        return file.read()


def hash_file(path: str) -> "tuple[str, bytes]":
    """Returns a file's hash, and the bytes that were hashed unless it is a reference, which no command reads."""
    if not path.startswith("references/"):
        data = read(path)
        return hashlib.sha256(data).hexdigest(), data
    digest = hashlib.sha256()
    with open(os.path.join(ROOT, path), "rb", buffering=0) as file:
        for piece in iter(lambda: file.read(1 << 20), b""):
            digest.update(piece)
    return digest.hexdigest(), b""


def hash_ahead(paths: "list[str]") -> "Callable[[str], tuple[str, bytes]]":
    """Starts to hash some files on a thread. Returns a hash_file that waits for it, and does what it has not done."""
    hashed: dict[str, tuple[str, bytes]] = {}
    busy = _thread.allocate_lock()

    def work() -> None:
        try:
            hashed.update((path, hash_file(path)) for path in paths)
        except OSError:
            pass  # the caller meets it again
        finally:
            busy.release()

    def result(path: str) -> "tuple[str, bytes]":
        with busy:
            return hashed.get(path) or hash_file(path)

    busy.acquire()
    try:
        _thread.start_new_thread(work, ())
    except RuntimeError:  # the system has no thread to give
        return hash_file
    return result


def verified_files(modules: "tuple[str, ...]") -> "dict[str, bytes]":
    """Returns the locked files that the runner needs, or raises ValueError with what differs."""
    present = list_files()
    if not present.pop(LOCK, False):
        raise ValueError(f"{LOCK} is missing")
    hash_large = hash_ahead([path for path in LARGE_FILES if present.get(path)])
    import json

    for module in modules:
        __import__(module)
    lock = read(LOCK).replace(b"\r\n", b"\n")
    try:
        hashes = dict(json.loads(lock)["targets"]["skill"])
    except (ValueError, LookupError, TypeError, RecursionError):
        raise ValueError(f"{LOCK} is damaged") from None

    files = {LOCK: lock}
    faults = [f"{path} was added" for path in sorted(present.keys() - hashes.keys())]
    for path in sorted(hashes, key=LARGE_FILES.__contains__):
        digest, data = (hash_large if path in LARGE_FILES else hash_file)(path) if present.get(path) else ("", b"")
        if not digest or "sha256:" + digest != hashes[path]:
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
        module.__file__ = os.path.join(ROOT, *origin.split("/"))
        if module.__name__ in ("tangram_compile", "tangram_skill.client"):  # whole, so that help() works on a Client
            exec(compile(self.files[origin], origin, "exec"), module.__dict__)
        else:
            from tangram_compile import run_module

            run_module(self.files[origin].decode(), origin, module.__dict__)


def load(modules: "tuple[str, ...]") -> "dict[str, bytes]":
    """Checks the skill, imports some standard modules meanwhile, and then makes its own importable."""
    if sys.version_info < OLDEST_PYTHON:
        raise Error("unsupported_requirement", f"this skill needs Python 3.10 or later, not {sys.version.split()[0]}")
    try:
        files = verified_files(modules)
    except (OSError, ValueError) as fault:
        remedy = "ask its owner to remove any added file and generate it again"
        raise Error("capability_graph_stale", f"the skill differs from its lock: {fault}; {remedy}") from None
    sys.meta_path[:] = [VerifiedImporter(files), *(f for f in sys.meta_path if not isinstance(f, VerifiedImporter))]
    return files


def Client(**options: "str | float | os.PathLike[str]") -> "client.Client":
    """Checks the skill, and returns a client under its policy. An option is a flag of `call`, such as backend=URL."""
    entries = {os.path.realpath(os.path.join(folder, "tangram_agent.py")) for folder in sys.path}
    others = any(os.path.isfile(path) for path in entries - {os.path.realpath(__file__)})
    loaded = filter(None, map(sys.modules.get, ("tangram_compile", "tangram_skill", "tangram_runtime")))
    if others or any(not isinstance(module.__loader__, VerifiedImporter) for module in loaded):
        raise Error("unsupported_requirement", "this process has another skill or runtime; use a process for each")
    leave_path()  # the program may have added it again
    files = load(MODULES_OF_A_CALL)
    from tangram_skill import client

    return client.Client(files, options, Error)


def remove_bytecode() -> None:
    """Removes what importing this file has just written into the skill, which would break its lock."""
    cached = getattr(__spec__, "cached", None) or ""
    if os.path.realpath(os.path.dirname(cached)) == os.path.join(ROOT, "scripts", "__pycache__"):
        try:
            os.remove(cached)
            os.rmdir(os.path.dirname(cached))
        except OSError:
            return  # there was none, or the check reports what else is there


def main() -> int:
    gc.disable()  # the process is short, and collecting would only slow it
    sys.setswitchinterval(0.0001)  # so that the thread that hashes is not kept waiting between its reads
    try:
        files = load(MODULES_OF_A_CALL if sys.argv[1:2] == ["call"] else ())
    except Error as error:
        import json

        envelope = {"error": {"code": error.code, "message": error.message}, "ok": False, "schemaVersion": "1"}
        print(json.dumps(envelope, separators=(",", ":")), flush=True)
        return 3
    from tangram_skill import run

    return run(files, sys.argv[1:])


if __name__ == "__main__":
    os._exit(main())  # all is written, and to free each object would only take time
remove_bytecode()
