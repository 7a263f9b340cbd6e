"""A client's options."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

from .credentials import UNSET, Given, check_secrets
from .errors import bad_argument
from .escape import CONTROL_FAULT, FRAMING_HEADERS, TOKEN_MARKS, has_control, header_key, is_token
from .hosts import Endpoint, check_server_urls
from .limits import Limits
from .policy import Policy, Rules

if TYPE_CHECKING:
    from ssl import SSLContext

    from .audit import AuditEvent
    from .files import Folder
    from .gateway import Gateway
    from .http import Middleware
    from .oauth import OAuth, RefreshStore
    from .response import Body
    from .result import Result
    from .sources import Source
    from .steps import Flow
    from .table import Table
    from .trace import Trace
    from .transport import Transport

Secret = str | Callable[[], str | Awaitable[str]]
"""A credential, or a function that gives it before each attempt."""


class Options(TypedDict, total=False):
    """What a client and its with_options take. None leaves an option as it is, but lifts the timeout."""

    base_url: str | None
    """Replaces the API's server, and those of single operations on its host. A loopback URL replaces all."""
    server_urls: Mapping[str, str] | None
    """By host, replaces the server of the operations that declare one of their own there."""
    token: Secret | None
    """The API's one token: that of its only scheme, or else of those that take it in a header."""
    credentials: Mapping[str, Secret] | None
    """Secrets by security scheme; for a basic scheme, "user:password"."""
    basic_auth: tuple[str, str] | None
    """The user and password of the API's basic schemes. If it declares none, they go with every call."""
    oauth: OAuth | None
    """Gets access tokens when they are needed."""
    env_credentials: bool | None
    """Read credentials from the environment, such as TANGRAM_SHOP_TOKEN. One that an option gives beats them."""
    refresh_store: RefreshStore | None
    """For a command whose refresh token is in the environment, where it cannot be replaced. It may block."""
    redact_answers: bool | None
    """Remove the caller's own credentials from successful answers too. Set it where an agent reads them."""
    settings: Mapping[str, str] | None
    """A connector's settings, such as its "tenant". Its secrets are credentials."""
    agent_view: bool | None
    """Trim the results of untyped calls as their x-tangram-agent-view says. Set it where an agent reads them."""
    policy: Policy | None
    """Replaces the policy, which is otherwise the one given at generation, or read-only."""
    limits: Limits | None
    """Replaces all the limits."""
    timeout: float | None
    """Seconds from sending to the end of the response."""
    retries: int | None
    """How often a call is sent again after a rate limit or, if that is safe, a passing fault. The default is 2."""
    backoff: tuple[float, float] | None
    """The first wait between attempts in seconds, and the most that it doubles to. The default is (0.5, 8)."""
    files: Folder | None
    """The folder in which an input's {"file": name} is found. No name or link leads outside it. Or Gateway.file."""
    headers: Mapping[str, str] | None
    """Adds request headers. Each replaces an input of the same name, or a credential given less directly."""
    accept: str | None
    """Asks for another media type than the one that the operation declares."""
    idempotency_key: str | None
    """Sets the header that the operation declares for the key, or else Idempotency-Key."""
    validate: bool | None
    """False sends an input that its schemas refuse. Names, path values and limits are still checked."""
    extra_query: Mapping[str, object] | None
    """Adds or replaces query parameters, unchecked. A list repeats one, and None leaves it out."""
    extra_body: Mapping[str, object] | None
    """Adds or replaces top-level fields of the body, unchecked. A GET that declares none stays without."""
    content_type: str | None
    """Sends the body as another media type. An object is encoded to suit it: as JSON, a form or multipart parts."""
    transport: Transport | None
    """Replaces HTTP. Validation, the policy, limits on the response and audit still apply."""
    approval: str | None
    """Sends a call through a gateway again, under the PolicyError.approval that it was refused with."""
    proxy: bool | None
    """Whether HTTPS_PROXY, HTTP_PROXY and NO_PROXY are honoured."""
    tls: SSLContext | None
    """Private certificate authorities or a client certificate. Connections are pooled for each context."""
    private_redirects: bool | None
    """False refuses a redirect to another origin whose address is not public. Set it where an agent calls."""
    error_bodies: bool | None
    """Whether an APIError's message quotes a 4xx body and a 404's URL. It does, except for a manifest package."""
    server_error_bodies: bool | None
    """Quote a 5xx body too. It may hold a stack trace, so this is for a message that a person reads."""
    check_responses: bool | None
    """Check each successful JSON response against its schema. A mismatch is a DecodeError with the result."""
    audit: Callable[[AuditEvent], object] | None
    """Adds a function that receives one event for each call, refused or not. See AuditLog."""
    principal: tuple[str, str] | None
    """The caller's id and kind in audit events. Both default to "local-user"."""
    on_response: Callable[[int, Mapping[str, str]], object] | None
    """Adds a function that sees the status and headers of each attempt's response, success or not."""
    trace: Callable[[Trace], object] | None
    """Adds a function that receives the stages of each call, and of each page, when it ends."""
    middleware: Middleware | None
    """Adds a function around each HTTP request, inside those added before. It sees credentials."""
    checks: Mapping[str, Callable[[Result], object]] | None
    """Adds, by action or pattern, tests that results must pass. One fails by raising or by returning False."""
    dry_run: bool | None
    """Each call sends nothing, and raises a DryRunError with its preview."""


