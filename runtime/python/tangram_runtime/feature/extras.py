"""A program's ways around a document that is wrong about a request. No schema sees what they add."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_plus

from ..codec.form import FORM_TYPE
from ..core.call import Arguments, Config, Exchange, clone
from ..core.errors import Failure, bad_argument, format_path, invalid
from ..core.json import File, holds, items_of, members_of, quote
from ..core.media import essence
from ..core.policy import refuse
from ..core.request_style import plain_text
from ..core.schema_input import Encoder, Unencodable, body_path
from ..core.table import BodySpec
from ..core.urls import has_control, is_token, strictly
from .files import find_at
from .typed import simplify

# Many frameworks let a request name another method than its own, which would take it past the policy.
OVERRIDE_FAULT = "would override the request's method; send that method itself"


def is_override_name(name: str) -> bool:
    """Report whether a server may read a query parameter or a field as _method. PHP turns a dot into "_"."""
    name = name.strip().lower().partition("[")[0]
    return name in ("_method", ".method", "$httpmethod") or is_override_header(name)


def is_override_header(name: str) -> bool:
    return name.lower().replace("_", "-") in ("x-http-method", "x-http-method-override", "x-method-override")


def field_name(field: str) -> str:
    """Return the decoded name of a query's or a form's name=value."""
    return unquote_plus(field.partition("=")[0])


def _checked_fields(option: str, given: object, depth: int) -> dict[str, Any]:
    """Return a copy of the mapping that an option gives, in the runtime's values."""
    fields = _encoded(option, given, depth)
    for name in fields:
        if not name or is_override_name(name):
            raise bad_argument(f"the name {quote(name)} in {option} {OVERRIDE_FAULT if name else 'is empty'}")
    return fields


def _encoded(option: str, given: object, depth: int) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise bad_argument(f"{option} must be a mapping of names to values, not {type(given).__name__}")
    try:
        fields: dict[str, Any] = Encoder(depth, simplify).encode(given)
    except Unencodable as fault:
        raise bad_argument(f"{format_path(fault.path)} in {option} {fault.reason}") from None
    except RecursionError:
        raise bad_argument(f"{option} nests deeper than the limit of {depth}") from None
    return fields


def query_texts(option: str, given: object, depth: int) -> dict[str, list[str]]:
    """Return the texts to send for each name of a query. None and an empty list have none."""
    fields = _encoded(option, given, depth)
    if holds(fields, File):
        raise bad_argument(f"{option} cannot hold a file or bytes")
    return {name: [plain_text(item) for item in items_of(value) if item is not None] for name, value in fields.items()}


def _checked_media_type(text: object) -> str:
    family, _, subtype = essence(str(text)).partition("/")
    if not (isinstance(text, str) and is_token(family) and is_token(subtype)) or has_control(text):
        raise bad_argument(f"the content type {text!r} is not a media type, such as application/json")
    return text


def add_extras(x: Exchange) -> None:
    """Change the validated arguments as the options ask."""
    if not x.entry.raw:
        if x.config.gateway:
            x.decision = "deny"
            remedy = "send it with the client's request method, which the operator can grant with --raw"
            raise refuse(x, "policy_denied", "a gateway sends an action only as its document describes it", remedy)
        _protect_own_query(x)
    _add_extra_body(x)


def _protect_own_query(x: Exchange) -> None:
    """Some APIs route by the query in an operation's path."""
    text = "".join(literal + "{" * bool(variable) for literal, variable in x.entry.query)
    given = {name.lower() for name in x.config.extra_query}
    for name in (field_name(field) for field in text.split("&") if "{" not in field):
        if name.lower() in given:
            message = f"the query parameter {name} says which operation is called, and cannot be replaced"
            raise bad_argument(message, x.action)


def _add_extra_body(x: Exchange) -> None:
    config, arguments = x.config, x.arguments
    body, spec = arguments.body, arguments.body_spec
    if config.extra_body and (spec or x.entry.binding.method not in ("GET", "HEAD")):
        if body is not None and type(body) is not dict:
            raise invalid(x.action, Failure(body_path(x), "type", "must be an object, to take more fields"))
        body = {**members_of(body), **config.extra_body}
    elif not (config.content_type and arguments.has_body):
        return
    set_body(x, body, spec if spec and not config.content_type else sent_as(spec, config.content_type, body))


def sent_as(spec: BodySpec | None, media_type: str, body: object) -> BodySpec:
    """Return a copy of spec for sending the body as a media type, which may be empty."""
    changed = clone(spec) if spec else BodySpec({})
    changed.content_type, changed.encoding = media_type, "json"
    if type(body) in (File, str):
        changed.encoding = "binary" if type(body) is File else "text"
    elif spec and spec.encoding == "xml" and essence(media_type).endswith("xml"):
        changed.encoding = "xml"
    elif essence(media_type) == FORM_TYPE:
        changed.encoding = "form"
    elif essence(media_type).startswith("multipart/") or (not media_type and holds(body, File)):
        changed.encoding = "multipart"
    return changed


def set_body(x: Exchange, body: Any, spec: BodySpec) -> None:
    """Make this the body to send. No document says where its files are, so any part may name one."""
    if spec.encoding == "multipart" and type(body) is dict:
        body = {name: with_files(x, value, body_path(x, name)) for name, value in body.items()}
    x.arguments = Arguments(x.arguments.parameters, body, True, spec)


def with_files(x: Exchange, value: object, path: str) -> Any:
    """Return the File that a {"file": name} names in the client's folder, or any other value as it is."""
    try:
        return value if x.config.files is None else find_at(value, (), x.config.files)
    except ValueError as fault:
        raise invalid(x.action, Failure(path, "encoding", f"names a file that cannot be read: {fault}")) from None


def with_extra_query(x: Exchange, query: str) -> str:
    """Put the program's parameters into an escaped query. A next-page link keeps those that it has."""
    extra = x.config.extra_query
    fields = [field for field in query.split("&") if field and (x.link or field_name(field) not in extra)]
    present = set(map(field_name, fields))
    return "&".join(fields + query_fields({name: texts for name, texts in extra.items() if name not in present}))


def query_fields(query: Mapping[str, list[str]]) -> list[str]:
    return [f"{strictly(name)}={strictly(text)}" for name, texts in query.items() for text in texts]


def set_extra(config: Config, name: str, value: object) -> None:
    """Check and set the option extra_query, extra_body or content_type."""
    if name == "content_type":
        config.content_type = _checked_media_type(value)
    elif name == "extra_body":
        config.extra_body = {**config.extra_body, **_checked_fields(name, value, config.limits.depth)}
    else:
        fields = _checked_fields(name, value, config.limits.depth)
        config.extra_query = {**config.extra_query, **query_texts(name, fields, config.limits.depth)}
