"""Turns JSON as shells, editors and models write it into the strict kind."""

from __future__ import annotations

import codecs
import json
import re

_STRING = r'"(?:[^"\\]|\\.)*"'
_FILLER = r"//[^\n]*|/\*.*?\*/|[\u00a0\u200b\ufeff]"


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


def strict_json(data: bytes) -> str:
    """Decodes data and blanks its comments and trailing commas, so that positions hold."""
    codecs.register_error("windows-1252", _windows_1252)
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "windows-1252" if encoding.startswith("utf-8") else "replace")
    text = re.sub(r"\r\r\n|\r\n?", "\n", text.lstrip("\ufeff").rstrip("\0\x1a"))
    if fenced := re.fullmatch(r"(\s*)```[^\n]*(.*\n)```\s*", text, re.DOTALL):
        text = fenced[1] + fenced[2]
    text = re.sub(f"({_STRING})|{_FILLER}", _keep_strings, text, flags=re.DOTALL)
    return re.sub(rf"({_STRING}|[\[{{]\s*,)|,(?=\s*[\]}}])", lambda match: match[1] or " ", text, flags=re.DOTALL)


def _keep_strings(match: re.Match[str]) -> str:
    if match[1]:
        return re.sub(r"\\(.)", lambda escape: "'" if escape[1] == "'" else escape[0], match[1])
    return re.sub(r"[^\n]", " ", match[0])
