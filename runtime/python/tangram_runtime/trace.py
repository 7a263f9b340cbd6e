"""How a call went. A trace holds no argument, result or credential, beyond what its errors quote."""

from __future__ import annotations

from collections.abc import Sequence
from time import perf_counter, time
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from .steps import Ask, Flow

if TYPE_CHECKING:
    from .binding import Binding
    from .client import Exchange

T = TypeVar("T")


class Stage(NamedTuple):
    """One step of a call."""

    name: str
    """validate, policy, send, read or wait; or credentials, which is part of the send after it."""
    attempt: int
    """From 1; 0 before the first."""
    status: int
    """Of the attempt's response, once there is one."""
    start: float
    """As time.time() gives it."""
    duration: float
    error: BaseException | None


class Trace(NamedTuple):
    """The stages of one call, or of one page."""

    binding: Binding
    start: float
    duration: float
    stages: Sequence[Stage]
    error: BaseException | None


def staged(x: Exchange, name: str, flow: Flow[T]) -> Flow[T]:
    start, clock, error = time(), perf_counter(), None
    try:
        return (yield from flow)
    except BaseException as raised:
        error = raised
        raise
    finally:
        x.stages = (*x.stages, Stage(name, x.last.number, x.last.status, start, perf_counter() - clock, error))


def traced(x: Exchange, flow: Flow[T]) -> Flow[T]:
    try:
        return (yield from staged(x, "", flow))
    finally:
        *stages, whole = x.stages
        for receive in () if isinstance(whole.error, GeneratorExit) else x.config.tracers:
            yield Ask(receive, Trace(x.entry.binding, whole.start, whole.duration, stages, whole.error))
