"""What an app's backend gets from its host, with the names and signatures that Tangram's has."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, NoReturn

from ._database import Database
from ._host import PROTOCOL, ActionError, Actions
from ._notifications import Notifications
from ._schedules import Schedules

__all__ = [
    "PROTOCOL",
    "ActionError",
    "actions",
    "context",
    "db",
    "notifications",
    "schedules",
    "secrets",
    "settings",
    "sql",
    "storage",
]


def context(request: Any = None) -> dict[str, str]:
    """Says where the app runs and, given a request, who makes it."""
    place = {"workspace": os.environ.get("TANGRAM_WORKSPACE", "local"), "app": os.environ.get("TANGRAM_APP", "local")}
    if request is None:
        return place
    headers = getattr(request, "headers", None) or {}
    names = {key: key for key in ("workspace", "actor", "action", "effect")} | {"invocationId": "invocation-id"}
    caller = {key: value for key, name in names.items() if (value := headers.get(f"x-tangram-{name}"))}
    return place | (caller or {"actor": "anonymous"})


class _Values:
    def __init__(self, variable: str) -> None:
        self._values: dict[str, str] = json.loads(os.environ.get(variable, "{}"))

    def get(self, name: str, default: str | None = None) -> str | None:
        return self._values.get(name, default)


class _PlatformOnly:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, method: str) -> Callable[..., NoReturn]:
        def refuse(*_: object, **__: object) -> NoReturn:
            raise ActionError("unsupported_requirement", f"tangram.{self._name}.{method} needs Tangram OS")

        return refuse


actions = Actions()
db = Database()
notifications = Notifications()
schedules = Schedules(os.environ.get("TANGRAM_LOCAL_SCHEDULES", ""))
secrets = _Values("TANGRAM_LOCAL_SECRETS")
settings = _Values("TANGRAM_LOCAL_SETTINGS")
sql = _PlatformOnly("sql")
storage = _PlatformOnly("storage")
