"""Asking a gateway for a request that the document lacks, which the grant's routes decide."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, unquote

from .body import render_body
from .errors import Failure, invalid
from .extras import with_extra_query
from .render import Draft
from .value import File

if TYPE_CHECKING:
    from .binding import BodySpec
    from .client import Exchange


def describe_request(x: Exchange) -> dict[str, Any]:
    """Return the members of POST /v1/request that say what to send."""
    binding, query = x.entry.binding, x.input["path"].partition("?")[2]
    if "%2F" in binding.path.upper():
        raise invalid(x.entry, Failure("$.path", "encoding", "cannot hold an escaped slash, to pass through a gateway"))
    members: dict[str, Any] = {"method": binding.method, "path": unquote(binding.path)}
    if values := parse_qs(with_extra_query(x, query), keep_blank_values=True):
        members["query"] = values
    if x.arguments.has_body and x.arguments.body_spec:
        members["body"], members["contentType"] = _body_text(x, x.arguments.body_spec)
    return members


def _body_text(x: Exchange, spec: BodySpec) -> tuple[str, str]:
    draft = Draft(x)
    render_body(x, draft, spec)
    data: object = draft.body.body if type(draft.body) is File else draft.content
    if not isinstance(data, bytes):
        raise invalid(x.entry, Failure("$.body", "encoding", "cannot be a file or in parts, to pass through a gateway"))
    try:
        return data.decode(), draft.headers["Content-Type"]
    except UnicodeDecodeError:
        raise invalid(x.entry, Failure("$.body", "encoding", "must be text, to pass through a gateway")) from None
