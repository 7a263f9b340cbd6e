"""What generated methods call."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ..client import BaseClient, Exchange
from ..json import parse_plain
from ..response import Body, check_result, decode_json, read_kind, test_success
from ..steps import Flow, run, run_async
from .download import AsyncDownload, Download

if TYPE_CHECKING:
    from ..binding import Entry
    from .codec_plan import Plan

__all__ = ["AsyncDownload", "AsyncResource", "Download", "Resource"]

T = TypeVar("T")
Params = Mapping[str, object]
ResultType = Callable[[], object]  # a function, so that a model is imported only when it is needed

_plans: dict[Entry, Plan] = {}


class _BaseResource:
    _wire_names: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """By binding, the inputs whose keyword is not their name."""

    def __init__(self, client: BaseClient) -> None:
        # Not the client itself: without a cycle, one that is dropped closes its connections at once.
        self._table, self._config, self._driver = client._table, client._config, client._driver

    def _begin(self, key: str, params: Params) -> Exchange:
        if names := self._wire_names.get(key):
            params = {names.get(keyword, keyword): value for keyword, value in params.items()}
        return Exchange(self._table, self._config, self._table.entry(key), params, typed=True)

    def _flow(self, key: str, params: Params, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        return self._begin(key, params).run(read)

    def _walk(self, key: str, params: Params, item: ResultType, events: bool) -> Flow[None]:
        from ..items import Sink
        from ..paging import walk_pages
        from ..stream import walk_events
        from .codec_plan import plan_of

        return (walk_events if events else walk_pages)(self._begin(key, params), Sink(plan_of(item()).read_item))


class Resource(_BaseResource):
    # T is whatever the generated method says that it returns.
    def _json(self, key: str, params: Params, result: ResultType) -> T:  # type: ignore[type-var]
        value: T = run(self._flow(key, params, lambda body: _read_json(body, result)), self._driver)
        return value

    def _text(self, key: str, params: Params) -> str:
        return run(self._flow(key, params, _read_text), self._driver)

    def _nothing(self, key: str, params: Params) -> None:
        run(self._flow(key, params, _read_nothing), self._driver)

    def _download(self, key: str, params: Params) -> Download:
        return Download(run(self._flow(key, params, _keep_open), self._driver), self._driver)

    def _items(self, key: str, params: Params, item: ResultType, *, events: bool = False) -> Generator[T, None, None]:
        from ..items import iterate

        return iterate(self._walk(key, params, item, events), self._driver)


class AsyncResource(_BaseResource):
    async def _json(self, key: str, params: Params, result: ResultType) -> T:
        value: T = await run_async(self._flow(key, params, lambda body: _read_json(body, result)), self._driver)
        return value

    async def _text(self, key: str, params: Params) -> str:
        return await run_async(self._flow(key, params, _read_text), self._driver)

    async def _nothing(self, key: str, params: Params) -> None:
        await run_async(self._flow(key, params, _read_nothing), self._driver)

    async def _download(self, key: str, params: Params) -> AsyncDownload:
        return AsyncDownload(await run_async(self._flow(key, params, _keep_open), self._driver), self._driver)

    def _items(self, key: str, params: Params, item: ResultType, *, events: bool = False) -> AsyncGenerator[T, None]:
        from ..items import iterate_async

        return iterate_async(self._walk(key, params, item, events), self._driver)


def _keep_open(body: Body) -> Flow[Body]:
    yield from ()
    body.x.deadline.held = True
    return body


def _read_nothing(body: Body) -> Flow[None]:
    if not (body.x.config.checks or body.x.table.api.success):
        yield from body.discard()
        return
    data, kind = yield from read_kind(body, "text")
    test_success(body, data)
    yield from check_result(body, kind, data, None)


def _read_text(body: Body) -> Flow[str]:
    data, kind = yield from read_kind(body, "text")
    test_success(body, data)
    text = data.decode("utf-8", "replace")
    if kind == "json" and text.startswith('"'):
        text = decode_json(body, data, lambda _: parse_plain(text))
    yield from check_result(body, "text" if text else "empty", text.encode(), text)
    return text


def _read_json(body: Body, result: ResultType) -> Flow[Any]:
    """Read the body as JSON whatever its label, since the type can hold nothing else."""
    data, kind = yield from read_kind(body, "json")
    test_success(body, data)
    if kind == "empty":
        yield from check_result(body, kind, data, None)
        return None
    plan = _plans.get(body.x.entry)
    if plan is None:
        from .codec_plan import plan_of

        plan = _plans[body.x.entry] = plan_of(result())
    if kind != "json" and plan.form is str:
        kind, value = "text", data.decode("utf-8", "replace")
    else:
        kind, value = "json", plan.decode(body, data)
    yield from check_result(body, kind, data, value)
    return value
