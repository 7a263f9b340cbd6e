"""Giving an APIError the class and the data that its status declares."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any, get_type_hints

from ..core.errors import APIError
from ..core.json import text_too_deep
from ..core.steps import Flow, T

if TYPE_CHECKING:
    from .models import Plan


def typed_errors(flow: Flow[T], package: str, key: str, depth: int) -> Flow[T]:
    """Run a call of the binding key. The generated module errors is beside package, and imported on a failure."""
    try:
        return (yield from flow)
    except APIError as error:
        if type(error) is APIError and hasattr(error, "body"):  # a transport may raise one of its own
            _give_type(error, import_module("..errors", package)._BY_STATUS.get(key, {}), depth)
        raise


def _give_type(error: APIError, by_status: dict[str, Any], depth: int) -> None:
    """The exact status beats its range, and that beats the default. A body that does not fit changes nothing."""
    declared = by_status.get(str(error.status)) or by_status.get(f"{error.status // 100}XX") or by_status.get("default")
    if declared is None or (value := _parse_failure(error, depth)) is None:
        return
    from .models import plan_of

    is_class = isinstance(declared, type)
    plan = plan_of(get_type_hints(declared)["data"] if is_class else declared())
    try:
        if not _fits(plan, value):
            return
        error.data = plan.read_whole(value, depth)
    except RecursionError:  # the status matters more
        return
    if is_class:
        error.__class__ = declared  # in place, so it keeps its traceback and is the error that a trace has


class _ExactJson:
    """In place of a model, has APIError.decode return plain values with every digit."""

    model_read = model_validate = staticmethod(lambda value: value)


def _parse_failure(error: APIError, depth: int) -> Any:
    """Return an error's body as JSON values, or None."""
    try:
        return None if text_too_deep(error.body, depth) else error.decode(_ExactJson)
    except (ValueError, RecursionError):
        return None


def _fits(plan: Plan, value: Any) -> bool:
    """Report whether a union would take the value as this type, and its lists and objects are where declared."""
    from .models import Model, fitting_plan

    chosen = fitting_plan(plan, value)
    if chosen is None or chosen.form is not Model or type(value) is not dict:
        return chosen is not None
    members = ((declared.plan.target, value.get(key)) for key, declared in chosen.properties.items())
    return all(member is None or own.form not in (list, dict, Model) or own.admits(member) for own, member in members)
