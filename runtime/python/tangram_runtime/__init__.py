"""The runtime of the Python clients and the skills that tangram-gen generates.

Every call takes one path: resolve the binding, validate the input, apply the policy, send within
limits, decode the response, and audit. A client is read-only until its Policy says otherwise.

The modules of this folder need only the standard library. Client and AsyncClient, in sdk/, need
httpx2 and Pydantic. Each name is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .audit import AuditEvent, AuditLog
    from .binding import Binding
    from .dryrun import Preview
    from .errors import (
        APIError,
        DecodeError,
        DryRunError,
        Failure,
        InputError,
        NoBaseURLError,
        PolicyError,
        TangramError,
        TransportError,
    )
    from .gateway import Gateway
    from .gateway_access import Access, GatewayEvent
    from .http import Request
    from .limits import Limits
    from .oauth import OAuth, Token
    from .options import Options
    from .policy import Policy
    from .result import Result
    from .sdk.client import AsyncClient, Client
    from .sdk.download import AsyncDownload, Download
    from .sdk.raw import raw_response
    from .stdlib import StdlibClient
    from .table import Table
    from .trace import Stage, Trace
    from .transport import Call, Response, Transport
    from .value import File
    from .webhook import Verifier, WebhookError

__all__ = [
    "APIError",
    "Access",
    "AsyncClient",
    "AsyncDownload",
    "AuditEvent",
    "AuditLog",
    "Binding",
    "Call",
    "Client",
    "DecodeError",
    "Download",
    "DryRunError",
    "Failure",
    "File",
    "Gateway",
    "GatewayEvent",
    "InputError",
    "Limits",
    "NoBaseURLError",
    "OAuth",
    "Options",
    "Policy",
    "PolicyError",
    "Preview",
    "Request",
    "Response",
    "Result",
    "Stage",
    "StdlibClient",
    "Table",
    "TangramError",
    "Token",
    "Trace",
    "Transport",
    "TransportError",
    "Verifier",
    "WebhookError",
    "raw_response",
]

_HOMES = {
    "audit": "AuditEvent AuditLog",
    "binding": "Binding",
    "dryrun": "Preview",
    "errors": (
        "APIError DecodeError DryRunError Failure InputError NoBaseURLError PolicyError TangramError TransportError"
    ),
    "http": "Request",
    "gateway": "Gateway",
    "gateway_access": "Access GatewayEvent",
    "limits": "Limits",
    "oauth": "OAuth Token",
    "options": "Options",
    "policy": "Policy",
    "result": "Result",
    "sdk.client": "AsyncClient Client",
    "sdk.download": "AsyncDownload Download",
    "sdk.raw": "raw_response",
    "stdlib": "StdlibClient",
    "table": "Table",
    "trace": "Stage Trace",
    "transport": "Call Response Transport",
    "value": "File",
    "webhook": "Verifier WebhookError",
}

if not TYPE_CHECKING:  # a checker must still catch a misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module("." + module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
