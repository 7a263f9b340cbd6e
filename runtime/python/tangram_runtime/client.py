"""The one path of every call: resolve, validate, apply the policy, send within limits, decode, audit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeVar

from .errors import TangramError
from .http import send_http
from .input import Arguments, read_input, too_deep
from .options import Config, Options
from .policy import Decision, authorize, decide
from .response import Body, read_result, receive, transport_error
from .steps import Ask, Driver, Flow, run, run_async
from .transport import Call
from .value import replace_files

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from .binding import Binding, Entry
    from .limits import Limits
    from .result import Result
    from .table import Table

T = TypeVar("T")
CallInput = Mapping[str, Any] | str | bytes | None


class Exchange:
    """The state of one call."""

    arguments: Arguments  # what validation made of the input
    decision: Decision = "not_evaluated"
    deadline: float | None = None

    def __init__(self, table: Table, config: Config, entry: Entry, given: object, typed: bool = False) -> None:
        self.table, self.config, self.entry = table, config, entry
        self.action = entry.binding.action
        self.input, has_none = read_input(self, given)
        self.drops_none = typed and has_none  # in a typed method, None leaves out what cannot be null

    def run(self, read: Callable[[Body], Flow[T]]) -> Flow[T]:
        """Make the call, hand a successful response to read, and audit the outcome."""
        try:
            self._validate()
            self.decision = decide(self.config.rules, self.entry)
            if self.decision != "allow":
                yield from authorize(self)
            result = yield from read((yield from self._send()))
        except BaseException as error:
            yield from self._audit(error)
            raise
        if self.config.auditors:
            yield from self._audit(None)
        return result

    def _validate(self) -> None:
        if reason := self.table.api.blocked:
            raise TangramError("unsupported_requirement", reason, self.action)
        try:
            self.arguments = Arguments(self)
        except RecursionError:
            raise too_deep(self) from None

    def _send(self) -> Flow[Body]:
        transport, timeout = self.config.transport, self.config.limits.timeout
        if timeout:
            self.deadline = monotonic() + timeout
        try:
            response = (yield from send_http(self)) if transport is None else (yield Ask(transport.send, Call(self)))
        except Exception as cause:  # noqa: BLE001 - a transport may raise anything
            raise transport_error(self, cause)
        return (yield from receive(self, response))

    def _audit(self, error: BaseException | None) -> Flow[None]:
        if self.config.auditors and not isinstance(error, GeneratorExit):
            from .audit import describe

            event = describe(self, error)
            for record in self.config.auditors:
                yield Ask(record, event)

    def described_input(self) -> dict[str, Any]:
        return dict(replace_files(self.input, lambda file: {"file": file.name}))

    def redact(self, text: str) -> str:
        from .redact import redactor

        return redactor(self)(text)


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

    def _call(self, ref: str, given: CallInput) -> Flow[Result]:
        return Exchange(self._table, self._config, self._table.resolve(ref), given).run(read_result)


class BlockingClient(BaseClient):
    def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return self.call_result(ref, input).value

    def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return run(self._call(ref, input), self._driver)


class AwaitingClient(BaseClient):
    async def call(self, ref: str, input: CallInput = None) -> Any:
        """Call the action that ref names, with an input that is a mapping or the text of a JSON object.

        Returns the decoded JSON, the text, the bytes, or None for an empty body.
        """
        return (await self.call_result(ref, input)).value

    async def call_result(self, ref: str, input: CallInput = None) -> Result:
        """Like call, but return the status, the headers and the undecoded body too."""
        return await run_async(self._call(ref, input), self._driver)
