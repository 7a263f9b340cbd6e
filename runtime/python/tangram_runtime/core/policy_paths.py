"""Which other actions a path may reach, as /notes/{id} reaches /notes/export."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from .call import Decision, Exchange, choose_endpoint
from .policy import decide, glob
from .request_style import expand
from .table import Entry, Table
from .urls import is_on

_SEPARATORS = frozenset("/\\;%")
Readings = Sequence[Sequence[str]]


def decide_call(x: Exchange) -> tuple[Decision, Entry]:
    """Return the strictest decision, and whose it is, of a call's binding and any whose path its arguments spell."""
    entry, rules = x.entry, x.config.rules
    decision, decisive = decide(rules, entry), entry
    any_path = entry.overlaps_any
    for item, value in x.arguments.parameters:
        any_path = any_path or (item.place == "path" and _may_leave_segment(value))
    if decision != "deny" and (any_path or entry.overlaps):
        for other in _overlapping(x, any_path):
            its = decide(rules, other)
            if its == "deny":
                return its, other
            if decision == "allow" and its != "allow":
                decision, decisive = its, other
    return decision, decisive


def _may_leave_segment(value: object) -> bool:
    """Report whether some server could read a path value as more or less than one segment."""
    if type(value) is str:
        return not (_SEPARATORS.isdisjoint(value) and value.strip().strip("."))
    return type(value) in (list, dict)


def readings_of(escaped: str) -> Readings:
    """Return the segments that servers may see in a path.

    They differ in whether they decode it before they split it, and some take /export.json for /export.
    """
    once, readings = unquote(escaped), []
    for text in dict.fromkeys((escaped, once, unquote(once).replace("\\", "/"))):
        readings.append(segments := segments_of(text))
        if segments and (stem := segments[-1].rpartition(".")[0]):
            readings.append([*segments[:-1], stem])
    return readings


def segments_of(text: str) -> list[str]:
    """Split a path as the most lenient server does: in lower case, decoded, without ";" parameters, blanks or dots."""
    segments: list[str] = []
    for piece in text.split("/"):
        segment = unquote(unquote(piece)).partition(";")[0].strip().lower()
        if segment == "..":
            del segments[-1:]
        elif segment not in ("", "."):
            segments.append(segment)
    return segments


def _pattern(entry: Entry) -> str:
    """Return the entry's path with "*" for each variable, and "**" for one that keeps slashes."""
    pattern, spanning = "", {item.wire for item in entry.inputs if item.slash == "keep"}
    for literal, variable in entry.path:
        pattern += literal
        if variable in spanning:
            pattern += "**"
        elif variable and not pattern.endswith("*"):
            pattern += "*"
    return pattern


def _match(pattern: Sequence[str], segments: Sequence[str]) -> bool:
    for at, (wanted, segment) in enumerate(zip(pattern, segments, strict=False)):
        if "**" in wanted:
            return glob("/".join(pattern[at:]), "/".join(segments[at:]))
        if not glob(wanted, segment):
            return False
    return len(pattern) == len(segments)


def fits(entry: Entry, readings: Readings, prefix: str = "") -> bool:
    """Report whether some reading of a path is one of the entry's, below a prefix."""
    pattern = segments_of(prefix + _pattern(entry))
    return any(_match(pattern, segments) for segments in readings)


def _covers(entry: Entry, other: Entry) -> bool:
    """Report whether every path of other is one of entry too. A server then prefers other."""
    theirs = _pattern(other)
    return ("**" not in theirs or "**" in _pattern(entry)) and fits(entry, readings_of(theirs.replace("*", "\0")))


def reached(table: Table, method: str, escaped: str, own: Entry | None = None) -> list[Entry]:
    """Return the bindings that a server may take a request for, and err towards more.

    The path is escaped, and lies below the server's URL. Own is left out, and so are the bindings
    that a server would prefer it to.
    """
    readings = readings_of(escaped)
    texts, methods = {"/".join(segments) for segments in readings}, (method, "GET" if method == "HEAD" else method)
    keys = [key for key, its, rough in _rough_routes(table) if its in methods and any(glob(rough, t) for t in texts)]
    found = [entry for entry in map(table.entry, keys) if fits(entry, readings)]
    others = [entry for entry in found if not own or entry.binding.action_id != own.binding.action_id]
    if own and fits(own, readings):
        return [entry for entry in others if not _covers(entry, own)]
    exact = [entry for entry in found if _match(_pattern(entry).split("/"), escaped.split("/"))]
    return [entry for entry in others if not any(_covers(entry, e) and not _covers(e, entry) for e in exact)]


@lru_cache(maxsize=8)
def _rough_routes(table: Table) -> list[tuple[str, str, str]]:
    """Return each key with its method and a pattern, in which any variable may keep slashes, that spares parsing it."""
    routes = []
    for key, names in table.rows.items():
        method, _, written = names[5].partition(" ")
        pattern = "/".join(segments_of(re.sub(r"\{[^}]*\}", "*", re.split("[?#]", written)[0])))
        routes.append((key, method, "*" if table.api.connector else pattern + "*"))  # a connector may change the path
    return routes


def _overlapping(x: Exchange, any_path: bool) -> list[Entry]:
    """Return the other bindings whose paths a call's arguments spell: among its overlaps, or else among all."""
    values = {item.wire: (item, value) for item, value in x.arguments.parameters if item.place == "path"}
    escaped = ""
    for literal, variable in x.entry.path:
        escaped += literal
        if variable in values:
            item, value = values[variable]
            escaped += expand(variable, value, item, item.escape)
        elif variable:
            escaped += "\0"  # a credential or a setting fills it
    if any_path:
        return reached(x.table, x.entry.binding.method, escaped, x.entry)
    readings = readings_of(escaped)
    return [entry for entry in map(x.table.entry, x.entry.overlaps) if fits(entry, readings)]


def forbidden_at(x: Exchange, method: str, url: str) -> str:
    """Return an action that a link or a redirect leads to and that the policy does not simply allow, or ""."""
    base, to = choose_endpoint(x, False), urlsplit(url)
    if not is_on(to, base.origin):
        return ""
    if x.url and to.path == urlsplit(x.url).path and method == x.entry.binding.method:
        return ""
    escaped = to.path.removeprefix(base.path)
    if not to.path.startswith(base.path + "/"):  # it may spell the base in another way
        prefix, segments = segments_of(base.path), segments_of(unquote(to.path))
        if segments[: len(prefix)] != prefix:
            return ""
        escaped = "/" + "/".join(segments[len(prefix) :])
    forbidden = (
        entry for entry in reached(x.table, method, escaped, x.entry) if decide(x.config.rules, entry) != "allow"
    )
    return next((entry.binding.action for entry in forbidden), "")
