"""Reaching a gateway, and reading its envelopes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from ..core.call import Attempt, Config, Deadline, Request, Response
from ..core.errors import Failure, InputError, PolicyError, TangramError, TransportError, bad_argument
from ..core.json import members_of, parse_plain
from ..core.send_http import note_failure, sending
from ..core.steps import Flow
from ..core.urls import Endpoint, has_control, is_loopback, split_url

LONG_POLL = 25.0  # the most seconds that one request asks a gateway to wait for something


class Link:
    """A gateway's address, and the token for it."""

    socket = ""  # the path, if it is not reached over TCP

    def __init__(self, address: str, token: str) -> None:
        if not token or has_control(token):
            raise bad_argument("the gateway's token is empty or not on one line")
        self.token = token
        if address.startswith("unix:"):
            self.socket = address.removeprefix("unix:")
            address = "http://localhost" if self.socket else ""
        elif "://" not in address and (url := split_url("//" + address)) and url.port and not url.path:
            address = ("http://" if is_loopback(url.hostname or "") else "https://") + address
        try:
            self.endpoint = Endpoint(address)
        except ValueError:
            raise bad_argument("the gateway's address must be unix:PATH, HOST:PORT or an http or https URL") from None

    def request(self, config: Config, method: str, target: str) -> Request:
        """Return a request that uses no proxy of the environment's, which would see the token."""
        request = Request(config, Deadline(None), method, self.endpoint.origin, self.endpoint.path + target)
        request.headers = {"Authorization": "Bearer " + self.token, "Accept-Encoding": "identity"}
        request.socket, request.use_proxy = self.socket, False
        return request

    def get(self, config: Config, path: str, query: Mapping[str, str], wait: float = 0) -> Flow[Any]:
        """Return an envelope's data, which the gateway may hold back for wait seconds."""
        request = self.request(config, "GET", f"{path}?{urlencode({**query, 'wait': f'{wait:.3f}'})}")
        return (yield from ask(config, request, wait))


class Refusal(Exception):
    """The error in a gateway's envelope."""

    def __init__(self, error: Mapping[str, Any]) -> None:
        self._error = error
        self.code, self.approval = str(error["code"]), str(error.get("approval") or "")
        self.retry_after = float(error.get("retryAfter") or 0)

    def as_error(self, action: str = "") -> TangramError:
        """Return the type that the same fault has in a direct call, with the gateway's message."""
        message = str(self._error.get("message", ""))
        error = _KINDS.get(self.code, TangramError)(self.code, message)
        error.action, error.may_have_happened = action, self._error.get("mayHaveHappened") is True
        if isinstance(error, InputError):
            failures = map(members_of, self._error.get("failures") or ())
            error.failures = [Failure._make(item.get(name, "") for name in Failure._fields) for item in failures]
        elif isinstance(error, PolicyError):
            error.reason, error.approval = message, self.approval
            if self.approval:
                error.remedy = "send it again with the option approval, or wait with Gateway(approval_wait=seconds)"
        return error


_KINDS: Mapping[str, type[TangramError]] = {
    "invalid_input": InputError,
    "policy_denied": PolicyError,
    "confirmation_required": PolicyError,
    "upstream_failed": TransportError,
}


def send_to_gateway(config: Config, request: Request, attempt: Attempt) -> Flow[Response]:
    try:
        response: Response = yield sending(config, request)
    except Exception as cause:
        note_failure(attempt, cause)
        raise OSError(f"no answer from the gateway: {str(cause) or type(cause).__name__}") from cause
    return response


def ask(config: Config, request: Request, wait: float = 0) -> Flow[Any]:
    """Send a request with a deadline of its own, and return its envelope's data."""
    if config.limits.timeout:
        request.deadline = Deadline(wait + config.limits.timeout)
    response = yield from send_to_gateway(config, request, Attempt(1))
    envelope = yield from read_envelope(config, response)
    if envelope.get("ok") is not True:
        raise not_a_gateway(response)
    return envelope.get("data")


def read_envelope(config: Config, response: Response) -> Flow[dict[str, Any]]:
    """Close the body, and raise the Refusal that it holds, if any."""
    data = yield from _read(response, config.limits.response_bytes)
    try:
        envelope = members_of(parse_plain(data.decode()))
        if not members_of(envelope.get("error")).get("code"):
            return envelope
        refusal = Refusal(envelope["error"])
    except (ValueError, TypeError, RecursionError):
        raise not_a_gateway(response) from None
    raise refusal


def _read(response: Response, limit: int) -> Flow[bytes]:
    source, data = response.body, bytearray()
    if isinstance(source, bytes):
        return source
    try:
        while len(data) <= limit and (piece := (yield source.read)):
            data += piece
    except GeneratorExit:
        raise
    except BaseException:
        yield source.close
        raise
    yield source.close
    return bytes(data)


def not_a_gateway(response: Response) -> OSError:
    return OSError(f"HTTP {response.status} from the gateway's address is not a gateway's answer")
