"""How the core gets I/O done without doing any.

A call is a generator, a flow, that yields steps. A loop performs each step with a driver and
sends back its answer, or throws in its exception. The async loop awaits the answer first, so
everything but the loops and the drivers is written once.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Generator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from .http import Request
    from .transport import Response

T = TypeVar("T")


class Driver(Protocol):
    """The network."""

    def send(self, request: Request) -> Response | Awaitable[Response]:
        """Send one request as it is: no redirect is followed, and the body is neither read nor unpacked."""
        ...

    def resolve(self, host: str) -> list[str] | Awaitable[list[str]]:
        """Return the addresses of a host."""
        ...


class Step(Protocol):
    def perform(self, driver: Driver, /) -> object: ...


Flow = Generator[Step, Any, T]


class Send:
    __slots__ = ("request",)

    def __init__(self, request: Request) -> None:
        self.request = request

    def perform(self, driver: Driver) -> object:
        return driver.send(self.request)


class Resolve:
    __slots__ = ("host",)

    def __init__(self, host: str) -> None:
        self.host = host

    def perform(self, driver: Driver) -> object:
        return driver.resolve(self.host)


class Ask:
    """Calls a function that may block or be async: a callback, a transport, or a stream's read or close."""

    __slots__ = ("arguments", "function")

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self.function, self.arguments = function, arguments

    def perform(self, _: Driver) -> object:
        return self.function(*self.arguments)


def run(flow: Flow[T], driver: Driver) -> T:
    try:
        step = next(flow)
        while True:
            try:
                answer: Any = step.perform(driver)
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


async def run_async(flow: Flow[T], driver: Driver) -> T:
    try:
        step = next(flow)
        while True:
            try:
                answer: Any = step.perform(driver)
                if hasattr(answer, "__await__"):
                    answer = await answer
            except BaseException as error:  # noqa: BLE001 - the flow raises it again
                step = flow.throw(error)
            else:
                step = flow.send(answer)
    except StopIteration as done:
        result: T = done.value
        return result
