"""Turning a call's input into valid arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable
from enum import Enum
from functools import partial
from math import isfinite
from typing import Any

from .call import Arguments, Config, Exchange
from .errors import Failure, InputError, Path, TangramError, bad_argument, format_path, invalid, join_some
from .json import EXACT, File, members_of, name_types, text_too_deep, type_of
from .number import MAX_DIGITS, Number
from .schema import Schema
from .schema_check import Validator
from .table import BodySpec, Entry, Input, Table

_WHOLE_BODY = "body"  # the input that gives a flattened body whole, or adds to it
_LONG = 10**MAX_DIGITS
_SHALLOW = 16  # nesting that Python's own recursion limit has room for
_FRAMES_PER_LEVEL, _MAX_FRAMES = 24, 10_000


class Unencodable(Exception):
    """A value that JSON has no form for. The path is filled in on the way out."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.path: list[str | int] = []


def make_room(depth: int) -> None:
    """Raise the recursion limit for a deep value. It is never lowered again, since other threads may need it."""
    frames = min(1000 + (depth + _SHALLOW) * _FRAMES_PER_LEVEL, _MAX_FRAMES)
    if sys.getrecursionlimit() < frames:
        sys.setrecursionlimit(frames)


class Encoder:
    """Copies one input, so that nothing can change it between validation and sending."""

    has_null = False

    def __init__(self, limit: int, simplify: Callable[[Any], Any]) -> None:
        self.limit = limit
        self.simplify = simplify  # takes a value of any other type one step nearer to JSON

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind is str:
            return value if value.isascii() else _well_formed(value)
        if kind is dict or kind is list:
            return self._container(value, depth + 1)
        if kind is bool or kind is Number or kind is File or (kind is int and -_LONG < value < _LONG):
            return value
        if value is None:
            self.has_null = True
            return None
        if kind is float and isfinite(value):
            return value
        return self.encode(self.simplify(value), depth)

    def _container(self, value: Any, depth: int) -> Any:
        if depth > self.limit:
            raise RecursionError
        if depth % _SHALLOW == 0:
            make_room(depth)
        step: Any = None
        try:
            if type(value) is list:
                items = []
                for step, item in enumerate(value):
                    items.append(self.encode(item, depth))
                return items
            members = {}
            for step, item in value.items():
                members[step if type(step) is str and step.isascii() else _key(step)] = self.encode(item, depth)
            return members
        except Unencodable as fault:
            fault.path.insert(0, step if type(value) is list else str(step))
            raise


def _well_formed(text: str) -> str:
    """Replace each lone surrogate, which UTF-8 cannot hold, with U+FFFD."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return text


def _key(key: object) -> str:
    plain = key.value if isinstance(key, Enum) else key
    if isinstance(plain, str):
        return _well_formed(str.__str__(plain))
    if type(plain) is int:
        return str(plain)
    raise Unencodable(f"has a key of type {type(key).__name__}, not a string")


def begin(table: Table, config: Config, entry: Entry, given: object, typed: bool = False) -> Exchange:
    """Start a call with an input of Python values or JSON text."""
    x, encoder = Exchange(table, config, entry), Encoder(config.limits.depth, config.simplify)
    try:
        value = encoder.encode(_parse(x, given) if isinstance(given, (str, bytes)) else given)
    except RecursionError:
        raise _too_deep(x) from None
    except Unencodable as fault:
        raise invalid(x.action, Failure(format_path(fault.path), "encoding", fault.reason)) from None
    if value is not None and type(value) is not dict:
        raise bad_argument(f"the input must be a JSON object, not {name_types(type_of(value))}", x.action)
    x.input, x.drops_none = value or {}, typed and encoder.has_null
    if config.scopes:
        config.scopes.fill(x)
    return x


def _too_deep(x: Exchange) -> TangramError:
    return invalid(x.action, Failure("$", "limit", f"nests deeper than the limit of {x.config.limits.depth}"))


def _parse(x: Exchange, text: str | bytes) -> Any:
    if isinstance(text, bytes):
        text = text.decode("utf-16" if text.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", "replace")
    text = text.removeprefix("\ufeff").strip()
    if text_too_deep(text.encode("utf-8", "replace"), x.config.limits.depth):
        raise RecursionError
    try:
        return EXACT.decode(text) if text else None
    except ValueError as fault:
        raise bad_argument(f"the input is not JSON: {fault}", x.action) from None


def validate_input(x: Exchange) -> Arguments:
    """Return a call's arguments, or raise all that is wrong with its input."""
    if x.entry.returned:
        x.input = x.config.parts("keyword/prune").without_returned(x.input, x.entry)
    try:
        return _InputCheck(x).run()
    except RecursionError:
        raise _too_deep(x) from None


def _without_null_members(patch: Any) -> Any:
    """Return what a merge patch sets. An array replaces its target whole, so the nulls in it are values."""
    if type(patch) is not dict:
        return patch
    return {key: _without_null_members(value) for key, value in patch.items() if value is not None}


