"""Multipart bodies: buffered text with streamed files between."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from .body import OCTET_STREAM, concrete_type, file_fault, file_type
from .errors import Failure, invalid, over_limit
from .escape import percent, verbatim
from .result import essence
from .style import UNSTYLED, Pairs, Serialization, plain_text
from .value import File, holds, is_container, items_of, members_of

if TYPE_CHECKING:
    from .binding import BodySpec
    from .client import Exchange
    from .render import Draft


def render_multipart(x: Exchange, draft: Draft, spec: BodySpec, media_type: str) -> None:
    if type(draft.body) is not dict:
        raise invalid(x.entry, Failure(x.arguments.body_path(), "type", "must be an object, to be sent as parts"))
    parts = _Parts()
    failures = [
        Failure(x.arguments.body_path(name), "encoding", fault)
        for name, value in members_of(draft.body).items()
        if (fault := parts.add_field(name, value, spec.fields.get(name, UNSTYLED), name in spec.files))
    ]
    if failures:
        raise invalid(x.entry, *failures)
    draft.content, draft.parts = parts.finish(), parts.listed
    buffered = sum(len(piece) for piece in draft.content if isinstance(piece, bytes))
    if buffered > x.config.limits.request_bytes:
        raise over_limit(x.entry, "a body", buffered, x.config.limits.request_bytes)
    sizes = [piece.size() for piece in draft.content if isinstance(piece, File)]
    draft.length = None if None in sizes else buffered + sum(filter(None, sizes))
    declared = essence(media_type) if essence(media_type).startswith("multipart/") else ""
    draft.headers["Content-Type"] = f"{concrete_type(declared, 'multipart/form-data')}; boundary={parts.boundary}"


class _Parts:
    def __init__(self) -> None:
        self.boundary = os.urandom(13).hex()
        self.listed: list[tuple[str, str, str, str]] = []
        self._pieces: list[bytes | File] = []
        self._texts: list[str] = []  # since the last file

    def add_field(self, name: str, value: Any, s: Serialization, is_file: bool) -> str:
        """Add the parts of one field, or say what is wrong with it."""
        if s.style and not is_file and value is not None and not holds(value, File):
            pairs = Pairs(verbatim, verbatim, clears=True)
            pairs.write(name, value, s)
            for key, text in pairs.pairs:
                self._add(key, "", concrete_type(s.content_type, "application/json" * (s.style == "json")), text)
            return ""
        for item in items_of(value):
            if fault := self._add_item(name, item, s.content_type, is_file):
                return fault
        return ""

    def _add_item(self, name: str, item: Any, declared: str, is_file: bool) -> str:
        if type(item) is File:
            self._add(name, item.name or name, file_type(item, declared), item)
            return file_fault(item)
        if holds(item, File):
            return "cannot hold a file inside another value"
        if is_container(item):
            self._add(name, "", concrete_type(declared, "application/json"), plain_text(item))
        elif item is not None:
            self._add(name, name * is_file, concrete_type(declared, OCTET_STREAM * is_file), plain_text(item))
        return ""

    def _add(self, name: str, filename: str, media_type: str, content: str | File) -> None:
        self.listed.append((name, media_type, "" if isinstance(content, File) else content, filename))
        head = f"--{self.boundary}\r\nContent-Disposition: form-data; name={_quote(name)}"
        if filename:
            head += f"; filename={_quote(filename)}"
        if media_type:
            head += f"\r\nContent-Type: {media_type}"
        self._texts.append(head + "\r\n\r\n")
        if isinstance(content, File):
            self._flush()
            self._pieces.append(content)
        else:
            self._texts.append(content)
        self._texts.append("\r\n")

    def _flush(self) -> None:
        self._pieces.append("".join(self._texts).encode("utf-8", "replace"))
        self._texts.clear()

    def finish(self) -> list[bytes | File]:
        self._texts.append(f"--{self.boundary}--\r\n")
        self._flush()
        return self._pieces


def _quote(name: str) -> str:
    """Percent-encode, as browsers do, what could end the quotes or the header."""
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', percent, name) + '"'
