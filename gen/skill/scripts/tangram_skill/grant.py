"""What the skill was generated to do: its grant and scopes, its backends and its folder for files."""

from __future__ import annotations

import json
import os

from .command import CommandError

TYPE_CHECKING = False  # importing typing would slow a search
if TYPE_CHECKING:
    from tangram_runtime import Binding

SKILL = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
HAS_GATEWAY = "TANGRAM_GATEWAY" in os.environ  # an empty one is a mistake, and must not lead to a direct call
_FORMATS = ("2", "3", "4")  # the second has scopes, and the third a profile


def is_within(path: str, folder: str) -> bool:
    """Compares real paths."""
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def ask_to_connect() -> str:
    """Returns the remedy for a stored sign-in that does not work. The command finds the profile in the skill."""
    from shlex import quote

    return f"ask the user to run `tangram-gen connect {quote(SKILL)}`"


class Grant:
    """The contents of assets/policy.json. A gateway decides all that it does not deny by name or by a scope."""

    def __init__(self, files: dict[str, bytes]) -> None:
        policy = json.loads(files["assets/policy.json"])
        if policy.get("format", "2") not in _FORMATS:
            raise CommandError("graph_invalid", "this runner cannot read assets/policy.json; generate the skill again")
        self.is_scoped = bool(policy.get("scopes"))
        self.profile: str = policy.get("profile", "")
        self.backend: str = policy.get("backend", "")
        self.backends: list[str] = policy.get("backends", [])
        self.folder = os.path.realpath(os.path.join(SKILL, policy["files"])) if "files" in policy else ""
        self._all_reads = policy.get("allReads", False)
        self._rules: dict[str, dict[str, str]] = {rule["action"]: rule for rule in policy["actions"]}

    def _rule(self, binding: Binding) -> dict[str, str]:
        """A rule that allows holds only for the method, path and effect that it was given to."""
        rule = self._rules.get(binding.key, {})
        given_to = (rule.get("method"), rule.get("path"), rule.get("effect"))
        if given_to == (binding.method, binding.path, binding.effect) or rule.get("decision") == "deny":
            return rule
        if self._all_reads and binding.effect == "Stateless":
            return {"decision": "confirmation_required" if binding.needs_confirmation else "allow"}
        return {}

    def decide(self, binding: Binding, mints: bool) -> str:
        """An action that mints a credential is denied unless it is revealed, since the credential would be lost."""
        if self.gateway_decides(binding.key):
            return "allow"
        return "deny" if mints and not self.reveals(binding) else self._rule(binding).get("decision", "deny")

    def reveals(self, binding: Binding) -> bool:
        """A gateway hides what its own grant does not reveal."""
        return HAS_GATEWAY or bool(self._rule(binding).get("reveal"))

    def gateway_decides(self, key: str) -> bool:
        return HAS_GATEWAY and self._rules.get(key, {}).get("decision") != "deny"
