"""The call table, read as calls need it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from .errors import TangramError, bad_table, did_you_mean, join_some
from .json import EXACT, quote
from .schema import Schema
from .urls import RESERVED_PATH, Endpoint, Escape, count_dot_segments, escaping, header_key, literally

FORMATS = ("1", "2")  # the second has scopes, which a runtime that cannot enforce them must refuse
_SECTIONS: Sequence[str] = ("index", "bindings", "schemas")
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
Pieces = Callable[[str, "str | None"], Iterable[str]]
Template = list[tuple[str, str]]  # escaped text and then, unless it is the last, a variable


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


class Serialization:
    """How an input or a field is written."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.style: str = source.get("style", "")
        self.explode: bool = source.get("explode", False)
        self.allow_reserved: bool = source.get("allowReserved", False)
        self.content_type: str = source.get("contentType", "")
        self.item_delimiters: str = source.get("itemDelimiters", "")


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


def credential_of(source: Mapping[str, Any]) -> Credential:
    place, wire = source.get("in", ""), source.get("wire", "")
    wire = header_key(wire) if place == "header" else wire
    return Credential(source["scheme"], place, wire, source.get("prefix", ""), source.get("scopes", ()))


class Server:
    """Where the source says that requests go."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.url: str = source.get("url", "")
        self.host: str = source.get("host", "").lower()  # if that is not the root server's
        self.suffix: str = source.get("suffix", "")  # what its path adds to the root server's
        try:
            self.endpoint = None if source.get("placeholder") else Endpoint(self.url)
        except ValueError:  # missing or relative: a call needs a base URL
            self.endpoint = None

    def path(self) -> str:
        """Return the path of its URL, which may be relative."""
        try:
            return urlsplit(self.url).path
        except ValueError:
            return ""


class Scheme:
    """A kind of credential that the API takes."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.name: str = source["name"]
        self.kind: str = source.get("kind", "")
        self.token: bool = source.get("token", False)
        self.env: str = source.get("env", "")
        self.other_env: str = source.get("otherEnv", "")
        self.token_url: str = source.get("tokenUrl", "")
        self.refresh_url: str = source.get("refreshUrl", "")
        self.modifier: bool = source.get("modifier", False)
        self.signer = "signer/" + source["signer"] if "signer" in source else ""  # the part that takes its secret
        self.signing: Mapping[str, Any] = source.get("signing", {})  # for a part that is asked about every request
        self.part = "signer/" + self.signing["part"] if self.signing else self.signer
        self.usual = credential_of({**source, "scheme": self.name})  # its place where an operation does not list it


class Api:
    def __init__(self, source: Mapping[str, Any]) -> None:
        self.name: str = source.get("name", "")
        self.package: str = source.get("package", "")
        self.security: Sequence[Any] = source.get("security", ())  # of a raw request
        self.digest: str = source.get("digest", "")
        self.is_manifest: bool = source.get("origin") == "manifest"
        self.server = Server(source.get("server", {}))
        self.token_env: str = source.get("tokenEnv", "")
        self.basic_env: str = source.get("basicEnv", "")
        self.connector: Mapping[str, Any] = source.get("connector", {})
        self.blocked: str = source.get("blocked", "")
        self.page_names: Mapping[str, Any] = source.get("pageNames", {})
        self.formerly: Mapping[str, str] = source.get("formerly", {})
        self.success: Mapping[str, Any] = source.get("success", {})
        self.scopes: Sequence[Mapping[str, Any]] = source.get("scopes", ())
        self.schemes = {s["name"]: Scheme(s) for s in source.get("schemes", ())}
        self.has_oauth = "signer/oauth" in source.get("parts", ()) or any(s.token_url for s in self.schemes.values())


class Entry:
    raw: Callable[[Any], Any] | None = None  # if it stands for a request that the document lacks, what checks that
    leaves_base: Callable[[Any, Any], bool] | None = None  # and what checks its redirects

    def __init__(self, key: str, source: Mapping[str, Any], api: Api) -> None:
        names = (source.get(name, "") for name in ("id", "action", "ref", "operationId", "method", "path", "effect"))
        flags = (source.get("idempotent", False), source.get("confirm", False))
        self.binding = Binding._make((key, *names, *flags, tuple(source.get("privileges", ())), api.name))
        path, _, query = (source.get("template") or self.binding.path).partition("?")
        self.path, self.query = _template(path and "/" + path.removeprefix("/")), _template(query)
        self.dots = count_dot_segments(path)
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
        self.result_fields: Sequence[str] = source.get("fields", ())  # of the successes that are not JSON
        self.xml: Mapping[str, Any] = source.get("xml", {})
        self.mixed: bool = source.get("mixed", False)
        self.failure: Mapping[str, Sequence[str]] = source.get("failure", {})
        self.failure_keys = [f'"{name}"'.encode() for names in self.failure.values() for name in names]
        self.responses: Mapping[str, Any] = source.get("responses", {})
        self.redirects: Sequence[int] = source.get("redirects", ())
        self.key_header = header_key(source.get("idempotencyHeader", ""))
        self.retry: Mapping[str, Any] = source.get("retry", {})
        self.paging: Mapping[str, Any] = source.get("paging", {})
        self.polling: Mapping[str, Any] = source.get("polling", {})
        self.stream: Mapping[str, Any] = source.get("stream", {})
        self.server = Server(source["server"]) if "server" in source else api.server
        self.overlaps: Sequence[str] = source.get("overlaps", ())
        self.overlaps_any: bool = source.get("overlapsAny", False)
        self.security = [[credential_of(item) for item in alternative] for alternative in source.get("security", ())]

    @property
    def is_repeatable(self) -> bool:
        """Whether a call may be sent again although the server has acted on it."""
        return self.binding.effect == "Stateless" or (self.binding.idempotent and self.binding.effect == "Reversible")


