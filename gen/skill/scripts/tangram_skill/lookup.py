"""Finds the binding that a REF names."""

from __future__ import annotations

from tangram_runtime.binding import Binding
from tangram_runtime.errors import TangramError
from tangram_runtime.table import Table

from .failure import CommandError


def find(table: Table, ref: str) -> Binding:
    """As in `tangram-gen call`, a short REF that fails is a fault in the arguments."""
    try:
        return table.resolve(ref).binding
    except TangramError as error:
        code, message = error.code, error.message
    if code == "unknown_binding":
        code = code if "#" in ref else "invalid_arguments"
        message += "" if message.endswith(("?", "?)")) else "; `search` finds actions"
    elif code == "ambiguous_action" and len({names[1] for names in table.rows.values() if ref in names}) > 1:
        code = "invalid_arguments"
    raise CommandError(code, message)
