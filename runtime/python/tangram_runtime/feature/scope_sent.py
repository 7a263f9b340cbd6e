"""The names and values that a request sends, as the most lenient server would read them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

from ..codec.file import file_type
from ..codec.form import FORM_TYPE
from ..core.call import Exchange, clone
from ..core.json import File, holds, is_container, members_of
from ..core.media import essence, kind_of
from ..core.request_style import UNSTYLED, Pairs, plain_text
from ..core.table import BodySpec, Entry, Input, Serialization
from ..core.urls import strictly, verbatim

Field = tuple[str, str, Any]
"""A place (path, query, header, cookie or body), a name as it is sent, and a value."""
_LIST_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_PLAIN_CHARSET = r'charset="?(utf-?8|us-ascii|iso-8859-[0-9]+|windows-125[0-9])"?\s*(;|$)'
_IGNORED_MARKS = str.maketrans("", "", " _-.\u0307")  # the last is what remains of a capital I with a dot


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    """Spell alike the names that some server takes for one, such as project_id, projectId and [project.id].

    A name ends at a NUL, and any brackets between two letters become one "[".
    """
    letters = name.partition("\0")[0].upper().lower().translate(_IGNORED_MARKS)
    return "[".join(filter(None, letters.replace("]", "[").split("[")))


@lru_cache(maxsize=4096)
def root_name(name: str) -> str:
    """Return what all the twins of a name have in common."""
    return _folded(name).partition("[")[0]


def are_twins(a: str, b: str) -> bool:
    """Report whether a server may read one name as the other, or as a part of it."""
    a, b = _folded(a), _folded(b)
    return a == b or a.startswith(b + "[") or b.startswith(a + "[")


def place_of(item: Input) -> tuple[str, str]:
    """Return the place and the name of an input's field."""
    return "body" if item.place == "field" else item.place, item.wire


def query_pairs(text: str, place: str = "query") -> list[Field]:
    """Read a query, a form or a Cookie header. Some servers split a query at a semicolon, and some do not."""
    fields = re.split("[&;]", text) + (text.split("&") if place != "cookie" and ";" in text else [])
    decode = unquote if place == "cookie" else unquote_plus
    pairs = (field.partition("=") for field in fields)
    return [(place, decode(name).strip(), decode(value)) for name, _, value in pairs if name]


def values_named(wanted: str, fields: Iterable[Field]) -> list[Any]:
    """Return the values of a name and of its twins."""
    root = root_name(wanted)
    return [
        value for _, name, value in fields if name == wanted or (root_name(name) == root and are_twins(name, wanted))
    ]


class Sent:
    """All that a request sends under a name."""

    fields: list[Field]
    has_body = False
    body: Any = None
    label = written_as = ""  # the media type of the body, and its family if it is a value with fields

    def __init__(self, fields: list[Field], is_link: bool = False, is_routed: bool = True) -> None:
        self.fields = fields
        self.is_link = is_link  # only a URL is known, and the server that wrote it may have left out any of its query
        self._is_routed = is_routed  # its path has been read as an action's

    def lacks(self, place: str, wire: str) -> bool:
        """Report whether something that must be sent is not, under its own name and in its own place."""
        for sent_place, name, _ in self.fields:
            if name == wire and sent_place == place:
                return False
        return not self.is_link or (place == "path" and self._is_routed)

    def at(self, path: list[Field]) -> Sent:
        """Return the same request, with its path read as that of another action."""
        return clone(self, fields=path + [field for field in self.fields if field[0] != "path"])

    def unsearchable(self, entry: Entry) -> str:
        """Say so if the server of an action would find other fields in the body than those that are listed."""
        if not self.has_body or self.body == "":
            return ""
        read_as = _family(self.label) or (entry.body and _family(entry.body.content_type))
        if not read_as or (read_as == self.written_as and not _has_other_charset(self.label)):
            return ""
        return f"its body would be read as {read_as}, and cannot be searched as such; give it as a value"


@lru_cache(maxsize=64)
def _has_other_charset(label: str) -> bool:
    """Report whether a label may make a server read ASCII as other text, as UTF-7 does."""
    return "charset" in re.sub(_PLAIN_CHARSET, ";", label.lower())


@lru_cache(maxsize=64)
def _family(media_type: str) -> str:
    if essence(media_type).startswith("multipart/"):
        return "multipart"
    return "form" if essence(media_type) == FORM_TYPE else "json" * (kind_of(media_type) == "json")


