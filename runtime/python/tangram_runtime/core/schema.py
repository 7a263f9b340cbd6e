"""Schemas, compiled from the call table."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from .json import TYPE_NAMES, items_of

Span = tuple[int, int]
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_COMBINERS = frozenset(("allOf", "anyOf", "oneOf", "not", "if"))
_COUNTS = {
    end + suffix: (attribute, least, end == "max")
    for suffix, attribute, least in (
        ("Length", "length", 0),
        ("Items", "item_count", 0),
        ("Contains", "match_count", 1),
        ("Properties", "member_count", 0),
    )
    for end in ("min", "max")
}
_SCHEMAS = ("items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else")
_SCHEMA_LISTS = ("prefixItems", "allOf", "anyOf", "oneOf")
_VERBATIM = ("$ref", "enum", "multipleOf", "pattern", "uniqueItems", "required")
OWN_KEYWORDS = ("patternSource", "readOnlyProperties", "writeOnlyProperties", "quoted", "strayNulls", "neverNull")
# A keyword's attribute is its name in snake case, unless Python cannot spell that.
_ATTRIBUTES = {
    keyword: "".join("_" + c.lower() if c.isupper() else c for c in keyword)
    for keyword in (*_SCHEMAS, *_SCHEMA_LISTS, *_VERBATIM, *OWN_KEYWORDS)
} | {"$ref": "ref", "not": "negated", "if": "when", "else": "or_else"}


class Schema:
    """A compiled JSON Schema. None stands for one that admits everything."""

    never = False
    ref = ""
    target: Schema | None = None  # of ref, once followed
    admitted: int | None = None  # the types that a valid value may have, once a union has asked

    types = 0  # none: any
    quoted = False  # a string of digits counts as the integer
    enum: list[Any] | None = None
    constant: list[Any] | None = None  # one value

    bounds: Sequence[tuple[str, Any]] = ()
    multiple_of: Any = None

    length: Span | None = None
    pattern = ""
    pattern_source = ""

    item_count: Span | None = None
    prefix_items: Sequence[Schema] = ()
    items: Schema | None = None
    unique_items = False
    contains: Schema | None = None
    match_count: Span = (1, sys.maxsize)

    member_count: Span | None = None
    properties: Mapping[str, Schema] = {}
    pattern_properties: Sequence[tuple[str, Schema]] = ()
    additional_properties: Schema | None = None
    property_names: Schema | None = None
    required: Sequence[str] = ()
    dependencies: Sequence[tuple[str, Sequence[str], Schema | None]] = ()
    read_only_properties: Sequence[str] = ()
    write_only_properties: Sequence[str] = ()
    stray_nulls = False
    never_null: Sequence[str] = ()

    combines = False  # has a keyword of this group
    all_of: Sequence[Schema] = ()
    any_of: Sequence[Schema] = ()
    one_of: Sequence[Schema] = ()
    negated: Schema | None = None
    when: Schema | None = None
    then: Schema | None = None
    or_else: Schema | None = None
    tag = ""
    tags: Mapping[str, int] = {}  # a value of tag to the index of its alternative
    default_tags: Sequence[str] = ()  # those that a request may leave out

    def __init__(self, source: Any) -> None:
        if type(source) is not dict:
            self.never = source is False
            return
        for keyword, value in source.items():
            self._compile(keyword, value)
        if self.ref and len(source) > 1:  # a second route to the value, as the validator must know
            self.all_of, self.ref = [*self.all_of, Schema({"$ref": self.ref})], ""
        self.combines = bool(self.all_of) or not _COMBINERS.isdisjoint(source)

    def _compile(self, keyword: str, value: Any) -> None:
        if keyword == "type":
            self.types = sum(1 << i for i, name in enumerate(TYPE_NAMES) if name in items_of(value))
        elif keyword in _VERBATIM or keyword in OWN_KEYWORDS:
            setattr(self, _ATTRIBUTES[keyword], value)
        elif keyword in _SCHEMAS:
            setattr(self, _ATTRIBUTES[keyword], Schema(value))
        elif keyword in _SCHEMA_LISTS:
            setattr(self, _ATTRIBUTES[keyword], [Schema(item) for item in value])
        elif keyword in _COUNTS:
            attribute, least, is_most = _COUNTS[keyword]
            low, high = getattr(self, attribute) or (least, sys.maxsize)
            count = int(max(0, min(float(repr(value)), 2**31 - 1)))  # it may be written 2.0, or be vast
            setattr(self, attribute, (low, count) if is_most else (count, high))
        elif keyword in _BOUNDS:
            self.bounds = [*self.bounds, (keyword, value)]
        elif keyword == "const":
            self.constant = [value]
        else:
            self._compile_object_keyword(keyword, value)

    def _compile_object_keyword(self, keyword: str, value: Any) -> None:
        if keyword == "properties":
            self.properties = {name: Schema(child) for name, child in value.items()}
        elif keyword == "patternProperties":
            self.pattern_properties = [(pattern, Schema(child)) for pattern, child in value.items()]
        elif keyword == "dependentRequired":
            self.dependencies = [*self.dependencies, *((name, names, None) for name, names in value.items())]
        elif keyword == "dependentSchemas":
            self.dependencies = [*self.dependencies, *((name, (), Schema(child)) for name, child in value.items())]
        elif keyword == "discriminator":
            self.tag, self.tags = value.get("property", ""), value.get("mapping", {})
            self.default_tags = value.get("defaults", ())

    def may_be_stray_null(self, key: str) -> bool:
        """Report whether the server may have sent null for a property, whatever its schema admits."""
        return self.stray_nulls and key not in self.required and key not in self.never_null

    def item(self, i: int) -> Schema | None:
        return self.prefix_items[i] if i < len(self.prefix_items) else self.items