_LISTS = {"audit": "auditors", "on_response": "observers", "trace": "tracers", "middleware": "middleware"}
_HEADER_OPTIONS = {"accept": "Accept", "idempotency_key": "Idempotency-Key"}


class Config:
    """Checked options. A derived client has a copy, so an option replaces a collection and never changes it."""

    base_url: Endpoint | None = None
    server_urls: Mapping[str, Endpoint] = {}
    level = 0  # how many sets of options there have been
    token = basic = UNSET
    credentials: Mapping[str, Given] = {}
    header_levels: Mapping[str, int] = {}  # a header that the program sets may be a credential
    has_sources = False
    refresh_store: RefreshStore | None = None
    redact_answers = False
    env_credentials = False
    settings: Mapping[str, str] = {}
    agent_view = False
    rules: Rules | None = None  # None: the policy in the table
    limits = Limits()
    headers: Mapping[str, str] = {}
    default_headers: Callable[[], Mapping[str, str]] = dict  # those of the caller's own HTTP client
    transport: Transport | None = None
    gateway: Gateway | None = None  # the transport, if it is one
    approval = ""
    has_policy = False
    proxy = True
    tls: SSLContext | None = None
    private_redirects = True
    error_bodies: bool | None = None  # None: by the table's origin
    server_error_bodies = False
    check_responses = False
    auditors: Sequence[Callable[[AuditEvent], object]] = ()
    principal = ("local-user", "local-user")
    observers: Sequence[Callable[[int, Mapping[str, str]], object]] = ()
    env_sources: dict[str, Source]  # OAuth clients that the environment names, shared with derived clients
    retries = 2
    backoff: tuple[float, float] | None = None  # None: the table's, or the default
    files: Folder | None = None
    tracers: Sequence[Callable[[Trace], object]] = ()
    middleware: Sequence[Middleware] = ()
    checks: Sequence[tuple[str, Callable[[Result], object]]] = ()
    dry_run = False
    validate = True
    extra_query: Mapping[str, list[str]] = {}
    extra_body: Mapping[str, Any] = {}
    content_type = ""
    has_extras = False  # one of the four above is set
    take_raw: Callable[[Body], Flow[Any]] | None = None  # in place of what reads the response of a plain call

    def __init__(self) -> None:
        self.env_sources = {}

    def derive(self, table: Table, options: Mapping[str, Any]) -> Config:
        for name in options.keys() - Options.__annotations__.keys():
            from .suggest import did_you_mean

            raise TypeError(f"{name!r} is not an option{did_you_mean(name, Options.__annotations__)}")
        config = Config()
        vars(config).update(vars(self), level=self.level + 1)
        for name, value in options.items():
            if value is not None and name != "timeout":
                config._set(table, name, value)
        if "timeout" in options:
            config.limits = config.limits._replace(timeout=options["timeout"])
        if min(filter(None, config.limits), default=0) < 0:
            raise bad_argument(f"a limit is negative: {config.limits}")
        if config.retries < 0:
            raise bad_argument(f"the number of retries, {config.retries}, is negative")
        if config.backoff and not 0 < config.backoff[0] <= config.backoff[1]:
            raise bad_argument(f"a backoff must be a positive first wait and a longest one, unlike {config.backoff}")
        config.has_extras = not config.validate or any((config.extra_query, config.extra_body, config.content_type))
        check_secrets(config, table.api)
        return config

    def _set(self, table: Table, name: str, value: Any) -> None:
        if name == "base_url":
            self.base_url = _endpoint("the base URL", value)
        elif name == "server_urls":
            added = {host.lower(): _endpoint("the URL for " + host, url) for host, url in value.items()}
            check_server_urls(table, added)
            self.server_urls = {**self.server_urls, **added}
        elif name == "token":
            self._give("", value.strip() if isinstance(value, str) else value)
        elif name == "credentials":
            for scheme, secret in value.items():
                self._give(scheme, secret)
        elif name == "oauth":
            self._give(value.scheme, "", value._source)
        elif name == "checks":
            Rules(Policy(deny=value), table)  # refuses a pattern that matches nothing
            self.checks = (*self.checks, *value.items())
        elif name == "settings":
            from .connector import check_settings

            check_settings(table.api, value)
            self.settings = {**self.settings, **value}
        elif name == "basic_auth":
            self.basic = Given(_basic(*value), None, "basic authentication", self.level)
        elif name == "policy":
            self.rules, self.has_policy = Rules(value, table), True
        elif name == "transport":
            self.transport, self.gateway = value, value if getattr(value, "_is_gateway", None) is True else None
            if not self.has_policy:
                self.rules = self.gateway._deferral(table) if self.gateway else None
        elif name == "headers" or name in _HEADER_OPTIONS:
            given = value if name == "headers" else {_HEADER_OPTIONS[name]: value}
            self.headers = {**self.headers, **{_header(key, text): text for key, text in given.items()}}
            self.header_levels = {**self.header_levels, **dict.fromkeys(map(header_key, given), self.level)}
        elif name in ("extra_query", "extra_body", "content_type"):
            self._set_extra(name, value)
        elif name in _LISTS:
            setattr(self, _LISTS[name], (*getattr(self, _LISTS[name]), value))
        else:
            setattr(self, name, value)

    def _set_extra(self, name: str, value: object) -> None:
        from .extras import checked_fields, checked_media_type, query_texts

        if name == "content_type":
            self.content_type = checked_media_type(value)
        elif name == "extra_body":
            self.extra_body = {**self.extra_body, **checked_fields(name, value, self.limits.depth)}
        else:
            fields = checked_fields(name, value, self.limits.depth)
            self.extra_query = {**self.extra_query, **query_texts(name, fields, self.limits.depth)}

    def _give(self, scheme: str, secret: Secret, source: Source | None = None) -> None:
        """Replace what an earlier option gave for a scheme, or for the token if that is ""."""
        if callable(secret):
            from .sources import Callback

            source, secret = Callback(secret), ""
        given = Given(secret, source, scheme or "the token", self.level)
        self.has_sources = self.has_sources or source is not None
        if scheme:
            self.credentials = {**self.credentials, scheme: given}
        else:
            self.token = given


def _endpoint(what: str, url: object) -> Endpoint:
    try:
        return Endpoint(str(url))
    except ValueError as fault:
        raise bad_argument(f"{what} {fault}") from None


def _basic(user: str, password: str) -> str:
    if ":" in user:
        raise bad_argument("the user name for basic authentication cannot hold a colon")
    return f"{user}:{password}"


def _header(name: str, value: object) -> str:
    """Return the key of a header that may be set."""
    key = header_key(name)
    if not is_token(name):
        raise bad_argument("a header name may hold only letters, digits and " + TOKEN_MARKS)
    if key in FRAMING_HEADERS:
        raise bad_argument(f"the header {key} belongs to the connection and cannot be set")
    if not isinstance(value, str) or has_control(value):
        raise bad_argument(f"the value of the header {key} must be a string, and {CONTROL_FAULT}")
    return key
