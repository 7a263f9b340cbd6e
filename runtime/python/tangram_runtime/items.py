"""What takes the items of pages or of a stream."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator
from typing import TYPE_CHECKING, Any

from .errors import TangramError, bad_argument
from .json import parse_plain, write_json
from .lookup import value_at
from .result import Result
from .steps import Driver, Flow, run, run_async

if TYPE_CHECKING:
    from .client import Exchange
    from .response import Body


class Sink:
    """Hands each item to the caller's loop, converted if a function is given."""

    exact = False  # it wants numbers as they were written
    stopped = False  # no more items are wanted
    exhausted = False  # the last item is known to have been handed over
    body: Body  # the response being read

    def __init__(self, convert: Callable[[Body, Any], object] | None = None) -> None:
        self._convert = convert

    def put(self, item: object) -> Flow[None]:
        self.stopped = not (yield _Emit(self._convert(self.body, item) if self._convert else item))


class _Emit:
    """The step at which a loop pauses. Its answer says whether more items are wanted."""

    def __init__(self, item: object) -> None:
        self.item = item

    def perform(self, _: Driver) -> object:
        raise AssertionError("a walk needs iterate or iterate_async")


def _until_item(flow: Flow[None], answer: bool | None) -> Flow[_Emit | None]:
    """Pass on the steps of a walk up to its next item, or to its end."""
    try:
        step = flow.send(answer)
        while not isinstance(step, _Emit):
            try:
                reply = yield step
            except BaseException as error:  # noqa: BLE001 - the walk raises it again
                step = flow.throw(error)
            else:
                step = flow.send(reply)
    except StopIteration:
        return None
    return step


def iterate(flow: Flow[None], driver: Driver) -> Generator[Any, None, None]:
    emitted = run(_until_item(flow, None), driver)
    while emitted:
        try:
            yield emitted.item
        except BaseException:  # the loop was left: the walk closes its response and is audited
            run(_until_item(flow, False), driver)
            raise
        emitted = run(_until_item(flow, True), driver)


async def iterate_async(flow: Flow[None], driver: Driver) -> AsyncGenerator[Any, None]:
    emitted = await run_async(_until_item(flow, None), driver)
    while emitted:
        try:
            yield emitted.item
        except BaseException:
            await run_async(_until_item(flow, False), driver)
            raise
        emitted = await run_async(_until_item(flow, True), driver)


def walk(x: Exchange, sink: Sink) -> Flow[None]:
    """Walk events or pages. A binding that has both is settled by the input that turns streaming on."""
    stream = x.entry.stream
    if stream and (not x.entry.paging or ("when" in stream and value_at(x.input, stream["when"]) is True)):
        from .stream import walk_events

        return walk_events(x, sink)
    from .paging import walk_pages

    return walk_pages(x, sink)


class _Collector(Sink):
    exact = True

    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, 0
        self.texts: list[bytes] = []

    def put(self, item: object) -> Flow[None]:
        yield from ()
        x, text = self.body.x, write_json(item).encode("utf-8", "replace")
        if x.config.agent_view and "view" in x.entry.adaptation:
            from .view import viewed

            text = viewed(x, text)
        self.texts.append(text)
        self._size += len(text) + 1
        self.stopped = len(self.texts) >= self._limit or self._size >= x.config.limits.response_bytes

    def result(self, more: bool) -> Result:
        body, data = self.body, b"[" + b",".join(self.texts) + b"]"
        return Result(
            body.x.entry.binding.id, body.status, body.headers, "json", data, parse_plain(data.decode()), more
        )


def collect(x: Exchange, limit: int) -> Flow[Result]:
    if limit < 1:
        raise bad_argument(f"the number of items must be at least 1, not {limit}")
    sink = _Collector(limit)
    try:
        yield from walk(x, sink)
    except TangramError as error:
        error.result = sink.result(True) if sink.texts else None
        raise
    return sink.result(sink.stopped and not sink.exhausted)
