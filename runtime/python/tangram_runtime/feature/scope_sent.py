"""The names and values that a request sends, as the most lenient server would read them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, unquote_plus

from ..codec.file import file_type
from ..codec.form import FORM_TYPE
from ..core.call import Draft, Exchange, clone
from ..core.json import File, holds, is_container, members_of
from ..core.media import essence, kind_of
from ..core.request import add_argument
from ..core.request_style import Pairs, pieces, plain_text
from ..core.table import BodySpec, Entry, Input
from ..core.urls import reserved_query, verbatim

Field = tuple[str, str, Any]
"""A place (path, query, header, cookie or body), a name as it is sent, and a value."""
_LIST_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
_IGNORED_MARKS = str.maketrans("", "", " _-.\u0307")  # the last is what remains of a capital I with a dot
_DEEPEST_NAME = 32  # brackets


class Text(str):
    """A value that is known only as it is written in a URL, a header or a form."""

    __slots__ = ()


class Repeated(list[Any]):
    """The texts of a name that is written several times: one list, or each a value."""


@lru_cache(maxsize=4096)
def _folded(name: str) -> str:
    """Spell alike the names that some server takes for one, such as project_id, projectId and project.id[]."""
    return name.upper().lower().translate(_IGNORED_MARKS).removesuffix("[]")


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


def query_pairs(query: str, place: str = "query") -> list[Field]:
    """Read a query or a form. Some servers end a field at a semicolon, so what follows one counts as well."""
    fields = [field for field in query.split("&") if field]
    fields += [rest for field in fields for rest in field.split(";")[1:] if "=" in rest]
    pairs = (field.partition("=") for field in fields)
    return [(place, unquote_plus(name), Text(unquote_plus(value))) for name, _, value in pairs]


def values_named(wanted: str, fields: Iterable[Field]) -> list[Any]:
    """Return the values of a name and of its twins. Those in brackets, as in a[b][0], make up one more."""
    root, values, tree = root_name(wanted), [], dict[str, Any]()
    for _, key, value in fields:
        if root_name(key) != root or not (key == wanted or are_twins(key, wanted)):
            continue
        if steps := "[" in key and re.findall(r"\[([^\]]*)\]?", key)[wanted.count("[") :]:
            _graft(tree, steps[:_DEEPEST_NAME], value)
        else:
            values.append(value)
    if len(values) > 1 and all(type(value) is Text for value in values):
        values = [Repeated(values)]
    return [*values, _with_lists(tree)] if tree else values


def _graft(tree: dict[str, Any], steps: list[str], value: object) -> None:
    """Put a value into nested objects. Two in one place make a list."""
    for step in steps[:-1]:
        if type(tree.setdefault(step, {})) is not dict:
            tree[step] = {"": tree[step]}
        tree[step] = dict(tree[step])  # it may be the caller's
        tree = tree[step]
    last = steps[-1] or str(len(tree))
    tree[last] = [tree[last], value] if last in tree else value


def _with_lists(tree: Any) -> Any:
    if type(tree) is not dict or not tree:
        return tree
    members = {key: _with_lists(value) for key, value in tree.items()}
    return list(members.values()) if all(key.isdigit() or not key for key in members) else members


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
        if not read_as or read_as == self.written_as:
            return ""
        return f"its body would be read as {read_as}, and cannot be searched as such; give it as a value"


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
            if type(value) in (list, dict) or item.allow_reserved or item.place == "querystring" or config.extra_query:
                self._add_parameter(x, item, value)
            else:
                self.fields.append((item.place, item.wire, value))
        if entry.query or entry.adaptation or config.extra_query:
            self._add_other_query(x)
        defaults = config.default_headers()
        if config.headers or defaults or len(entry.headers) > bool(entry.accept):
            given = {name for place, name, _ in self.fields if place == "header"}
            others = {name: text for name, text in {**defaults, **entry.headers}.items() if name not in given}
            self._add_headers({**others, **config.headers})
        for place, name, value in self.fields[:]:  # servers trim a header, and some decode a cookie
            if place in ("header", "cookie") and isinstance(value, str):
                read = value.strip() if place == "header" else unquote(value)
                self.fields += [(place, name, type(value)(read))] * (read != value)
        if has_body and spec:
            self._add_body(x, body, spec)

    def _add_parameter(self, x: Exchange, item: Input, value: Any) -> None:
        place, draft = item.place, Draft(x)
        add_argument(draft, item, value)
        written = query_pairs(draft.query.join(draft.raw_query, "&")) + query_pairs(
            draft.cookies.join("", "&"), "cookie"
        )
        kept = [field for field in written if field[0] != "query" or field[1] not in x.config.extra_query]
        if len(kept) < len(written):  # an extra replaces some of it
            self.fields += kept
            return
        self.fields.append((place, item.wire, value))
        if place == "querystring" and type(value) is dict:
            self.fields += [("query", name, member) for name, member in value.items() if member is not None]
        elif place == "path" and item.style == "matrix" and item.explode:
            self.fields += [("query", name, member) for name, member in members_of(value).items()]
        else:
            own = sum(root_name(field[1]) == root_name(item.wire) for field in written)
            is_mixed = own < len(written) or (own > 1 and not is_container(value))
            is_mixed = is_mixed or (item.allow_reserved and "%" in plain_text(value))  # the server decodes it
            self.fields += [f for f in written if is_mixed and (item.allow_reserved or f[1] != item.wire)]
        delimiter = _LIST_DELIMITERS.get(item.style, ",")
        is_joined = type(value) is list and item.style != "json" and (not item.explode or place in ("path", "header"))
        if is_joined and any(type(each) is str and delimiter in each for each in value):
            texts = delimiter.join(pieces(value, False, verbatim)).split(delimiter)
            self.fields.append((place, item.wire, list(map(Text, texts))))

    def _add_other_query(self, x: Exchange) -> None:
        """Add the query in the operation's path, a connector's defaults, and the program's extras."""
        extra, draft = x.config.extra_query, Draft(x)
        for item, value in x.arguments.parameters:
            if item.place == "path":
                add_argument(draft, item, value)
        fixed = "".join(literal + reserved_query(draft.variables.get(name, "")) for literal, name in x.entry.query)
        others, given = query_pairs(fixed), {item.name for item, _ in x.arguments.parameters}
        for default in x.entry.adaptation.get("defaults", ()):
            if (unset := x.entry.by_name.get(default["input"])) and unset.name not in given:
                others.append((unset.place, unset.wire, default["value"]))
        self.fields += [field for field in others if field[1] not in extra]
        self.fields += [("query", name, Text(text)) for name, texts in extra.items() for text in texts]

    def _add_headers(self, headers: dict[str, str]) -> None:
        self.fields += [("header", name, Text(text)) for name, text in headers.items()]
        cookies = (cookie.strip().partition("=") for cookie in headers.get("Cookie", "").split(";"))
        self.fields += [("cookie", name, Text(value)) for name, _, value in cookies if name]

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
            self.fields.append(("body", name, None if value == [] else value))
            style = spec.fields.get(name)
            if style and style.explode and style.style not in ("", "deepObject", "json"):
                self.fields += [("body", key, member) for key, member in members_of(value).items()]
            elif style and style.allow_reserved and not {";", "%"}.isdisjoint(plain_text(value)):
                form = Pairs()
                form.write(name, value, style)
                self.fields += query_pairs(form.join("", "&"), "body")
            elif spec.encoding == "xml" and name.startswith("@"):
                self.fields.append(("body", name[1:], value))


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
                fields += [("path", name, Text(decode(v))) for name, v in zip(names, found.groups(), strict=True)]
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
