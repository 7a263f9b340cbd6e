"""The clients' methods, which hand the core its parts and call the features."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Generator, Mapping
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.call import Config, Decision, Driver, Exchange, Limits
from .core.client import run_plain
from .core.errors import TangramError
from .core.json import parse_plain
from .core.policy import decide
from .core.response import Body
from .core.response_decode import Result, read_result
from .core.schema_input import begin
from .core.steps import Flow, run, run_async
from .core.table import Binding, Table
from .feature.routes import reached
from .feature.secrets import Redactor
from .feature.typed import simplify
from .options import Options, add_scope, derive_config

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from .feature.dryrun import Preview
    from .feature.files import Writer

CallInput = Mapping[str, Any] | str | bytes | None
Query = Mapping[str, object] | None


def _find_part(table: Table, name: str) -> Any:
    """Return a part, which is imported on first use. A table that names no parts may use any."""
    kind, _, module = name.partition("/")
    try:
        if table.parts is None or name in table.parts:
            return import_module(f".{kind}.{module}", __package__).PART
    except ModuleNotFoundError:
        pass
    raise TangramError("unsupported_requirement", f"it needs the part {name}, which this client's runtime lacks")


def _read_with_more(body: Body) -> Flow[Result]:
    """Read the answer to an untyped call, and say whether a list has more items."""
    x, result = body.x, (yield from read_result(body))
    if result.kind == "json" and (x.entry.paging or (x.entry.binding.method == "GET" and b"[" in result.body)):
        from .feature.page import with_more

        result = with_more(x, result, body.sent)
    return _viewed(x, result)


def _read_value(body: Body) -> Flow[Result]:
    return _viewed(body.x, (yield from read_result(body)))


def _viewed(x: Exchange, result: Result) -> Result:
    if not (x.config.agent_view and result.kind == "json" and "view" in x.entry.adaptation):
        return result
    data = x.config.parts("signer/connector").trim(x, result.body)
    return result._replace(body=data, value=parse_plain(data.decode()))


class BaseClient:
    """What every client can do without the network. A client is safe for concurrent use."""

    def __init__(self, table: Table, driver: Driver, options: Options) -> None:
        self._table = table
        config = Config(driver, cache(partial(_find_part, table)), simplify, reached, Redactor)
        for scope in table.api.scopes:
            add_scope(config, table, scope)
        self._config = derive_config(config, table, options)

    def with_options(self, **options: Unpack[Options]) -> Self:
        """Return a client that has this one's options and then the given ones, and shares its connections."""
        derived = object.__new__(type(self))
        # The resources that this client has cached hold its own options.
        vars(derived).update({name: value for name, value in vars(self).items() if not hasattr(type(self), name)})
        derived._config = derive_config(self._config, self._table, options)
        return derived

    @property
    def limits(self) -> Limits:
        """The limits in force."""
        return self._config.limits

    def describe(self, ref: str) -> Binding:
        """Return the binding that ref names.

        It is a binding id, an action id, an operation id, Resource.Action, an action's name or
        "METHOD /path", tried in that order.
        """
        return self._table.resolve(ref).binding

    def decide(self, ref: str) -> Decision:
        """Return what the policy says of ref. It sends nothing, and does not ask for confirmation."""
        entry, scopes = self._table.resolve(ref), self._config.scopes
        return "deny" if scopes and not scopes.admits(entry) else decide(self._config.rules, entry)

    def list_actions(self) -> list[Binding]:
        """Return every binding, in the order of their keys. It sends nothing."""
        return [self._table.entry(key).binding for key in self._table.rows]

    def schemas_of(self, ref: str) -> tuple[Any, Any]:
        """Return self-contained JSON Schemas of an action's input, and of its JSON result or None."""
        from .feature.contract import schemas_of

        return schemas_of(self._table, self._table.resolve(ref))

    def _begin(self, ref: str, given: CallInput) -> Exchange:
        return begin(self._table, self._config, self._table.resolve(ref), given)

    def _call(self, ref: str, given: CallInput) -> Flow[Result]:
        return run_plain(self._begin(ref, given), _read_with_more)

    def _wait(self, ref: str, given: CallInput) -> Flow[Result]:
        x = self._begin(ref, given)
        if not x.entry.polling:
            remedy = "declare how it is polled with x-tangram-polling, in the document or an overlay"
            raise TangramError("invalid_arguments", "nothing says that it is long-running", x.action, remedy)
        flow: Flow[Result] = self._config.parts("pager/polling")(x, _read_value)
        return flow

    def _request(self, method: str, path: str, query: Query, body: object, content_type: str | None) -> Flow[Result]:
        from .feature.raw import begin_request

        config = self.with_options(content_type=content_type)._config if content_type else self._config
        return run_plain(begin_request(self._table, config, method, path, query, body), _read_with_more)

    def _walk(self, ref: str, given: CallInput) -> Flow[None]:
        from .feature.items import walk

        return walk(self._begin(ref, given))

    def _collect(self, ref: str, given: CallInput, limit: int) -> Flow[Result]:
        from .feature.items import collect

        return collect(self._begin(ref, given), limit)

    def _download(self, ref: str, given: CallInput, file: Writer) -> Flow[Result]:
        from .feature.files import download

        return download(self._begin(ref, given), file)

    def _preview(self, ref: str, given: CallInput) -> Flow[Preview]:
        from .feature.dryrun import preview

        return preview(self._begin(ref, given))


