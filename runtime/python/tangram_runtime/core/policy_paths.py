"""Which other actions a path may reach, as /notes/{id} reaches /notes/export."""

from __future__ import annotations

from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from .call import Exchange, Verdict, choose_endpoint
from .policy import decide, glob
from .request_style import expand
from .table import Entry
from .urls import is_on

_SEPARATORS = frozenset("/\\;%")
Readings = Sequence[Sequence[str]]


def decide_call(x: Exchange) -> Verdict:
    """Return the strictest decision on a call's binding, on any whose path its arguments spell, and on those."""
    entry, rules, is_later_page = x.entry, x.config.rules, x.decision == "allow"
    decision, decisive = "allow" if is_later_page else decide(rules, entry), entry
    others = overlapping(x) if decision != "deny" and not x.link else ()
    for other in () if is_later_page else others:
        its = decide(rules, other)
        if its == "deny":
            return Verdict(its, other)
        if decision == "allow" and its != "allow":
            decision, decisive = its, other
    scopes = x.config.scopes  # they also explain a denial that no permit could lift
    if scopes and (decision != "deny" or not (entry.raw or scopes.admits(entry))):
        return scopes.judge(x, others) or Verdict(decision, decisive)
    return Verdict(decision, decisive)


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


def pattern_of(entry: Entry) -> str:
    """Return the entry's path with "*" for each variable, and "**" for one that keeps slashes."""
    pattern, spanning = "", {item.wire for item in entry.inputs if item.slash == "keep"}
    for literal, variable in entry.path:
        pattern += literal
        if variable in spanning:
            pattern += "**"
        elif variable and not pattern.endswith("*"):
            pattern += "*"
    return pattern


def match_segments(pattern: Sequence[str], segments: Sequence[str]) -> bool:
    for at, (wanted, segment) in enumerate(zip(pattern, segments, strict=False)):
        if "**" in wanted:
            return glob("/".join(pattern[at:]), "/".join(segments[at:]))
        if not glob(wanted, segment):
            return False
    return len(pattern) == len(segments)


def fits(entry: Entry, readings: Readings, prefix: str = "") -> bool:
    """Report whether some reading of a path is one of the entry's, below a prefix."""
    pattern = segments_of(prefix + pattern_of(entry))
    return any(match_segments(pattern, segments) for segments in readings)


def own_path(x: Exchange) -> str:
    """Return the escaped path that a call's arguments make."""
    values = {item.wire: (item, value) for item, value in x.arguments.parameters if item.place == "path"}
    escaped = ""
    for literal, variable in x.entry.path:
        escaped += literal
        if variable in values:
            item, value = values[variable]
            escaped += expand(variable, value, item, item.escape)
        elif variable:
            escaped += "\0"  # a credential or a setting fills it
    return escaped


def overlapping(x: Exchange) -> list[Entry]:
    """Return the other bindings whose paths a call's arguments spell: among its overlaps, or else among all."""
    any_path = x.entry.overlaps_any
    for item, value in x.arguments.parameters:
        any_path = any_path or (item.place == "path" and _may_leave_segment(value))
    if not (any_path or x.entry.overlaps):
        return []
    escaped = own_path(x)
    if any_path:
        return x.config.reached(x, x.entry.binding.method, x.entry.server.suffix + escaped, None)
    readings = readings_of(escaped)
    return [entry for entry in map(x.table.entry, x.entry.overlaps) if fits(entry, readings)]


def link_fault(x: Exchange, method: str, url: str) -> tuple[str, str]:
    """Say why the policy does not simply allow a link or a redirect, if it does not, and name any action to blame."""
    to = urlsplit(url)
    if not is_on(to, choose_endpoint(x, False).origin):
        return "", ""
    stays = x.url and to.path == urlsplit(x.url).path and method == x.entry.binding.method
    if not stays and (escaped := path_below(x, to.path)) is not None:
        for entry in x.config.reached(x, method, escaped, to.query):
            if decide(x.config.rules, entry) != "allow":
                return f"leads to {entry.binding.action}, which the policy does not allow", entry.binding.action
    return x.config.scopes.judge_link(x, method, url) if x.config.scopes else "", ""


def path_below(x: Exchange, path: str) -> str | None:
    """Return what remains of a path below the call's base URL less its server's suffix, if it lies there."""
    root = choose_endpoint(x, False).path.removesuffix(x.entry.server.suffix)
    if path.startswith(root + "/"):
        return path.removeprefix(root)
    prefix, segments = segments_of(root), segments_of(unquote(path))  # it may spell the base in another way
    return "/" + "/".join(segments[len(prefix) :]) if segments[: len(prefix)] == prefix else None
