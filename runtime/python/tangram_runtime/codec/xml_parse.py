"""Parsing XML into a tree. It reads no DTD, and knows only XML's own five entities."""

from __future__ import annotations

import re
from typing import NoReturn
from xml.parsers.expat import ExpatError, ParserCreate

from ..core.media import charset_of, to_utf8
from .xml_layout import XML_INSTANCE, XML_SPACES, local_name

_PROLOG = rb"(?s)(?:[ \t\r\n]+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*>)*"
_ENCODING = rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)"""
_READABLE = r"\Z|utf|iso-8859-1\Z|latin1|windows-1252|cp1252"


class Node:
    """An element or an attribute."""

    __slots__ = ("attribute", "children", "folded", "is_nil", "local", "name", "namespace", "taken", "text")

    def __init__(self, name: str = "", text: str = "", children: list[Node] | None = None) -> None:
        self.name, self.local = name, local_name(name)  # as it is written
        self.folded = self.local.lower()
        self.text = text  # all that lies directly in it
        self.children = children or []  # attributes, then elements
        self.namespace = ""
        self.attribute = self.is_nil = False
        self.taken = False  # a field has read it

    @property
    def elements(self) -> list[Node]:
        return [child for child in self.children if not child.attribute]

    @property
    def has_text(self) -> bool:
        """Whether it has more text than indentation."""
        return bool(self.text.strip(XML_SPACES))


def parse_xml(body: bytes, content_type: str, depth: int, response_bytes: int) -> Node | None:
    """Return the root, or None for what is not markup. Raises a ValueError that says what is wrong."""
    if (text := _in_utf8(body, content_type)) is None:
        return None
    builder, parser = _TreeBuilder(depth, max(response_bytes // 32, 1 << 16)), ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.add_text, _refuse_dtd
    try:
        parser.Parse(re.sub(_PROLOG, b"", text, count=1), True)
    except ExpatError as fault:
        raise ValueError(str(fault)) from None
    return builder.document.children[0]


def _refuse_dtd(*_: object) -> NoReturn:
    raise ValueError("it has a DTD, which is refused")


def _in_utf8(body: bytes, content_type: str) -> bytes | None:
    """Go by a byte-order mark, or else the label, or else the document's declaration."""
    charset = {b"<\0": "utf-16le", b"\0<": "utf-16be"}.get(body[:2]) or charset_of(content_type)
    if declared := re.match(_ENCODING, body[:256]):
        charset = charset or declared[1].decode().lower()
        charset = "utf-8" if charset.startswith("utf-16") else charset  # or the declaration could not have been read
    text = to_utf8(body, "text/xml;charset=" + charset, "text")
    if not (text or body.removeprefix(b"\xef\xbb\xbf")).lstrip(XML_SPACES.encode()).startswith(b"<"):
        return None
    if not re.match(_READABLE, charset) and text in (None, body) and not body.isascii():
        raise ValueError(f"its charset {charset} is not supported")
    if text is None:
        raise ValueError("it is not valid in its charset")
    return text


class _TreeBuilder:
    def __init__(self, depth: int, room: int) -> None:
        self.document, self._depth, self._room = Node(), depth, room
        # The document, then the elements that have not ended: each with its text, and its namespaces by prefix.
        self._open: list[tuple[Node, list[str], dict[str, str]]] = [(self.document, [], {"xsi": XML_INSTANCE})]

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._room -= 1 + len(attributes)
        if self._room < 0:
            raise ValueError("it has more elements than the limit on a response's size allows")
        if len(self._open) > self._depth:
            raise ValueError(f"it nests deeper than the limit of {self._depth}")
        element, declared = Node(name), [key for key in attributes if key.partition(":")[0] == "xmlns"]
        self._open[-1][0].children.append(element)
        self._open.append((element, [], {key[len("xmlns:") :]: attributes.pop(key) for key in declared}))
        element.namespace = self._namespace_of(name)
        for key, value in attributes.items():
            attribute = Node(key, value)
            attribute.attribute, attribute.namespace = True, self._namespace_of(key) if ":" in key else ""
            if attribute.namespace == XML_INSTANCE and attribute.folded == "nil":
                element.is_nil = value in ("true", "1")
            else:
                element.children.append(attribute)

    def _namespace_of(self, name: str) -> str:
        prefix = name[: max(name.find(":"), 0)]
        for _, _, namespaces in reversed(self._open):
            if prefix in namespaces:
                return namespaces[prefix]
        return ""

    def add_text(self, text: str) -> None:
        self._open[-1][1].append(text)

    def end(self, _: str) -> None:
        element, texts, _namespaces = self._open.pop()
        element.text = "".join(texts)
