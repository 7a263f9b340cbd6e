"""The rules on what the runtime's modules may import. Imports in functions and for checkers count too."""

import ast
import sys
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1] / "tangram_runtime"
MAX_CORE_LINES = 4000
# The core may name a type of ssl, and the phrases of http.
IO_MODULES = {"asyncio", "http.client", "io", "mimetypes", "pathlib", "select", "shutil", "socket", "subprocess"}
IO_MODULES |= {"tempfile", "threading", "urllib.request", "importlib"}
IO_CALLS = {"open", "print", "input", "sleep", "__import__"}
HARMLESS_OS = {"os.PathLike", "os.environ", "os.urandom", "os.path", "os.path.basename"}


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix("__init__").rstrip(".")


def imports_of(path):
    """Yield (whether it is the runtime's own, the module) for each import."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield False, node.module
        elif isinstance(node, ast.ImportFrom):
            assert node.module, f"{path}: a copy cannot follow `from . import`"
            yield True, ".".join([*path.relative_to(ROOT).parts[: -node.level], node.module])


PATHS = {name_of(path): path for path in ROOT.rglob("*.py")}
OWN = {name: {module for own, module in imports_of(path) if own} for name, path in PATHS.items()}
OTHERS = {name: {module for own, module in imports_of(path) if not own} for name, path in PATHS.items()}
CORE = [name for name in PATHS if name.startswith("core")]


def test_there_is_no_import_circle():
    assert set().union(*OWN.values()) <= PATHS.keys()
    TopologicalSorter(OWN).prepare()  # raises a CycleError that shows one


def test_the_core_is_small():
    assert 0 < sum(PATHS[name].read_bytes().count(b"\n") for name in CORE) <= MAX_CORE_LINES


def test_the_core_imports_no_part():
    assert [(name, module) for name in CORE for module in OWN[name] if module not in CORE] == []


def test_the_core_does_no_io():
    assert [(name, module) for name in CORE for module in OTHERS[name] & IO_MODULES] == []
    for name in CORE:
        for node in ast.walk(ast.parse(PATHS[name].read_text("utf-8"))):
            if isinstance(node, ast.Name):
                assert node.id not in IO_CALLS, f"{name}:{node.lineno}"
            elif isinstance(node, ast.Attribute) and (text := ast.unparse(node)).startswith("os."):
                assert text in HARMLESS_OS or text.startswith("os.environ.get"), f"{name}:{node.lineno}"


def test_only_the_sdk_and_its_driver_need_more_than_the_standard_library():
    for name, modules in OTHERS.items():
        foreign = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
        if name not in CORE:
            foreign -= {"typing_extensions"}  # for checkers
        assert not foreign or name.startswith("sdk") or name == "driver.httpx", (name, foreign)


def test_nothing_else_imports_what_only_connectors_need():
    connector = {"signer.connector", "codec.mail"}
    assert connector <= PATHS.keys()
    assert [name for name, modules in OWN.items() if modules & connector and name not in connector] == []
