"""Hides the secrets in a result, an error or a download."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, BinaryIO

from .place import HAS_GATEWAY
from .scanner import MARKER, Rules, Scanner

if TYPE_CHECKING:
    from tangram_runtime.result import Result

    from .guard import Guard

_STRUCTURED = r"[{\[<:]|(data|event|id|retry):|(null|true|false)\Z"
_LABELLED = r'(?a)<([\w:.-]+)(?: [^<>]*)?>(\s*[^<\s][^<]*)|(?:^|[?&\s])([\w.%-]+)=([^&\s"<>]+)'


def _text(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


class Hider:
    def __init__(self, guard: Guard) -> None:
        self._guard, self._rules = guard, Rules(guard.table)
        self._holds: bool = guard.rules.get("holds", False)

    def scanner(self, shape: str = "result", prose: bool = False) -> Scanner:
        return Scanner(self._rules, self._rules.root(self._guard.rules.get(shape, 0), self._holds), prose)

    def result(self, result: Result, collected: bool) -> Result:
        """Returns a result whose body has no secret. Its value is kept only where to_json reads that."""
        if HAS_GATEWAY and result.kind == "json":  # which hides bytes in a form that typed clients can decode
            return result._replace(body=result.body.replace(b'"W2hpZGRlbl0="', f'"{MARKER}"'.encode()))
        if self._guard.reveal or result.kind == "empty":
            return result
        text = _text(result.body)
        if not collected and self.is_all_secret(text):
            return result._replace(kind="text", body=MARKER.encode(), value=MARKER)
        if result.kind == "json":
            text = self.scanner("item" if collected else "result").scan(text)
        elif syntax := self.syntax_of(result.headers.get("content-type", "")):
            text = scan_whole(self.scanner(), text, syntax)
        return result._replace(body=_bytes(text), value=text if result.kind == "text" else None)

    def message(self, text: str) -> str:
        """Hides what an error's message quotes of a response, or the query of a URL."""
        return text if self._guard.reveal else scan_whole(self.scanner(prose=True), text, "labelled")

    def is_all_secret(self, body: str) -> bool:
        """Reports whether a body is the secret itself: a read of one, answered without any fields."""
        if not self._holds or self._guard.entry.binding.effect != "Stateless":
            return False
        body = body.lstrip("\ufeff").strip()
        return bool(body) and not re.match(_STRUCTURED, body)

    def syntax_of(self, content_type: str) -> str:
        """Returns "json", "labelled" for XML or a form, or "" for a file that is passed on as it is."""
        media_type = content_type.lower().partition(";")[0]
        if self._guard.reveal:
            return ""
        if media_type.endswith(("/xml", "urlencoded")):
            return "labelled"
        if "json" in media_type or media_type in ("text/event-stream", ""):
            return "json"
        if self._holds:
            return "labelled"
        return "json" if media_type == "text/plain" and self._guard.entry.result in ("", "json") else ""


def scan_whole(scanner: Scanner, text: str, syntax: str) -> str:
    """Also finds the elements of XML and the fields of a form, by their names alone."""

    def hide(match: re.Match[str]) -> str:
        name, value = (match[1], match[2]) if match[1] else (match[3], match[4])
        kind = scanner.rules.judge(name)
        if not (kind.listed or (kind.owned and scanner.root.owners)):
            return match[0]
        scanner.hidden += 1
        return match[0].removesuffix(value) + MARKER

    text = scanner.scan(text)
    return re.sub(_LABELLED, hide, text) if syntax == "labelled" else text


class Filter:
    """Hides the secrets in a response as it is written to a file. finish writes what it has held back."""

    def __init__(self, hider: Hider, file: BinaryIO) -> None:
        self._hider, self._file, self._syntax = hider, file, hider.syntax_of("")
        self.scanner = hider.scanner()
        self._pieces: list[bytes] = []  # that are not yet scanned
        self._waiting = 0  # their size
        self._buffers: bool | None = None  # the body cannot be judged in pieces

    def start(self, _: int, headers: Mapping[str, str]) -> None:
        self._syntax = self._hider.syntax_of(headers.get("content-type", ""))

    def write(self, piece: bytes) -> None:
        if not self._syntax:
            self._file.write(piece)
            return
        if self._buffers is None and piece.strip():
            self._buffers = self._syntax == "labelled" or self._hider.is_all_secret(_text(piece))
        self._pieces.append(piece)
        self._waiting += len(piece)
        if not self._buffers and self._waiting >= len(self.scanner.held):  # so a long string is scanned few times
            self._file.write(_bytes(self.scanner.scan(self._take(), last=False)))

    def _take(self) -> str:
        pieces, self._pieces, self._waiting = self._pieces, [], 0
        return _text(b"".join(pieces))

    def finish(self) -> None:
        text = self._take()
        if self._buffers and self._hider.is_all_secret(text):
            text, self.scanner.hidden = f'"{MARKER}"' if self._syntax == "json" else MARKER, 1
        else:
            text = scan_whole(self.scanner, text, self._syntax)
        self._file.write(_bytes(text))
