"""The data that the stages of a call hand on, and the seams at which parts plug in."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from math import inf, isinf
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from .errors import NoBaseURLError
from .json import File, canonical, parse_plain, quote, replace_files, write_json
from .number import Exact, exact_number
from .request_style import Pairs
from .steps import Flow, T
from .table import Binding, BodySpec, Credential, Entry, Input, Scheme, Table
from .urls import Endpoint, cookie_octets

if TYPE_CHECKING:
    from ssl import SSLContext

Decision = Literal["allow", "deny", "confirmation_required", "not_evaluated"]
CHUNK = 1 << 16


class Limits(NamedTuple):
    """Bounds on a call. Uploads and downloads are streamed, and only the timeout bounds them."""

    url_bytes: int = 16 << 10
    header_bytes: int = 64 << 10
    """Each way, counting name + value + 4 for a header."""
    request_bytes: int = 32 << 20
    """Of body, files apart."""
    response_bytes: int = 64 << 20
    """Of body, after decompression."""
    depth: int = 256
    """Nested arrays and objects, each way."""
    timeout: float | None = 60
    """Seconds from sending to the end of the response. None or 0 sets no bound."""
    event_bytes: int = 16 << 20
    """Of one event or line of a stream."""


class Deadline:
    """It can move, so that a file or a stream is bounded by its silences and not its length."""

    streaming = False  # the body is the caller's now, and only the time spent reading it counts

    def __init__(self, span: float | None) -> None:
        self._span = span or inf
        self.restart()

    def restart(self) -> None:
        self._end = monotonic() + self._span

    def allows(self, wait: float) -> bool:
        return monotonic() + wait < self._end

    def left(self) -> float | None:
        """Return the seconds that remain, None if there is no bound, or raise TimeoutError."""
        if (left := self._end - monotonic()) <= 0:
            raise TimeoutError("the deadline passed")
        return None if left == inf else left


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


def header_bytes(headers: Mapping[str, str]) -> int:
    return len("".join([*headers, *headers.values()]).encode("utf-8", "replace")) + 4 * len(headers)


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


class Request:
    """One HTTP request, for a driver to send. A middleware may change it."""

    content: bytes | Callable[[Request], Iterator[bytes]] = b""
    """The body, or what streams it."""
    length: int | None = 0
    addresses: Sequence[str] = ()
    """If any, the only ones to dial: a name may resolve differently the second time."""
    cross_origin = False
    """A redirect has left the API's origin, so nothing of the caller's may be added."""
    socket = ""
    """If set, the path of the Unix socket to dial instead."""
    binding: Binding | None = None
    """That of the call which the request serves. None if it only asks a gateway for its state."""
    purpose: Literal["call", "redirect", "token"] = "call"
    attempt = 0
    """Of the call, from 1. It is 0 for a token, which calls share."""

    def __init__(self, config: Config, deadline: Deadline, method: str, origin: str, target: str) -> None:
        self.method, self.origin, self.target, self.deadline = method, origin, target, deadline
        self.headers: dict[str, str] = {}
        self.use_proxy, self.tls = config.proxy, config.tls

    @property
    def url(self) -> str:
        return self.origin + self.target

    @property
    def action(self) -> str:
        """Resource.Action, or "" without a binding."""
        return self.binding.action if self.binding else ""

    def chunks(self) -> Iterator[bytes]:
        """Read the body."""
        return filter(None, [self.content] if isinstance(self.content, bytes) else self.content(self))


class NotConnected(ConnectionError):
    """No connection was made, so the server cannot have seen the request."""


class Attempt:
    """What is known of one sending."""

    status = 0  # without a response
    headers: Mapping[str, str] = Headers()
    final = False  # the transport wants no retry
    unsent = False  # the server cannot have seen it
    lapsed = False  # the server has refused a session that a new login may replace
    transient = False  # the connection failed in a way that waiting could fix

    def __init__(self, number: int, renewed: bool = False) -> None:
        self.number = number
        self.renewed = renewed  # this or an earlier attempt followed a rejected token


class Rules:
    """A policy, as it stood when a client took it. A list that it lacks is the one in the table."""

    confirm: Callable[[Call], object] | None = None
    decide: Callable[[Binding], Decision] | None = None

    def __init__(self, **lists: Sequence[str]) -> None:
        self.lists = lists
        self.grants: dict[str, Mapping[str, bool]] = {}  # by binding, which of the lists name it


class Verdict(NamedTuple):
    """What the policy says of a call."""

    decision: Decision
    entry: Entry  # whose decision it is: the call's own, or that of an action whose path its arguments spell
    by_scope: str = ""  # see PolicyError
    reason: str = ""  # if a scope has decided


class Scopes(Protocol):
    """Enforces what policies say about arguments."""

    @property
    def each(self) -> Sequence[Any]:
        """The scopes, oldest first."""
        ...

    def fill(self, x: Exchange, /) -> None:
        """Give the pinned inputs their values."""

    def admits(self, entry: Entry, /) -> bool:
        """Report whether an action is inside every scope."""
        ...

    def judge(self, x: Exchange, others: Sequence[Entry], /) -> Verdict | None:
        """Return the strictest objection to a call's arguments, as its own action and as the others they may reach."""

    def judge_input(self, x: Exchange, /) -> Verdict | None:
        """Return what denies a call whose input is not valid, however that were mended."""

    def judge_link(self, x: Exchange, method: str, url: str, /) -> str:
        """Say what is wrong with a redirect or a link, as in "leads to ...", if anything is."""
        ...

    def describe(self, x: Exchange, /) -> tuple[dict[str, Any], list[Any]]:
        """Return the pins and the rules that are in force for a call."""
        ...


