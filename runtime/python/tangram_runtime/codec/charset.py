"""Writing text in the charset that a media type names."""

from __future__ import annotations

from ..core.media import charset_of, kind_of

_CODECS = {
    **dict.fromkeys(("", "utf-8", "utf8", "binary"), "utf-8"),
    **dict.fromkeys(("utf-16", "utf-16be"), "utf-16-be"),
    "utf-16le": "utf-16-le",
    **dict.fromkeys(("us-ascii", "ascii"), "ascii"),
    **dict.fromkeys(("iso-8859-1", "latin1"), "latin-1"),
    **dict.fromkeys(("windows-1252", "cp1252"), "cp1252"),
}


def in_charset(text: str, content_type: str) -> bytes:
    """Encode a text, or raise a ValueError that says why it cannot be."""
    charset = charset_of(content_type)
    codec = _CODECS.get(charset, "utf-8" if kind_of(content_type) == "json" else "")  # JSON is UTF-8 by definition
    if not codec:
        raise ValueError(f"cannot be written in the charset {charset}: give its bytes as a file")
    if codec == "utf-8":
        return text.encode(codec, "replace")
    try:
        return _windows_1252(text) if codec == "cp1252" else ("\ufeff" * (charset == "utf-16") + text).encode(codec)
    except UnicodeEncodeError as fault:
        raise ValueError(f"holds U+{ord(fault.object[fault.start]):04X}, which the charset {charset} lacks") from None


def _windows_1252(text: str) -> bytes:
    """Keep the five control characters that browsers read in it, and Python's codec lacks."""
    return b"".join(c.encode("latin-1" if c in "\x81\x8d\x8f\x90\x9d" else "cp1252") for c in text)


PART = in_charset
