"""Matching the call table's patterns in time linear in the text, which the backtracking of re is not.

A pattern becomes an automaton whose states are sets of places in it. Each is worked out when a text first leads there.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache

from ..core.errors import bad_table

_TOKEN = re.compile(r"\((?:\?:)?|\[(?:\\.|[^\]\\])*\]|\\x..|\\.|(?:[*+?]|\{\d+,?\d*\})\??|.", re.DOTALL)
_COUNTS = {"*": "0,", "+": "1,", "?": "0,1"}
_MAX_KEPT = 50_000  # places and steps that an automaton remembers
_WORD = re.compile(r"\w", re.ASCII).match
_Fragment = Callable[["_Place"], "_Place"]  # builds the places of a part of a pattern, given the one after it


class _Place:
    """Reads one character if test is set. Otherwise it leads on at once, where its assertion holds."""

    __slots__ = ("assertion", "following", "test")

    def __init__(self, *following: _Place, test: Callable[[str], object] | None = None, assertion: str = "") -> None:
        self.following, self.test, self.assertion = following, test, assertion


class _State:
    __slots__ = ("before", "places", "steps")

    def __init__(self, places: frozenset[_Place], before: str) -> None:
        self.places = places
        self.before = before  # stands for the last character: "a" in a word, else " ", or "" at the start
        self.steps: dict[str, _State] = {}  # by the next character, which is "" at the end


_FOUND = _State(frozenset(), "")


def matches(pattern: str, text: str) -> bool:
    """Report whether a pattern finds a match in text."""
    automaton = _automaton(pattern)
    state = automaton.start
    for character in text:
        state = state.steps.get(character) or automaton.step(state, character)
        if state is _FOUND:
            return True
    return (state.steps.get("") or automaton.step(state, "")) is _FOUND


@lru_cache(maxsize=512)
def _automaton(pattern: str) -> _Automaton:
    try:
        return _Automaton(pattern)
    except re.error as fault:
        raise bad_table(fault) from None


class _Automaton:
    def __init__(self, pattern: str) -> None:
        tokens = _TOKEN.findall(pattern)[::-1]
        self._last = _Place()
        self._first = _alternatives(tokens)(self._last)
        if tokens:
            raise re.error("a ) closes no group")
        self._forget()

    def _forget(self) -> None:
        self.start, self._kept = _State(frozenset(), ""), 0
        self._states: dict[tuple[frozenset[_Place], str], _State] = {}

    def step(self, state: _State, character: str) -> _State:
        after = character and ("a" if _WORD(character) else " ")
        holds = {"": True, "^": not state.before, "$": not after, r"\b": (state.before == "a") != (after == "a")}
        pending, seen, reached = [self._first, *state.places], set(), set[_Place]()
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                if place.test is None:
                    pending += place.following if holds[place.assertion] else ()
                elif place.test(character):
                    reached.update(place.following)
        self._kept += 1 + len(reached)
        if self._kept > _MAX_KEPT:
            self._forget()
        key = (frozenset(reached), after)
        state.steps[character] = _FOUND if self._last in seen else self._states.setdefault(key, _State(*key))
        return state.steps[character]


def _alternatives(tokens: list[str]) -> _Fragment:
    """Take tokens off the end of the list, up to one that closes a group."""
    branches: list[list[_Fragment]] = [[]]
    while tokens and tokens[-1] != ")":
        token = tokens.pop()
        if token == "|":
            branches.append([])
        elif branches[-1] and (token[0] in _COUNTS or (token[0] == "{" and len(token) > 1)):
            branches[-1][-1] = _repeat(branches[-1][-1], _COUNTS.get(token[0]) or token.strip("{}?"))
        elif token[0] != "(":
            branches[-1].append(_atom(token))
        else:
            branches[-1].append(_alternatives(tokens))
            if not tokens:
                raise re.error("a ( is never closed")
            tokens.pop()
    return lambda after: _Place(*[_chain(branch, after) for branch in branches])


def _chain(parts: list[_Fragment], after: _Place) -> _Place:
    for part in reversed(parts):
        after = part(after)
    return after


def _atom(token: str) -> _Fragment:
    if token in ("^", "$", r"\b"):
        return lambda after: _Place(after, assertion=token)
    test = token.__eq__ if token.isalnum() else re.compile(token, re.ASCII).match
    return lambda after: _Place(after, test=test)


def _repeat(part: _Fragment, count: str) -> _Fragment:
    least, most = count.split(",") if "," in count else (count, count)

    def build(after: _Place) -> _Place:
        rest = after if most else _Place()
        if not most:
            rest.following = (part(rest), after)
        for _ in range(int(most or least) - int(least)):
            rest = _Place(part(rest), after)
        return _chain([part] * int(least), rest)

    return build


PART = matches
