"""Turning arguments and credentials into an HTTP request."""

from __future__ import annotations

import os
from typing import Any

from .call import Draft, Exchange, choose_endpoint, header_bytes, is_secret_header
from .errors import Failure, TangramError, format_path, invalid, over_limit
from .json import File, holds, quote, write_json
from .media import OCTET_STREAM, concrete_type
from .request_credentials import add_credentials
from .request_style import ascii_json, expand, pieces, plain_text
from .schema_input import bad_body
from .table import BodySpec, Input, fill_template
from .urls import CONTROL_FAULT, count_dot_segments, has_control, literally, reserved_query, strictly, verbatim


def render(x: Exchange) -> Draft:
    """Return the signed request for one attempt."""
    draft = Draft(x)
    failures = [
        Failure(format_path([item.name]), "encoding", fault)
        for item, value in x.arguments.parameters
        if (fault := add_argument(draft, item, value))
    ]
    if failures:
        raise invalid(x.action, *failures)
    add_credentials(x, draft)
    for scheme in (scheme for scheme in x.table.api.schemes.values() if scheme.signing):
        x.config.parts(scheme.part).join(x, draft, scheme)
    if x.table.api.connector or x.entry.adaptation:
        draft.signers = (*draft.signers, (x.config.parts("signer/connector"), ""))
    for signer, _ in draft.signers:
        signer.prepare(x, draft)
    if draft.has_body and x.arguments.body_spec:
        render_body(x, draft, x.arguments.body_spec)
    _render_headers(x, draft)
    (x.locate or render_url)(x, draft)
    if x.config.edit_query:
        path, _, query = draft.target.partition("?")
        _set_url(x, draft, draft.origin, path, x.config.edit_query(x, query))
    for signer, secret in draft.signers:
        signer.sign(draft, secret)
    return draft


def add_argument(draft: Draft, item: Input, value: Any) -> str:
    """Add a parameter, or say what is wrong with it."""
    if holds(value, File):
        return "cannot be a file"
    if item.place == "path":
        written = value.replace("'", "''") if item.in_quotes and type(value) is str else value
        draft.variables.setdefault(item.wire, expand(item.wire, written, item, item.escape))
        return _path_fault(item, value)
    if item.place == "query":
        draft.query.write(item.wire, value, item)
    elif item.place != "querystring":
        return _add_to_headers(draft, item, value)
    elif item.style == "json":
        draft.raw_query = strictly(write_json(value))
    elif type(value) is dict:
        draft.query.write_form(value, {})
    else:
        draft.raw_query = literally(plain_text(value))
    return ""


def _add_to_headers(draft: Draft, item: Input, value: Any) -> str:
    is_json = item.place == "header" and item.style == "json"
    text = ascii_json(value) if is_json else expand(item.wire, value, item, verbatim)
    if item.place == "header":
        draft.headers[item.wire] = text
    elif item.place == "cookie":
        draft.cookies.write(item.wire, value, item)
    elif item.place == "contentType":
        draft.content_type = text
    return CONTROL_FAULT if has_control(text) else ""


def _path_fault(parameter: Input, value: Any) -> str:
    """Say how a value could change the route, if it could."""
    raw = [value] if type(value) is str else pieces(value, False, verbatim)
    if not any(raw):
        return "must not be empty"
    if any(map(count_dot_segments, raw)):
        return 'must not have "." or ".." as a path segment'
    if parameter.slash == "refuse" and any("/" in text or "\\" in text for text in raw):
        return "must not hold a slash or a backslash"
    return ""


def render_body(x: Exchange, draft: Draft, spec: BodySpec) -> None:
    draft.content_type, encoding = x.config.headers.get("Content-Type") or draft.content_type, spec.encoding
    if encoding != "multipart" and holds(draft.body, File):
        if not spec.or_multipart and type(draft.body) is not File:
            raise bad_body(x, "cannot hold a file, because it is sent as " + spec.content_type)
        encoding = "multipart" if spec.or_multipart else "file"
    if encoding not in ("json", "text", "binary", ""):
        x.config.parts("codec/" + encoding).encode(x, draft, spec)
        return
    text, fallback = _body_text(draft.body, spec)
    media_type = draft.content_type or concrete_type(spec.content_type, fallback)
    encode = ";" in media_type and x.config.parts("codec/charset")
    try:
        content = encode(text, media_type) if encode else text.encode("utf-8", "replace")
    except ValueError as fault:
        raise bad_body(x, str(fault)) from None
    set_content(x, draft, content, media_type)


def _body_text(value: Any, spec: BodySpec) -> tuple[str, str]:
    """Return the text, and the media type to send if the declared one is a wildcard."""
    if spec.encoding == "json":
        return write_json(value), "application/json"
    if spec.lines and type(value) is list:
        return "".join(write_json(item) + "\n" for item in value), OCTET_STREAM
    return plain_text(value), "text/plain" if spec.encoding == "text" else OCTET_STREAM


def set_content(x: Exchange, draft: Draft, content: bytes, media_type: str) -> None:
    if len(content) > x.config.limits.request_bytes:
        raise over_limit(x.action, "a body", len(content), x.config.limits.request_bytes)
    draft.content, draft.length, draft.headers["Content-Type"] = content, len(content), media_type


def _render_headers(x: Exchange, draft: Draft) -> None:
    for name, value in x.config.headers.items():
        if name != "Content-Type" and name not in draft.credential_headers:  # the body has taken the first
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
        raise over_limit(x.action, "headers", size, x.config.limits.header_bytes)


def render_url(x: Exchange, draft: Draft) -> None:
    base = choose_endpoint(x, draft.has_secrets)
    try:
        path = fill_template(x.entry.path, draft.variables, verbatim)
        query = fill_template(x.entry.query, draft.variables, reserved_query)
    except KeyError as missing:
        raise _missing_variable(x, missing.args[0]) from None
    if count_dot_segments(path) > x.entry.dots:
        raise invalid(x.action, Failure("$", "encoding", 'must not add up to "." or ".." as a path segment'))
    query = f"{query}&{draft.raw_query}" if query and draft.raw_query else query or draft.raw_query
    _set_url(x, draft, base.origin, base.path + path, draft.query.join(query, "&"))


def _set_url(x: Exchange, draft: Draft, origin: str, path: str, query: str) -> None:
    draft.origin, draft.target = origin, f"{path}?{query}" if query else path
    if (size := len(origin) + len(draft.target)) > x.config.limits.url_bytes:
        raise over_limit(x.action, "a URL", size, x.config.limits.url_bytes)


def _missing_variable(x: Exchange, name: str) -> TangramError:
    for alternative in x.entry.security:
        for scheme, place, wire, *_ in alternative:
            if place == "path" and wire == name:
                remedy = f"set it with credentials={{{quote(scheme)}: value}}"
                return TangramError("invalid_arguments", "its path needs the credential " + scheme, x.action, remedy)
    return invalid(x.action, Failure(format_path([name]), "required", "is required"))


def choose_key(x: Exchange) -> str:
    """Return the key that every attempt of the call sends."""
    name, headers = x.entry.key_header, x.config.headers
    given = (plain_text(value) for item, value in x.arguments.parameters if (item.place, item.wire) == ("header", name))
    return headers.get(name) or headers.get("Idempotency-Key") or next(given, "") or new_key()


def new_key() -> str:
    """Return a random UUID, the form that some servers insist on. Importing uuid takes longer than a call."""
    octets = bytearray(os.urandom(16))
    octets[6], octets[8] = octets[6] & 0x0F | 0x40, octets[8] & 0x3F | 0x80
    text = octets.hex()
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"