def _template(text: str) -> Template:
    parts = []
    while text:
        literal, _, rest = text.partition("{")
        variable, closed, rest = rest.partition("}")
        parts.append((literally(literal), variable) if closed else (literally(text), ""))
        text = rest
    return parts


def fill_template(parts: Template, variables: dict[str, str], escape: Escape) -> str:
    """Write a template with its variables, escaped further. Raises KeyError for one that has no value."""
    text = ""
    for literal, variable in parts:
        text += literal + escape(variables[variable]) if variable else literal
    return text


class Table:
    """An API's bindings and schemas, from the JSON that `tangram-gen build --format table` writes.

    An entry is parsed when a call first needs it. A table is safe for concurrent use.

    A table that is kept in pieces gives only "format" and "api" as text. Then pieces(section, key)
    yields the pieces that may hold that entry, or all if key is None. A piece is a JSON object
    with one entry to a line. If parts is given, calls may use only the parts that it names.
    """

    def __init__(self, text: str | bytes, pieces: Pieces | None = None, parts: Sequence[str] | None = None) -> None:
        self.parts = parts
        self._entries: dict[str, Entry] = {}
        self._refs: dict[str, str] = {}
        self._schemas: dict[str, Schema] = {}
        try:
            head, own = _split(text.encode() if isinstance(text, str) else text.removeprefix(b"\xef\xbb\xbf"))
            self._texts = pieces or own
            self._parsed: dict[str, Any] = EXACT.decode(head.decode())
            if (found := self._parsed.get("format", "missing")) not in FORMATS:
                raise bad_table(f"its format is {found!r} and this runtime reads {' and '.join(FORMATS)}")
            self.api = Api(self._parsed["api"])
        except _MALFORMED as fault:
            raise bad_table(fault) from None

    def section(self, section: str) -> dict[str, Any]:
        if section not in self._parsed:
            pieces = map(EXACT.decode, self._texts(section, None))
            self._parsed[section] = {key: value for piece in pieces for key, value in piece.items()}
        return dict(self._parsed[section])

    def find(self, section: str, key: str) -> Any:
        if section in self._parsed:
            return self._parsed[section].get(key)
        start = f"\n{quote(key)}:"
        for text in self._texts(section, key):
            if (at := text.find(start)) >= 0:
                return EXACT.decode(text[at + len(start) : text.index("\n", at + 1)].rstrip(","))
        return self.section(section).get(key)  # its key may be spelt with other escapes

    def entry(self, key: str) -> Entry:
        """Return the binding with the given key."""
        if key not in self._entries:
            try:
                if (source := self.find("bindings", key)) is None:
                    raise self._unknown(key)
                self._entries.setdefault(key, Entry(key, source, self.api))
            except _MALFORMED as fault:
                raise bad_table(f"binding {key}: {fault}") from None
        return self._entries[key]

    def schema(self, name: str) -> Schema:
        if name not in self._schemas:
            try:
                if (source := self.find("schemas", name)) is None:
                    raise bad_table(f"schema {name} is missing")
                self._schemas.setdefault(name, Schema(source))
            except _MALFORMED as fault:
                raise bad_table(f"schema {name}: {fault}") from None
        return self._schemas[name]

    @cached_property
    def rows(self) -> dict[str, list[str]]:
        """Each binding's names, in the order that a REF tries them."""
        try:
            return {key: [*names, *[""] * (6 - len(names))] for key, names in sorted(self.section("index").items())}
        except _MALFORMED as fault:
            raise bad_table(f"index: {fault}") from None

    def resolve(self, ref: str) -> Entry:
        """Return the one binding that a REF names."""
        if ref not in self._refs:
            found = [(names.index(ref), key) for key, names in self.rows.items() if ref and ref in names]
            if not found:
                raise self._unknown(ref)
            best = min(found)[0]
            keys = [key for column, key in found if column == best]
            if len(keys) > 1:
                ids = join_some([self.rows[key][0] for key in keys])
                raise TangramError("ambiguous_action", f"{quote(ref)} names {len(keys)} bindings: use one of {ids}")
            self._refs[ref] = keys[0]
        return self.entry(self._refs[ref])

    def _unknown(self, ref: str) -> TangramError:
        return TangramError("unknown_binding", f"{self.api.name} has no action {quote(ref)}{self.suggest(ref)}")

    def suggest(self, name: str) -> str:
        """Return a hint at the name nearest to one that matched nothing."""
        columns = (3, 0, 1) if "#" in name else (3, 2, 5)
        return did_you_mean(name, (names[column] for names in self.rows.values() for column in columns))


def _split(data: bytes) -> tuple[bytes, Pieces]:
    """Cut the sections off a table that is laid out as tangram-gen writes it. Any other is all head."""
    starts = [data.find(b',\n"%b":{\n' % section.encode()) for section in _SECTIONS]
    heads = tuple(b'{"format":"%b",\n"api":{"' % number.encode() for number in FORMATS)
    if not data.startswith(heads) or min(starts) < 0 or starts != sorted(starts):
        return data, lambda *_: ()
    spans = dict(zip(_SECTIONS, zip(starts, [*starts[1:], data.rfind(b"}")], strict=True), strict=True))

    def pieces(section: str, key: str | None) -> list[str]:
        start, end = data.index(b"{", spans[section][0]), spans[section][1]
        if key is not None and (at := data.find(f"\n{quote(key)}:".encode(), start, end)) >= 0:
            start, end = at, data.index(b"\n", at + 1) + 1  # only its line is decoded
        return [data[start:end].decode()]

    return data[: starts[0]] + b"}", pieces
