"""Turning arguments and credentials into an HTTP request."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .credentials import is_secret_header
from .errors import Failure, TangramError, invalid, over_limit
from .escape import CONTROL_FAULT, cookie_octets, has_control, literally, reserved_query, strictly, verbatim
from .hosts import choose_endpoint
from .json import quote, write_json
from .limits import header_bytes
from .path import count_dot_segments, fill, path_fault
from .security import add_credentials
from .style import Pairs, ascii_json, expand, plain_text
from .validate import format_path
from .value import File, holds

if TYPE_CHECKING:
    from .binding import Input
    from .client import Exchange


class Draft:
    """An HTTP request in the making."""

    raw_query = ""  # from an input that is the whole query
    content_type = ""
    has_secrets = False
    beaten_headers: Sequence[str] = ()  # where a credential was given more directly than any header of the program's
    origin = target = ""
    content: bytes | Sequence[bytes | File] = b""  # buffered, or streamed
    length: int | None = 0
    parts: Sequence[tuple[str, str, str, str]] = ()  # of a multipart body: name, media type, text and file name

    def __init__(self, x: Exchange) -> None:
        self.variables: dict[str, str] = {}  # of the path
        self.query, self.cookies = Pairs(), Pairs(values=cookie_octets)
        self.secret_query: list[tuple[str, str]] = []  # the credentials in query, which a redirect treats apart
        self.headers = dict(x.entry.headers)
        self.body, self.has_body = x.arguments.body, x.arguments.has_body and not x.link

    def add_argument(self, item: Input, value: Any) -> str:
        """Add a parameter, or say what is wrong with it."""
        if holds(value, File):
            return "cannot be a file"
        if item.place == "path":
            written = value.replace("'", "''") if item.in_quotes and type(value) is str else value
            self.variables.setdefault(item.wire, expand(item.wire, written, item, item.escape))
            return path_fault(item, value)
        if item.place == "query":
            self.query.write(item.wire, value, item)
        elif item.place == "querystring":
            self._add_query_string(item, value)
        else:
            return self._add_to_headers(item, value)
        return ""

    def _add_to_headers(self, item: Input, value: Any) -> str:
        is_json = item.place == "header" and item.style == "json"
        text = ascii_json(value) if is_json else expand(item.wire, value, item, verbatim)
        if item.place == "header":
            self.headers[item.wire] = text
        elif item.place == "cookie":
            self.cookies.write(item.wire, value, item)
        elif item.place == "contentType":
            self.content_type = text
        return CONTROL_FAULT if has_control(text) else ""

    def _add_query_string(self, item: Input, value: Any) -> None:
        if item.style == "json":
            self.raw_query = strictly(write_json(value))
        elif type(value) is dict:
            self.query.write_form(value, {})
        else:
            self.raw_query = literally(plain_text(value))


def render(x: Exchange) -> Draft:
    draft = Draft(x)
    failures = [
        Failure(format_path([item.name]), "encoding", fault)
        for item, value in x.arguments.parameters
        if (fault := draft.add_argument(item, value))
    ]
    if failures:
        raise invalid(x.entry, *failures)
    add_credentials(x, draft)
    if x.table.api.connector or x.entry.adaptation:
        from .connector import adapt_request

        adapt_request(x, draft)
    if draft.has_body and x.arguments.body_spec:
        from .body import render_body

        render_body(x, draft, x.arguments.body_spec)
    _render_headers(x, draft)
    if x.link:
        from .link import render_link
        from .overlap import check_link

        render_link(x, draft)
        check_link(x, draft.origin + draft.target)
    else:
        _render_url(x, draft)
    if x.config.extra_query:
        from .extras import render_extra_query

        render_extra_query(x, draft)
    return draft


def _render_headers(x: Exchange, draft: Draft) -> None:
    for name, value in x.config.headers.items():
        if name != "Content-Type" and name not in draft.beaten_headers:  # the body has taken the first
            draft.headers[name] = value
        draft.has_secrets = draft.has_secrets or is_secret_header(name)
    if x.key:
        draft.headers.pop("Idempotency-Key", None)
        draft.headers[x.entry.key_header] = x.key
    if draft.cookies.pairs:
        draft.headers["Cookie"] = draft.cookies.join(draft.headers.get("Cookie", ""), "; ")
    for name, value in x.config.default_headers().items():
        draft.headers.setdefault(name, value)
        draft.has_secrets = draft.has_secrets or is_secret_header(name)
    if (size := header_bytes(draft.headers)) > x.config.limits.header_bytes:
        raise over_limit(x.entry, "headers", size, x.config.limits.header_bytes)


def _render_url(x: Exchange, draft: Draft) -> None:
    base, template = choose_endpoint(x, draft.has_secrets), x.entry.template
    try:
        path = fill(template.path, draft.variables, verbatim)
        query = fill(template.query, draft.variables, reserved_query)
    except KeyError as missing:
        raise _missing_variable(x, missing.args[0]) from None
    if count_dot_segments(path) > template.dots:
        raise invalid(x.entry, Failure("$", "encoding", 'must not add up to "." or ".." as a path segment'))
    query = draft.query.join(
        f"{query}&{draft.raw_query}" if query and draft.raw_query else query or draft.raw_query, "&"
    )
    draft.origin, draft.target = base.origin, f"{base.path}{path}?{query}" if query else base.path + path
    if (size := len(draft.origin) + len(draft.target)) > x.config.limits.url_bytes:
        raise over_limit(x.entry, "a URL", size, x.config.limits.url_bytes)


def _missing_variable(x: Exchange, name: str) -> TangramError:
    for alternative in x.entry.security:
        for scheme, place, wire, *_ in alternative:
            if place == "path" and wire == name:
                remedy = f"set it with credentials={{{quote(scheme)}: value}}"
                return TangramError("invalid_arguments", "its path needs the credential " + scheme, x.action, remedy)
    return invalid(x.entry, Failure(format_path([name]), "required", "is required"))
