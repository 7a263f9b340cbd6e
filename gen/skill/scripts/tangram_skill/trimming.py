"""Makes a result small enough for a model to read, and says what that left out."""

from __future__ import annotations

from typing import Any

from .envelope import size

# Room for the braces, the colon and the comma around a member.
_MEMBER_OVERHEAD = 3
# Below this, cutting a member would leave nothing worth reading.
_SMALLEST_SHARE = 80
_MAX_CUTS = 20


def keep_fields(data: dict[str, Any], paths: list[str], items: str, collected: bool) -> None:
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


def cut_result(data: dict[str, Any], budget: int) -> None:
    trimmer = _Trimmer()
    whole = data["result"]
    data["result"] = trimmer.fit(whole, budget)
    if data.get("encoding") == "base64":  # what is left still decodes
        data["result"] = data["result"][: len(data["result"]) // 4 * 4]
        trimmer.cuts[0]["kept"] = len(data["result"])
    hint = "ask for less with --fields a,b.c or the action's own inputs, or for all with --max-bytes 0"
    data["truncated"] = {"bytes": size(whole), "cuts": trimmer.cuts[:_MAX_CUTS], "hint": hint}


class _Trimmer:
    """Lists keep their first items whole, and objects their small members, such as ids and cursors."""

    def __init__(self) -> None:
        self.cuts: list[dict[str, object]] = []

    def fit(self, value: object, budget: int, path: str = "$") -> object:
        if size(value) <= budget:
            return value
        if isinstance(value, str):
            return self._fit_text(value, budget, path)
        if isinstance(value, list):
            return self._fit_list(value, budget, path)
        if isinstance(value, dict):
            return self._fit_object(value, budget, path)
        return value

    def _note(self, path: str, kept: int, total: int, unit: str) -> None:
        if kept < total:
            self.cuts.append({"path": path[:200], "kept": kept, "of": total, "unit": unit})

    def _fit_text(self, text: str, budget: int, path: str) -> str:
        kept = text[: max(budget, 0)]
        while kept and (taken := size(kept)) > budget:
            kept = kept[: len(kept) * max(budget, 0) // taken]
        self._note(path, len(kept), len(text), "characters")
        return kept

    def _fit_list(self, items: list[object], budget: int, path: str) -> list[object]:
        kept: list[object] = []
        left = budget - 1
        for item in items:
            left -= size(item) + 1
            if left < 0:
                break
            kept.append(item)
        self._note(path, max(len(kept), 1), len(items), "items")
        return kept or [self.fit(item, budget - 2, path + "[0]") for item in items[:1]]

    def _fit_object(self, members: dict[str, object], budget: int, path: str) -> dict[str, object]:
        sizes: dict[str, int] = {}
        least = 0
        for name, value in members.items():
            taken = size(value)
            least += size(name) + _MEMBER_OVERHEAD + min(taken, _SMALLEST_SHARE)
            if least > budget:
                break
            sizes[name] = taken
        self._note(path, len(sizes), len(members), "members")

        left = budget - sum(size(name) + _MEMBER_OVERHEAD for name in sizes)
        fitted: dict[str, object] = {}
        for name in sorted(sizes, key=sizes.__getitem__):
            share = left // (len(sizes) - len(fitted))
            fitted[name] = self.fit(members[name], share, f"{path}.{name}")
            left -= min(share, sizes[name])
        return fitted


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
