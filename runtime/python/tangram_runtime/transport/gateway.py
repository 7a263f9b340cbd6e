"""The transport to a gateway, which holds the credentials and has the last word on each call."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime, timezone
from functools import partial
from io import BytesIO
from time import monotonic
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, overload
from urllib.parse import parse_qs, unquote

from ..client import AwaitingClient, BaseClient, BlockingClient
from ..codec.file import file_fault, mark_files, stream_pieces
from ..core.call import Call, Draft, Exchange, Limits, Request, Response, is_secret_header
from ..core.errors import Failure, TransportError, bad_argument, invalid
from ..core.json import File, replace_files, write_json
from ..core.request import render_body
from ..core.response import transport_error
from ..core.schema_input import bad_body
from ..core.steps import Flow, run, run_async
from ..core.table import BodySpec
from ..core.urls import strictly
from .gateway_http import LONG_POLL, Link, Refusal, ask, not_a_gateway, read_envelope, send_to_gateway

if TYPE_CHECKING:
    from ..feature.dryrun import Preview

_LONGEST_THROTTLE = 120  # seconds


class Access(NamedTuple):
    """What a gateway lets a client do."""

    subject: str
    expires: datetime
    """When the token does."""
    limits: Limits
    """The lower of the client's and the gateway's."""
    upload_bytes: int
    connection: str
    rate: str
    """Such as "60/minute", and empty without a limit."""
    decisions: Mapping[str, str]
    """Of the actions that are not denied."""


class GatewayEvent(NamedTuple):
    """A webhook delivery that a gateway has verified and stored."""

    cursor: str
    """Reading from it gives the events after this one."""
    type: str
    received_at: datetime
    payload: Any
    webhook: str = ""
    """Its name in the API, which webhooks.parse takes; empty if the API declares none that fits."""
    repeat: bool = False
    """An earlier delivery had the same body, and the sender signs no id, so it may be a replay."""


class Gateway:
    """Give it to a client as its transport. Without a policy of its own, that client defers to the gateway's.

    Args:
        address: unix:PATH, HOST:PORT or a URL. The default is TANGRAM_GATEWAY.
        token: The default is TANGRAM_GATEWAY_TOKEN. If either is missing this raises: no call is sent directly.
        connection: Needed only if the token has several connections to the API.
        approval_wait: How many seconds a call waits for the approval that it needs. The timeout does not count them.
        on_approval: Is given the id that the operator must approve, before the wait.
    """

    _is_gateway = True

    def __init__(
        self,
        address: str | None = None,
        token: str | None = None,
        *,
        connection: str = "",
        approval_wait: float = 0,
        on_approval: Callable[[str], object] | None = None,
    ) -> None:
        self._link = Link(_or_variable(address, "TANGRAM_GATEWAY"), _or_variable(token, "TANGRAM_GATEWAY_TOKEN"))
        self.connection, self._approval_wait, self._on_approval = connection, approval_wait, on_approval

    @staticmethod
    def file(path: str, content_type: str = "") -> File:
        """Return the upload that the gateway reads from the folder it grants the caller."""
        return File(_HeldByGateway(), path, content_type)

    @overload
    def access(self, client: BlockingClient) -> Access: ...
    @overload
    def access(self, client: AwaitingClient) -> Awaitable[Access]: ...
    def access(self, client: BlockingClient | AwaitingClient) -> Any:
        """Ask what the token may do with the client's API, and under which limits."""
        return _drive(_read_access(self, client), client)

    @overload
    def events(self, client: BlockingClient, cursor: str = "", wait: float = ...) -> Sequence[GatewayEvent]: ...
    @overload
    def events(
        self, client: AwaitingClient, cursor: str = "", wait: float = ...
    ) -> Awaitable[Sequence[GatewayEvent]]: ...
    def events(self, client: BlockingClient | AwaitingClient, cursor: str = "", wait: float = LONG_POLL) -> Any:
        """Return the API's next webhook events after cursor, or its oldest. It waits a while if there are none."""
        return _drive(_read_events(self, client, cursor, wait), client)

    def send(self, call: Call, /) -> Flow[Response]:
        """Repeat a call only after a refusal, of which the upstream has seen nothing."""
        x = call._x
        invocation, rewind, waits, throttled = _Invocation(self, x), mark_files(x), self._approval_wait > 0, 0
        while True:
            try:
                return (yield from invocation.invoke())
            except Refusal as raised:
                refusal, x.last.unsent = raised, True
            if refusal.approval and waits and rewind():
                invocation.members["approval"], waits = refusal.approval, False
                yield from self._await_decision(x, refusal.approval)
            elif _may_wait(x, refusal, throttled) and rewind():
                throttled += 1
                yield partial(x.config.driver.sleep, refusal.retry_after)
            else:
                raise _refused(x, refusal)

    def _await_decision(self, x: Exchange, approval: str) -> Flow[None]:
        """Return once the approval is no longer pending, or time is up. Sending again tells which."""
        if self._on_approval:
            yield partial(self._on_approval, approval)
        path, end, state = "/v1/approvals/" + strictly(approval), monotonic() + self._approval_wait, "pending"
        try:
            while state == "pending" and (left := end - monotonic()) > 0:
                state = (yield from self._link.get(x.config, path, {}, min(left, LONG_POLL)))["state"]
        except Refusal as refusal:
            raise _refused(x, refusal) from None
        x.deadline.restart()

    def _preview(self, x: Exchange) -> Flow[Preview]:
        """Let the gateway render a dry run, with its own decision."""
        from ..feature.dryrun import Part, Preview

        try:
            shown = yield from ask(x.config, _Invocation(self, x).dry_run())
        except Refusal as refusal:
            raise _refused(x, refusal) from None
        except Exception as cause:  # noqa: BLE001 - a driver may raise anything
            raise transport_error(x, cause)
        request = shown["method"], shown["url"], shown["headers"], shown.get("body", ""), shown.get("file", "")
        keys = ("name", "contentType", "text", "file")
        parts = [Part._make(part.get(key, "") for key in keys) for part in shown.get("parts", ())]
        scope = shown.get("pins", {}), shown.get("rules", ()), shown.get("reason", "")
        return Preview(shown["bindingId"], shown["effect"], shown["decision"], *request, parts, *scope)


