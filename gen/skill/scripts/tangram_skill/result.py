"""Makes a result small enough for a model to read, and says what that left out."""

from __future__ import annotations

from bisect import bisect_right
from typing import Any

from .command import size

_MIN_VALUE_BYTES = 80  # the least room in which part of a value is worth showing
_MAX_CUTS = 20


def select_fields(data: dict[str, Any], paths: list[str], items: str, collected: bool) -> None:
    """Narrows data's result to some fields. A misspelt one is reported, since the call has happened.

    A path names the same field of a list's items whether they come in their page, at the dotted
    path items, or are collected, and with or without the way to them.
    """
    spellings = {path: _spellings(path, items, collected) for path in paths}
    if collected and items and any(items == each[1] for each in spellings.values()):
        return
    found: set[str] = set()
    _select(data["result"], [spelling for each in spellings.values() for spelling in each], found)
    if found:
        wanted = [*found, *(each[1] for each in spellings.values())]
        data["result"] = _select(data["result"], wanted, set())
    if missing := [path for path in paths if found.isdisjoint(spellings[path])]:
        data["missingFields"] = missing


def _spellings(path: str, items: str, collected: bool) -> tuple[str, str, str]:
    """Returns a path as it was given, in its plain form, and as it is in the other form of a list."""
    plain = path.replace("[]", "").replace("[*]", "").replace("$.", "").strip(".")
    if not items:
        return path, plain, plain
    return path, plain, plain.removeprefix(items + ".") if collected else f"{items}.{plain}"


def _select(value: object, paths: list[str], found: set[str], prefix: str = "") -> object:
    """Keeps the fields that dotted paths name, in every item of a list, and adds those it met to found."""
    if isinstance(value, list):
        return [_select(item, paths, found, prefix) for item in value]
    if not isinstance(value, dict):
        return value
    kept: dict[str, object] = {}
    for name, member in value.items():
        inner = [path[len(name) + 1 :] for path in paths if path.startswith(name + ".")]
        if inner:
            kept[name] = _select(member, inner, found, f"{prefix}{name}.")
        if name in paths:
            kept[name] = member
            found.add(prefix + name)
    return kept


def cut(data: dict[str, Any], budget: int) -> None:
    """Makes data's result fit, and lists the cuts beside it."""
    cutter, whole = Cutter(), data["result"]
    data["result"] = cutter.fit(whole, "$", budget)
    if data.get("encoding") == "base64" and cutter.cuts:  # what is left still decodes
        data["result"] = whole[: (len(data["result"]) - 1) // 4 * 4]
        cutter.cuts[0]["kept"] = len(data["result"])
    hint = "ask for less with --fields a,b.c or the action's own inputs, or for all with --max-bytes 0"
    data["truncated"] = {"bytes": size(whole), "cuts": cutter.cuts[:_MAX_CUTS], "hint": hint}


class Cutter:
    """A list loses its last items, an object's largest members share what the small ones leave, a string its end."""

    def __init__(self) -> None:
        self.cuts: list[dict[str, object]] = []

    def fit(self, value: object, path: str, room: int) -> object:
        if size(value) <= room or value is None or isinstance(value, bool):
            return value
        if isinstance(value, list):
            return self._list(value, path, room - len("[]"))
        if isinstance(value, dict):
            return self._object(value, path, room - len("{}"))
        if isinstance(value, str):
            return self._text(value, path, room - len(r"\u2026"))
        self._note(path, 0, len(repr(value)), "digits")
        return None

    def _note(self, path: str, kept: int, total: int, unit: str) -> None:
        if kept < total:
            self.cuts.append({"path": path[:200], "kept": kept, "of": total, "unit": unit})

    def _list(self, items: list[object], path: str, room: int) -> list[object]:
        kept = 0
        while kept < len(items) and (taken := size(items[kept])) < room:
            kept, room = kept + 1, room - taken - len(",")
        partly = kept == 0 and room >= _MIN_VALUE_BYTES
        self._note(path, kept + partly, len(items), "items")
        return [self.fit(items[0], path + "[0]", room)] if partly else items[:kept]

    def _object(self, members: dict[str, object], path: str, room: int) -> dict[str, object]:
        spare, share = room, max(_MIN_VALUE_BYTES, room // 32)  # a large map keeps some entries whole
        sizes: dict[str, int] = {}
        for name, value in members.items():
            label, taken = size(name) + len(":,"), size(value)
            if (need := label + min(taken, share)) <= spare:
                sizes[name], spare, room = taken, spare - need, room - label
        self._note(path, len(sizes), len(members), "members")
        fitted: dict[str, object] = {}
        for name in sorted(sizes, key=sizes.__getitem__):
            fitted[name] = self.fit(members[name], f"{path}.{name}", room // (len(sizes) - len(fitted)))
            room -= size(fitted[name])
        return fitted

    def _text(self, text: str, path: str, room: int) -> str:
        kept = bisect_right(range(min(len(text), room)), room, key=lambda n: size(text[: n + 1]))
        self._note(path, kept, len(text), "characters")
        return text[:kept] + "…" if text else text
