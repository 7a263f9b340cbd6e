"""tangram.actions: calls of the app's own actions, which the host validates and audits."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from http.client import HTTPConnection
from typing import Any

PROTOCOL = "1"


class ActionError(RuntimeError):
    """A refusal or a failure. Programs should go by its code."""

    def __init__(self, code: str, message: str, retryable: bool = False) -> None:
        super().__init__(f"{message} [{code}]")
        self.code, self.retryable = code, retryable


def call_host(path: str, request: Mapping[str, object]) -> Any:
    connection = HTTPConnection(os.environ["TANGRAM_LOCAL_ACTIONS_URL"].removeprefix("http://"))
    try:
        token = os.environ["TANGRAM_LOCAL_ACTIONS_TOKEN"]
        connection.request("POST", path, json.dumps(request), {"Authorization": f"Bearer {token}"})
        answer = json.load(connection.getresponse())
    finally:
        connection.close()
    if error := answer.get("error"):
        raise ActionError(error["code"], error["message"], error["retryable"])
    return answer["result"]


class Actions:
    def invoke(
        self, resource_type: str, action: str, args: Mapping[str, object] | None = None, app: str | None = None
    ) -> Any:
        """Returns an action's result. Nobody is there to confirm, so an action that needs it is refused."""
        if app:
            raise ActionError("cross_app_unsupported", "calling another app needs Tangram OS")
        return call_host("/actions/invoke", {"resource_type": resource_type, "action": action, "args": args or {}})
