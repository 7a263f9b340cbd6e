"""How the core gets I/O done without doing any.

A call is a generator, a flow, that yields steps. A step is a function that may block or be async.
A loop calls it and sends back its result, or throws in its exception. The async loop awaits the
result first, so everything but the loops and the drivers is written once.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any, TypeVar

T = TypeVar("T")
Flow = Generator[Callable[[], object], Any, T]


def run(flow: Flow[T]) -> T:
    try:
        step = next(flow)
        while True:
            try:
                answer: Any = step()
                if hasattr(answer, "__await__"):
                    getattr(answer, "close", int)()  # spares a warning that it was never awaited
                    raise TypeError("an async function needs an async client")
            except BaseException as error:  # noqa: BLE001 - the flow raises it again
                step = flow.throw(error)
            else:
                step = flow.send(answer)
    except StopIteration as done:
        result: T = done.value
        return result


async def run_async(flow: Flow[T]) -> T:
    try:
        step = next(flow)
        while True:
            try:
                answer: Any = step()
                if hasattr(answer, "__await__"):
                    answer = await answer
            except BaseException as error:  # noqa: BLE001 - the flow raises it again
                step = flow.throw(error)
            else:
                step = flow.send(answer)
    except StopIteration as done:
        result: T = done.value
        return result