def _or_variable(given: str | None, name: str) -> str:
    if given is None and not (given := os.environ.get(name, "").strip()):
        raise bad_argument(f"{name} is unset or empty; run the program with `tangram-gateway exec`, which sets it")
    return given.strip()


def _drive(flow: Flow[Any], client: BlockingClient | AwaitingClient) -> Any:
    return (run_async if isinstance(client, AwaitingClient) else run)(flow)


def _may_wait(x: Exchange, refusal: Refusal, throttled: int) -> bool:
    wait = refusal.retry_after
    in_time = 0 <= wait <= _LONGEST_THROTTLE and x.deadline.allows(wait)
    return refusal.code == "rate_limited" and throttled < x.config.retries and in_time


def _refused(x: Exchange, refusal: Refusal) -> Exception:
    if refusal.code in ("policy_denied", "confirmation_required"):
        x.decision = "deny" if refusal.code == "policy_denied" else "confirmation_required"
    error = refusal.as_error(x.action)
    if x.entry.raw and refusal.code == "policy_denied":
        error.remedy = "a raw request needs a grant with --raw 'METHOD /path'"
    return error


class _HeldByGateway(BytesIO):
    def read(self, size: int | None = -1, /) -> NoReturn:
        raise OSError("only a gateway can read a Gateway.file")


class _Invocation:
    """The body of POST /v1/invoke, or for a raw request of POST /v1/request."""

    def __init__(self, gateway: Gateway, x: Exchange) -> None:
        self._link, self._x = gateway._link, x
        self._uploads: list[File] = []
        binding, headers = x.entry.binding, x.config.headers
        keys, scopes = ("Idempotency-Key", x.entry.key_header), x.config.scopes.each if x.config.scopes else ()
        optional = {
            "connection": gateway.connection,
            "approval": x.config.approval,
            "cursor": x.link,
            "pins": [{"pin": scope.pin, "unpinned": list(scope.unpinned)} for scope in scopes if scope.pin],
            "idempotencyKey": binding.effect != "Stateless" and (x.key or headers.get("Idempotency-Key")),
            "headers": {name: text for name, text in headers.items() if not (name in keys or is_secret_header(name))},
        }
        self.members: dict[str, Any] = {**self._what(), "raw": True, **{k: v for k, v in optional.items() if v}}

    def _what(self) -> dict[str, Any]:
        x = self._x
        if x.entry.raw:
            return _describe_request(x)
        api, binding = x.table.api, x.entry.binding
        return {
            "action": binding.key,
            "input": replace_files(_checked_input(x), self._describe),
            "client": {
                "api": api.name,
                "digest": api.digest,
                "inputs": list(x.entry.by_name),
                "method": binding.method,
                "path": binding.path,
                "effect": binding.effect,
            },
        }

    def _describe(self, file: File) -> dict[str, Any]:
        described: dict[str, Any] = {"file": file.name}
        if file.content_type:
            described["contentType"] = file.content_type
        if not isinstance(file.body, _HeldByGateway):
            if fault := file_fault(file):
                raise bad_body(self._x, fault)
            described["upload"] = len(self._uploads)
            self._uploads.append(file)
        return described

    def dry_run(self) -> Request:
        self.members["dryRun"], self._uploads = True, []
        return self._request()

    def invoke(self) -> Flow[Response]:
        x, request = self._x, self._request()
        request.deadline, x.last.unsent = x.deadline, False
        response = yield from send_to_gateway(x.config, request, x.last)
        if "tangram-upstream" not in response.headers:
            yield from read_envelope(x.config, response)
            raise not_a_gateway(response)
        response.final = True  # the gateway has made the retries
        return response

    def _request(self) -> Request:
        request = self._link.request(self._x.config, "POST", "/v1/request" if self._x.entry.raw else "/v1/invoke")
        request.binding, request.attempt = self._x.entry.binding, self._x.last.number
        text = write_json(self.members).encode("utf-8", "replace")
        if not self._uploads:
            request.headers["Content-Type"], request.content, request.length = "application/json", text, len(text)
            return request
        boundary = os.urandom(13).hex()
        head = f"\r\n--{boundary}\r\nContent-Disposition: form-data; name=".encode()
        pieces: list[bytes | File] = [head.lstrip() + b'"request"\r\nContent-Type: application/json\r\n\r\n' + text]
        for file in self._uploads:
            pieces += [head + b'"upload"; filename="upload"\r\n\r\n', file]
        request.headers["Content-Type"] = "multipart/form-data; boundary=" + boundary
        request.content, request.length = partial(stream_pieces, [*pieces, f"\r\n--{boundary}--\r\n".encode()]), None
        return request


