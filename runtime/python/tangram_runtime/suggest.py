"""Hints at the name that was meant."""

from __future__ import annotations

from collections.abc import Iterable

from .json import quote


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """Return a hint at the candidate nearest to name, or "" if none is near."""
    folded = _fold(name)
    best, bound = "", len(folded) // 3 + 2
    for candidate in candidates if len(folded) <= 256 else ():
        other = _fold(candidate)
        if abs(len(other) - len(folded)) < bound:
            distance = _edit_distance(folded, other, bound)
            if distance < min(bound, max(len(folded), 1)):
                best, bound = candidate, distance
    return f" (did you mean {quote(best)}?)" if best else ""


def _fold(name: str) -> str:
    """Make perPage, per_page and Per-Page the same."""
    return name.replace("_", "").replace("-", "").lower()


def _edit_distance(a: str, b: str, bound: int) -> int:
    costs = list(range(len(b) + 1))
    for i, mine in enumerate(a):
        diagonal, costs[0] = costs[0], i + 1
        for j, theirs in enumerate(b):
            diagonal, costs[j + 1] = costs[j + 1], min(diagonal + (mine != theirs), costs[j] + 1, costs[j + 1] + 1)
        if min(costs) >= bound:
            return bound
    return costs[-1]
