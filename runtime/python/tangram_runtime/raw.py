"""Requests that the document lacks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, unquote, urlsplit

from .binding import Binding, Entry
from .body import file_type
from .client import Exchange
from .errors import Failure, invalid
from .escape import CONTROL_FAULT, has_control, is_token, literally
from .extras import query_fields, query_texts, sent_as, set_body, with_files
from .hosts import choose_endpoint, origin_of
from .input import Arguments
from .override import FORM_TYPE, OVERRIDE_FAULT, is_override_header, overrides_in_body, overrides_in_form
from .path import count_dot_segments
from .policy import decide, grant_of
from .result import essence, kind_of
from .route import reached_by, spells_route
from .upstream import excerpt
from .validate import format_path
from .value import File

if TYPE_CHECKING:
    from .options import Config
    from .table import Table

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
    return Exchange(table, config, _entry(table, config, method, literally(target)), given)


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
        entry.policy = rules.grant_undeclared(entry.binding._replace(path=unquote(path))) if rules else {}
    if rules and any(spells_route(pattern, entry.binding) for pattern in rules.denied):
        entry.policy = {**entry.policy, "deny": True}
    entry.raw = True
    return entry


def _undeclared(table: Table, method: str, path: str) -> Binding:
    """Describe a request that reaches no action. Its ids leave out the path, which may hold arguments."""
    name, route, reads = f"{table.api.package}#(raw).{method}", f"{method} {unquote(path)}", method in ("GET", "HEAD")
    effect, idempotent = "Stateless" if reads else "Irreversible", reads or method in ("PUT", "DELETE")
    return Binding(route, name, name, excerpt(route), "", method, path, effect, idempotent, False, (), table.api.name)


class _RawArguments(Arguments):
    def __init__(self) -> None:
        self.parameters, self.body_spec = [], None

    def body_path(self, *field: str | int) -> str:
        return format_path(["body", *field])


def check_request(x: Exchange) -> None:
    """Take the place of validation.

    Refuse what could leave the base URL, or be read by a server as another request than the policy has judged.
    """
    method, config, x.arguments = x.entry.binding.method, x.config, _RawArguments()
    if not is_token(method) or method in ("CONNECT", "TRACE"):
        raise invalid(x.entry, Failure("$.method", "encoding", "must be an HTTP method other than CONNECT and TRACE"))
    if fault := _target_fault(x.input["path"]):
        raise invalid(x.entry, Failure("$.path", "encoding", fault))
    if any(map(is_override_header, [*config.headers, *config.default_headers()])):
        raise invalid(x.entry, Failure("$", "encoding", "has a header that " + OVERRIDE_FAULT))
    if "body" not in x.input:
        return
    body, label = x.input["body"], config.headers.get("Content-Type", "")
    media_type = config.content_type or label
    if not essence(media_type).startswith("multipart/"):
        body = with_files(x, body, "$.body")
    for each in (media_type, label, file_type(body, media_type) if type(body) is File else ""):
        if fault := _body_fault(method, body, each):
            raise invalid(x.entry, Failure("$.body", "encoding", fault))
    set_body(x, body, sent_as(None, media_type, body))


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


def leaves_base(x: Exchange, to: SplitResult) -> bool:
    """Report whether a raw request is being led out of the base URL."""
    base = choose_endpoint(x, False)
    below = origin_of(to) == origin_of(urlsplit(base.origin)) and (to.path + "/").startswith(base.path + "/")
    return not below or count_dot_segments(unquote(to.path)) > 0
