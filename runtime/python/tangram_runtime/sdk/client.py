"""The clients over httpx2, which generated ones extend."""

from __future__ import annotations

from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ..client import AwaitingClient, BlockingClient
from ..core.call import Request
from ..core.steps import Flow, run_async
from ..core.table import Table
from ..core.urls import header_key
from ..driver.base import Threaded
from ..options import FRAMING_HEADERS, Options

if TYPE_CHECKING:
    import httpx2
    from typing_extensions import Self, Unpack


class _LazyDriver(Threaded):
    """Imports httpx2 with the first request, which a client with a fake transport never makes."""

    _is_async = False

    def __init__(self, http_client: Any) -> None:
        self._http_client = http_client
        if http_client is not None:
            import httpx2

            expected = httpx2.AsyncClient if self._is_async else httpx2.Client
            if not isinstance(http_client, expected):
                given = f"{type(http_client).__module__}.{type(http_client).__name__}"
                raise TypeError(f"http_client must be an httpx2.{expected.__name__}, not {given}")

    @cached_property
    def network(self) -> Any:
        from ..driver.httpx import AsyncNetwork, SyncNetwork

        return (AsyncNetwork if self._is_async else SyncNetwork)(self._http_client)

    @property
    def is_used(self) -> bool:
        return "network" in vars(self)

    def send(self, request: Request) -> Any:
        return self.network.send(request)


class _AsyncDriver(_LazyDriver):
    _is_async = True

    def __init__(self, http_client: object) -> None:
        super().__init__(http_client)
        self._tasks: set[object] = set()  # an event loop holds its tasks only weakly

    def resolve(self, host: str) -> Any:
        from anyio import to_thread

        return to_thread.run_sync(super().resolve, host, abandon_on_cancel=True)

    def sleep(self, seconds: float) -> Any:
        import anyio

        return anyio.sleep(seconds)

    async def spawn(self, flow: Flow[None]) -> None:
        import asyncio

        import anyio

        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # Trio has no task without a parent, so the caller stays
            with anyio.CancelScope(shield=True):
                await run_async(flow)
        else:
            task = loop.create_task(run_async(flow))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)


def _default_headers(http_client: httpx2.Client | httpx2.AsyncClient) -> dict[str, str]:
    """Return the headers that the caller gave a client, without httpx2's own and those of the connection."""
    import httpx2

    built_in = {"Accept": "*/*", "User-Agent": f"python-httpx2/{httpx2.__version__}"}
    headers = {header_key(name): value for name, value in http_client.headers.items()}
    return {
        name: value
        for name, value in headers.items()
        if name not in (*FRAMING_HEADERS, "Accept-Encoding") and value != built_in.get(name)
    }


class Client(BlockingClient):
    """Calls the API that a table describes. Close it, or use it in a with statement.

    Requests go through http_client if one is given, under this runtime's rules for redirects and
    credentials. Its headers are sent where a call has none of that name. The proxy and tls options
    then have no effect, and closing it is left to the caller.
    """

    def __init__(self, table: Table, *, http_client: httpx2.Client | None = None, **options: Unpack[Options]) -> None:
        self._driver = _LazyDriver(http_client)
        super().__init__(table, self._driver, options)
        if http_client is not None:
            self._config.default_headers = partial(_default_headers, http_client)

    def close(self) -> None:
        """Close the connections, which derived clients share. A later call opens new ones."""
        if self._driver.is_used:
            self._driver.network.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(AwaitingClient):
    """Like Client, for async code. Its connections belong to the event loop that made them."""

    def __init__(
        self, table: Table, *, http_client: httpx2.AsyncClient | None = None, **options: Unpack[Options]
    ) -> None:
        self._driver = _AsyncDriver(http_client)
        super().__init__(table, self._driver, options)
        if http_client is not None:
            self._config.default_headers = partial(_default_headers, http_client)

    async def close(self) -> None:
        """Close the connections, which derived clients share. A later call opens new ones."""
        if self._driver.is_used:
            await self._driver.network.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
