"""How a command ends when it does not succeed."""

from __future__ import annotations

EXIT_STATUSES = {"internal_error": 1, "invalid_arguments": 2, "graph_invalid": 2}


class CommandError(Exception):
    data: object = None  # what came before the failure

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message, **details}
        self.exit_status = EXIT_STATUSES.get(code, 3)


def invalid_arguments(message: str) -> CommandError:
    return CommandError("invalid_arguments", message)