class BlockingClient(BaseClient):
    """A client whose calls block."""

    def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return run(run_plain(self._begin(ref, input), _read_value)).value

    def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return run(self._call(ref, input))

    def call_and_wait(self, ref: str, input: CallInput = None) -> Any:
        """Like call, but wait for a long-running operation and return what that produces."""
        return run(self._wait(ref, input)).value

    def request(
        self, method: str, path: str, *, query: Query = None, body: object = None, content_type: str | None = None
    ) -> Result:
        """Send a request that the document lacks, with the client's base URL, credentials, retries and limits.

        The path lies below the base URL. A str, bytes or a file is sent as it is; any other body is
        encoded to suit content_type, by default as JSON.

        The policy applies. A request that may reach a declared action is decided as that action. Any
        other GET or HEAD is a read, and the rest need a pattern such as "POST /admin/*" that permits them.
        """
        return run(self._request(method, path, query, body, content_type))

    def iter_items(self, ref: str, input: CallInput = None) -> Generator[Any, None, None]:
        """Yield the action's events if it streams, and else the items of all its pages."""
        from .feature.items import iterate

        return iterate(self._walk(ref, input))

    def collect_items(self, ref: str, input: CallInput = None, *, limit: int) -> Result:
        """Return up to limit items as a JSON array. After a failure, the error's result has those so far."""
        return run(self._collect(ref, input, limit))

    def download_to(self, file: Writer, ref: str, input: CallInput = None) -> Result:
        """Like call_result, but stream a successful response's body to a binary file, whatever its size."""
        return run(self._download(ref, input, file))

    def dry_run(self, ref: str, input: CallInput = None) -> Preview:
        """Validate a call, and return the policy's decision with the request. Nothing is sent, asked or audited."""
        return run(self._preview(ref, input))


class AwaitingClient(BaseClient):
    """A client whose calls are awaited."""

    async def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return (await run_async(run_plain(self._begin(ref, input), _read_value))).value

    async def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return await run_async(self._call(ref, input))

    async def call_and_wait(self, ref: str, input: CallInput = None) -> Any:
        """Like call, but wait for a long-running operation and return what that produces."""
        return (await run_async(self._wait(ref, input))).value

    async def request(
        self, method: str, path: str, *, query: Query = None, body: object = None, content_type: str | None = None
    ) -> Result:
        """Send a request that the document lacks, with the client's base URL, credentials, retries and limits.

        The path lies below the base URL. A str, bytes or a file is sent as it is; any other body is
        encoded to suit content_type, by default as JSON.

        The policy applies. A request that may reach a declared action is decided as that action. Any
        other GET or HEAD is a read, and the rest need a pattern such as "POST /admin/*" that permits them.
        """
        return await run_async(self._request(method, path, query, body, content_type))

    def iter_items(self, ref: str, input: CallInput = None) -> AsyncGenerator[Any, None]:
        """Yield the action's events if it streams, and else the items of all its pages."""
        from .feature.items import iterate_async

        return iterate_async(self._walk(ref, input))

    async def collect_items(self, ref: str, input: CallInput = None, *, limit: int) -> Result:
        """Return up to limit items as a JSON array. After a failure, the error's result has those so far."""
        return await run_async(self._collect(ref, input, limit))

    async def download_to(self, file: Writer, ref: str, input: CallInput = None) -> Result:
        """Like call_result, but stream a successful response's body to a binary file, whatever its size."""
        return await run_async(self._download(ref, input, file))

    async def dry_run(self, ref: str, input: CallInput = None) -> Preview:
        """Validate a call, and return the policy's decision with the request. Nothing is sent, asked or audited."""
        return await run_async(self._preview(ref, input))
