"""What generated methods call."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from types import MethodType
from typing import Any, ClassVar, ParamSpec, overload

from ..client import BaseClient
from ..core.call import Exchange, clone
from ..core.client import NOT_PLAIN, run_plain
from ..core.errors import bad_argument
from ..core.response import Body
from ..core.response_decode import Result
from ..core.schema import Schema
from ..core.schema_input import begin
from ..core.steps import Flow, T, run, run_async
from ..core.table import Entry, Table
from .answer import read_json, read_nothing, read_text
from .download import AsyncDownload, Download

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
        self._table, self._config = client._table, client._config

    def _begin(self, key: str, params: Params) -> Exchange:
        if names := self._wire_names.get(key):
            params = {names.get(keyword, keyword): value for keyword, value in params.items()}
        entry = self._table.entry(key)
        body: Any = params.get("body")
        if hasattr(body, "_tangram_members") and "body" not in entry.by_name:
            params = _spread(self._table, entry, body._tangram_members(), params)
        return begin(self._table, self._config, entry, params, typed=True)

    def _flow(self, key: str, params: Params, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        return run_plain(self._begin(key, params), read)

    def _walk(self, key: str, params: Params, item: ResultType, events: bool, decimals: bool) -> Flow[None]:
        from ..feature.items import walk_events
        from ..feature.paging import Sink, walk_pages
        from .models import plan_of

        plan = plan_of(item())
        sink = Sink(plan.read_exact_item if decimals else plan.read_item)
        sink.exact = decimals
        return (walk_events if events else walk_pages)(self._begin(key, params), sink)


class Resource(_BaseResource):
    # T is whatever the generated method says that it returns.
    def _json(self, key: str, params: Params, result: ResultType, *, decimals: bool = False) -> T:  # type: ignore[type-var]
        value: T = run(self._flow(key, params, lambda body: read_json(body, result, decimals)))
        return value

    def _text(self, key: str, params: Params) -> str:
        return run(self._flow(key, params, read_text))

    def _nothing(self, key: str, params: Params) -> None:
        run(self._flow(key, params, read_nothing))

    def _download(self, key: str, params: Params) -> Download:
        return Download(run(self._flow(key, params, _keep_open)))

    def _items(
        self, key: str, params: Params, item: ResultType, *, events: bool = False, decimals: bool = False
    ) -> Generator[T, None, None]:
        from ..feature.items import iterate

        return iterate(self._walk(key, params, item, events, decimals))


class AsyncResource(_BaseResource):
    async def _json(self, key: str, params: Params, result: ResultType, *, decimals: bool = False) -> T:
        value: T = await run_async(self._flow(key, params, lambda body: read_json(body, result, decimals)))
        return value

    async def _text(self, key: str, params: Params) -> str:
        return await run_async(self._flow(key, params, read_text))

    async def _nothing(self, key: str, params: Params) -> None:
        await run_async(self._flow(key, params, read_nothing))

    async def _download(self, key: str, params: Params) -> AsyncDownload:
        return AsyncDownload(await run_async(self._flow(key, params, _keep_open)))

    def _items(
        self, key: str, params: Params, item: ResultType, *, events: bool = False, decimals: bool = False
    ) -> AsyncGenerator[T, None]:
        from ..feature.items import iterate_async

        return iterate_async(self._walk(key, params, item, events, decimals))


def _keep_open(body: Body) -> Flow[Body]:
    yield from ()
    body.x.deadline.streaming = True
    return body


def _spread(table: Table, entry: Entry, members: Params, params: Params) -> dict[str, object]:
    """Return the inputs that send a result as a flattened body, beside the other params.

    A property that neither the read nor the write declares goes along, unless the write takes no others.
    """
    names = {item.wire: item.name for item in entry.fields}
    inputs = {names[key]: value for key, value in members.items() if key in names}
    in_path = (item.wire for item in entry.parameters if item.place == "path")
    known = {*names, *entry.returned, *entry.read_only, *in_path}
    is_open = entry.body is not None and _takes_others(table, entry.body.schema)
    return {**inputs, **params, "body": {key: value for key, value in members.items() if is_open and key not in known}}


def _takes_others(table: Table, schema: Schema) -> bool:
    if schema.ref:
        return _takes_others(table, table.schema(schema.ref))
    return bool(schema.pattern_properties) or not (schema.additional_properties and schema.additional_properties.never)


P = ParamSpec("P")


@overload
def raw_response(  # type: ignore[overload-overlap]
    method: Callable[P, Awaitable[object]], /, *args: P.args, **kwargs: P.kwargs
) -> Awaitable[AsyncDownload]: ...
@overload
def raw_response(method: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs) -> Download: ...
def raw_response(method: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a typed method, or a client's call or request, and return its successful response unread.

    The body is neither decoded nor limited, and the timeout bounds each silence. Any other status is
    an APIError as usual. With an async client the result is awaitable.

        with raw_response(client.orders.get, id=7) as response:
            print(response.status, response.headers, response.read())
    """
    from inspect import iscoroutinefunction

    if not isinstance(method, MethodType) or not isinstance(method.__self__, (BaseClient, Resource, AsyncResource)):
        raise TypeError("raw_response takes a client's method and then its arguments, such as client.orders.get, id=7")
    taker = _Taker()
    owner = clone(method.__self__, _config=clone(method.__self__._config, take_raw=taker.take))

    async def call_async() -> AsyncDownload:
        await method.__func__(owner, *args, **kwargs)
        return AsyncDownload(taker.body())

    if iscoroutinefunction(method):
        return call_async()
    method.__func__(owner, *args, **kwargs)
    return Download(taker.body())


class _Taker:
    """Keeps a response open, and gives the method that asked for it an empty result."""

    _body: Body | None = None

    def take(self, body: Body) -> Flow[Result]:
        self._body = yield from _keep_open(body)
        return Result(body.x.entry.binding.id, body.status, body.headers, "empty", b"", None)

    def body(self) -> Body:
        if self._body is None:  # the method has returned an iterator, which has sent nothing
            raise bad_argument(NOT_PLAIN)
        return self._body
