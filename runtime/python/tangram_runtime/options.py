"""A client's options: how they are checked, and the features that they turn on."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast

from .core.call import (
    Call,
    Config,
    Decision,
    Given,
    Limits,
    Request,
    Response,
    Rules,
    Source,
    Transport,
    clone,
    is_secret_header,
)
from .core.errors import bad_argument, did_you_mean, join_some
from .core.json import quote, value_at
from .core.policy import names_any
from .core.response_decode import Result
from .core.table import Api, Binding, Table
from .core.urls import CONTROL_FAULT, TOKEN_MARKS, Endpoint, has_control, header_key, is_token

if TYPE_CHECKING:
    from ssl import SSLContext

    from .feature.audit import AuditEvent
    from .feature.files import Folder
    from .feature.trace import Trace
    from .signer.oauth import OAuth, RefreshStore

Secret = str | Callable[[], str | Awaitable[str]]
"""A credential, or a function that gives it before each attempt."""
Middleware = Callable[[Request, Callable[[Request], Any]], Response | Awaitable[Response]]
"""Takes a request and the function that sends it, whose result is awaitable with an async client."""
FRAMING_HEADERS = (
    *("Host", "Connection", "Content-Length", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection"),
    *("Te", "Trailer", "Transfer-Encoding", "Upgrade"),
)
_PRESETS = ("effect:Stateless", "effect:Reversible", "effect:Irreversible")
_HEADER_OPTIONS = {"accept": "Accept", "idempotency_key": "Idempotency-Key"}


class _RuleOutcome(TypedDict, total=False):
    otherwise: Literal["deny", "confirm"]
    """What becomes of a call that breaks the rule. The default is "deny"."""


class Rule(_RuleOutcome):
    """Limits the inputs of some actions. It never allows one."""

    actions: str | Sequence[str]
    inputs: Mapping[str, object]
    """A JSON Schema for each input, or dotted path into one, that must be present and pass."""


class Policy:
    """Says which calls may be sent. With no arguments it allows reads only.

    An action is a generated constant, or a pattern over Resource.Action, an action id, a binding
    id, an operation id or "METHOD /path", after an optional "name:" of the API. A pattern is
    case-sensitive and * is its only wildcard. A route that no action has names raw requests.
    "effect:Reversible" and the like match the actions of one effect.

    Pins, rules and hidden fields add to those that a client has, and no later policy removes one.

    Args:
        allow: Mutations that may be sent.
        confirmed: Actions that need no further confirmation. This never allows.
        deny: Beats allow, and covers reads too.
        confirm: Asked about each allowed call that still needs confirmation; only True approves.
            It may be async with an async client.
        decide: Takes the place of the three lists, for a program that keeps its own grants. It is
            asked about the called binding, and about any other that the request could reach.
        pin: Inputs that have one value, which is filled in. An action that does not take them all is denied.
        unpinned: Actions that need not take every pin of this policy. Those that they take still hold.
        rules: Limits on inputs, such as {"actions": "Refunds.Create", "inputs": {"amount": {"maximum": 50}}}.
        hide: Fields, or dotted paths of fields, that no result shows at any depth.
    """

    __slots__ = ("allow", "confirm", "confirmed", "decide", "deny", "hide", "pin", "rules", "unpinned")

    def __init__(
        self,
        *,
        allow: Iterable[str] = (),
        confirmed: Iterable[str] = (),
        deny: Iterable[str] = (),
        confirm: Callable[[Call], bool | Awaitable[bool]] | None = None,
        decide: Callable[[Binding], Decision] | None = None,
        pin: Mapping[str, object] | None = None,
        unpinned: Iterable[str] = (),
        rules: Iterable[Rule] = (),
        hide: Iterable[str] = (),
    ) -> None:
        self.allow, self.confirmed, self.deny = _patterns(allow), _patterns(confirmed), _patterns(deny)
        self.confirm, self.decide = confirm, decide
        self.pin, self.unpinned, self.hide = dict(pin or {}), _patterns(unpinned), _patterns(hide)
        self.rules = (rules,) if isinstance(rules, Mapping) else tuple(rules)

    @classmethod
    def permit(cls, *actions: str) -> Policy:
        """Return the policy that allows and confirms the given actions, besides reads."""
        return cls(allow=actions, confirmed=actions)

    @classmethod
    def allow_all(cls) -> Policy:
        """Return the policy that allows and confirms everything."""
        return cls.permit("*")

    def __repr__(self) -> str:
        scope = "".join(f", {name}={value}" for name, value in _scope_of(self).items())
        return f"Policy(allow={self.allow}, confirmed={self.confirmed}, deny={self.deny}{scope})"


def _scope_of(policy: Policy) -> dict[str, Any]:
    """Return what a policy says about arguments and results, under the keys that a call table has for it."""
    return {name: value for name in ("pin", "unpinned", "rules", "hide") if (value := getattr(policy, name))}


def _patterns(actions: Iterable[str]) -> tuple[str, ...]:
    # A lone string is one pattern: as characters, "Orders.*" would hold a "*".
    return (actions,) if isinstance(actions, str) else tuple(actions)


class Options(TypedDict, total=False):
    """What a client and its with_options take. None leaves an option as it is, but lifts the timeout."""

    base_url: str | None
    """Replaces the API's server, and those of single operations on its host. A loopback URL replaces all."""
    trust_base_url: bool | None
    """False says that an agent chose the base URL, so the AWS_ variables do not sign for it."""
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
    """A connector's, such as its "tenant", or a signer's: AWS's "region", or the "session" that keeps cookies."""
    agent_view: bool | None
    """Trim the results of untyped calls as their x-tangram-agent-view says. Set it where an agent reads them."""
    policy: Policy | None
    """Replaces the policy of generation, or the read-only default. Pins, rules and hidden fields only add up."""
    limits: Limits | None
    """Replaces all the limits."""
    timeout: float | None
    """Seconds from sending to the end of the response."""
    retries: int | None
    """How often a call is sent again after a rate limit or, if that is safe, a transient fault. The default is 2."""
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
    wait_timeout: float | None
    """Seconds to wait for a long-running operation, from its first answer. The default is the document's, or 1800."""
    poll_interval: float | None
    """Seconds between polls, which otherwise grow from 0.5 to 15. A longer Retry-After beats it."""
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


