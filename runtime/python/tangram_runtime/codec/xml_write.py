"""Turning a JSON value into XML."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..core.json import NUMBER, type_of
from ..core.request_style import plain_text
from .xml_layout import DECISIVE_SCORE, UNTYPED, XML_INSTANCE, Layout, Layouts, local_name

_NAME_START = r"A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff"
_NAME = rf"[{_NAME_START}][{_NAME_START}0-9.\xb7\u0300-\u036f-]*"  # without a prefix
_BARRED = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\t": "&#9;", "\n": "&#10;"})
_NIL = Layout({"name": "xsi:nil", "namespace": XML_INSTANCE, "node": "attribute"})


class Slot(NamedTuple):
    """A value with the layout that it is written by, and its path in the body."""

    layout: Layout
    value: Any
    path: tuple[str | int, ...] = ()

    def child(self, layout: Layout, value: object, step: str | int) -> Slot:
        return Slot(layout, value, (*self.path, step))


class Unwritable(Exception):
    """A value that XML cannot hold."""

    def __init__(self, slot: Slot, fault: str) -> None:
        self.path, self.fault = slot.path, fault


class Writer(Layouts):
    """Writes one document."""

    def document(self, root: Slot, charset: str) -> str:
        """Return nothing for an envelope that is empty."""
        if root.layout.envelope:
            if not (slots := self._slots_of(root)):
                return ""
            if len(slots) > 1:
                raise Unwritable(slots[1], "cannot stand beside the root of an XML document")
            root = slots[0]
        return f'<?xml version="1.0" encoding="{charset}"?>' + self._element(root, {})

    def _slots_of(self, slot: Slot) -> list[Slot]:
        """Return the members of an object in the order of its fields, and then those that no field declares."""
        if type(slot.value) is not dict:
            return []
        shape, slots = self.shape_of(slot.layout), []
        for field in shape.fields:
            if field.key in slot.value and (slot.value[field.key] is not None or field.nullable):
                member = slot.child(field, slot.value[field.key], field.key)
                slots += self._slots_of(member) if field.is_inline else [member]
        return slots + [_other_slot(slot, shape.others, key) for key in slot.value if key not in shape.keys]

    def _variant_of(self, slot: Slot) -> Layout:
        """Go by the value's tag, then by its keys."""

        def by_field(variant: Layout, field: Layout) -> int:
            is_tag = field.key == slot.layout.tag and slot.value.get(field.key) in variant.tags
            return DECISIVE_SCORE if is_tag else int(field.key in slot.value)

        return self.best_variant(slot.layout, lambda _: 0, by_field) if type(slot.value) is dict else slot.layout

    def _element(self, given: Slot, scope: Mapping[str, str]) -> str:
        """Scope holds the namespaces that the element's ancestors declare, by prefix."""
        slot = given._replace(layout=self._variant_of(given))
        name, scope = slot.layout.name or given.layout.name, dict(scope)
        slots = [Slot(_NIL, True, slot.path)] if slot.value is None else self._slots_of(slot)
        start = name + _declare(slot, name, scope)
        for each in slots:
            if each.layout.node == "attribute" and each.value is not None:
                start += _declare(each, each.layout.name, scope)
                start += f' {each.layout.name}="{_text_of(each).translate(_IN_ATTRIBUTE)}"'
        if type(slot.value) is dict:
            inside = "".join([self._content(each, scope) for each in slots])
        elif type(slot.value) is list:
            inside = self._items(slot, name, scope)
        else:
            inside = _text_of(slot).translate(_IN_TEXT)
        return f"<{start}>{inside}</{name}>"

    def _content(self, slot: Slot, scope: Mapping[str, str]) -> str:
        """Write a member of an object, unless it is an attribute."""
        if slot.layout.node == "attribute":
            return ""
        if slot.layout.is_text:
            text = _text_of(slot)
            fits_cdata = slot.layout.node == "cdata" and "]]>" not in text and "\r" not in text
            return f"<![CDATA[{text}]]>" if fits_cdata else text.translate(_IN_TEXT)
        if type(slot.value) is list and slot.layout.node != "element":
            return self._items(slot, slot.layout.name, scope)
        return self._element(slot, scope)

    def _items(self, slot: Slot, name: str, scope: Mapping[str, str]) -> str:
        """The items take the given name unless they have their own."""
        item = slot.layout.item or UNTYPED
        item = item if item.name else item.with_keys(name=name)
        return "".join([self._element(slot.child(item, value, i), scope) for i, value in enumerate(slot.value)])


def _other_slot(holder: Slot, others: Layout | None, key: str) -> Slot:
    """Name a node by its key. Outside a map, "@name" and "#text" are what reading makes of attributes and text."""
    if not others and key == "#text":
        return holder.child(Layout({"node": "text"}), holder.value[key], key)
    is_attribute = not others and key.startswith("@")
    layout = Layout({"name": key[1:], "node": "attribute"}) if is_attribute else (others or UNTYPED).with_keys(name=key)
    slot = holder.child(layout, holder.value[key], key)
    if not re.fullmatch(_NAME, layout.name.removeprefix("xml:")) or layout.name == "xmlns":
        raise Unwritable(slot, "has a key that is not an XML name")
    return slot


def _declare(slot: Slot, name: str, scope: dict[str, str]) -> str:
    """Check a name, and declare its namespace unless that is in scope."""
    if not re.fullmatch(f"({_NAME}:)?{_NAME}", name):
        raise Unwritable(slot, "has no valid XML name; give its schema an xml.name")
    prefix, namespace = name.removesuffix(local_name(name)).removesuffix(":"), slot.layout.namespace
    if not namespace or scope.get(prefix) == namespace or prefix == "xml":
        return ""
    scope[prefix] = namespace
    return f' xmlns{prefix and ":"}{prefix}="{namespace.translate(_IN_ATTRIBUTE)}"'


def _text_of(slot: Slot) -> str:
    """Return a value as text, and a list as words."""
    layout, value, _ = slot
    if type(value) is dict:
        raise Unwritable(slot, "cannot be an object, because XML has it as text")
    if type(value) is list:
        return " ".join([_word_of(slot.child(layout.item or UNTYPED, item, i)) for i, item in enumerate(value)])
    if type(value) is str and (barred := re.search(_BARRED, value)):
        raise Unwritable(slot, f"holds U+{ord(barred[0]):04X}, which XML cannot")
    keeps_digits = type_of(value) == NUMBER and layout.type != "integer" and "e" not in repr(value).lower()
    return repr(value) if keeps_digits else plain_text(value)


def _word_of(slot: Slot) -> str:
    if not re.fullmatch(r"[^ \t\r\n]+", word := _text_of(slot)):
        raise Unwritable(slot, "must be one word, because XML has the list as text")
    return word