class Given(NamedTuple):
    """A credential's value, or the source that gives it. It is false if it has neither."""

    value: str = ""
    source: Source | None = None
    origin: str = ""  # the option or the variable that gave it
    level: int = 0  # 0 for the environment, 1 for a client, and one more for each derived client

    def __bool__(self) -> bool:
        return bool(self.value or self.source)


UNSET = Given()


class Fetched(NamedTuple):
    """A secret that a source gave to a call."""

    scheme: Scheme
    value: str
    source: Source
    attempt: int


class Config:
    """Checked options. A derived client has a copy, so an option replaces a collection and never changes it."""

    base_url: Endpoint | None = None
    server_urls: Mapping[str, Endpoint] = {}
    level = 0  # how many sets of options there have been
    token = basic = UNSET
    empty: Given | None = None  # the last empty secret that a derived client gave
    credentials: Mapping[str, Given] = {}
    headers: Mapping[str, str] = {}
    header_levels: Mapping[str, int] = {}  # a header that the program sets may be a credential
    default_headers: Callable[[], Mapping[str, str]] = dict  # those of the caller's own HTTP client
    has_sources = env_credentials = False
    rules: Rules | None = None  # None: the policy in the table
    scopes: Scopes | None = None  # the table's and those of every policy so far, if there are any
    hider: Any = None  # keeps the fields that those hide out of answers
    limits = Limits()
    retries = 2
    backoff: tuple[float, float] | None = None  # None: the table's, or the default
    transport: Transport | None = None
    proxy = private_redirects = validate = trust_base_url = True
    tls: SSLContext | None = None
    error_bodies: bool | None = None  # None: by the table's origin
    server_error_bodies = False
    on_response: Sequence[Callable[[int, Mapping[str, str]], object]] = ()
    middleware: Sequence[Callable[[Request, Callable[[Request], Any]], object]] = ()
    extra_query: Mapping[str, list[str]] = {}
    extra_body: Mapping[str, Any] = {}

    # The options that only parts and features read.
    settings: Mapping[str, str] = {}
    checks: Sequence[tuple[str, Callable[[Any], object]]] = ()
    principal = ("local-user", "local-user")
    audit: Sequence[Callable[[Any], object]] = ()
    trace: Sequence[Callable[[Any], object]] = ()
    content_type = approval = ""
    wait_timeout = poll_interval = 0.0
    agent_view = check_responses = dry_run = has_policy = redact_answers = False
    files: Any = None
    refresh_store: Any = None
    gateway: Any = None  # the transport, if it is one

    # What features put into the path of a call.
    around_stage: Callable[[Exchange, str, Flow[Any]], Flow[Any]] | None = None  # "" names the whole call
    in_place_of_call: Callable[[Exchange], Flow[Any]] | None = None
    before_validation: Callable[[Exchange], None] | None = None
    after_validation: Callable[[Exchange], None] | None = None
    before_render: Callable[[Exchange], Flow[None]] | None = None  # on each attempt
    edit_query: Callable[[Exchange, str], str] | None = None
    public_addresses: Callable[[Exchange, str], Flow[list[str]]] | None = None  # of a host that a redirect leads to
    open_body: Callable[[Exchange, Response], Any] | None = None
    take_raw: Callable[[Any], Flow[Any]] | None = None  # in place of what reads the response of a plain call
    check_result: Callable[[Any, str, bytes, object], Flow[None]] | None = None
    after_call: Callable[[Exchange, BaseException | None], Flow[None]] | None = None

    def __init__(
        self,
        driver: Driver,
        parts: Callable[[str], Any],
        simplify: Callable[[Any], Any],
        reached: Callable[[Exchange, str, str, str | None], list[Entry]],
        redactor: Callable[[Iterable[str], int], Callable[[str], str]],
    ) -> None:
        self.redactor = redactor  # makes what removes the secrets of at least some length from a text
        self.reached = reached  # searches the whole table for the other bindings that a request may reach
        self.driver, self.simplify = driver, simplify  # see Encoder
        self.parts = parts  # finds one by its name, such as "codec/form"
        self.env_sources: dict[str, Source] = {}  # those that the environment names, shared with derived clients
        self.jars: dict[tuple[str, ...], Any] = {}  # of cookies, likewise


