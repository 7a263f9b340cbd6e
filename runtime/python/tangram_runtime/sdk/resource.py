"""What generated methods call."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from typing import Any, ClassVar, TypeVar

from ..client import BaseClient, Exchange
from ..response import Body
from ..steps import Flow, run, run_async
from .answer import read_json, read_nothing, read_text
from .download import AsyncDownload, Download

__all__ = ["AsyncDownload", "AsyncResource", "Download", "Resource", "also_takes_body"]

T = TypeVar("T")
Params = Mapping[str, object]
ResultType = Callable[[], object]  # a function, so that a model is imported only when it is needed


def also_takes_body(method: Callable[..., T]) -> Callable[..., T]:
    """Tell checkers that a method's keywords are those of its overloads, one of which has the whole body."""
    return method


class _BaseResource:
    _wire_names: ClassVar[Mapping[str, Mapping[str, str]]] = {}
    """By binding, the inputs whose keyword is not their name."""

    def __init__(self, client: BaseClient) -> None:
        # Not the client itself: without a cycle, one that is dropped closes its connections at once.
        self._table, self._config, self._driver = client._table, client._config, client._driver

    def _begin(self, key: str, params: Params) -> Exchange:
        if names := self._wire_names.get(key):
            params = {names.get(keyword, keyword): value for keyword, value in params.items()}
        entry = self._table.entry(key)
        body: Any = params.get("body")
        if hasattr(body, "_tangram_members") and "body" not in entry.by_name:
            from ..sendback import spread

            params = spread(self._table, entry, body._tangram_members()) | {
                k: v for k, v in params.items() if k != "body"
            }
        return Exchange(self._table, self._config, entry, params, typed=True)

    def _flow(self, key: str, params: Params, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        return self._begin(key, params).run_plain(read)

    def _walk(self, key: str, params: Params, item: ResultType, events: bool, decimals: bool) -> Flow[None]:
        from ..items import Sink
        from ..paging import walk_pages
        from ..stream import walk_events
        from .codec_plan import plan_of

        plan = plan_of(item())
        sink = Sink(plan.read_exact_item if decimals else plan.read_item)
        sink.exact = decimals
        return (walk_events if events else walk_pages)(self._begin(key, params), sink)


class Resource(_BaseResource):
    # T is whatever the generated method says that it returns.
    def _json(self, key: str, params: Params, result: ResultType, *, decimals: bool = False) -> T:  # type: ignore[type-var]
        value: T = run(self._flow(key, params, lambda body: read_json(body, result, decimals)), self._driver)
        return value

    def _text(self, key: str, params: Params) -> str:
        return run(self._flow(key, params, read_text), self._driver)

    def _nothing(self, key: str, params: Params) -> None:
        run(self._flow(key, params, read_nothing), self._driver)

    def _download(self, key: str, params: Params) -> Download:
        return Download(run(self._flow(key, params, _keep_open), self._driver), self._driver)

    def _items(
        self, key: str, params: Params, item: ResultType, *, events: bool = False, decimals: bool = False
    ) -> Generator[T, None, None]:
        from ..items import iterate

        return iterate(self._walk(key, params, item, events, decimals), self._driver)


class AsyncResource(_BaseResource):
    async def _json(self, key: str, params: Params, result: ResultType, *, decimals: bool = False) -> T:
        value: T = await run_async(
            self._flow(key, params, lambda body: read_json(body, result, decimals)), self._driver
        )
        return value

    async def _text(self, key: str, params: Params) -> str:
        return await run_async(self._flow(key, params, read_text), self._driver)

    async def _nothing(self, key: str, params: Params) -> None:
        await run_async(self._flow(key, params, read_nothing), self._driver)

    async def _download(self, key: str, params: Params) -> AsyncDownload:
        return AsyncDownload(await run_async(self._flow(key, params, _keep_open), self._driver), self._driver)

    def _items(
        self, key: str, params: Params, item: ResultType, *, events: bool = False, decimals: bool = False
    ) -> AsyncGenerator[T, None]:
        from ..items import iterate_async

        return iterate_async(self._walk(key, params, item, events, decimals), self._driver)


def _keep_open(body: Body) -> Flow[Body]:
    yield from ()
    body.x.deadline.held = True
    return body