def _checked_input(x: Exchange) -> dict[str, Any]:
    """Return the input without each None by which a typed method leaves a value out."""
    if not x.drops_none:
        return x.input
    entry, arguments = x.entry, x.arguments
    given = {item.name: value for item, value in arguments.parameters}
    if arguments.has_body and entry.body and entry.body.flat:
        undeclared = dict(arguments.body)
        given.update({item.name: undeclared.pop(item.wire) for item in entry.fields if item.wire in undeclared})
        if undeclared:
            given["body"] = undeclared
    elif arguments.has_body:
        given.update({item.name: arguments.body for item in entry.parameters if item.place == "body"})
    return given


def _describe_request(x: Exchange) -> dict[str, Any]:
    """Return the members of POST /v1/request that say what to send."""
    from ..feature.extras import with_extra_query

    binding, query = x.entry.binding, x.input["path"].partition("?")[2]
    if "%2F" in binding.path.upper():
        raise invalid(
            x.action, Failure("$.path", "encoding", "cannot hold an escaped slash, to pass through a gateway")
        )
    members: dict[str, Any] = {"method": binding.method, "path": unquote(binding.path)}
    if values := parse_qs(with_extra_query(x, query), keep_blank_values=True):
        members["query"] = values
    if x.arguments.has_body and x.arguments.body_spec:
        members["body"], members["contentType"] = _raw_body(x, x.arguments.body_spec)
    return members


def _raw_body(x: Exchange, spec: BodySpec) -> tuple[str, str]:
    draft = Draft(x)
    render_body(x, draft, spec)
    data: object = draft.body.body if type(draft.body) is File else draft.content
    if not isinstance(data, bytes):
        raise invalid(
            x.action, Failure("$.body", "encoding", "cannot be a file or in parts, to pass through a gateway")
        )
    try:
        return data.decode(), draft.headers["Content-Type"]
    except UnicodeDecodeError:
        raise invalid(x.action, Failure("$.body", "encoding", "must be text, to pass through a gateway")) from None


def _read_access(gateway: Gateway, client: BaseClient) -> Flow[Access]:
    answer = yield from _get(gateway, client, "/v1/bootstrap", {}, 0)
    (connection,), own, theirs = answer["connections"], client.limits, answer["limits"]
    timeout = theirs["timeoutMs"] / 1000
    limits = own._replace(
        url_bytes=min(own.url_bytes, theirs["urlBytes"]),
        header_bytes=min(own.header_bytes, theirs["headerBytes"]),
        request_bytes=min(own.request_bytes, theirs["requestBytes"]),
        response_bytes=min(own.response_bytes, theirs["responseBytes"]),
        depth=min(own.depth, theirs["depth"]),
        timeout=min(own.timeout or timeout, timeout),
    )
    granted = connection["name"], connection.get("rate", ""), connection.get("actions") or {}
    return Access(answer["subject"], _time(answer["expiresAt"]), limits, theirs["uploadBytes"], *granted)


def _read_events(gateway: Gateway, client: BaseClient, cursor: str, wait: float) -> Flow[Sequence[GatewayEvent]]:
    page = yield from _get(gateway, client, "/v1/events", {"cursor": cursor}, wait)
    return [
        GatewayEvent(
            e["cursor"], e["type"], _time(e["receivedAt"]), e["payload"], e.get("webhook", ""), e.get("repeat", False)
        )
        for e in page["events"] or ()
    ]


def _get(gateway: Gateway, client: BaseClient, path: str, query: dict[str, str], wait: float) -> Flow[Any]:
    api = client._table.api
    query.update(connection=gateway.connection, api=api.name, digest=api.digest)
    try:
        return (yield from gateway._link.get(client._config, path, query, wait))
    except Refusal as refusal:
        raise refusal.as_error() from None
    except Exception as cause:
        raise TransportError("upstream_failed", str(cause)) from cause


def _time(text: str) -> datetime:
    """Python 3.10 reads neither a Z nor nanoseconds."""
    whole, _, rest = text.replace("Z", "+00:00").partition(".")
    zone = rest.lstrip("0123456789")
    return datetime.fromisoformat(whole + zone).astimezone(timezone.utc)
