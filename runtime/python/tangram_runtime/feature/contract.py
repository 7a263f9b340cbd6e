"""An action's schemas, as plain JSON Schema."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.json import is_equal, members_of, parse_plain, value_at, write_json
from ..core.schema import OWN_KEYWORDS
from ..core.table import Entry, Table
from ..core.urls import escaping


def schemas_of(table: Table, entry: Entry) -> tuple[Any, Any]:
    results: list[Any] = []
    for schema in entry.responses.values():
        if not any(is_equal(schema, other) for other in results):
            results.append(schema)
    result = _bundle(table, results[0] if len(results) == 1 else {"anyOf": results}) if results else None
    return _bundle(table, _input_schema(table, entry)), result


def _input_schema(table: Table, entry: Entry) -> dict[str, Any]:
    binding = table.find("bindings", entry.binding.key)
    fields = body = value_at(binding, ("body", "schema"))
    followed = set()
    while (name := members_of(fields).get("$ref")) and name not in followed:
        followed.add(name)
        fields = table.find("schemas", name)
    properties, required = {}, []
    for item, declared in zip(entry.inputs, binding.get("inputs", ()), strict=True):
        schema = declared.get("schema")
        needed = item.required and (item.place, item.wire) != ("header", entry.key_header)
        if item.place == "field" and entry.body:
            schema = value_at(fields, ("properties", item.wire))
            needed = entry.body.required and item.wire in members_of(fields).get("required", ())
        elif item.place == "body" and entry.body:
            schema, needed = body, needed or entry.body.required
        properties[item.name] = True if schema is None else schema
        required += [item.name] * needed
    return {"type": "object", "properties": properties, "required": required}


def _bundle(table: Table, root: Any) -> Any:
    """Return a schema with the named ones that it reaches under $defs."""
    definitions: dict[str, Any] = {}
    names: list[str] = []

    def refer(name: str) -> str:
        if name not in definitions:
            definitions[name] = None
            names.append(name)
        return "#/$defs/" + escaping("$&+=:@")(name.replace("~", "~0").replace("/", "~1"))

    root = _standardize(root, refer)
    for name in names:  # which grows
        definitions[name] = _standardize(table.find("schemas", name), refer)
    return parse_plain(write_json({**root, "$defs": definitions} if names else root))


def _standardize(schema: Any, refer: Callable[[str], str]) -> Any:
    """Turn a schema of the table, or a list of them, into plain JSON Schema."""
    if type(schema) is list:
        return [_standardize(item, refer) for item in schema]
    if type(schema) is not dict:
        return schema
    plain = {key: value for key, value in schema.items() if key not in (*OWN_KEYWORDS, "discriminator")}
    for key, value in plain.items():
        if key == "$ref":
            plain[key] = refer(value)
        elif key == "required":  # a property that goes only one way cannot be required of both
            one_way = [*schema.get("readOnlyProperties", ()), *schema.get("writeOnlyProperties", ())]
            plain[key] = [name for name in value if name not in one_way]
        elif key in ("properties", "patternProperties", "dependentSchemas"):
            plain[key] = {name: _standardize(child, refer) for name, child in value.items()}
        elif key not in ("const", "enum", "dependentRequired"):
            plain[key] = _standardize(value, refer)
    return plain
