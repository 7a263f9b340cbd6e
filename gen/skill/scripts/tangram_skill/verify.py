"""The verify command. The entry script has done the checking; this reports the lock's digest."""

from __future__ import annotations

import json
from hashlib import sha256

from .arguments import Arguments
from .failure import CommandError


def run(files: dict[str, bytes], arguments: Arguments) -> object:
    arguments.at_most(0)
    lock = files["skill.lock.json"]
    digest = sha256(lock).hexdigest()
    if arguments.flags.get("digest", digest).strip().lower().removeprefix("sha256:") != digest:
        message = "the lock is not the one that --digest names: the skill was generated again or rewritten"
        raise CommandError("capability_graph_stale", message)
    return {"digest": "sha256:" + digest, "files": len(json.loads(lock)["targets"]["skill"])}