def clone(original: T, **changes: object) -> T:
    """Return a shallow copy with some attributes changed."""
    copy = object.__new__(type(original))
    vars(copy).update(vars(original), **changes)
    return copy


class Arguments(NamedTuple):
    """A call's valid inputs, ready to render."""

    parameters: Sequence[tuple[Input, Any]] = ()  # in the table's order
    body: Any = None
    has_body: bool = False
    body_spec: BodySpec | None = None  # how the body is sent, which an option may change


class Exchange:
    """The state of one call."""

    arguments = Arguments()
    decision: Decision = "not_evaluated"
    deadline = Deadline(None)
    drops_none = False  # in a typed method, None leaves out what cannot be null
    key = ""  # for the operation's idempotency header
    link = ""  # to the next page
    locate: Callable[[Exchange, Draft], None] | None = None  # writes the URL of that link, in place of the entry's
    url = ""  # where the last request went; a link is relative to it
    masked = False  # a dry run, which renders a stand-in for each credential
    is_plain = False  # it has one response, which the program may take unread
    broken_rules: Sequence[str] = ()  # those that ask for confirmation, in plain words
    fetched: Sequence[Fetched] = ()
    stages: Sequence[Any] = ()  # for a trace

    def __init__(self, table: Table, config: Config, entry: Entry) -> None:
        self.table, self.config, self.entry = table, config, entry
        self.action, self.last = entry.binding.action, Attempt(0)
        self.input: dict[str, Any] = {}


def stage(x: Exchange, name: str, flow: Flow[T]) -> Flow[T]:
    return x.config.around_stage(x, name, flow) if x.config.around_stage else flow


def choose_endpoint(x: Exchange, has_secrets: bool) -> Endpoint:
    """Return where a call goes. Secrets go unencrypted only to loopback, or to a URL that the caller gave."""
    server, base = x.entry.server, x.config.base_url
    if override := x.config.server_urls.get(server.host):
        return override
    if base and (not server.host or base.loopback):
        return Endpoint(base.origin + base.path + server.suffix) if server.suffix else base
    if server.endpoint and (not has_secrets or server.endpoint.safe_for_secrets):
        return server.endpoint
    reason = "the API names no server"
    if server.endpoint:
        reason = f"credentials go to {server.endpoint.origin} unencrypted only if it is given as one"
    elif server.url:
        reason = f"its server {quote(server.url)} is relative or a placeholder"
    remedy = f"set one with server_urls={{{quote(server.host)}: url}}" if server.host else "set one with base_url"
    raise NoBaseURLError("invalid_arguments", "a base URL is needed, because " + reason, x.action, remedy)


def whole_input(x: Exchange, describe: Callable[[File], object] = lambda file: {"file": file.name}) -> Any:
    """Return the input with what options add, so that whoever confirms or audits a call sees all that it sends."""
    extras = {"$query": dict(x.config.extra_query), "$body": dict(x.config.extra_body)}
    return replace_files(x.input | {name: members for name, members in extras.items() if members}, describe)


def hash_arguments(arguments: dict[str, Any]) -> str:
    from hashlib import sha256

    return "sha256:" + sha256(canonical(arguments, _hashed_number).encode("utf-8", "replace")).hexdigest()


def _hashed_number(number: Any) -> str:
    """Write a number as RFC 8785 does, but keep every digit of an integer, or of what no double can hold."""
    text = repr(number)
    if text.removeprefix("-").isdigit() and text != "-0":
        return text
    double = float(text)
    if isinf(double):
        return exact_number(number)
    if double and not 1e-6 <= abs(double) < 1e21:
        return repr(double).replace("e-0", "e-")
    return str(Exact(double))


