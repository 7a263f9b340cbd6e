"""How the core gets I/O done without doing any.

A call is a generator, a flow, that yields steps. A loop performs each step with a driver and
sends back its answer, or throws in its exception. The async loop awaits the answer first, so
everything but the loops and the drivers is written once.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Generator
from functools import partial
from time import sleep
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from .http import Middleware, Request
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

    def sleep(self, seconds: float) -> Awaitable[None] | None: ...

    def spawn(self, flow: Flow[None]) -> Awaitable[None] | None:
        """Run a flow beside the caller's, so that it outlives a caller that gives up."""
        ...


class Threaded:
    """How the blocking drivers wait and spawn."""

    def sleep(self, seconds: float) -> Any:
        sleep(seconds)

    def spawn(self: Any, flow: Flow[None]) -> Any:
        from contextvars import copy_context
        from threading import Thread

        Thread(target=copy_context().run, args=(run, flow, self), daemon=True).start()


class Step(Protocol):
    def perform(self, driver: Driver, /) -> object: ...


Flow = Generator[Step, Any, T]


class Send:
    __slots__ = ("request",)

    def __init__(self, request: Request) -> None:
        self.request = request

    def perform(self, driver: Driver) -> object:
        send: Callable[[Request], Any] = driver.send
        if not self.request.middleware:
            return send(self.request)
        for middleware in reversed(self.request.middleware):
            send = partial(_around, middleware, send)
        return send(self.request.copy())


def _around(middleware: Middleware, send: Callable[[Request], Any], request: Request) -> object:
    return middleware(request, send)


class Sleep:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds

    def perform(self, driver: Driver) -> object:
        return driver.sleep(self.seconds)


class Spawn:
    def __init__(self, flow: Flow[None]) -> None:
        self.flow = flow

    def perform(self, driver: Driver) -> object:
        return driver.spawn(self.flow)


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
