"""The runtime of the Python clients and the skills that tangram-gen generates.

Every call takes one path: resolve the binding, validate the input, apply the policy, send within
limits, decode the response, and audit. A client is read-only until its Policy says otherwise.

Client and AsyncClient need httpx2 and Pydantic, and all else only the standard library. Each name
is imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .core.call import Call, Limits, Request, Response, Transport
    from .core.errors import (
        APIError,
        DecodeError,
        Failure,
        InputError,
        NoBaseURLError,
        PolicyError,
        TangramError,
        TransportError,
    )
    from .core.json import File
    from .core.response_decode import Result
    from .core.table import Binding, Table
    from .driver.stdlib import StdlibClient
    from .feature.audit import AuditEvent, AuditLog
    from .feature.dryrun import DryRunError, Preview
    from .feature.trace import Stage, Trace
    from .feature.webhook import Verifier, WebhookError
    from .options import Options, Policy, Rule
    from .sdk.client import AsyncClient, Client
    from .sdk.download import AsyncDownload, Download
    from .sdk.params import OMIT, Omit
    from .sdk.resource import raw_response
    from .signer.oauth import OAuth, Token
    from .transport.gateway import Access, Gateway, GatewayEvent

__all__ = [
    "OMIT",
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
    "Omit",
    "Options",
    "Policy",
    "PolicyError",
    "Preview",
    "Request",
    "Response",
    "Result",
    "Rule",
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

_HOMES = (
    (".core.call", "Call Limits Request Response Transport"),
    (".core.errors", "APIError DecodeError Failure InputError NoBaseURLError PolicyError TangramError TransportError"),
    (".core.json", "File"),
    (".core.response_decode", "Result"),
    (".core.table", "Binding Table"),
    (".driver.stdlib", "StdlibClient"),
    (".feature.audit", "AuditEvent AuditLog"),
    (".feature.dryrun", "DryRunError Preview"),
    (".feature.trace", "Stage Trace"),
    (".feature.webhook", "Verifier WebhookError"),
    (".options", "Options Policy Rule"),
    (".sdk.client", "AsyncClient Client"),
    (".sdk.download", "AsyncDownload Download"),
    (".sdk.params", "OMIT Omit"),
    (".sdk.resource", "raw_response"),
    (".signer.oauth", "OAuth Token"),
    (".transport.gateway", "Access Gateway GatewayEvent"),
)

if not TYPE_CHECKING:  # a checker must still catch a misspelt name

    def __getattr__(name: str) -> object:
        for module, names in _HOMES:
            if name in names.split():
                return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
