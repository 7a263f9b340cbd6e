"""Runs each module under argv[2] both whole and through the tangram_compile in argv[1], and prints what differs."""

from __future__ import annotations

import importlib
import json
import sys
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

sys.path[:0] = sys.argv[2], sys.argv[1]

from tangram_compile import run_module

NEED_PACKAGES = ("tangram_runtime.sdk", "tangram_runtime.driver.httpx")
BY_POSITION = ("__doc__", "__methods__", "__firstlineno__", "__static_attributes__")
counts = {"deferred": 0, "whole": 0}


def code_of(code: CodeType) -> object:
    """Leaves out what depends on where a function is written: its lines and its qualified names."""
    kept = [each for each in code.co_consts if not (isinstance(each, str) and "<locals>" in each)]
    constants = [code_of(each) if isinstance(each, CodeType) else each for each in kept]
    return code.co_flags, code.co_names, code.co_varnames, code.co_freevars, constants


def describe(value: Any, module: str) -> object:
    value = value.fget if isinstance(value, property) else value
    if isinstance(value, FunctionType) and value.__module__ == module:
        compiled = (value.__kwdefaults__ or {}).get("__function__")
        counts["deferred" if compiled else "whole"] += 1
        value = compiled() if compiled else value
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return code_of(value.__code__), [describe(each, module) for each in defaults]
    if isinstance(value, type) and value.__module__ == module:
        return members(vars(value), module)
    return value if isinstance(value, (str, bytes, int, float)) else type(value).__name__


def members(namespace: Any, module: str) -> dict[str, object]:
    return {name: describe(value, module) for name, value in namespace.items() if name not in BY_POSITION}


different = []
for path in sorted(Path(sys.argv[2]).glob("tangram_*/**/*.py")):
    name = ".".join(path.relative_to(sys.argv[2]).with_suffix("").parts).removesuffix(".__init__")
    if name.startswith(NEED_PACKAGES):
        continue
    module, source = importlib.import_module(name), path.read_text("utf-8")
    whole = {key: getattr(module, key) for key in ("__name__", "__package__", "__file__")}
    deferred = dict(whole)
    exec(compile(source, path, "exec"), whole)
    run_module(source, str(path), deferred)
    wanted, got = members(whole, name), members(deferred, name)
    different += [f"{name}.{key}" for key in wanted.keys() | got.keys() if wanted.get(key) != got.get(key)]

# Each function is counted once for each way, so at best half are deferred.
print(json.dumps({"data": {"different": different, "mostAreDeferred": counts["deferred"] > 0.7 * counts["whole"]}}))