def derive_config(base: Config, table: Table, options: Mapping[str, Any]) -> Config:
    """Return a copy of base that has the options too."""
    config = clone(base, level=base.level + 1)
    for name, value in options.items():
        if name not in Options.__annotations__:
            raise TypeError(f"{name!r} is not an option{did_you_mean(name, Options.__annotations__)}")
        if value is not None and name != "timeout":
            _set(config, table, name, value)
    if "timeout" in options:
        if not isinstance(options["timeout"], (int, float, type(None))):
            raise TypeError(f"a timeout is a number of seconds or None, not {type(options['timeout']).__name__}")
        config.limits = config.limits._replace(timeout=options["timeout"])
    if min(filter(None, config.limits), default=0) < 0:
        raise bad_argument(f"a limit is negative: {config.limits}")
    if config.retries < 0:
        raise bad_argument(f"the number of retries, {config.retries}, is negative")
    if config.backoff and not 0 < config.backoff[0] <= config.backoff[1]:
        raise bad_argument(f"a backoff must be a positive first wait and a longest one, unlike {config.backoff}")
    _check_secrets(config, table.api)
    _plug_in_features(config, table.api)
    return config


def _set(config: Config, table: Table, name: str, value: Any) -> None:
    if name == "base_url":
        config.base_url = _endpoint("the base URL", value)
    elif name == "server_urls":
        config.server_urls = {**config.server_urls, **_checked_server_urls(table, value)}
    elif name == "token":
        _give(config, "", value.strip() if isinstance(value, str) else value)
    elif name == "credentials":
        for scheme, secret in value.items():
            _give(config, scheme, secret)
    elif name == "oauth":
        _give(config, value.scheme, "", value._source)
    elif name == "checks":
        _check_patterns(table, value)
        config.checks = (*config.checks, *value.items())
    elif name == "settings":
        _check_settings(table.api, value)
        config.settings = {**config.settings, **value}
    elif name == "basic_auth":
        config.basic = Given(_basic(*value), None, "basic authentication", config.level)
    elif name == "policy":
        config.rules, config.has_policy = _rules_of(value, table), True
        if scope := _scope_of(value):
            add_scope(config, table, scope, is_new=True)
    elif name == "transport":
        config.transport, config.gateway = value, value if getattr(value, "_is_gateway", None) is True else None
        if not config.has_policy:  # a gateway decides all that was not denied at generation
            config.rules = Rules(allow=["*"], confirmed=["*"]) if config.gateway else None
    elif name == "headers" or name in _HEADER_OPTIONS:
        given = value if name == "headers" else {_HEADER_OPTIONS[name]: value}
        config.headers = {**config.headers, **{_header(key, text): text for key, text in given.items()}}
        config.header_levels = {**config.header_levels, **dict.fromkeys(map(header_key, given), config.level)}
    elif name in ("wait_timeout", "poll_interval") and not value > 0:
        raise bad_argument(f"{name} must be positive, not {value}")
    elif name in ("extra_query", "extra_body", "content_type"):
        from .feature.extras import set_extra

        set_extra(config, name, value)
    else:
        adds = name in ("audit", "on_response", "trace", "middleware")
        setattr(config, name, (*getattr(config, name), value) if adds else value)