class _InputCheck:
    body: Any = None
    has_body = False

    def __init__(self, x: Exchange) -> None:
        self._x, self._entry, self._given, self._v = x, x.entry, x.input, Validator(x.table, x.config.parts)
        self.parameters: list[tuple[Input, Any]] = []

    def run(self) -> Arguments:
        entry = self._entry
        if not self._given.keys() <= entry.by_name.keys():
            self._check_names()
        for item in entry.parameters:
            if item.place == "body":
                self._take_whole_body(item)
            elif item.required or item.name in self._given:
                self._take_parameter(item, self._x.config)
        if entry.body and entry.body.flat:
            self._take_flat_body(entry.body)
        if self._v.failures:
            raise invalid(self._x.action, *self._v.report())
        return Arguments(self.parameters, self.body, self.has_body, entry.body)

    def _check_names(self) -> None:
        entry, v = self._entry, self._v
        for name in self._given:
            if name in entry.by_name or name in entry.read_only:
                continue
            if name == _WHOLE_BODY and entry.body and entry.body.flat:
                continue
            hint = v.hint(name, entry.by_name)
            if not hint and entry.inputs and not v.failures:
                hint = f" (the inputs are {join_some(list(entry.by_name))})"
            v.reject("additionalProperties", "is not an input" + hint, name)

    def _take_parameter(self, item: Input, config: Config) -> None:
        if item.place == "header" and config.headers.get(item.wire):
            return  # the program's header replaces it
        if item.place == "header" and item.wire == self._entry.key_header and self._given.get(item.name) is None:
            return  # the runtime makes a key
        value = self._given.get(item.name)
        if item.name not in self._given:
            if item.place != "header" or item.wire not in config.default_headers():
                self._demand(item.name)
        elif value not in (None, []) or item.required or (value == [] and item.style == "json"):
            self.parameters.append((item, self._take(item.schema, value, item.name)))

    def _take(self, schema: Schema, value: Any, *path: str, is_patch: bool = False) -> Any:
        """Check a value, and return what is to be sent of it. In a merge patch, null removes a member."""
        v, sent = self._v, self._prune(schema, value, is_patch)
        if v.check(schema, sent):
            return sent
        # Tolerance comes second, because it can make a valid value match two alternatives.
        v.tolerate_nulls(True)
        sent = self._prune(schema, value, is_patch)
        if self._x.config.validate:
            v.validate(schema, _without_null_members(sent) if is_patch else sent, *path)
        v.tolerate_nulls(False)
        return sent

    def _prune(self, schema: Schema, value: Any, is_patch: bool) -> Any:
        drops_none = self._x.drops_none and not is_patch
        if not (self._entry.drops_read_only or drops_none):
            return value
        return self._v.parts("keyword/prune")(self._v, drops_none).prune(schema, value)

    def _demand(self, name: str) -> None:
        if self._x.config.validate:
            self._v.reject("required", "is required", name)

    def _take_whole_body(self, item: Input) -> None:
        spec = self._entry.body
        if spec is None:
            return
        required, value = item.required or spec.required, self._given.get(item.name)
        if value is None and spec.or_empty:
            self.body, self.has_body = self._take(spec.schema, {}, item.name), True
        elif item.name not in self._given:
            if required:
                self._demand(item.name)
        elif value is not None or required or (spec.encoding == "json" and self._v.passes(spec.schema, None)):
            self.body, self.has_body = self._take(spec.schema, value, item.name, is_patch=spec.merge_patch), True

    def _take_flat_body(self, spec: BodySpec) -> None:
        given = self._given
        body = {item.wire: given[item.name] for item in self._entry.fields if item.name in given}
        extra = None if _WHOLE_BODY in self._entry.by_name else given.get(_WHOLE_BODY)
        if extra is not None:
            self._add_extra_fields(body, extra)
        wanted = spec.required or type(extra) is dict
        if wanted or (self._prune(spec.schema, body, spec.merge_patch) if self._x.drops_none else body):
            self._v.locate = partial(_locate_field, self._x)
            self.body, self.has_body = self._take(spec.schema, body, is_patch=spec.merge_patch), True

    def _add_extra_fields(self, body: dict[str, Any], extra: Any) -> None:
        if type(extra) is not dict:
            self._v.reject("type", f"must be object, not {name_types(type_of(extra))}", _WHOLE_BODY)
        for key, value in members_of(extra).items():
            if key in body:
                self._v.reject("encoding", "is also given as an input of its own", _WHOLE_BODY, key)
            elif key not in self._entry.read_only:
                body[key] = value


def _locate_field(x: Exchange, path: Path) -> Path:
    """Turn a path in a flattened body into the path that the caller wrote, or would write."""
    if not path:
        return path
    extra = {} if _WHOLE_BODY in x.entry.by_name else members_of(x.input.get(_WHOLE_BODY))
    for item in x.entry.fields:
        if item.wire == path[0] and (item.name in x.input or item.wire not in extra):
            return [item.name, *path[1:]]
    return [_WHOLE_BODY, *path]


def body_path(x: Exchange, *field: str | int) -> str:
    """Return the path of the body, or of one of its fields, in the input."""
    name = next((item.name for item in x.entry.parameters if item.place == "body"), _WHOLE_BODY * bool(x.entry.raw))
    return format_path([name, *field] if name else _locate_field(x, field))


def bad_body(x: Exchange, fault: str) -> InputError:
    return invalid(x.action, Failure(body_path(x), "encoding", fault))
