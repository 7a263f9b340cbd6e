"""Where the runner is, and whether it calls through a gateway."""

from __future__ import annotations

import json
import os
import sys

SKILL = os.path.dirname(os.path.dirname(os.path.realpath(sys.argv[0])))
HAS_GATEWAY = "TANGRAM_GATEWAY" in os.environ  # an empty one is a mistake, and must not lead to a direct call


def is_within(path: str, folder: str) -> bool:
    """Compares real paths."""
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def standing(files: dict[str, bytes], key: str, locked: str) -> str:
    """Returns what the policy says of a binding. A gateway decides about all that was not denied by name."""
    if HAS_GATEWAY and not json.loads(files["assets/policy.json"])["actions"].get(key, {}).get("deny"):
        return "gateway"
    return locked


def locked_folder(locked: str) -> str:
    return locked and os.path.realpath(os.path.join(SKILL, locked))
