"""How a call went. A trace holds no argument, result or credential, beyond what its errors quote."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from time import perf_counter, time
from typing import NamedTuple

from ..core.call import Exchange
from ..core.steps import Flow, T
from ..core.table import Binding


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

    @property
    def action(self) -> str:
        """Resource.Action"""
        return self.binding.action


def trace_stage(x: Exchange, name: str, flow: Flow[T]) -> Flow[T]:
    """Time a stage. The one without a name is the whole call, and ends the trace."""
    return _timed(x, name, flow) if name else _traced(x, flow)


def _timed(x: Exchange, name: str, flow: Flow[T]) -> Flow[T]:
    start, clock, error = time(), perf_counter(), None
    try:
        return (yield from flow)
    except BaseException as raised:
        error = raised
        raise
    finally:
        x.stages = (*x.stages, Stage(name, x.last.number, x.last.status, start, perf_counter() - clock, error))


def _traced(x: Exchange, flow: Flow[T]) -> Flow[T]:
    try:
        return (yield from _timed(x, "", flow))
    finally:
        *stages, whole = x.stages
        for receive in () if isinstance(whole.error, GeneratorExit) else x.config.trace:
            yield partial(receive, Trace(x.entry.binding, whole.start, whole.duration, stages, whole.error))