def _plug_in_features(config: Config, api: Api) -> None:
    """Import the features that the options ask for, and put them into the path of a call."""
    config.in_place_of_call = config.after_validation = config.check_result = None
    config.open_body = config.public_addresses = None
    has_login = any("login" in scheme.signing for scheme in api.schemes.values())
    if has_login or config.has_sources or (config.env_credentials and api.has_oauth):
        from .signer.source import fetch_credentials

        config.before_render = config.before_render or fetch_credentials
    if not config.private_redirects:
        from .feature.addresses import public_addresses

        config.public_addresses = public_addresses
    if config.redact_answers:
        from .feature.redact import redacted_body

        config.open_body = redacted_body
    if config.audit:
        from .feature.audit import audit_call

        config.after_call = audit_call
    if config.trace:
        from .feature.trace import trace_stage

        config.around_stage = trace_stage
    if config.dry_run:
        from .feature.dryrun import fail_with_preview

        config.in_place_of_call = fail_with_preview
    if config.files is not None:
        from .feature.files import find_files

        config.before_validation = find_files
    if not config.validate or config.extra_query or config.extra_body or config.content_type:
        from .feature.extras import add_extras, with_extra_query

        config.after_validation, config.edit_query = add_extras, with_extra_query if config.extra_query else None
    if config.checks or config.check_responses:
        from .feature.checks import run_checks

        config.check_result = run_checks


def _rules_of(policy: Policy, table: Table) -> Rules:
    rules = Rules(**{name: _patterns(getattr(policy, name)) for name in ("allow", "confirmed", "deny")})
    rules.confirm, rules.decide = policy.confirm, policy.decide
    _check_patterns(table, dict.fromkeys(pattern for patterns in rules.lists.values() for pattern in patterns))
    for pattern in (*rules.lists["allow"], *rules.lists["confirmed"]):
        _check_renamed(table, pattern, gives=True)
    return rules


def add_scope(config: Config, table: Table, source: Mapping[str, Any], is_new: bool = False) -> None:
    """Put calls under one more scope. One that is new has not been held against the API at generation."""
    from .feature.scopes import with_scope

    config.scopes = with_scope(config, table, source, partial(_check_patterns, table) if is_new else None)
    if fields := config.scopes.each[-1].hide:
        from .feature.hidden import Hider, check_fields

        if is_new:
            check_fields(table, fields)
        config.hider = Hider([*(config.hider.fields if config.hider else ()), *fields])


def _check_patterns(table: Table, patterns: Iterable[str]) -> None:
    """Refuse a pattern that matches nothing: a misspelt deny would fail open."""
    source = table.api.name
    for pattern in patterns:
        _check_renamed(table, pattern)
        if pattern == "*" or pattern.removeprefix(source + ":") in _PRESETS:
            continue
        if names_any(pattern, source, _policy_names(table)):
            continue
        from .feature.raw import names_raw_requests

        if not names_raw_requests(pattern, table):
            hint = table.suggest(pattern) or did_you_mean(pattern, _PRESETS)
            raise bad_argument(f"the policy's pattern {quote(pattern)} matches no action of {source}{hint}")


