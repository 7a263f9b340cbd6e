"""The layouts of XML in the call table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from ..core.errors import bad_table
from ..core.table import Table

XML_SPACES = " \t\r\n"
XML_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"
DECISIVE_SCORE = 1 << 20  # that of a variant's name or tag, which outweighs any number of fields

_shapes: WeakKeyDictionary[Table, dict[str, Layout]] = WeakKeyDictionary()


def local_name(name: str) -> str:
    return name[name.find(":") + 1 :]


class Layout:
    """The place of one value in XML. An empty source is that of a value without a schema."""

    def __init__(self, source: Mapping[str, Any]) -> None:
        self.source = source
        self.key: str = source.get("key", "")
        self.name: str = source.get("name", "")
        self.local = local_name(self.name)
        self.namespace: str = source.get("namespace", "")
        self.node: str = source.get("node", "")
        self.named: bool = source.get("named", False)
        self.envelope: bool = source.get("envelope", False)
        self.required: bool = source.get("required", False)
        self.nullable: bool = source.get("nullable", False)
        self.type: str = source.get("type", "")
        self.shape: str = source.get("shape", "")
        self.tag: str = source.get("tag", "")
        self.tags: list[str] = source.get("tags", [])
        self.item = Layout(source["item"]) if "item" in source else None
        self.others = Layout(source["others"]) if "others" in source else None
        self.fields = [Layout(field) for field in source.get("fields", ())]
        self.keys = {field.key for field in self.fields}
        self.variants = [Layout(variant) for variant in source.get("variants", ())]
        self.is_object = bool(self.shape) or self.type == "object"
        self.is_text = self.node in ("text", "cdata")
        self.is_inline = self.node == "none" and bool(self.shape)

    @cached_property
    def names(self) -> frozenset[str]:
        """The local names, in lower case, under which the value may come."""
        own = {self.local.lower(), self.key.lower(), *(variant.local.lower() for variant in self.variants)}
        return frozenset(own | self.item.names if self.item and self.node != "attribute" else own)

    def with_keys(self, **changes: str) -> Layout:
        return Layout({**self.source, **changes})


UNTYPED = Layout({})


class Layouts:
    """Finds the layouts that a table's bindings share."""

    def __init__(self, table: Table) -> None:
        self._table, self._known = table, _shapes.setdefault(table, {})

    def shape_of(self, layout: Layout) -> Layout:
        """Return the layout that has the given one's fields."""
        if not layout.shape:
            return layout
        if layout.shape not in self._known:
            if (source := self._table.find("schemas", layout.shape)) is None:
                raise bad_table(f"layout {layout.shape} is missing")
            self._known[layout.shape] = Layout(source)
        return self._known[layout.shape]

    def fits(self, value: Mapping[str, Any], layout: Layout) -> bool:
        """Report whether a layout has a place for some member of a value, or takes any object."""
        if layout.variants:
            return any(self.fits(value, variant) for variant in layout.variants)
        shape = self.shape_of(layout)
        return not shape.fields or shape.others is not None or not shape.keys.isdisjoint(value)

    def best_variant(
        self, layout: Layout, own: Callable[[Layout], int], field: Callable[[Layout, Layout], int]
    ) -> Layout:
        """Return the first variant with the highest score, which is the sum of its own and those of its fields."""

        def score(variant: Layout) -> int:
            return own(variant) + sum(field(variant, each) for each in self.shape_of(variant).fields)

        return max(layout.variants, key=score, default=layout)
