"""Runs a module's source, and compiles each function only when it is first called.

A skill keeps no bytecode, since its lock could not vouch for any, and a call runs under half of the
functions that it imports. They are found by the layout that the formatter gives the skill's sources,
and a test holds every module against what Python itself makes of it.
"""

from __future__ import annotations

import re
from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A definition follows a blank line, a comment or its class's own line. One with another decorator is compiled at once.
_FUNCTION_OR_CLASS = re.compile(r"\n\n(?:#.*\n)*(?:((?:async )?def (\w+).*(?:\n+[ )].*)*)|(class .*)((?:\n+ .*)*))")
_METHOD = re.compile(r"\n\n    (@property\n    )?((?:async )?def (\w+).*(?:\n+    [ )].*)*)")
_SUSPENDS = 0x20 | 0x80 | 0x200  # the flags of the code of generators and coroutines


def run_module(source: str, origin: str, namespace: dict[str, Any]) -> None:
    """Does what exec would, except that functions are bound first, and evaluate their defaults at their first call."""
    classes: list[dict[str, object]] = []

    def take_method(found: re.Match[str]) -> str:
        is_property, text, name = found.groups()
        if "super()" in text:  # which works only if it is compiled with its class
            return found[0]
        method = _stand_in(text, name, origin, namespace)
        classes[-1][name] = property(method) if is_property else method
        return ""

    def take(found: re.Match[str]) -> str:
        text, name, header, body = found.groups()
        if text:
            namespace[name] = _stand_in(text, name, origin, namespace)
            return ""
        classes.append({})
        body = _METHOD.sub(take_method, "\n" + body)
        return f"\n{header}\n    locals().update(__methods__[{len(classes) - 1}]){body}" if classes[-1] else found[0]

    namespace["__methods__"] = classes
    exec(compile(_FUNCTION_OR_CLASS.sub(take, source), origin, "exec"), namespace)


def _forward(*args: object, __function__: Any, **kwargs: object) -> object:
    return __function__()(*args, **kwargs)


def _stand_in(text: str, name: str, origin: str, namespace: dict[str, Any]) -> FunctionType:
    """Returns a function that turns into the one in text, so that only its first call costs more."""
    defined: dict[str, FunctionType] = {}

    def function() -> FunctionType:
        if not defined:
            exec(compile(text, origin, "exec"), namespace, defined)  # with this module's future import
        real = defined[name]
        if not real.__code__.co_flags & _SUSPENDS:  # a function cannot change its kind, so those stay forwarded
            stand_in.__defaults__ = real.__defaults__
            stand_in.__kwdefaults__ = {"__function__": function, **(real.__kwdefaults__ or {})}
            stand_in.__code__ = real.__code__  # last, as another thread may be calling it
        return real

    stand_in = FunctionType(_forward.__code__, namespace, name)
    stand_in.__kwdefaults__ = {"__function__": function}
    return stand_in
