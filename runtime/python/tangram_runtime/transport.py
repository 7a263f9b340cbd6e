"""What carries a call that has passed validation and the policy."""

from __future__ import annotations

from collections.abc import Awaitable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from .credentials import is_secret_header
from .json import parse_plain, write_json
from .value import File, replace_files

if TYPE_CHECKING:
    from .client import Exchange
    from .steps import Flow


class Headers(Mapping[str, str]):
    """A response's headers. Names are in lower case and found in any; repeated values are joined by commas."""

    __slots__ = ("lowered",)

    def __init__(self, pairs: Iterable[tuple[str, str]] = ()) -> None:
        self.lowered: dict[str, str] = {}
        for name, value in pairs:
            key = name.lower()
            self.lowered[key] = f"{self.lowered[key]}, {value}" if key in self.lowered else value

    def __getitem__(self, name: str) -> str:
        return self.lowered[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.lowered)

    def __len__(self) -> int:
        return len(self.lowered)

    def __repr__(self) -> str:
        return f"Headers({self.lowered})"


class Stream(Protocol):
    """A body that comes in pieces. Its methods may be async with an async client."""

    def read(self) -> bytes | Awaitable[bytes]:
        """Return the next piece, or b"" at the end."""
        ...

    def close(self) -> Awaitable[None] | None: ...


class Response:
    """A transport's answer, whatever its status. The client closes the body."""

    __slots__ = ("body", "final", "headers", "note", "status")

    def __init__(
        self, status: int, headers: Mapping[str, str] | None = None, body: bytes | Stream = b"", *, final: bool = False
    ) -> None:
        self.status, self.body = status, body
        self.final = final
        """The call is not to be retried."""
        self.headers = headers if type(headers) is Headers else Headers((headers or {}).items())
        self.note = ""  # why a redirect was not followed


class NotConnected(ConnectionError):
    """No connection was made, so the server cannot have seen the request."""


class Attempt:
    """What is known of one sending."""

    status = 0  # without a response
    headers: Mapping[str, str] = Headers()
    final = False  # the transport wants no retry
    unsent = False  # the server cannot have seen it
    broken = False  # the connection failed in a way that may pass

    def __init__(self, number: int, renewed: bool = False) -> None:
        self.number = number
        self.renewed = renewed  # this or an earlier attempt followed a rejected token


class Call:
    """A binding with its validated input. It holds no credential that can be read."""

    __slots__ = ("_x", "attempt", "binding", "link")

    def __init__(self, exchange: Exchange) -> None:
        self._x = exchange
        self.binding = exchange.entry.binding
        self.attempt = exchange.last.number
        """From 1."""
        self.link = exchange.link and exchange.redact(exchange.link)
        """The next-page link that the call follows, or "". Credentials are removed."""

    def __repr__(self) -> str:
        return f"Call({self.action}, {self.input_json})"

    @property
    def action(self) -> str:
        """Resource.Action"""
        return self.binding.action

    @property
    def input(self) -> dict[str, Any]:
        """A copy of the input, under wire names. A file appears as {"file": name}.

        What extra_query and extra_body add is under "$query" and "$body". A raw request is its method, path and body.
        """
        return dict(parse_plain(self.input_json))

    @property
    def input_json(self) -> str:
        """The input as JSON, with every digit."""
        return write_json(self._x.described_input())

    @property
    def input_hash(self) -> str:
        """The hash of the input that audit events hold."""
        from .audit import hash_arguments

        return hash_arguments(self._x.described_input())

    @property
    def files(self) -> list[File]:
        """The uploads, in the order that the input names them."""
        files: list[File] = []
        replace_files(self._x.whole_input(), files.append)
        return files

    @property
    def headers(self) -> dict[str, str]:
        """The headers that the program set with options, other than credentials."""
        return {name: value for name, value in self._x.config.headers.items() if not is_secret_header(name)}


class Transport(Protocol):
    """Replaces HTTP. A TangramError that it raises reaches the caller unchanged, any other as a TransportError.

    A ConnectionError is retried as HTTP's would be. A transport that serves every client returns a flow.
    """

    def send(self, call: Call, /) -> Response | Awaitable[Response] | Flow[Response]: ...
