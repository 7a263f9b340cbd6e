"""What generated methods call."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping
from functools import cache, wraps
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, ClassVar, ParamSpec, overload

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
from ..options import derive_config
from .answer import read_json, read_nothing, read_text
from .decimals import quote_decimals
from .download import AsyncDownload, Download
from .failure import typed_errors
from .params import OMIT, Omit

if TYPE_CHECKING:
    from typing_extensions import Self

Params = Mapping[str, object]
ResultType = Callable[[], object]  # a function, so that a model is imported only when it is needed
_CO_COROUTINE = 0x80  # as in inspect, which is slow to import


def checked_by_runtime(resource: type[T]) -> type[T]:
    """Let the runtime, and not Python, judge the keywords of a generated class's methods.

    So one that is unknown or missing is an InputError, with all else that is wrong, and a call
    can still give what no signature has: a name in the API's spelling, or a property to leave out.
    """
    for name, member in list(vars(resource).items()):
        if isinstance(member, FunctionType) and member.__code__.co_kwonlyargcount:
            setattr(resource, name, _taking_any_keywords(member))
    return resource


def _taking_any_keywords(method: Callable[..., Any]) -> Callable[..., Any]:
    if method.__code__.co_flags & _CO_COROUTINE:

        async def call_async(self: _BaseResource, /, **given: object) -> Any:
            return await _call_with(method, self, given)

        return wraps(method)(call_async)

    def call(self: _BaseResource, /, **given: object) -> Any:
        return _call_with(method, self, given)

    return wraps(method)(call)


def _call_with(method: Callable[..., Any], resource: _BaseResource, given: dict[str, object]) -> Any:
    unset = _unset_keywords(method)
    if not given.keys() <= unset.keys():
        resource = clone(resource, _undeclared={name: given.pop(name) for name in list(given) if name not in unset})
    return method(resource, **unset | given)


@cache
def _unset_keywords(method: FunctionType) -> dict[str, object]:
    """Return what each keyword is if it is not given. That is never None, so an input holds only what was given."""
    code, defaults = method.__code__, method.__kwdefaults__ or {}
    names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
    return {name: OMIT if defaults.get(name) is None else defaults[name] for name in names}


class _BaseResource:
    _errors_in: ClassVar[str | None] = None
    """The package of the resource's module, if any of its failures has a declared body."""
    _undeclared: ClassVar[Params] = {}
    """What one call was given besides its method's keywords."""
    _waits = False

    def __init__(self, client: BaseClient) -> None:
        # Not the client itself: without a cycle, one that is dropped closes its connections at once.
        self._table, self._config = client._table, client._config

    def _within(self, timeout: float | Omit | None) -> Self:
        """Return the resource for a call that may have a timeout of its own."""
        if isinstance(timeout, Omit):
            return self
        return clone(self, _config=derive_config(self._config, self._table, {"timeout": timeout}))

    def _waiting(self, wait_timeout: float | Omit | None) -> Self:
        """Return the resource for a call that waits for a long-running operation."""
        options = {"wait_timeout": None if isinstance(wait_timeout, Omit) else wait_timeout}
        return clone(self, _waits=True, _config=derive_config(self._config, self._table, options))

    def _begin(self, key: str, params: Params) -> Exchange:
        given = {name: value for name, value in params.items() if value is not OMIT}
        given.update(self._undeclared)
        entry = self._table.entry(key)
        body: Any = given.get("body")
        if hasattr(body, "_tangram_members") and "body" not in entry.by_name:
            given = _spread(self._table, entry, body._tangram_members(), given)
        x = begin(self._table, self._config, entry, given, typed=True)
        quote_decimals(x)
        return x

    def _with_typed_errors(self, key: str, flow: Flow[T]) -> Flow[T]:
        return typed_errors(flow, self._errors_in, key, self._config.limits.depth) if self._errors_in else flow

    def _flow(self, key: str, params: Params, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        start = self._config.parts("pager/polling") if self._waits else run_plain
        return self._with_typed_errors(key, start(self._begin(key, params), read))

    def _walk(self, key: str, params: Params, item: ResultType, events: bool, decimals: bool) -> Flow[None]:
        from ..feature.items import walk_events
        from ..feature.paging import Sink, walk_pages
        from .models import plan_of

        plan = plan_of(item())
        sink = Sink(plan.read_exact_item if decimals else plan.read_item)
        sink.exact = decimals
        return self._with_typed_errors(key, (walk_events if events else walk_pages)(self._begin(key, params), sink))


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
    body.x.deadline.streaming = True
    if body.x.config.hider:
        body = yield from body.x.config.hider.download(body)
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
