"""What generated clients link against. Unlike the core, it needs httpx2 and Pydantic, each on first use."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module

INTERFACE = 4
"""Changes whenever generated code and this runtime stop fitting each other."""


def require_interface(client: str, interface: int) -> None:
    if interface != INTERFACE:
        raise ImportError(
            f"{client} was generated for interface {interface} of tangram_runtime, and the one it found has "
            f"{INTERFACE}: generate the client and install the runtime from one version of tangram-gen"
        )


def lazy_exports(package: str, index: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return a package's __getattr__ and __dir__. Each line of index is a module, then the names in it.

    A line such as ".errors errors" offers the module itself.
    """

    def get(name: str) -> object:
        if name == "__all__":
            return names()
        at = max(index.find(f" {name} "), index.find(f" {name}\n"))
        if at < 0:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = index[index.rfind("\n", 0, at) + 1 : at].partition(" ")[0]
        home = import_module(module, package)
        value = home if module == "." + name else getattr(home, name)
        setattr(sys.modules[package], name, value)
        return value

    def names() -> list[str]:
        return [name for line in index.splitlines() for name in line.split()[1:]]

    return get, names
