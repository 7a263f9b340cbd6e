"""Many frameworks let a request name another method than its own, which would take it past the policy."""

from __future__ import annotations

import re
from urllib.parse import unquote_plus

from .json import parse_plain
from .result import essence
from .value import members_of

FORM_TYPE = "application/x-www-form-urlencoded"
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