def is_secret_header(name: str) -> bool:
    """Guess whether a header that the program set holds a credential."""
    name, words = name.lower(), ("auth", "cookie", "key", "token", "secret", "password", "session", "signature")
    return "idempotency" not in name and any(word in name for word in words)


class Call:
    """A binding with its validated input. It holds no credential that can be read."""

    __slots__ = ("_x", "attempt", "binding", "link")

    def __init__(self, exchange: Exchange, link: str = "") -> None:
        self._x = exchange
        self.binding = exchange.entry.binding
        self.attempt = exchange.last.number
        """From 1."""
        self.link = link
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
        return write_json(whole_input(self._x))

    @property
    def input_hash(self) -> str:
        """The hash of the input that audit events hold."""
        return hash_arguments(whole_input(self._x))

    @property
    def broken_rules(self) -> list[str]:
        """In plain words, the policy's rules for which the call needs confirmation."""
        return list(self._x.broken_rules)

    @property
    def files(self) -> list[File]:
        """The uploads, in the order that the input names them."""
        files: list[File] = []
        whole_input(self._x, files.append)
        return files

    @property
    def headers(self) -> dict[str, str]:
        """The headers that the program set with options, other than credentials."""
        return {name: value for name, value in self._x.config.headers.items() if not is_secret_header(name)}


class Draft(Request):
    """An HTTP request in the making."""

    raw_query = ""  # from an input that is the whole query
    content_type = ""  # that the caller chose
    has_secrets = False
    signers: Sequence[tuple[Signer, str]] = ()  # each with its secret
    credential_headers: Sequence[str] = ()  # set by credentials that were given more directly than the program's
    parts: Sequence[tuple[str, str, str, str]] = ()  # of a multipart body: name, media type, text and file name

    def __init__(self, x: Exchange) -> None:
        super().__init__(x.config, x.deadline, "GET" if x.link else x.entry.binding.method, "", "")
        self.binding, self.attempt = x.entry.binding, x.last.number
        self.variables: dict[str, str] = {}  # of the path
        self.query, self.cookies = Pairs(), Pairs(values=cookie_octets)
        self.secret_query: list[tuple[str, str]] = []  # the credentials in query, which a redirect treats apart
        self.headers = dict(x.entry.headers)
        self.body, self.has_body = x.arguments.body, x.arguments.has_body and not x.link


class Codec:
    """Turns a value into a body and back. It is found by the body's encoding: codec/form is in codec/form.py."""

    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        """Write draft.body as the draft's content, and set its length and Content-Type."""

    def decode(self, x: Exchange, text: bytes) -> bytes | None:
        """Return an answer as JSON, or None if it is not in this encoding."""


class Signer:
    """Adds credentials to a request. It is found by a scheme's signer: signer/hmac is in signer/hmac.py."""

    def prepare(self, x: Exchange, draft: Draft) -> None:
        """Change a request before its body and its URL are written."""

    def sign(self, request: Request, secret: str) -> None:
        """Sign a finished request. It is called for every attempt, and never for another origin than the API's."""

    def hear(self, request: Request, response: Response) -> None:
        """See the headers of the response to a request that it has signed."""

    def secrets(self, x: Exchange) -> Iterable[str]:
        """Return what must stay out of errors, besides the secret itself."""
        return ()


class Source(Protocol):
    """Stands in a credential's place, and fetches it when a request needs it."""

    def get(self, x: Exchange, scheme: Scheme, credential: Credential, /) -> Flow[str]: ...

    def forget(self, secret: str, /) -> bool:
        """Drop a secret that the server has rejected, and report whether another can be had."""
        ...

    def secrets(self) -> Iterable[str]:
        """Return what else must stay out of errors."""
        ...


class Transport(Protocol):
    """Replaces HTTP. A TangramError that it raises reaches the caller unchanged, any other as a TransportError.

    A ConnectionError is retried as HTTP's would be. A transport that serves every client returns a flow.
    """

    def send(self, call: Call, /) -> Response | Awaitable[Response] | Flow[Response]: ...


class Driver(Protocol):
    """The network."""

    def send(self, request: Request) -> Response | Awaitable[Response]:
        """Send one request as it is: no redirect is followed, and the body is neither read nor unpacked."""
        ...

    def resolve(self, host: str) -> list[str] | Awaitable[list[str]]:
        """Return the addresses of a host."""
        ...

    def sleep(self, seconds: float) -> Awaitable[None] | None: ...

    def spawn(self, flow: Flow[None]) -> Awaitable[None] | None:
        """Run a flow beside the caller's, so that it outlives a caller that gives up."""
