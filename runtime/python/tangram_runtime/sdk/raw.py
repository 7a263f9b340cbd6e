"""The unread response of a call."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from copy import copy
from inspect import iscoroutinefunction
from types import MethodType
from typing import Any, ParamSpec, overload

from ..client import NOT_PLAIN, BaseClient
from ..errors import bad_argument
from ..response import Body
from ..result import Result
from ..steps import Flow
from .download import AsyncDownload, Download
from .resource import AsyncResource, Resource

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
    if not isinstance(method, MethodType) or not isinstance(method.__self__, (BaseClient, Resource, AsyncResource)):
        raise TypeError("raw_response takes a client's method and then its arguments, such as client.orders.get, id=7")
    taker, owner = _Taker(), copy(method.__self__)
    owner._config = copy(owner._config)
    owner._config.take_raw = taker.take

    async def call_async() -> AsyncDownload:
        await method.__func__(owner, *args, **kwargs)
        return AsyncDownload(taker.body(), owner._driver)

    if iscoroutinefunction(method):
        return call_async()
    method.__func__(owner, *args, **kwargs)
    return Download(taker.body(), owner._driver)


class _Taker:
    """Keeps a response open, and gives the method that asked for it an empty result."""

    _body: Body | None = None

    def take(self, body: Body) -> Flow[Result]:
        yield from ()
        self._body, body.x.deadline.held = body, True
        return Result(body.x.entry.binding.id, body.status, body.headers, "empty", b"", None)

    def body(self) -> Body:
        if self._body is None:  # the method has returned an iterator, which has sent nothing
            raise bad_argument(NOT_PLAIN)
        return self._body
