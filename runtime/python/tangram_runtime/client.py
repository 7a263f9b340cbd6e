"""The one path of every call: resolve, validate, apply the policy, send within limits, decode, audit."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .answer import read_result, read_value
from .deadline import Deadline
from .errors import TangramError, TransportError
from .http import send_http
from .input import Arguments, read_input, too_deep
from .options import Config, Options
from .policy import Decision, authorize, decide, decide_call
from .response import Body, receive, transport_error
from .steps import Ask, Driver, Flow, run, run_async
from .transport import Attempt, Call
from .value import replace_files

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from .binding import Binding, Entry
    from .dryrun import Preview
    from .files import Writer
    from .limits import Limits
    from .result import Result
    from .sources import Fetched
    from .table import Table
    from .trace import Stage

T = TypeVar("T")
CallInput = Mapping[str, Any] | str | bytes | None
Query = Mapping[str, object] | None
NOT_PLAIN = "a raw response is that of one plain call, not of a walk through pages or events"


class Exchange:
    """The state of one call."""

    arguments: Arguments  # what validation made of the input
    decision: Decision = "not_evaluated"
    deadline = Deadline(None)
    key = ""  # for the operation's idempotency header
    link = ""  # the next-page link that replaces the URL
    url = ""  # where the last request went; a link is relative to it
    masked = False  # a dry run, which renders a stand-in for each credential
    hands_over = False  # its one response goes to the program unread
    fetched: Sequence[Fetched] = ()
    stages: Sequence[Stage] = ()

    def __init__(self, table: Table, config: Config, entry: Entry, given: object, typed: bool = False) -> None:
        self.table, self.config, self.entry = table, config, entry
        self.action, self.last = entry.binding.action, Attempt(0)
        self.input, has_none = read_input(self, given)
        self.drops_none = typed and has_none  # in a typed method, None leaves out what cannot be null

    @property
    def has_sources(self) -> bool:
        """Whether some credential may have to be fetched."""
        return self.config.has_sources or (self.config.env_credentials and self.table.api.has_oauth)

    def sequel(self) -> Exchange:
        """Return a call that goes on from this one, with its input and the policy's decision."""
        x = Exchange(self.table, self.config, self.entry, None)
        x.input, x.drops_none, x.decision, x.url = self.input, self.drops_none, self.decision, self.url
        return x

    def run(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        """Make the call, hand a successful response to read, and audit the outcome."""
        if self.config.dry_run:
            from .dryrun import rehearse

            return rehearse(self)
        if self.config.tracers:
            from .trace import traced

            return traced(self, self._run(read))
        return self._run(read)

    def run_plain(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        """Like run, for a call with one response, which the program may have asked for raw."""
        if self.config.take_raw is None:
            return self.run(read)
        self.hands_over = True
        return self.run(self.config.take_raw)

    def _run(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        try:
            yield from self.stage("validate", self.prepare())
            if self.decision != "allow":  # which it is already for a later page
                yield from self.stage("policy", self._authorize())
            result = yield from self._send(read)
        except BaseException as error:
            yield from self._audit(error)
            raise
        if self.config.auditors:
            yield from self._audit(None)
        return result

    def stage(self, name: str, flow: Flow[T]) -> Flow[T]:
        if not self.config.tracers:
            return flow
        from .trace import staged

        return staged(self, name, flow)

    def prepare(self) -> Flow[None]:
        yield from ()
        if reason := self.table.api.blocked:
            raise TangramError("unsupported_requirement", reason, self.action)
        if self.config.files is not None and self.entry.body:
            from .files import find_files

            find_files(self, self.entry.body, self.config.files)
        if self.config.take_raw and not self.hands_over:
            raise TangramError("invalid_arguments", NOT_PLAIN, self.action)
        self._validate()
        if self.config.has_extras:
            from .extras import add_extras

            add_extras(self)
        if self.entry.key_header and not self.key:
            from .idempotency import choose_key

            self.key = choose_key(self)

    def _validate(self) -> None:
        if self.entry.raw:
            from .raw import check_request

            check_request(self)
            return
        try:
            self.arguments = Arguments(self)
        except RecursionError:
            raise too_deep(self) from None

    def _authorize(self) -> Flow[None]:
        self.decision, decisive = decide_call(self)
        if self.decision != "allow":
            yield from authorize(self, decisive)

    def _send(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        self.deadline, self.last.number, rewind = Deadline(self.config.limits.timeout), 1, _no_files
        if (spec := self.arguments.body_spec) and (spec.encoding != "json" or spec.or_multipart):
            from .files import mark_files

            rewind = mark_files(self)
        try:
            return (yield from self.attempt(read))
        except TangramError as error:
            failure = error
        from .retry import persist

        return (yield from persist(self, read, failure, rewind))

    def attempt(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        body = yield from self.stage("send", self._transmit())
        return (yield from self.stage("read", read(body)))

    def _transmit(self) -> Flow[Body]:
        transport, last = self.config.transport, self.last
        try:
            response = (yield from send_http(self)) if transport is None else (yield Ask(transport.send, Call(self)))
            if transport is not None and isinstance(response, Generator):
                response = yield from response
        except Exception as cause:  # noqa: BLE001 - a transport may raise anything
            error = transport_error(self, cause)
            if transport is not None and isinstance(cause, ConnectionError):
                from .retry import note_failure

                note_failure(last, cause)
            last.unsent = last.unsent or not isinstance(error, TransportError)  # its own error says what happened
            raise error from error.__cause__
        return (yield from receive(self, response))

    def _audit(self, error: BaseException | None) -> Flow[None]:
        if self.config.auditors and not isinstance(error, GeneratorExit):
            from .audit import describe

            event = describe(self, error)
            for record in self.config.auditors:
                yield Ask(record, event)

    def whole_input(self) -> dict[str, Any]:
        """Return the input with what options add, so that whoever confirms or audits a call sees all that it sends."""
        extras = {"$query": dict(self.config.extra_query), "$body": dict(self.config.extra_body)}
        return self.input | {name: members for name, members in extras.items() if members}

    def described_input(self) -> dict[str, Any]:
        return dict(replace_files(self.whole_input(), lambda file: {"file": file.name}))

    def redact(self, text: str) -> str:
        from .redact import redactor

        return redactor(self)(text)


def _no_files() -> bool:
    return True


class BaseClient:
    """What every client can do without the network. A client is safe for concurrent use."""

    def __init__(self, table: Table, driver: Driver, options: Options) -> None:
        self._table, self._driver = table, driver
        self._config = Config().derive(table, options)

    def with_options(self, **options: Unpack[Options]) -> Self:
        """Return a client that has this one's options and then the given ones, and shares its connections."""
        derived = object.__new__(type(self))
        # The resources that this client has cached hold its own options.
        vars(derived).update({name: value for name, value in vars(self).items() if not hasattr(type(self), name)})
        derived._config = self._config.derive(self._table, options)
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
        return decide(self._config.rules, self._table.resolve(ref))

    def list_actions(self) -> list[Binding]:
        """Return every binding, in the order of their keys. It sends nothing."""
        return [self._table.entry(key).binding for key in self._table.rows]

    def schemas_of(self, ref: str) -> tuple[Any, Any]:
        """Return self-contained JSON Schemas of an action's input, and of its JSON result or None."""
        from .contract import schemas_of

        return schemas_of(self._table, self._table.resolve(ref))

    def _begin(self, ref: str, given: CallInput) -> Exchange:
        return Exchange(self._table, self._config, self._table.resolve(ref), given)

    def _call(self, ref: str, given: CallInput) -> Flow[Result]:
        return self._begin(ref, given).run_plain(read_result)

    def _request(self, method: str, path: str, query: Query, body: object, content_type: str | None) -> Flow[Result]:
        from .raw import begin_request

        config = self._config.derive(self._table, {"content_type": content_type}) if content_type else self._config
        return begin_request(self._table, config, method, path, query, body).run_plain(read_result)


class BlockingClient(BaseClient):
    def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return run(self._begin(ref, input).run_plain(read_value), self._driver).value

    def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return run(self._call(ref, input), self._driver)

    def request(
        self, method: str, path: str, *, query: Query = None, body: object = None, content_type: str | None = None
    ) -> Result:
        """Send a request that the document lacks, with the client's base URL, credentials, retries and limits.

        The path lies below the base URL. A str, bytes or a file is sent as it is; any other body is
        encoded to suit content_type, by default as JSON.

        The policy applies. A request that may reach a declared action is decided as that action. Any
        other GET or HEAD is a read, and the rest need a pattern such as "POST /admin/*" that permits them.
        """
        return run(self._request(method, path, query, body, content_type), self._driver)

    def iter_items(self, ref: str, input: CallInput = None) -> Generator[Any, None, None]:
        """Yield the action's events if it streams, and else the items of all its pages."""
        from .items import Sink, iterate, walk

        return iterate(walk(self._begin(ref, input), Sink()), self._driver)

    def collect_items(self, ref: str, input: CallInput = None, *, limit: int) -> Result:
        """Return up to limit items as a JSON array. After a failure, the error's result has those so far."""
        from .items import collect

        return run(collect(self._begin(ref, input), limit), self._driver)

    def download_to(self, file: Writer, ref: str, input: CallInput = None) -> Result:
        """Like call_result, but stream a successful response's body to a binary file, whatever its size."""
        from .files import download

        return run(download(self._begin(ref, input), file), self._driver)

    def dry_run(self, ref: str, input: CallInput = None) -> Preview:
        """Validate a call, and return the policy's decision with the request. Nothing is sent, asked or audited."""
        from .dryrun import preview

        return run(preview(self._begin(ref, input)), self._driver)


class AwaitingClient(BaseClient):
    async def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return (await run_async(self._begin(ref, input).run_plain(read_value), self._driver)).value

    async def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return await run_async(self._call(ref, input), self._driver)

    async def request(
        self, method: str, path: str, *, query: Query = None, body: object = None, content_type: str | None = None
    ) -> Result:
        """Send a request that the document lacks, with the client's base URL, credentials, retries and limits.

        The path lies below the base URL. A str, bytes or a file is sent as it is; any other body is
        encoded to suit content_type, by default as JSON.

        The policy applies. A request that may reach a declared action is decided as that action. Any
        other GET or HEAD is a read, and the rest need a pattern such as "POST /admin/*" that permits them.
        """
        return await run_async(self._request(method, path, query, body, content_type), self._driver)

    def iter_items(self, ref: str, input: CallInput = None) -> AsyncGenerator[Any, None]:
        """Yield the action's events if it streams, and else the items of all its pages."""
        from .items import Sink, iterate_async, walk

        return iterate_async(walk(self._begin(ref, input), Sink()), self._driver)

    async def collect_items(self, ref: str, input: CallInput = None, *, limit: int) -> Result:
        """Return up to limit items as a JSON array. After a failure, the error's result has those so far."""
        from .items import collect

        return await run_async(collect(self._begin(ref, input), limit), self._driver)

    async def download_to(self, file: Writer, ref: str, input: CallInput = None) -> Result:
        """Like call_result, but stream a successful response's body to a binary file, whatever its size."""
        from .files import download

        return await run_async(download(self._begin(ref, input), file), self._driver)

    async def dry_run(self, ref: str, input: CallInput = None) -> Preview:
        """Validate a call, and return the policy's decision with the request. Nothing is sent, asked or audited."""
        from .dryrun import preview

        return await run_async(preview(self._begin(ref, input)), self._driver)
