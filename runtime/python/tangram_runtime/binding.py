"""What the call table says of a binding."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .escape import RESERVED_PATH, escaping, header_key
from .hosts import Server
from .path import Template
from .schema import Schema
from .style import Serialization

if TYPE_CHECKING:
    from .table import Api


class Binding(NamedTuple):
    """One HTTP operation that carries out an action."""

    key: str
    id: str
    action_id: str
    action: str
    """Resource.Action"""
    operation_id: str
    method: str
    path: str
    effect: str
    """Stateless, Reversible or Irreversible."""
    idempotent: bool
    needs_confirmation: bool
    privileges: Sequence[str]
    source: str
    """The API's short name."""


class Input(Serialization):
    def __init__(self, source: Mapping[str, Any]) -> None:
        super().__init__(source)
        self.name: str = source["name"]
        self.place: str = source["in"]
        wire = source.get("wire") or self.name
        self.wire: str = header_key(wire) if self.place == "header" else wire
        self.required: bool = source.get("required", False)
        self.schema = Schema(source.get("schema"))
        self.slash: str = source.get("slash", "")
        self.in_quotes: bool = source.get("inQuotes", False)
        self.escape = escaping(RESERVED_PATH * self.allow_reserved + "/" * (self.slash == "keep"))  # in a path


class BodySpec:
    def __init__(self, source: Mapping[str, Any]) -> None:
        self.content_type: str = source.get("contentType", "")
        self.encoding: str = source.get("encoding", "")
        self.required: bool = source.get("required", False)
        self.schema = Schema(source.get("schema"))
        self.flat: bool = source.get("flat", False)
        self.fields = {name: Serialization(field) for name, field in source.get("fields", {}).items()}
        self.files: Sequence[str] = source.get("files", ())
        self.nested_files: Sequence[Sequence[str]] = source.get("nestedFiles", ())
        self.or_multipart: bool = source.get("orMultipart", False)
        self.or_empty: bool = source.get("orEmpty", False)
        self.lines: bool = source.get("lines", False)
        self.merge_patch: bool = source.get("mergePatch", False)


class Credential(NamedTuple):
    """Where a scheme's secret goes."""

    scheme: str
    place: str
    wire: str
    prefix: str
    scopes: Sequence[str] = ()


class Entry:
    raw = False  # it is made for one request that the document lacks

    def __init__(self, key: str, source: Mapping[str, Any], api: Api) -> None:
        names = (source.get(name, "") for name in ("id", "action", "ref", "operationId", "method", "path", "effect"))
        flags = (source.get("idempotent", False), source.get("confirm", False))
        self.binding = Binding._make((key, *names, *flags, tuple(source.get("privileges", ())), api.name))
        self.template = Template(source.get("template") or self.binding.path)
        self.likely_read: bool = source.get("likelyRead", False)
        self.policy: Mapping[str, bool] = source.get("policy", {})
        self.adaptation: Mapping[str, Any] = source.get("adaptation", {})
        self.inputs = [Input(item) for item in source.get("inputs", ())]
        self.by_name = {item.name: item for item in self.inputs}
        self.parameters = [item for item in self.inputs if item.place != "field"]
        self.fields = [item for item in self.inputs if item.place == "field"]
        self.body = BodySpec(source["body"]) if "body" in source else None
        self.read_only: Sequence[str] = source.get("readOnly", ())
        self.returned: Sequence[str] = source.get("returned", ())
        self.drops_read_only: bool = source.get("dropsReadOnly", False)
        self.accept: str = source.get("accept", "")
        self.headers = {"Accept": self.accept} if self.accept else {}  # sent with every call
        self.headers.update((header_key(name), value) for name, value in source.get("headers", {}).items())
        self.result: str = source.get("result", "")
        self.result_types: Sequence[str] = source.get("resultTypes", ())  # none: any
        self.result_form: Mapping[str, str] | None = source.get("resultForm")
        self.mixed: bool = source.get("mixed", False)
        self.failure: Mapping[str, Sequence[str]] = source.get("failure", {})
        self.failure_keys = [f'"{name}"'.encode() for names in self.failure.values() for name in names]
        self.responses: Mapping[str, Any] = source.get("responses", {})
        self.redirects: Sequence[int] = source.get("redirects", ())
        self.key_header = header_key(source.get("idempotencyHeader", ""))
        self.retry: Mapping[str, Any] = source.get("retry", {})
        self.paging: Mapping[str, Any] = source.get("paging", {})
        self.stream: Mapping[str, Any] = source.get("stream", {})
        self.server = Server(source["server"]) if "server" in source else api.server
        self.overlaps: Sequence[str] = source.get("overlaps", ())
        self.overlaps_any: bool = source.get("overlapsAny", False)
        self.security = [[credential_of(item) for item in alternative] for alternative in source.get("security", ())]

    @property
    def is_repeatable(self) -> bool:
        """Whether a call may be sent again although the server has acted on it."""
        return self.binding.effect == "Stateless" or (self.binding.idempotent and self.binding.effect == "Reversible")


def credential_of(source: Mapping[str, Any]) -> Credential:
    place, wire = source.get("in", ""), source.get("wire", "")
    wire = header_key(wire) if place == "header" else wire
    return Credential(source["scheme"], place, wire, source.get("prefix", ""), source.get("scopes", ()))