def _check_renamed(table: Table, pattern: str, gives: bool = False) -> None:
    """Refuse a pattern that has lost an action by its renaming, and a wildcard that gives and has gained one."""
    for key, former in table.api.formerly.items():
        names = [*table.rows[key][:4], table.rows[key][5]] if key in table.rows else []
        was = [name.replace(key, former, 1) for name in names]
        matched, matches = (names_any(pattern, table.api.name, each) for each in (was, names))
        if gives and "*" in pattern and matches and not matched:
            widened = f"matches {key}, but did not when that was named {former}"
            raise bad_argument(f"the policy's pattern {quote(pattern)} {widened}; list the actions that you mean")
        if matched and not matches:
            renamed = f"matched {former}, which is now named {key}"
            raise bad_argument(f"the policy's pattern {quote(pattern)} {renamed}; use the present names")


def _policy_names(table: Table) -> list[str]:
    return [name for row in table.rows.values() for name in (*row[:4], row[5])]  # all but the bare action name


def _checked_server_urls(table: Table, urls: Mapping[str, str]) -> dict[str, Endpoint]:
    """Refuse an override that replaces nothing, since its calls would go to the real host."""
    overrides = {host.lower(): _endpoint("the URL for " + host, url) for host, url in urls.items()}
    hosts = {value_at(binding, ("server", "host"), "").lower() for binding in table.section("bindings").values()}
    declared = sorted(hosts - {""})
    for host in sorted(overrides.keys() - declared):
        message = f"no operation of {table.api.name} has a server of its own on {quote(host)}"
        raise bad_argument(f"{message}; such hosts are: {join_some(declared) or 'none'}")
    return overrides


def _check_settings(api: Api, settings: Mapping[str, str]) -> None:
    own = [value["name"] for value in api.connector.get("values", {}).values() if not value.get("secret")]
    names = sorted({*own, *(name for scheme in api.schemes.values() for name in scheme.signing.get("settings", ()))})
    for name in sorted(settings):
        if name not in names:
            known = join_some(names) or "none"
            raise bad_argument(f"{api.name} uses no setting {quote(name)}; its settings are: {known}")
        if not isinstance(settings[name], str):
            raise bad_argument(f"the setting {name} must be a string")


def _check_secrets(config: Config, api: Api) -> None:
    """Refuse a secret that would never be sent."""
    schemes = join_some(list(api.schemes)) or "none"
    if not config.credentials.keys() <= api.schemes.keys():
        message = f"{api.name} has no such security scheme as a credential was given for"
        raise bad_argument(f"{message}; its schemes are: {schemes}")
    if config.token and api.schemes and not any(scheme.token for scheme in api.schemes.values()):
        raise bad_argument(f"{api.name} takes no single token: give a credential for one of its schemes: {schemes}")
    if config.gateway:  # it beats the credentials of earlier options
        headers = [
            Given("set", None, "the header " + k, v) for k, v in config.header_levels.items() if is_secret_header(k)
        ]
        for given in (config.token, config.basic, *config.credentials.values(), *headers):
            if given and given.level == config.level:
                fault = f"a gateway calls with its own credentials, so {given.origin} would not be sent"
                raise bad_argument(fault + "; leave it out")


def _give(config: Config, scheme: str, secret: Secret, source: Source | None = None) -> None:
    """Replace what an earlier option gave for a scheme, or for the token if that is ""."""
    if callable(secret):
        from .signer.source import Callback

        source, secret = Callback(secret), ""
    elif hasattr(secret, "forget"):  # a source of a skill's own
        source, secret = cast("Source", secret), ""
    given = Given(secret, source, scheme or "the token", config.level)
    if not given and config.level > 1:
        config.empty = given
    config.has_sources = config.has_sources or source is not None
    if scheme:
        config.credentials = {**config.credentials, scheme: given}
    else:
        config.token = given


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
