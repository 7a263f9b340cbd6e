"""Which actions and which patterns of a policy a raw request falls under."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from .escape import is_token
from .overlap import fits, readings_of, segments_of
from .policy import glob

if TYPE_CHECKING:
    from .binding import Binding, Entry
    from .hosts import Endpoint, Server
    from .table import Table


def reached_by(table: Table, method: str, path: str, base: Endpoint | None) -> list[Entry]:
    """Return the bindings that a server may route a request to, and err towards more.

    The path is escaped, and lies below base, or the API's server if that is None.
    """
    relative = readings_of(path)
    absolute = [*readings_of(_path_of(table.api.server) + path), *(readings_of(base.path + path) if base else ())]
    entries = (table.entry(key) for key, names in table.rows.items() if _routes_to(method, names[5].partition(" ")[0]))
    return [
        entry
        for entry in entries
        if _is_served(entry.server, base) and (fits(entry, relative) or fits(entry, absolute, _path_of(entry.server)))
    ]


def _routes_to(method: str, declared: str) -> bool:
    return method == declared or (method, declared) == ("HEAD", "GET")


def _is_served(server: Server, base: Endpoint | None) -> bool:
    """Report whether an operation's server may be the one at base."""
    return not server.host or (base is not None and (base.loopback or urlsplit(base.origin).hostname == server.host))


def _path_of(server: Server) -> str:
    try:
        return urlsplit(server.url).path
    except ValueError:
        return ""


def _split(pattern: str, source: str) -> tuple[str, str] | None:
    """Split a pattern of the form "METHOD /path", after any "name:" of the API."""
    method, _, path = pattern.removeprefix(source + ":").partition(" ")
    return (method, path) if is_token(method) and method == method.upper() and path.startswith("/") else None


def names_raw_requests(pattern: str, table: Table) -> bool:
    """Report whether a pattern is a route that no action has.

    One with a {variable}, or that fills in an action's, would seem to name that action and do nothing.
    """
    route = _split(pattern, table.api.name)
    return route is not None and not set("{}?") & set(route[1]) and not reached_by(table, *route, None)


def spells_route(pattern: str, request: Binding) -> bool:
    """Report whether a pattern names a raw request, however either spells the path."""
    method, path = _split(pattern, request.source) or ("", "")
    if not (glob(method, request.method) or _routes_to(request.method, method)):
        return False
    return any(glob("/".join(segments_of(path)), "/".join(segments)) for segments in readings_of(request.path))
