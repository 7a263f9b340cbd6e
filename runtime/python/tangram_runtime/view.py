"""Rewriting a connector's JSON result: the text of a mail, and the agent view."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .json import EXACT, write_json
from .limits import text_too_deep
from .value import members_of

if TYPE_CHECKING:
    from .client import Exchange


def with_mail_text(x: Exchange, data: bytes) -> bytes:
    from .mail import add_mail_text

    return _rewrite(x, data, add_mail_text)


def viewed(x: Exchange, data: bytes) -> bytes:
    """Trim a result or an item as the operation's x-tangram-agent-view says."""
    view = x.entry.adaptation.get("view")
    return data if view is None else _rewrite(x, data, _View(view).trim)


def _rewrite(x: Exchange, data: bytes, change: Callable[[Any], Any]) -> bytes:
    """Leave what is not JSON for its reader to report."""
    if text_too_deep(data, x.config.limits.depth):
        return data
    try:
        return write_json(change(EXACT.decode(data.decode("utf-8", "replace")))).encode("utf-8", "replace")
    except (ValueError, RecursionError):
        return data


class _View:
    def __init__(self, source: Mapping[str, Any]) -> None:
        self._dropped, self._texts, self._maps = (source.get(key, ()) for key in ("dropKeys", "textKeys", "mapKeys"))
        self._text_field: str = source.get("textField", "")
        self._empty: tuple[object, ...] = (None, "", [], {}) if source.get("dropEmpty") else ()

    def trim(self, value: Any, is_map: bool = False) -> Any:
        if type(value) is list:
            return [self.trim(item) for item in value]
        if type(value) is not dict:
            return value
        if is_map:  # its keys are the user's own names
            return {key: self.trim(member) for key, member in value.items()}
        members = ((key, self._member(key, member)) for key, member in value.items() if key not in self._dropped)
        return {key: member for key, member in members if member not in self._empty}

    def _member(self, key: str, value: Any) -> Any:
        if key in self._texts and type(value) is list:
            texts: list[Any] = [members_of(item).get(self._text_field) for item in value]
            if all(type(text) is str for text in texts):
                return "".join(texts)
        return self.trim(value, key in self._maps)
