"""What takes the items of pages or of a stream."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator
from typing import Any

from ..core.call import Exchange, clone
from ..core.client import run_call
from ..core.errors import TangramError, bad_argument
from ..core.json import EXACT, parse_plain, value_at, write_json
from ..core.response import Body
from ..core.response_decode import Result
from ..core.steps import Flow, run, run_async
from .lookup import set_input_at
from .paging import Emit, Sink, walk_pages


def _until_item(flow: Flow[None], answer: bool | None) -> Flow[Emit | None]:
    """Pass on the steps of a walk up to its next item, or to its end."""
    try:
        step = flow.send(answer)
        while not isinstance(step, Emit):
            try:
                reply = yield step
            except BaseException as error:  # noqa: BLE001 - the walk raises it again
                step = flow.throw(error)
            else:
                step = flow.send(reply)
    except StopIteration:
        return None
    return step


def iterate(flow: Flow[None]) -> Generator[Any, None, None]:
    emitted = run(_until_item(flow, None))
    while emitted:
        try:
            yield emitted.item
        except BaseException:  # the loop was left: the walk closes its response and is audited
            run(_until_item(flow, False))
            raise
        emitted = run(_until_item(flow, True))


async def iterate_async(flow: Flow[None]) -> AsyncGenerator[Any, None]:
    emitted = await run_async(_until_item(flow, None))
    while emitted:
        try:
            yield emitted.item
        except BaseException:
            await run_async(_until_item(flow, False))
            raise
        emitted = await run_async(_until_item(flow, True))


def walk(x: Exchange, sink: Sink | None = None) -> Flow[None]:
    """Walk events or pages. A binding that has both is settled by the input that turns streaming on."""
    stream, sink = x.entry.stream, sink or Sink()
    if stream and (not x.entry.paging or ("when" in stream and value_at(x.input, stream["when"]) is True)):
        return walk_events(x, sink)
    return walk_pages(x, sink)


def walk_events(x: Exchange, sink: Sink) -> Flow[None]:
    """Make one call that lasts as long as its stream. It is not retried once it has an answer."""
    spec, codec = x.entry.stream, x.config.parts("codec/events")
    if "when" in spec:
        set_input_at(x, spec["when"], True)
    if "accept" in spec and not x.config.headers.get("Accept"):
        x.config = clone(x.config, headers={**x.config.headers, "Accept": spec["accept"]})

    def read(body: Body) -> Flow[None]:
        sink.body, x.deadline.streaming = body, True
        try:
            yield from codec.read_items(body, EXACT.decode if sink.exact else parse_plain, sink.put)
        except GeneratorExit:  # the walk was dropped unfinished, and can take no more steps
            raise
        except BaseException:
            yield from body.close()
            raise
        yield from body.close()

    return run_call(x, read)


class _Collector(Sink):
    exact = True
    stopped = False

    def __init__(self, limit: int) -> None:
        self._limit, self._size = limit, 0
        self.texts: list[bytes] = []

    def put(self, item: object) -> Flow[bool]:
        yield from ()
        x, text = self.body.x, write_json(item).encode("utf-8", "replace")
        if x.config.agent_view and "view" in x.entry.adaptation:
            text = x.config.parts("signer/connector").trim(x, text)
        self.texts.append(text)
        self._size += len(text) + 1
        self.stopped = len(self.texts) >= self._limit or self._size >= x.config.limits.response_bytes
        return not self.stopped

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
