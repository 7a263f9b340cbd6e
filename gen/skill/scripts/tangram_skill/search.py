"""The search command."""

from __future__ import annotations

import json

from .arguments import Arguments
from .failure import invalid_arguments
from .place import standing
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
        policy = standing(files, index.actions[action][0], json.loads(tools[action])["policy"])
        results.append({**hit, "score": score, "policy": policy})
    return {"results": results}
