"""The call table, read as calls need it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .binding import Credential, Entry, credential_of
from .errors import TangramError, damaged, join_some
from .hosts import Server
from .json import EXACT, quote
from .schema import Schema

FORMAT = "1"
_SECTIONS = ("index", "bindings", "schemas")
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
Parts = Callable[[str, "str | None"], Iterable[str]]


class Scheme(NamedTuple):
    name: str = ""
    kind: str = ""
    token: bool = False
    env: str = ""
    other_env: str = ""
    token_url: str = ""
    refresh_url: str = ""
    modifier: bool = False
    usual: Credential = Credential("", "", "", "")  # where it goes in an operation that does not list it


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
        self.success: Mapping[str, Any] = source.get("success", {})
        self.schemes = {s["name"]: _scheme(s) for s in source.get("schemes", ())}
        self.has_oauth = any(scheme.token_url for scheme in self.schemes.values())


def _scheme(source: Mapping[str, Any]) -> Scheme:
    texts = (source.get(key, "") for key in ("env", "otherEnv", "tokenUrl", "refreshUrl"))
    usual = credential_of({**source, "scheme": source["name"]})
    scheme = Scheme(source["name"], source.get("kind", ""), source.get("token", False), *texts)
    return scheme._replace(modifier=source.get("modifier", False), usual=usual)


class Table:
    """An API's bindings and schemas, from the JSON that `tangram-gen build --format table` writes.

    An entry is parsed when a call first needs it. A table is safe for concurrent use.

    A table that is kept in pieces gives only "format" and "api" as text. Then parts(section, key)
    yields the pieces that may hold that entry, or all if key is None. A piece is a JSON object
    with one entry to a line.
    """

    def __init__(self, text: str | bytes, parts: Parts | None = None) -> None:
        self._parts = parts
        self._entries: dict[str, Entry] = {}
        self._refs: dict[str, str] = {}
        self._schemas: dict[str, Schema] = {}
        try:
            head, self._pieces = _split(text if isinstance(text, str) else text.decode("utf-8-sig"))
            self._parsed: dict[str, Any] = EXACT.decode(head)
            if (found := self._parsed.get("format", "missing")) != FORMAT:
                raise damaged(f"its format is {found!r} and this runtime reads {FORMAT!r}")
            self.api = Api(self._parsed["api"])
        except _MALFORMED as fault:
            raise damaged(fault) from None

    def _texts(self, section: str, key: str | None) -> Iterable[str]:
        return self._parts(section, key) if self._parts else self._pieces.get(section, ())

    def _section(self, section: str) -> dict[str, Any]:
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
        return self._section(section).get(key)  # its key may be spelt with other escapes

    def entry(self, key: str) -> Entry:
        """Return the binding with the given key."""
        if key not in self._entries:
            try:
                if (source := self.find("bindings", key)) is None:
                    raise self._unknown(key)
                self._entries.setdefault(key, Entry(key, source, self.api))
            except _MALFORMED as fault:
                raise damaged(f"binding {key}: {fault}") from None
        return self._entries[key]

    def schema(self, name: str) -> Schema:
        if name not in self._schemas:
            try:
                if (source := self.find("schemas", name)) is None:
                    raise damaged(f"schema {name} is missing")
                self._schemas.setdefault(name, Schema(source))
            except _MALFORMED as fault:
                raise damaged(f"schema {name}: {fault}") from None
        return self._schemas[name]

    def hosts(self) -> Iterator[str]:
        """Yield the hosts of the operations whose server is not on the root server's."""
        for source in self._section("bindings").values():
            if host := source.get("server", {}).get("host"):
                yield host.lower()

    @cached_property
    def rows(self) -> dict[str, list[str]]:
        """Each binding's names, in the order that a REF tries them."""
        try:
            return {key: [*names, *[""] * (6 - len(names))] for key, names in sorted(self._section("index").items())}
        except _MALFORMED as fault:
            raise damaged(f"index: {fault}") from None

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
        from .suggest import did_you_mean

        columns = (3, 0, 1) if "#" in name else (3, 2, 5)
        return did_you_mean(name, (names[column] for names in self.rows.values() for column in columns))


def _split(text: str) -> tuple[str, dict[str, list[str]]]:
    """Cut the sections off a table that is laid out as tangram-gen writes it. Any other is all head."""
    starts = [text.find(f',\n"{section}":{{\n') for section in _SECTIONS]
    if not text.startswith(f'{{"format":"{FORMAT}",\n"api":{{"') or min(starts) < 0 or starts != sorted(starts):
        return text, {}
    pieces = {}
    for section, start, end in zip(_SECTIONS, starts, [*starts[1:], text.rfind("}")], strict=True):
        pieces[section] = [text[text.index("{", start) : end]]
    return text[: starts[0]] + "}", pieces
