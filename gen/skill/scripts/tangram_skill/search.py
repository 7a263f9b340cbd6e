"""The search command. It ranks as `tangram-gen search` does: the index holds the weights, and this only adds them."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator

from .command import Arguments, invalid_arguments
from .grant import HAS_GATEWAY, Grant

MAX_QUERY_WORDS = 64
_CLOSE_PERCENT = 80  # a hit with this much of the best score may well be the one that is meant
_LEAST_AHEAD = 5  # hits that no prerequisite displaces
_MOST_AHEAD = 9  # so that a list of ten has room for one
_BEST_HITS = 3  # close hits whose prerequisites are added
_MOST_PREREQUISITES = 3


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    query = " ".join(arguments.words)
    if not query.strip():
        raise invalid_arguments('QUERY is missing; say what you want to do, such as "list orders"')
    limit = arguments.count("limit", 10) or None
    index, tools = Index(files["assets/search-index.json"]), files["assets/tools.jsonl"].splitlines()
    grant = Grant(files) if HAS_GATEWAY else None

    def policy(action: int) -> object:
        if grant and grant.gateway_decides(index.actions[action][0]):
            return "gateway"
        return json.loads(tools[action])["policy"]

    results = []
    for action, score, needed_by in index.search(query, lambda source: policy(source) != "deny")[:limit]:
        _, ref, method, path, effect, summary, _ = index.actions[action]
        hit = {"ref": ref, "method": method, "path": path, "effect": effect, "summary": summary}
        if needed_by:
            hit["neededBy"] = needed_by
        results.append({**hit, "score": score, "policy": policy(action)})
    return {"results": results}


class Index:
    def __init__(self, data: bytes) -> None:
        index = json.loads(data)
        self.actions: list[tuple[str, str, str, str, str, str, int]] = index["actions"]
        self._stop = set(index["stop"])
        self._suffixes: list[list[tuple[str, str, int]]] = index["suffixes"]
        self._terms: dict[str, str] = index["terms"]
        self._related: dict[str, dict[str, int]] = index["related"]
        self._needs: list[str] = index["needs"]

    def search(self, query: str, admits: Callable[[int], bool]) -> list[tuple[int, int, str]]:
        """Returns the number and score of each action found and, for a prerequisite, the ref that needs it."""
        ranked = self._matches(query)
        near = [hit for hit in ranked if 100 * hit[1] >= _CLOSE_PERCENT * ranked[0][1]]
        ahead = ranked[: min(max(len(near), _LEAST_AHEAD), _MOST_AHEAD)]
        added: dict[int, str] = {}
        for action, _ in near[:_BEST_HITS]:
            for sources in self._needs[action].split(","):
                source = next(filter(admits, map(int, sources.split())), None)
                if source is not None and source not in dict(ahead) and len(added) < _MOST_PREREQUISITES:
                    added.setdefault(source, self.actions[action][1])
        return [
            *[(action, score, "") for action, score in ahead],
            *[(source, ahead[-1][1], ref) for source, ref in added.items()],
            *[(action, score, "") for action, score in ranked[len(ahead) :] if action not in added],
        ]

    def _matches(self, query: str) -> list[tuple[int, int]]:
        """Returns the number and score of each action found, best first."""
        sums: dict[int, int] = {}
        for term in self._query_terms(query):
            best: dict[int, int] = {}
            for reading, percent in {term: 100, **self._related.get(term, {})}.items():
                for action, weight in self._postings(reading):
                    best[action] = max(best.get(action, 0), weight * percent)
            for action, weight in best.items():
                sums[action] = sums.get(action, 0) + weight // 100
        scores = [(action, total + self.actions[action][-1]) for action, total in sums.items() if total]
        return sorted(scores, key=lambda hit: (-hit[1], hit[0]))

    def _postings(self, term: str) -> Iterator[tuple[int, int]]:
        numbers = map(int, self._terms.get(term, "").split())
        action = 0
        for gap in numbers:
            action += gap
            yield action, next(numbers)

    def _query_terms(self, query: str) -> set[str]:
        terms: set[str] = set()
        previous = ""
        for word in _split(query)[:MAX_QUERY_WORDS]:
            root = self._stem(word)
            if previous:
                terms.add(f"{previous} {root}")
            if word not in self._stop:
                terms.update([root, "=" + word] if previous else [root, "=" + word, "^" + root])
                previous = root
        return terms

    def _stem(self, word: str) -> str:
        for step in self._suffixes:
            for suffix, replacement, keep in step:
                if word.endswith(suffix) and len(word) - len(suffix) >= keep:
                    word = word.removesuffix(suffix) + replacement
                    break
        return word


def _split(text: str) -> list[str]:
    spaced = ""
    for previous, char in zip(" " + text, text, strict=False):
        if not (char.isalpha() or char.isdecimal()):
            spaced += " "
        elif "\u3040" <= char <= "\u9fff":
            spaced += f" {char} "
        else:
            spaced += (" " if char.isupper() and previous.islower() else "") + char.lower()[0]
    return spaced.split()
