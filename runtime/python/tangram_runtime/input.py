"""Turning a call's input into valid arguments."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .codec import Encoder, Unencodable
from .errors import Failure, TangramError, invalid, join_some
from .json import EXACT
from .limits import TooDeep, text_too_deep
from .validate import Path, Validator, format_path
from .value import members_of, name_types, type_of

if TYPE_CHECKING:
    from .binding import BodySpec, Input
    from .client import Exchange
    from .options import Config
    from .schema import Schema

_WHOLE_BODY = "body"  # the input that gives a flattened body whole, or adds to it


def read_input(x: Exchange, given: object) -> tuple[dict[str, Any], bool]:
    """Return the input, from Python values or JSON text, and whether it holds a None."""
    depth = x.config.limits.depth
    encoder = Encoder(depth)
    try:
        value = encoder.encode(_parse(x, given) if isinstance(given, (str, bytes)) else given)
    except (TooDeep, RecursionError):
        raise too_deep(x) from None
    except Unencodable as fault:
        raise invalid(x.entry, Failure(format_path(fault.path), "encoding", fault.reason)) from None
    if value is not None and type(value) is not dict:
        message = f"the input must be a JSON object, not {name_types(type_of(value))}"
        raise TangramError("invalid_arguments", message, x.action)
    return value or {}, encoder.has_null


def too_deep(x: Exchange) -> TangramError:
    return invalid(x.entry, Failure("$", "limit", f"nests deeper than the limit of {x.config.limits.depth}"))


def _parse(x: Exchange, text: str | bytes) -> Any:
    if isinstance(text, bytes):
        text = text.decode("utf-16" if text.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8", "replace")
    text = text.removeprefix("\ufeff").strip()
    if text_too_deep(text.encode("utf-8", "replace"), x.config.limits.depth):
        raise TooDeep
    try:
        return EXACT.decode(text) if text else None
    except ValueError as fault:
        raise TangramError("invalid_arguments", f"the input is not JSON: {fault}", x.action) from None


class Arguments:
    """A call's valid inputs, ready to render. Making them reports all that is wrong with the input."""

    body: Any = None
    has_body = False

    def __init__(self, x: Exchange) -> None:
        entry = self._entry = x.entry
        if entry.returned:
            from .sendback import without_returned

            x.input = without_returned(x.input, entry)
        self._given, self._drops_none, self._validates = x.input, x.drops_none, x.config.validate
        self.body_spec = entry.body  # how the body is sent, which an option may change
        self._v = v = Validator(x.table)
        self.parameters: list[tuple[Input, Any]] = []  # in the table's order
        if not x.input.keys() <= entry.by_name.keys():
            self._check_names()
        for item in entry.parameters:
            if item.place == "body":
                self._take_whole_body(item)
            elif item.required or item.name in x.input:
                self._take_parameter(item, x.config)
        if entry.body and entry.body.flat:
            self._take_flat_body(entry.body)
        if v.failures:
            raise invalid(entry, *v.report())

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
        if item.name not in self._given:
            if item.place != "header" or item.wire not in config.default_headers():
                self._demand(item.name)
        elif (
            (value := self._given[item.name]) not in (None, [])
            or item.required
            or (value == [] and item.style == "json")
        ):
            self.parameters.append((item, self._take(item.schema, value, item.name)))

    def _take(self, schema: Schema, value: Any, *path: str, is_patch: bool = False) -> Any:
        """Check a value, and return what is to be sent of it. In a merge patch, null removes a member."""
        v, sent = self._v, self._prune(schema, value, is_patch)
        if v.check(schema, sent):
            return sent
        from .sendback import without_null_members

        # Tolerance comes second, because it can make a valid value match two alternatives.
        v.tolerate_nulls(True)
        sent = self._prune(schema, value, is_patch)
        if self._validates:
            v.validate(schema, without_null_members(sent) if is_patch else sent, *path)
        v.tolerate_nulls(False)
        return sent

    def _prune(self, schema: Schema, value: Any, is_patch: bool) -> Any:
        drops_none = self._drops_none and not is_patch
        if not (self._entry.drops_read_only or drops_none):
            return value
        from .readonly import Pruner

        return Pruner(self._v, drops_none).prune(schema, value)

    def _demand(self, name: str) -> None:
        if self._validates:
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
        if wanted or (self._prune(spec.schema, body, spec.merge_patch) if self._drops_none else body):
            self._v.locate = self._locate_field
            self.body, self.has_body = self._take(spec.schema, body, is_patch=spec.merge_patch), True

    def _add_extra_fields(self, body: dict[str, Any], extra: Any) -> None:
        if type(extra) is not dict:
            self._v.reject("type", f"must be object, not {name_types(type_of(extra))}", _WHOLE_BODY)
        for key, value in members_of(extra).items():
            if key in body:
                self._v.reject("encoding", "is also given as an input of its own", _WHOLE_BODY, key)
            elif key not in self._entry.read_only:
                body[key] = value

    def _locate_field(self, path: Path) -> Path:
        """Turn a path in a flattened body into the path that the caller wrote, or would write."""
        if not path:
            return path
        extra = {} if _WHOLE_BODY in self._entry.by_name else members_of(self._given.get(_WHOLE_BODY))
        for item in self._entry.fields:
            if item.wire == path[0] and (item.name in self._given or item.wire not in extra):
                return [item.name, *path[1:]]
        return [_WHOLE_BODY, *path]

    def body_path(self, *field: str | int) -> str:
        """Return the path of the body, or of one of its fields, in the input."""
        for item in self._entry.parameters:
            if item.place == "body":
                return format_path([item.name, *field])
        return format_path(self._locate_field(field))
