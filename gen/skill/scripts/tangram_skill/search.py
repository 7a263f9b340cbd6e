"""The search command."""

from __future__ import annotations

import json

from .arguments import Arguments
from .failure import invalid_arguments
from .ranking import Index


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    query = " ".join(arguments.words)
    if not query.strip():
        raise invalid_arguments('QUERY is missing; say what you want to do, such as "list orders"')
    limit = arguments.count("limit", 10) or None
    index, tools = Index(files["assets/search-index.json"]), files["assets/tools.jsonl"].splitlines()
    results = []
    for action, score in index.search(query)[:limit]:
        hit = dict(zip(("ref", "method", "path", "effect", "summary"), index.actions[action][1:], strict=False))
        results.append({**hit, "score": score, "policy": json.loads(tools[action])["policy"]})
    return {"results": results}
