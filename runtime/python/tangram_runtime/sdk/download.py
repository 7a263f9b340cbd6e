"""Results that are bytes, and are streamed."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import TYPE_CHECKING

from ..core.response import Body
from ..core.steps import Flow, run, run_async

if TYPE_CHECKING:
    from typing_extensions import Self


class _Download:
    def __init__(self, body: Body) -> None:
        self._body = body
        self.status: int = body.status
        self.headers: Mapping[str, str] = body.headers

    def _read_all(self) -> Flow[bytes]:
        return self._body.read_all(self._body.x.config.limits.response_bytes)


class Download(_Download):
    """An iterator of bytes. Use it in a with statement, or read it to the end; the timeout bounds each silence."""

    def __iter__(self) -> Iterator[bytes]:
        while piece := run(self._body.read()):
            yield piece

    def read(self) -> bytes:
        """Return the rest at once, if that is within the limit on responses."""
        return run(self._read_all())

    def close(self) -> None:
        run(self._body.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncDownload(_Download):
    """Like Download, for async code."""

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while piece := await run_async(self._body.read()):
            yield piece

    async def read(self) -> bytes:
        """Return the rest at once, if that is within the limit on responses."""
        return await run_async(self._read_all())

    async def close(self) -> None:
        await run_async(self._body.close())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
