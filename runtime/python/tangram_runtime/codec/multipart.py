"""Multipart bodies: buffered text with streamed files between."""

from __future__ import annotations

import os
import re
from functools import partial
from typing import Any

from ..core.call import Codec, Draft, Exchange
from ..core.errors import Failure, invalid, over_limit
from ..core.json import File, holds, is_container, items_of, write_json
from ..core.media import OCTET_STREAM, concrete_type, essence, kind_of
from ..core.request_style import UNSTYLED, Pairs, plain_text
from ..core.schema_input import body_path
from ..core.table import BodySpec, Serialization
from ..core.urls import percent, verbatim
from .charset import in_charset
from .file import file_fault, file_size, file_type, stream_pieces


class _MultipartCodec(Codec):
    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        if type(draft.body) is not dict:
            raise invalid(x.action, Failure(body_path(x), "type", "must be an object, to be sent as parts"))
        parts = _Parts()
        # Beside JSON, text for a file is what a read gave for it, such as its URL, and not its content.
        files = () if spec.or_multipart else spec.files
        failures = [
            Failure(body_path(x, name), "encoding", fault)
            for name, value in draft.body.items()
            if (fault := parts.add_field(name, value, spec.fields.get(name, UNSTYLED), name in files))
        ]
        if failures:
            raise invalid(x.action, *failures)
        pieces = parts.finish()
        buffered = sum(len(piece) for piece in pieces if isinstance(piece, bytes))
        if buffered > x.config.limits.request_bytes:
            raise over_limit(x.action, "a body", buffered, x.config.limits.request_bytes)
        sizes = [file_size(piece) for piece in pieces if isinstance(piece, File)]
        draft.content, draft.parts = partial(stream_pieces, pieces), parts.listed
        draft.length = None if None in sizes else buffered + sum(filter(None, sizes))
        asked = essence(draft.content_type or spec.content_type) if spec.encoding == "multipart" else ""
        media_type = concrete_type(asked if asked.startswith("multipart/") else "", "multipart/form-data")
        draft.headers["Content-Type"] = f"{media_type}; boundary={parts.boundary}"


PART = _MultipartCodec()


class _Parts:
    def __init__(self) -> None:
        self.boundary = os.urandom(13).hex()
        self.listed: list[tuple[str, str, str, str]] = []
        self._pieces: list[bytes | File] = []
        self._texts: list[bytes] = []  # since the last file

    def add_field(self, name: str, value: Any, s: Serialization, is_file: bool) -> str:
        """Add the parts of one field, or say what is wrong with it."""
        if s.style and not is_file and value is not None and not holds(value, File):
            pairs = Pairs(verbatim, verbatim, clears=True)
            pairs.write(name, value, s)
            for key, text in pairs.pairs:
                self._add(key, "", concrete_type(s.content_type, "application/json" * (s.style == "json")), text)
            return ""
        if any(is_container(item) and holds(item, File) for item in items_of(value)):
            return self._add_nested(name, value)
        for item in items_of(value):
            if fault := self._add_item(name, item, s.content_type, is_file):
                return fault
        return ""

    def _add_nested(self, name: str, value: Any) -> str:
        """Give each value in an object that holds a file a part of its own, named as in the deepObject style."""
        if type(value) is File:
            return self._add_item(name, value, "", True)
        if not is_container(value) or value == []:
            self._add(name, "", "", "" if value == [] else plain_text(value))
            return ""
        children = value.items() if type(value) is dict else enumerate(value)
        faults = [self._add_nested(f"{name}[{step}]", child) for step, child in children]
        return next(filter(None, faults), "")

    def _add_item(self, name: str, item: Any, declared: str, is_file: bool) -> str:
        if type(item) is File:
            self._add(name, item.name or name, file_type(item, declared), item)
            return file_fault(item)
        if item is None:
            return ""
        if is_container(item) or (kind_of(declared) == "json" and not is_file):
            self._add(name, "", concrete_type(declared, "application/json"), write_json(item))
        elif is_file:
            self._add(name, name, concrete_type(declared, OCTET_STREAM), plain_text(item))
        else:
            try:
                self._add(name, "", concrete_type(declared, ""), plain_text(item), written_as=declared)
            except ValueError as fault:
                return str(fault)
        return ""

    def _add(self, name: str, filename: str, media_type: str, content: str | File, written_as: str = "") -> None:
        """Add one part. Text is written in the charset of the media type written_as."""
        self.listed.append((name, media_type, "" if isinstance(content, File) else content, filename))
        head = f"--{self.boundary}\r\nContent-Disposition: form-data; name={_quote(name)}"
        if filename:
            head += f"; filename={_quote(filename)}"
        if media_type:
            head += f"\r\nContent-Type: {media_type}"
        self._texts.append(f"{head}\r\n\r\n".encode("utf-8", "replace"))
        if isinstance(content, File):
            self._flush()
            self._pieces.append(content)
        else:
            self._texts.append(in_charset(content, written_as))
        self._texts.append(b"\r\n")

    def _flush(self) -> None:
        self._pieces.append(b"".join(self._texts))
        self._texts.clear()

    def finish(self) -> list[bytes | File]:
        self._texts.append(f"--{self.boundary}--\r\n".encode())
        self._flush()
        return self._pieces


def _quote(name: str) -> str:
    """Percent-encode, as browsers do, what could end the quotes or the header."""
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', percent, name) + '"'
