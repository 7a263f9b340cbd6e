"""What a client can ask a gateway besides calls: its rights and limits, and stored webhook events."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, NamedTuple

from .errors import TransportError
from .gateway_http import Refusal
from .limits import Limits
from .steps import Flow

if TYPE_CHECKING:
    from .client import BaseClient
    from .gateway import Gateway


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


def read_access(gateway: Gateway, client: BaseClient) -> Flow[Access]:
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


def read_events(gateway: Gateway, client: BaseClient, cursor: str, wait: float) -> Flow[Sequence[GatewayEvent]]:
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
