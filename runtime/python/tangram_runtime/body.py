"""Request bodies."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from .errors import Failure, invalid, over_limit
from .escape import CONTROL_FAULT, has_control
from .json import write_json
from .result import essence
from .style import Pairs, plain_text
from .value import File, holds

if TYPE_CHECKING:
    from .binding import BodySpec
    from .client import Exchange
    from .render import Draft

OCTET_STREAM = "application/octet-stream"


def render_body(x: Exchange, draft: Draft, spec: BodySpec) -> None:
    chosen, body = x.config.headers.get("Content-Type") or draft.content_type, draft.body
    if spec.encoding == "multipart" or (spec.or_multipart and holds(body, File)):
        from .multipart import render_multipart

        render_multipart(x, draft, spec, (chosen or spec.content_type) if spec.encoding == "multipart" else "")
        return
    if type(body) is File:
        if fault := file_fault(body):
            raise invalid(x.entry, Failure(x.arguments.body_path(), "encoding", fault))
        draft.content, draft.length = [body], body.size()
        draft.headers["Content-Type"] = chosen or file_type(body, spec.content_type)
        return
    if holds(body, File):
        fault = "cannot hold a file, because it is sent as " + spec.content_type
        raise invalid(x.entry, Failure(x.arguments.body_path(), "encoding", fault))
    text, fallback = _encode(body, spec)
    content_type = chosen or concrete_type(spec.content_type, fallback)
    draft.content = _to_bytes(x, text, "" if spec.encoding == "form" else content_type)  # a form is ASCII already
    draft.length = len(draft.content)
    if draft.length > x.config.limits.request_bytes:
        raise over_limit(x.entry, "a body", draft.length, x.config.limits.request_bytes)
    draft.headers["Content-Type"] = content_type


def _to_bytes(x: Exchange, text: str, content_type: str) -> bytes:
    if ";" not in content_type:
        return text.encode("utf-8", "replace")
    from .charset import in_charset

    try:
        return in_charset(text, content_type)
    except ValueError as fault:
        raise invalid(x.entry, Failure(x.arguments.body_path(), "encoding", str(fault))) from None


def _encode(value: Any, spec: BodySpec) -> tuple[str, str]:
    """Return the text, and the media type to send if the declared one is a wildcard."""
    if spec.encoding == "json":
        return write_json(value), "application/json"
    if spec.encoding == "form":
        form = Pairs(clears=True)
        form.write_form(value, spec.fields)
        return form.join(value if type(value) is str else "", "&"), "application/x-www-form-urlencoded"
    if spec.lines and type(value) is list:
        return "".join(write_json(item) + "\n" for item in value), OCTET_STREAM
    return plain_text(value), "text/plain" if spec.encoding == "text" else OCTET_STREAM


def concrete_type(declared: str, fallback: str) -> str:
    """Return the declared media type, unless that is a wildcard or a list."""
    media_type = essence(declared)
    return fallback if not declared or "*" in media_type or "," in media_type else declared


def file_type(file: File, declared: str) -> str:
    """Return a file's media type: its own, else the one that is declared, else the one that its name suggests."""
    return file.content_type or concrete_type(declared, "") or file.guess_type()


def file_fault(file: File) -> str:
    body: object = file.body
    if has_control(file.content_type):
        return "has a content_type that " + CONTROL_FAULT
    if isinstance(body, os.PathLike):
        return "" if os.access(body, os.R_OK) and not os.path.isdir(body) else "is not a file that can be read"
    if not isinstance(body, bytes) and (not hasattr(body, "read") or hasattr(body, "encoding")):
        return 'is a File whose body is not bytes, a pathlib.Path or a file opened with "rb"'
    return "is a file that is closed" if getattr(body, "closed", False) else ""
