"""The transport to a gateway, which holds the credentials and has the last word on each call."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from io import BytesIO
from time import monotonic
from typing import TYPE_CHECKING, Any, NoReturn, overload
from urllib.parse import quote

from .client import AwaitingClient, BlockingClient, Exchange
from .credentials import is_secret_header
from .errors import Failure, bad_argument, invalid
from .gateway_http import LONG_POLL, GatewayRequest, Link, Refusal, ask, not_a_gateway, read_envelope, send
from .json import write_json
from .policy import Rules, decide
from .steps import Ask, Flow, Sleep, run, run_async
from .transport import Call, Response
from .value import File, replace_files

if TYPE_CHECKING:
    from .binding import Binding
    from .dryrun import Preview
    from .gateway_access import Access, GatewayEvent
    from .table import Table

_LONGEST_THROTTLE = 120  # seconds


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
        from .gateway_access import read_access

        return _drive(read_access(self, client), client)

    @overload
    def events(self, client: BlockingClient, cursor: str = "", wait: float = ...) -> Sequence[GatewayEvent]: ...
    @overload
    def events(
        self, client: AwaitingClient, cursor: str = "", wait: float = ...
    ) -> Awaitable[Sequence[GatewayEvent]]: ...
    def events(self, client: BlockingClient | AwaitingClient, cursor: str = "", wait: float = LONG_POLL) -> Any:
        """Return the API's next webhook events after cursor, or its oldest. It waits a while if there are none."""
        from .gateway_access import read_events

        return _drive(read_events(self, client, cursor, wait), client)

    def send(self, call: Call, /) -> Flow[Response]:
        """Repeat a call only after a refusal, of which the upstream has seen nothing."""
        from .files import mark_files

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
                yield Sleep(refusal.retry_after)
            else:
                raise _refused(x, refusal)

    def _await_decision(self, x: Exchange, approval: str) -> Flow[None]:
        """Return once the approval is no longer pending, or time is up. Sending again tells which."""
        if self._on_approval:
            yield Ask(self._on_approval, approval)
        path, end, state = "/v1/approvals/" + quote(approval, safe=""), monotonic() + self._approval_wait, "pending"
        try:
            while state == "pending" and (left := end - monotonic()) > 0:
                state = (yield from self._link.get(x.config, path, {}, min(left, LONG_POLL)))["state"]
        except Refusal as refusal:
            raise _refused(x, refusal) from None
        x.deadline.restart()

    def _deferral(self, table: Table) -> Rules:
        return _Deferral(table)

    def _preview(self, x: Exchange) -> Flow[Preview]:
        """Let the gateway render a dry run. The stricter of its decision and the client's holds."""
        from .dryrun import Part, Preview
        from .response import transport_error

        try:
            shown = yield from ask(x.config, _Invocation(self, x).rehearsal())
        except Refusal as refusal:
            raise _refused(x, refusal) from None
        except Exception as cause:  # noqa: BLE001 - a driver may raise anything
            raise transport_error(x, cause)
        own = decide(x.config.rules, x.entry)
        decision = own if own == "deny" or shown["decision"] == "allow" else shown["decision"]
        request = shown["method"], shown["url"], shown["headers"], shown.get("body", ""), shown.get("file", "")
        keys = ("name", "contentType", "text", "file")
        parts = [Part._make(part.get(key, "") for key in keys) for part in shown.get("parts", ())]
        return Preview(shown["bindingId"], shown["effect"], decision, *request, parts)


class _Deferral(Rules):
    """The rules of a gateway's client that has no policy: only what was denied at generation."""

    def __init__(self, table: Table) -> None:
        self.confirm, self.decide, self._table = None, None, table

    def grant(self, binding: Binding) -> Mapping[str, bool]:
        return {"allow": True, "confirmed": True, "deny": self._table.entry(binding.key).policy.get("deny", False)}

    def grant_undeclared(self, binding: Binding) -> Mapping[str, bool]:
        return {"allow": True, "confirmed": True}


def _or_variable(given: str | None, name: str) -> str:
    if given is None and not (given := os.environ.get(name, "").strip()):
        raise bad_argument(f"{name} is unset or empty; run the program with `tangram-gateway exec`, which sets it")
    return given.strip()


def _drive(flow: Flow[Any], client: BlockingClient | AwaitingClient) -> Any:
    return (run_async if isinstance(client, AwaitingClient) else run)(flow, client._driver)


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
        keys = ("Idempotency-Key", x.entry.key_header)
        optional = {
            "connection": gateway.connection,
            "approval": x.config.approval,
            "cursor": x.link,
            "idempotencyKey": binding.effect != "Stateless" and (x.key or headers.get("Idempotency-Key")),
            "headers": {name: text for name, text in headers.items() if not (name in keys or is_secret_header(name))},
        }
        self.members: dict[str, Any] = {**self._what(), "raw": True, **{k: v for k, v in optional.items() if v}}

    def _what(self) -> dict[str, Any]:
        x = self._x
        if x.entry.raw:
            from .gateway_raw import describe_request

            return describe_request(x)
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
        from .body import file_fault

        described: dict[str, Any] = {"file": file.name}
        if file.content_type:
            described["contentType"] = file.content_type
        if not isinstance(file.body, _HeldByGateway):
            if fault := file_fault(file):
                raise invalid(self._x.entry, Failure(self._x.arguments.body_path(), "encoding", fault))
            described["upload"] = len(self._uploads)
            self._uploads.append(file)
        return described

    def rehearsal(self) -> GatewayRequest:
        self.members["dryRun"], self._uploads = True, []
        return self._request()

    def invoke(self) -> Flow[Response]:
        x, request = self._x, self._request()
        request.deadline, x.last.unsent = x.deadline, False
        response = yield from send(request, x.last)
        if "tangram-upstream" not in response.headers:
            yield from read_envelope(x.config, response)
            raise not_a_gateway(response)
        response.final = True  # the gateway has made the retries
        return response

    def _request(self) -> GatewayRequest:
        request = GatewayRequest(
            self._link, self._x.config, "POST", "/v1/request" if self._x.entry.raw else "/v1/invoke"
        )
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
        request.content, request.length = [*pieces, f"\r\n--{boundary}--\r\n".encode()], None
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
