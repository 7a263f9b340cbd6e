"""Path templates, and the values that may fill them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .escape import Escape, literally, verbatim
from .style import pieces

if TYPE_CHECKING:
    from .binding import Input

Parts = list[tuple[str, str]]  # escaped text and then, unless it is the last, a variable


class Template:
    """A path, and perhaps a query, with variables in it."""

    def __init__(self, text: str) -> None:
        path, _, query = text.partition("?")
        if path and path[0] != "/":
            path = "/" + path
        self.path, self.query = _parse(path), _parse(query)
        self.dots = count_dot_segments(path)


def _parse(text: str) -> Parts:
    parts = []
    while text:
        literal, _, rest = text.partition("{")
        variable, closed, rest = rest.partition("}")
        parts.append((literally(literal), variable) if closed else (literally(text), ""))
        text = rest
    return parts


def count_dot_segments(path: str) -> int:
    """Count the segments that a server may read as "." or "..".

    Some take a backslash for a slash, and some ignore what follows a semicolon.
    """
    if "." not in path:
        return 0
    return sum(segment.partition(";")[0] in (".", "..") for segment in path.replace("\\", "/").split("/"))


def path_fault(parameter: Input, value: Any) -> str:
    """Say how a value could change the route, if it could."""
    raw = [value] if type(value) is str else pieces(value, False, verbatim)
    if not any(raw):
        return "must not be empty"
    if any(map(count_dot_segments, raw)):
        return 'must not have "." or ".." as a path segment'
    if parameter.slash == "refuse" and any("/" in text or "\\" in text for text in raw):
        return "must not hold a slash or a backslash"
    return ""


def fill(parts: Parts, variables: dict[str, str], escape: Escape) -> str:
    """Write a template with its variables, escaped further. Raises KeyError for one that has no value."""
    text = ""
    for literal, variable in parts:
        text += literal + escape(variables[variable]) if variable else literal
    return text
