"""Turning parsed XML into JSON values. "XML" in the call table's reference has the rules."""

from __future__ import annotations

import re
from typing import Any

from ..core.number import Number
from .xml_layout import DECISIVE_SCORE, UNTYPED, XML_INSTANCE, XML_SPACES, Layout, Layouts
from .xml_parse import Node

_XML_NUMBER = r"(?:\+|(-))?(?=\.?[0-9])([0-9]*)(?:\.|(\.[0-9]+))?([eE][+-]?[0-9]+)?"
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class Reader(Layouts):
    """Reads one document. What does not fit its layout is read as if it had none."""

    def read_root(self, root: Node, layout: Layout) -> tuple[Any, bool]:
        """Return the document's value, and whether the document is what the layout describes."""
        layout = self._variant_for(root, layout)
        fields, is_called = self.shape_of(layout).fields, root.folded == layout.local.lower()
        as_field = any(not field.item and root.folded in field.names for field in fields)
        if root.folded == "html" and not is_called:
            return None, False
        if layout.item:
            return self._read_root_list(root, layout, layout.item)
        is_it = not fields or self._holds_field(root, layout) or (is_called and layout.named)
        if is_it and not (as_field and layout.envelope):
            return self._read(root, layout), True
        if as_field and (not is_called or root.has_text):
            return self._read(Node(children=[root]), layout), True
        if inner := self._unwrap(root, layout):
            return self._read(inner, layout), True
        return self._read(root, layout), is_called or not (layout.named or root.elements or root.has_text)

    def _read_root_list(self, root: Node, layout: Layout, item: Layout) -> tuple[Any, bool]:
        if root.folded in item.names and root.folded != layout.local.lower() and not self._is_wrapper(root, item):
            return [self._read(root, item)], True
        only = root.elements
        if len(only) == 1 and only[0].folded not in item.names and self._is_wrapper(only[0], item):
            root = only[0]
        return self._read(root, layout), not root.has_text

    def _unwrap(self, envelope: Node, layout: Layout) -> Node | None:
        """Find the one element inside an envelope that the layout describes, and give it the elements beside it."""
        found, beside = [], []
        for child in envelope.elements:
            is_it = self._holds_field(child, layout) or (child.folded in layout.names and not child.has_text)
            if inner := child if is_it else self._unwrap(child, layout):
                found.append(inner)
            else:
                beside.append(child)
        if len(found) != 1:
            return None
        whole = Node(found[0].name, found[0].text, found[0].children + beside)
        whole.namespace, whole.is_nil = found[0].namespace, found[0].is_nil
        return whole

    def _holds_field(self, node: Node, layout: Layout) -> bool:
        """Report whether a node has anything that the layout, or a variant of it, declares."""
        present = {child.folded for child in node.children}
        return any(self._holds_field(node, variant) for variant in layout.variants) or any(
            (field.is_text and node.has_text)
            or (field.is_inline and self._holds_field(node, field))
            or not present.isdisjoint(field.names)
            for field in self.shape_of(layout).fields
        )

    def _variant_for(self, node: Node, layout: Layout) -> Layout:
        """Go by the element's name, then by its tag, then by its fields."""
        if not layout.variants or (layout.type and not node.children):
            return layout

        def by_field(variant: Layout, field: Layout) -> int:
            child = next((child for child in node.children if child.folded in field.names), None)
            is_tag = child and field.key == layout.tag and child.text.strip(XML_SPACES) in variant.tags
            return DECISIVE_SCORE if is_tag else int(child is not None)

        return self.best_variant(layout, lambda variant: 2 * DECISIVE_SCORE * (node.folded in variant.names), by_field)

    def _read(self, node: Node, layout: Layout) -> Any:
        layout = self._variant_for(node, layout)
        if node.is_nil:
            return None
        if layout.item and (node.attribute or layout.is_text):
            return [_scalar(word, layout.item.type) for word in node.text.split()]
        if layout.item and not node.has_text:
            return [self._read(element, layout.item) for element in node.elements]
        if layout.is_object:
            return self._read_object(node, self.shape_of(layout))
        if any(not child.attribute or (not layout.type and _is_kept(child)) for child in node.children):
            return self._read_object(node, UNTYPED)
        return _scalar(node.text, layout.type)

    def _read_object(self, node: Node, shape: Layout) -> dict[str, Any]:
        members = self._read_fields(node, shape.fields)
        rest: dict[str, list[Node]] = {}
        for child in node.children:
            if child.taken or (child.attribute and (shape.others or not _is_kept(child))):
                continue
            key, value = self._entry_of(child, shape)
            while key in shape.keys:
                key = "#" + key
            rest.setdefault(key, []).append(value)
        for key, nodes in rest.items():
            members[key] = self._read_field(nodes, shape.others or UNTYPED, None)
        if node.has_text and not self._takes_text(shape) and "#text" not in shape.keys:
            members["#text"] = node.text
        return members

    def _takes_text(self, shape: Layout) -> bool:
        return any(f.is_text or (f.is_inline and self._takes_text(self.shape_of(f))) for f in shape.fields)

    def _entry_of(self, node: Node, shape: Layout) -> tuple[str, Node]:
        """Return the key and the value of a node that no field has taken. A map's entry may hold both as elements."""
        if node.attribute:
            return "@" + node.name, node
        if shape.others and len(pair := node.elements) == 2 and not self._holds_field(node, shape.others):
            for key, value in (pair, pair[::-1]):
                if key.folded in ("key", "name") and value.folded == "value":
                    return key.text, value
        return node.name, node

    def _read_fields(self, node: Node, fields: list[Layout]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        found = _share_out(node, fields)
        for field in fields:
            keeps_spaces = field.is_text and field.type == "string" and node.text and not node.elements
            if field.is_inline:
                if self._holds_field(node, field):
                    members[field.key] = self._read_fields(node, self.shape_of(field).fields)
            elif field.is_text and (node.has_text or field.required or keeps_spaces):
                members[field.key] = self._read(Node(text=node.text), field)
            elif field in found or (field.required and field.item):
                members[field.key] = self._read_field(found.get(field, []), field, node)
            elif field.required:
                members[field.key] = None
        return members

    def _read_field(self, nodes: list[Node], field: Layout, parent: Node | None) -> Any:
        """Return the value of all the nodes that a field has. Several are a list, even where none is declared."""
        if field.others and field.node == "none":  # the entries of a map
            return self._read_object(Node(children=[Node(n.name, n.text, n.children) for n in nodes]), field)
        alone = len(nodes) == 1
        if alone and (not field.item or nodes[0].attribute or (nodes[0].is_nil and field.node == "element")):
            return self._read(nodes[0], field)
        if not field.item:
            return [self._read(node, field) for node in nodes]
        items: list[Node] = []
        for node in nodes:
            wraps = self._wraps(node, field, field.item, alone)
            items += self._items_in(node, field.item, parent) if wraps else [node]
        return [self._read(item, field.item) for item in items]

    def _wraps(self, node: Node, field: Layout, item: Layout, alone: bool) -> bool:
        """Tell the wrapper of a list from an item. Documents often fail to say that there is one."""
        is_own = not field.name or node.folded in (field.local.lower(), field.key.lower())
        if field.node == "none" or not is_own or node.has_text or node.is_nil:
            return False
        if field.node == "element":
            return alone or not self._holds_field(node, item)
        return (self._is_wrapper(node, item) or self._holds_only_items(node, item)) if node.children else alone

    def _holds_only_items(self, node: Node, item: Layout) -> bool:
        """Find a wrapper that would pass for an item, because a list in the item calls its own items the same."""
        name = item.local.lower()
        if node.folded == name or any(element.folded != name for element in node.elements):
            return False
        return any(self._holds_field(element, item) for element in node.elements)

    def _is_wrapper(self, node: Node, item: Layout) -> bool:
        """Report whether a node holds elements, and cannot itself be the item."""
        is_scalar = bool(item.type) and not item.is_object
        return not self._holds_field(node, item) and any(
            is_scalar or (not item.item and element.folded in item.names) or self._holds_field(element, item)
            for element in node.elements
        )

    def _items_in(self, wrapper: Node, item: Layout, parent: Node | None) -> list[Node]:
        """Return the items in a wrapper, and hand what else it holds to the parent, if there is one."""
        items, named = [], any(element.folded in item.names for element in wrapper.elements)
        for element in wrapper.elements:
            may_stray = element.folded not in item.names and (named or (item.shape and element.has_text))
            if parent and may_stray and not self._holds_field(element, item):
                parent.children.append(element)
            else:
                items.append(element)
        return items


def _is_kept(attribute: Node) -> bool:
    return attribute.namespace != XML_INSTANCE


def _share_out(parent: Node, fields: list[Layout]) -> dict[Layout, list[Node]]:
    """Give each field the nodes with its exact name. Then those that have none take any that are called alike."""
    found: dict[Layout, list[Node]] = {}
    present = {child.folded for child in parent.children}
    fields = [field for field in fields if not (field.is_text or field.is_inline or present.isdisjoint(field.names))]
    for exact in (True, False):
        for field in [field for field in fields if field not in found]:
            for node in parent.children:
                if not node.taken and node.folded in field.names and (not exact or _is_exactly(node, field, parent)):
                    node.taken = True
                    found.setdefault(field, []).append(node)
    return found


def _is_exactly(node: Node, layout: Layout, parent: Node) -> bool:
    """Report whether a node has the very name, namespace and kind that the layout gives."""
    inherits = not layout.namespace and not node.attribute and node.namespace == parent.namespace
    in_namespace = inherits or node.namespace == layout.namespace
    if in_namespace and node.local == layout.local and node.attribute == (layout.node == "attribute"):
        return True
    others = [layout.item] if layout.item and layout.node not in ("element", "attribute") else layout.variants
    return any(_is_exactly(node, other, parent) for other in others)


def _scalar(text: str, declared: str) -> object:
    """Read text by XML Schema's spellings. Text that is not of its declared type stays a string."""
    if declared in ("", "string"):
        return text
    word = text.strip(XML_SPACES)
    if not word or declared == "token":
        return word or None
    if declared == "boolean":
        return _BOOLEANS.get(word.lower(), text)
    if not (match := re.fullmatch(_XML_NUMBER, word)):
        return text
    sign, whole, fraction, exponent = match.groups("")
    return Number(sign + (whole.lstrip("0") or "0") + fraction + exponent)
