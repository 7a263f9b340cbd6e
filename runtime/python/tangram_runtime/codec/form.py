"""Bodies and answers that are form-encoded."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote_plus

from ..core.call import Codec, Draft, Exchange
from ..core.json import write_json
from ..core.media import concrete_type
from ..core.number import Number
from ..core.request import set_content
from ..core.request_style import Pairs
from ..core.table import BodySpec

FORM_TYPE = "application/x-www-form-urlencoded"
_NUMBER = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?"


class _FormCodec(Codec):
    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        form = Pairs(clears=True)
        form.write_form(draft.body, spec.fields)
        content = form.join(draft.body if type(draft.body) is str else "", "&").encode("utf-8", "replace")
        set_content(x, draft, content, draft.content_type or concrete_type(spec.content_type, FORM_TYPE))

    def decode(self, x: Exchange, text: bytes) -> bytes | None:
        form = _parse_form(text.decode(), x.entry.result_form or {})
        return None if form is None else write_json(form).encode()


PART = _FormCodec()


def _parse_form(text: str, types: Mapping[str, str]) -> dict[str, Any] | None:
    """Read a form, given the types of its declared fields. Returns None for a text that is no form."""
    fields = [field.partition("=") for field in text.strip().split("&") if field]
    if not all(equals for _, equals, _ in fields) or re.search("%(?![0-9A-Fa-f]{2})", text):
        return None
    try:
        pairs = [
            (unquote_plus(name, errors="strict"), unquote_plus(value, errors="strict")) for name, _, value in fields
        ]
    except UnicodeDecodeError:
        return None
    values: dict[str, list[Any]] = {}
    for name, value in pairs:
        values.setdefault(name, []).append(_typed(value, types.get(name, "").removesuffix("[]")))
    return {
        name: found if len(found) > 1 or types.get(name, "").endswith("[]") else found[0]
        for name, found in values.items()
    }


def _typed(text: str, declared: str) -> object:
    """A value that is not of its declared type stays a string."""
    if declared == "boolean" and text in ("true", "false"):
        return text == "true"
    return Number(text) if declared == "number" and re.fullmatch(_NUMBER, text) else text
