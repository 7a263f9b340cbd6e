"""tangram.notifications. A local app has no members to reach, so they go to its log."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from threading import Lock
from typing import Any
from uuid import uuid4

from ._host import ActionError

Record = dict[str, Any]
Records = list[Record]


class Notifications:
    def __init__(self) -> None:
        self._lock = Lock()
        self._history: Records = []
        self._by_key: dict[str, tuple[object, Record]] = {}

    def send(
        self,
        to: Sequence[str],
        subject: str,
        body: str,
        link: str | None = None,
        channel: str = "auto",
        dedupe_key: str | None = None,
    ) -> Record:
        if isinstance(to, str) or not to or any(not member or "@" in member for member in to):
            raise ActionError("invalid_request", "to is a list of members' account ids, not of addresses")
        if not subject or not body or channel not in {"auto", "email", "slack"}:
            raise ActionError("invalid_request", "give a subject, a body, and auto, email or slack as the channel")
        content = (tuple(to), subject, body, link, channel)
        with self._lock:
            if dedupe_key is not None and dedupe_key in self._by_key:
                earlier, receipt = self._by_key[dedupe_key]
                if earlier != content:
                    raise ActionError("invalid_request", "that dedupe_key belongs to another notification")
                return deepcopy(receipt) | {"deduped": True}
            receipt = {"id": f"local-{uuid4()}", "queued": [], "skipped": []}
            if channel == "auto":
                print(f"Notification for {', '.join(to)}: {subject}: {body} {link or ''}")
                receipt["queued"] = [*to]
            else:
                receipt["skipped"] = [{"id": member, "reason": "unreachable"} for member in to]
            shared = {"id": receipt["id"], "channel": channel, "subject": subject}
            shared["status"] = "sent" if receipt["queued"] else "skipped"
            self._history += [shared | {"account_id": member} for member in to]
            if dedupe_key is not None:
                self._by_key[dedupe_key] = (content, deepcopy(receipt))
            return receipt

    def list(self, limit: int = 20) -> Records:
        """Returns what this run has sent, newest first."""
        with self._lock:
            return deepcopy(self._history[::-1][: max(limit, 0)])
