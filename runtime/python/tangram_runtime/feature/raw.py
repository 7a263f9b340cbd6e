"""Requests that the document lacks, and the actions and patterns of a policy that they fall under."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from ..codec.file import file_type
from ..codec.form import FORM_TYPE
from ..core.call import Arguments, Config, Exchange, choose_endpoint
from ..core.errors import Failure, excerpt, invalid
from ..core.json import File, members_of, parse_plain
from ..core.media import essence, kind_of
from ..core.policy import decide, glob, grant_of, lists_naming
from ..core.policy_paths import fits, readings_of, segments_of
from ..core.schema_input import begin
from ..core.table import Binding, Entry, Server, Table
from ..core.urls import CONTROL_FAULT, Endpoint, count_dot_segments, has_control, is_on, is_token, literally
from .extras import (
    OVERRIDE_FAULT,
    field_name,
    is_override_header,
    is_override_name,
    query_fields,
    query_texts,
    sent_as,
    set_body,
    with_files,
)

_DECISIONS = ("allow", "confirmation_required", "deny")
_EFFECTS = ("Stateless", "Reversible", "Irreversible")


def begin_request(
    table: Table, config: Config, method: str, path: str, query: Mapping[str, object] | None, body: object
) -> Exchange:
    """Return a call whose input, which a Call shows and an audit event hashes, is a method, a path and any body."""
    method, (path, _, own_query) = method.upper(), path.partition("?")
    more = query_fields(dict(sorted(query_texts("query", query or {}, config.limits.depth).items())))
    target = f"{path}?{'&'.join(filter(None, [own_query, *more]))}".removesuffix("?")
    given = {"method": method, "path": target, **({} if body is None else {"body": body})}
    return begin(table, config, _entry(table, config, method, literally(target)), given)


def _entry(table: Table, config: Config, method: str, target: str) -> Entry:
    """Return a binding for one request, with the names and the effect that the policy judges it by."""
    path, rules = target.partition("?")[0], config.rules
    entry = Entry(
        "", {"template": target, "accept": "application/json, */*", "security": table.api.security}, table.api
    )
    if reached := reached_by(table, method, path, config.base_url):
        action = max(reached, key=lambda e: (_DECISIONS.index(decide(rules, e)), _EFFECTS.index(e.binding.effect)))
        entry.binding = action.binding._replace(method=method, path=path)
        entry.policy, entry.retry, entry.key_header = grant_of(rules, action), action.retry, action.key_header
    else:
        entry.binding = _undeclared(table, method, path)
        entry.policy = lists_naming(rules, entry.binding._replace(path=unquote(path))) if rules else {}
    if rules and any(spells_route(pattern, entry.binding) for pattern in rules.lists.get("deny", ())):
        entry.policy = {**entry.policy, "deny": True}
    entry.raw, entry.leaves_base = _check_request, _leaves_base
    return entry


def _leaves_base(x: Exchange, to: SplitResult) -> bool:
    """Report whether a raw request is being led out of the base URL."""
    base = choose_endpoint(x, False)
    below = is_on(to, base.origin) and (to.path + "/").startswith(base.path + "/")
    return not below or count_dot_segments(unquote(to.path)) > 0


def _undeclared(table: Table, method: str, path: str) -> Binding:
    """Describe a request that reaches no action. Its ids leave out the path, which may hold arguments."""
    name, route, reads = f"{table.api.package}#(raw).{method}", f"{method} {unquote(path)}", method in ("GET", "HEAD")
    effect, idempotent = "Stateless" if reads else "Irreversible", reads or method in ("PUT", "DELETE")
    return Binding(route, name, name, excerpt(route), "", method, path, effect, idempotent, False, (), table.api.name)


def _check_request(x: Exchange) -> Arguments:
    """Take the place of validation.

    Refuse what could leave the base URL, or be read by a server as another request than the policy has judged.
    """
    method, config = x.entry.binding.method, x.config
    if not is_token(method) or method in ("CONNECT", "TRACE"):
        raise invalid(x.action, Failure("$.method", "encoding", "must be an HTTP method other than CONNECT and TRACE"))
    if fault := _target_fault(x.input["path"]):
        raise invalid(x.action, Failure("$.path", "encoding", fault))
    if any(map(is_override_header, [*config.headers, *config.default_headers()])):
        raise invalid(x.action, Failure("$", "encoding", "has a header that " + OVERRIDE_FAULT))
    if "body" not in x.input:
        return Arguments()
    body, label = x.input["body"], config.headers.get("Content-Type", "")
    media_type = config.content_type or label
    if not essence(media_type).startswith("multipart/"):
        body = with_files(x, body, "$.body")
    for each in (media_type, label, file_type(body, media_type) if type(body) is File else ""):
        if fault := _body_fault(method, body, each):
            raise invalid(x.action, Failure("$.body", "encoding", fault))
    set_body(x, body, sent_as(None, media_type, body))
    return x.arguments


def _target_fault(target: str) -> str:
    path, _, query = target.partition("?")
    decoded = unquote(path)
    if not path.startswith("/") or "//" in path or "\\" in path or "#" in target:
        return 'must be a path below the base URL: it starts with a slash, and has no "//", backslash or "#"'
    if has_control(target) or has_control(decoded):
        return CONTROL_FAULT
    if count_dot_segments(decoded) or count_dot_segments(unquote(decoded)):  # a proxy may decode it once more
        return 'must not have "." or ".." as a path segment'
    return "has a query that " + OVERRIDE_FAULT if overrides_in_form(query) else ""


def _body_fault(method: str, body: Any, media_type: str) -> str:
    """Hold a body against a media type that it may be labelled with."""
    if type(body) is File and isinstance(body.body, bytes):
        body = body.body.decode("utf-8", "replace")
    if overrides_in_body(body, media_type):
        return "has a field that " + OVERRIDE_FAULT
    label = essence(media_type)
    has_fields = label == FORM_TYPE or label.startswith("multipart/") or kind_of(label) == "json"
    if type(body) is File and has_fields and method == "POST":
        return f"cannot be streamed as {label}, since its fields must be checked; give it as a value or as text"
    return ""


def overrides_in_form(text: str) -> bool:
    return any(is_override_name(field_name(field)) for field in re.split("[&;]", text))


def overrides_in_body(body: object, media_type: str) -> bool:
    """Look at the top-level names of a body, which may be text that is encoded already."""
    if type(body) is str:
        if essence(media_type) == FORM_TYPE:
            return overrides_in_form(body)
        if essence(media_type).startswith("multipart/"):
            return "_method" in body.lower()
        try:
            body = parse_plain(body)
        except (ValueError, RecursionError):  # what is not JSON has no names
            return False
    return any(map(is_override_name, members_of(body)))


def reached_by(table: Table, method: str, path: str, base: Endpoint | None) -> list[Entry]:
    """Return the bindings that a server may route a request to, and err towards more.

    The path is escaped, and lies below base, or the API's server if that is None.
    """
    relative = readings_of(path)
    absolute = [*readings_of(table.api.server.path() + path), *(readings_of(base.path + path) if base else ())]
    entries = (table.entry(key) for key, names in table.rows.items() if _routes_to(method, names[5].partition(" ")[0]))
    return [
        entry
        for entry in entries
        if _is_served(entry.server, base) and (fits(entry, relative) or fits(entry, absolute, entry.server.path()))
    ]


def _routes_to(method: str, declared: str) -> bool:
    return method == declared or (method, declared) == ("HEAD", "GET")


def _is_served(server: Server, base: Endpoint | None) -> bool:
    """Report whether an operation's server may be the one at base."""
    return not server.host or (base is not None and (base.loopback or urlsplit(base.origin).hostname == server.host))


def _split_route(pattern: str, source: str) -> tuple[str, str] | None:
    """Split a pattern of the form "METHOD /path", after any "name:" of the API."""
    method, _, path = pattern.removeprefix(source + ":").partition(" ")
    return (method, path) if is_token(method) and method == method.upper() and path.startswith("/") else None


def names_raw_requests(pattern: str, table: Table) -> bool:
    """Report whether a pattern is a route that no action has.

    One with a {variable}, or that fills in an action's, would seem to name that action and do nothing.
    """
    route = _split_route(pattern, table.api.name)
    return route is not None and not set("{}?") & set(route[1]) and not reached_by(table, *route, None)


def spells_route(pattern: str, request: Binding) -> bool:
    """Report whether a pattern names a raw request, however either spells the path."""
    method, path = _split_route(pattern, request.source) or ("", "")
    if not (glob(method, request.method) or _routes_to(request.method, method)):
        return False
    return any(glob("/".join(segments_of(path)), "/".join(segments)) for segments in readings_of(request.path))
