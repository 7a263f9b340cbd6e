"""Searches a whole table for the actions that a request may reach. It errs towards more."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from urllib.parse import unquote_plus

from ..core.call import Draft, Exchange
from ..core.policy import glob
from ..core.policy_paths import fits, match_segments, pattern_of, readings_of, segments_of
from ..core.request import add_argument
from ..core.table import Entry, Server, Table
from ..core.urls import reserved_query

_Mount = Callable[[Server], str]  # returns the path at which a server lies


def reached(x: Exchange, method: str, escaped: str, query: str | None) -> list[Entry]:
    """Return the other bindings that a server may take a request for, less those that it would prefer the call's to.

    The path is escaped, and lies below the call's server less its suffix. Without a query, the call's own is taken.
    """
    own, query = x.entry, sent_query(x) if query is None else query
    whole = _declared_path(own.server).removesuffix(own.server.suffix) + escaped
    texts = {"/".join(segments) for path in (escaped, whole) for segments in readings_of(path)}
    methods = (method, "GET" if method == "HEAD" else method)
    keys = [key for key, its, rough in _rough_routes(x.table) if its in methods and any(glob(rough, t) for t in texts)]
    entries = [x.table.entry(key) for key in keys]
    moved = _rivals(own, entries, escaped, query, lambda server: server.suffix)  # as a base URL moves every server
    found = moved + _rivals(own, entries, whole, query, _declared_path)
    return [entry for entry in entries if entry in found]


def _declared_path(server: Server) -> str:
    return server.path().rstrip("/")


def _rivals(own: Entry, entries: Sequence[Entry], escaped: str, query: str, at: _Mount) -> list[Entry]:
    """Return those of the entries that a request of own may reach, with servers mounted in one way."""
    readings = readings_of(escaped)
    found = [entry for entry in entries if fits(entry, readings, at(entry.server))]
    exact = [e for e in found if match_segments((at(e.server) + pattern_of(e)).split("/"), escaped.split("/"))]

    def is_rival(entry: Entry) -> bool:
        if _fits_query(entry, query) and not _fits_query(entry, _fixed_query(own, "\0")):
            return True
        if fits(own, readings, at(own.server)):
            return not _covers(entry, own, at)
        return not any(_covers(entry, better, at) and not _covers(better, entry, at) for better in exact)

    return [entry for entry in found if entry.binding.action_id != own.binding.action_id and is_rival(entry)]


def _covers(entry: Entry, other: Entry, at: _Mount) -> bool:
    """Report whether every path of other is one of entry too. A server then prefers other."""
    theirs = at(other.server) + pattern_of(other)
    is_wider = "**" in theirs and "**" not in pattern_of(entry)
    return not is_wider and fits(entry, readings_of(theirs.replace("*", "\0")), at(entry.server))


@lru_cache(maxsize=8)
def _rough_routes(table: Table) -> list[tuple[str, str, str]]:
    """Return each key with its method and a pattern that spares parsing it: below any server, with any slashes."""
    routes = []
    for key, names in table.rows.items():
        method, _, written = names[5].partition(" ")
        pattern = "/".join(segments_of(re.sub(r"\{[^}]*\}", "*", re.split("[?#]", written)[0])))
        routes.append((key, method, "*" if table.api.connector else f"*{pattern}*"))  # a connector may change the path
    return routes


def sent_query(x: Exchange) -> str:
    """Return the query that a call's arguments make. Rendering reports any fault in them."""
    draft = Draft(x)
    for item, value in x.arguments.parameters:
        add_argument(draft, item, value)
    fixed = "".join(literal + reserved_query(draft.variables.get(name, "")) for literal, name in x.entry.query)
    return draft.query.join(f"{fixed}&{draft.raw_query}", "&")


def _fixed_query(entry: Entry, variable: str) -> str:
    """Return the query in the entry's path, with a stand-in for each variable."""
    return "".join(literal + (variable if name else "") for literal, name in entry.query)


def _query_fields(query: str) -> list[tuple[str, str]]:
    """Read a query as the most lenient server does: decoded, in lower case, and with a[b] as a."""
    fields = ([unquote_plus(t).strip().lower() for t in field.partition("=")] for field in re.findall("[^&;]+", query))
    return [(key.partition("[")[0], value) for key, _, value in fields]


def _fits_query(entry: Entry, query: str) -> bool:
    """Report whether a query has every field of the one in the entry's path."""
    fields, wanted = _query_fields(query), _query_fields(_fixed_query(entry, "*"))
    return all(any(key == name and glob(pattern or "*", value) for key, value in fields) for name, pattern in wanted)