class SentByCall(Sent):
    """What the arguments and the options of a call send."""

    def __init__(self, x: Exchange) -> None:
        config, entry, (parameters, body, has_body, spec) = x.config, x.entry, x.arguments
        super().__init__([])
        for item, value in parameters:
            self._add(item.place, item.wire, value, item)
        if entry.query or entry.adaptation:
            self._add_fixed(x)
        if config.extra_query:
            self._add_extra_query(config.extra_query)
        defaults = config.default_headers()
        if config.headers or defaults or len(entry.headers) > bool(entry.accept):
            given = {name for place, name, _ in self.fields if place == "header"}
            others = {name: text for name, text in {**defaults, **entry.headers}.items() if name not in given}
            for name, text in {**others, **config.headers}.items():
                self._add("header", name, text, UNSTYLED)
        if has_body and spec:
            self._add_body(x, body, spec)

    def _add(self, place: str, name: str, value: Any, s: Serialization) -> None:
        """Add a value, and what else a server may find in it when it is written in a style."""
        self.fields.append((place, name, value))
        if place == "querystring":
            self.fields += [("query", key, member) for key, member in members_of(value).items()]
            self.fields += query_pairs(value) if type(value) is str else ()
        elif s.style == "json" or (s.style == "deepObject" and not s.allow_reserved):
            return
        elif (place, name) == ("header", "Cookie"):
            self.fields += query_pairs(plain_text(value), "cookie")
        elif place in ("header", "cookie") and type(value) is str and _as_read(place, value) != value:
            self.fields.append((place, name, _as_read(place, value)))
        elif s.allow_reserved and place != "path" and not {";", "%"}.isdisjoint(plain_text(value)):
            written = Pairs()
            written.write(name, value, s)
            self.fields += query_pairs(written.join("", "&"), place)
        elif type(value) is list and s.style and (not s.explode or place in ("path", "header")):
            delimiter = _LIST_DELIMITERS.get(s.style, ",")
            if any(type(item) is str and delimiter in item for item in value):
                self.fields.append((place, name, delimiter.join(map(plain_text, value)).split(delimiter)))
        elif type(value) is dict and s.explode and place != "header" and (place != "path" or s.style == "matrix"):
            self.fields += [(place, key, member) for key, member in value.items()]

    def _add_fixed(self, x: Exchange) -> None:
        """Add the query in the operation's path, whose variables are inputs, and a connector's defaults."""
        values = {item.wire: plain_text(value) for item, value in x.arguments.parameters if item.place == "path"}
        self.fields += query_pairs("".join(text + strictly(values.get(name, "")) for text, name in x.entry.query))
        given = {item.name for item, _ in x.arguments.parameters}
        for default in x.entry.adaptation.get("defaults", ()):
            if (item := x.entry.by_name.get(default["input"])) and item.name not in given:
                self._add(item.place, item.wire, default["value"], item)

    def _add_extra_query(self, extra: Mapping[str, list[str]]) -> None:
        """Replace parameters with the program's own. An object that loses a member counts as not sent."""

        def is_replaced(name: str, value: Any) -> bool:
            in_pieces = is_container(value) and any(key.startswith(name + "[") for key in extra)
            return name in extra or in_pieces or not extra.keys().isdisjoint(members_of(value))

        self.fields = [field for field in self.fields if field[0] != "query" or not is_replaced(*field[1:])]
        self.fields += [("query", name, text) for name, texts in extra.items() for text in texts]

    def _add_body(self, x: Exchange, body: Any, spec: BodySpec) -> None:
        self.body, self.has_body, encoding = body, True, spec.encoding
        chosen = x.config.headers.get("Content-Type")
        for place, _, value in self.fields:
            if place == "contentType" and not chosen:
                chosen = plain_text(value)
        self.label = chosen or (file_type(body, spec.content_type) if type(body) is File else spec.content_type)
        if type(body) is dict:
            if encoding == "multipart" or (spec.or_multipart and holds(body, File)):
                self.label, encoding = "multipart/form-data", "multipart"  # whatever was chosen
            if encoding == "json":
                self.fields += [("body", name, value) for name, value in body.items()]
            else:
                self._add_spread(body, spec)
        if type(body) is dict or (encoding == "json" and type(body) is not File):
            self.written_as = encoding

    def _add_spread(self, body: dict[str, Any], spec: BodySpec) -> None:
        """Add the fields of a form, of parts or of XML, which cannot tell an empty list from no value."""
        for name, value in body.items():
            self._add("body", name, None if value == [] else value, spec.fields.get(name, UNSTYLED))
            if spec.encoding == "xml" and name.startswith("@"):
                self.fields.append(("attribute", name[1:], value))


def _as_read(place: str, text: str) -> str:
    """Servers trim a header, and some decode a cookie."""
    return text.strip(" ") if place == "header" else unquote(text)


def decodings(text: str) -> list[str]:
    """Return a text as it is, and as servers see it that decode it once, twice or three times."""
    texts = [text]
    while "%" in texts[-1] and len(texts) < 4:
        texts.append(unquote(texts[-1]))
    return texts


def path_fields(entry: Entry, paths: Iterable[str]) -> list[Field]:
    """Return the values of an entry's variables in some escaped paths, in each reading of one that fits."""
    route, names = _route_of(entry)
    fields: list[Field] = []
    for path in paths:
        for text, decode in ((path, unquote), (unquote(path), verbatim), (unquote(unquote(path)), verbatim)):
            tidy = "".join("/" + segment for segment in text.split("/") if segment not in ("", "."))
            if found := route.fullmatch(tidy):
                fields += [("path", name, decode(v)) for name, v in zip(names, found.groups(), strict=True)]
                break
    return fields


@lru_cache(maxsize=256)
def _route_of(entry: Entry) -> tuple[re.Pattern[str], list[str]]:
    spanning = {item.wire for item in entry.inputs if item.slash == "keep"}
    pattern = "".join(_route_pieces(entry, spanning)).removesuffix("/")
    return re.compile(pattern + r"(?:\.[^/.]*)?", re.IGNORECASE | re.DOTALL), [name for _, name in entry.path if name]


def _route_pieces(entry: Entry, spanning: set[str]) -> Iterator[str]:
    for literal, variable in entry.path:
        yield re.escape(literal)
        if variable:
            yield "(.+)" if variable in spanning else "([^/]+)"
