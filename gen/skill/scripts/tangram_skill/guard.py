"""Decides a call, and refuses an input that must not be sent."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import unquote_plus

from .command import CommandError
from .grant import HAS_GATEWAY, Grant

if TYPE_CHECKING:
    from tangram_runtime.core.call import Decision
    from tangram_runtime.core.table import Binding, Entry, Input

# What frameworks read as the method. PHP takes a dot for an underscore.
_OVERRIDE = r"(?i)\s*([_.]method|\$httpmethod|x[-_]http[-_]method([-_]override)?|x[-_]method[-_]override)(\[|\s*\Z)"
# A marker as a whole value, or where hiding puts one inside a text.
_MARKER = (
    r'\A(\[hidden\]|\[redacted\]|W2hpZGRlbl0=)\Z|":\s*"\[hidden\]"|:\[hidden\]@|>\[hidden\]</'
    r'|="\[hidden\]"|(?:\A|[?&#"]|; ?)[\w.%-]+=\[hidden\]'
)
_OVERWRITES = "holds the marker of a secret that was hidden, and would overwrite the secret"
# One word or URL, a line that is a path or ends in an extension, and lines of base64.
_NOT_CONTENT = (
    r"(?a)[^\s{\[<]\S*|[^\n]*\.[A-Za-z0-9]{1,5}|(?:[~.]*/|[A-Za-z]:\\)[^\n]*|(?:data:\S*,)?[\w+/-]{16}[\w+/=\r\n-]*"
)

_Reader = Callable[[str], str | None] | None  # gives the text of a file that the input names, if there is one


class Guard:
    """Applies the grant and assets/guards.json to a call: to its input, and to other actions that it could reach."""

    def __init__(self, guards: bytes, grant: Grant, entry: Entry) -> None:
        self.table: dict[str, Any] = json.loads(guards)
        self.rules: dict[str, Any] = self.table["bindings"].get(entry.binding.key, {})
        self.grant, self.entry, self.reveal = grant, entry, grant.reveals(entry.binding)

    def decide(self, binding: Binding) -> Decision:
        """Answers the runtime about the called binding, and about any other that the request could reach."""
        rules = self.table["bindings"].get(binding.key, {})
        if binding.key != self.entry.binding.key and not HAS_GATEWAY and not self._may_reach(binding, rules):
            return "deny"
        return cast("Decision", self.grant.decide(binding, rules.get("mints", False)))

    def _may_reach(self, other: Binding, theirs: dict[str, Any]) -> bool:
        """A read may not become a mutation, and no secret that the other action would hide may come back."""
        if self.entry.binding.effect == "Stateless" and other.effect != "Stateless":
            return False
        hidden = [kind for kind in ("result", "holds", "xml") if theirs.get(kind)]
        hides_them = not self.reveal and all(theirs[kind] == self.rules.get(kind) for kind in hidden)
        return not hidden or hides_them or self.grant.reveals(other)

    def check(self, given: str, read: _Reader) -> CommandError | None:
        """Refuses a call that would mint a secret nobody can see, change its method, or overwrite a secret."""
        if self.rules.get("mints") and not self.reveal:
            reason = "it makes a credential, which would be hidden and so lost"
            return self._refuse("policy_denied", f"{reason}; the skill's owner must give it --permit and --reveal")
        members = _members(given)
        if place := self._find_override(members):
            reason = f"{place} could make the server take the request for another method"
            return self._refuse("invalid_input", f"{reason}; leave it out, and call the action that has that method")
        return self._check_value(members, "$", [], read)

    def _check_value(self, value: object, place: str, keys: list[str], read: _Reader) -> CommandError | None:
        """Looks at a value of the input and all that is in it. Keys lead to it, through any lists."""
        parts: list[tuple[object, str, list[str]]] = []
        if isinstance(value, str):
            if self.entry.binding.effect != "Stateless" and re.search(_MARKER, value):
                return self._refuse("invalid_input", f"{place} {_OVERWRITES}; leave that field out")
            if keys in self.rules.get("files", ()) and re.fullmatch(_NOT_CONTENT, value.strip()):
                reason = f"$.{'.'.join(keys)} takes a file, and this text would be stored as its content"
                remedy = 'give {"file": NAME} for one in the skill\'s folder for files'
                return self._refuse("invalid_input", f"{reason}; {remedy}")
            if read and self._is_text_body(keys) and read(value.strip()) is not None:
                reason = f"{place} is the name of a file, and would be sent in the place of its content"
                return self._refuse("invalid_input", reason + '; give {"file": NAME}')
        elif isinstance(value, list):
            parts = [(item, f"{place}[{index}]", keys) for index, item in enumerate(value)]
        elif isinstance(value, dict):
            text = read(name) if read and self.entry.body and isinstance(name := value.get("file"), str) else ""
            if text and "[hidden]" in text and re.search(_MARKER, text):
                return self._refuse("invalid_input", f"the file {name} {_OVERWRITES}; leave those fields out of it")
            if self._is_stray_file(value, keys):
                reason = f"$.{'.'.join(keys)} is not declared as a file, so only the file's name would be sent"
                remedy = "the skill's owner can give it format: binary with an overlay"
                return self._refuse("invalid_input", f"{reason}; {remedy}")
            parts = [(value[key], f"{place}.{key}", [*keys, key]) for key in sorted(value)]
        return next(filter(None, (self._check_value(*part, read) for part in parts)), None)

    def _is_text_body(self, keys: list[str]) -> bool:
        """Reports whether keys lead to the whole of a body in a format of text. Plain text may well be a name."""
        body, item = self.entry.body, self.entry.by_name.get(keys[0])
        is_format = body is not None and body.encoding == "text" and not body.content_type.startswith("text/plain")
        return is_format and len(keys) == 1 and (not item or item.place == "body")

    def _is_stray_file(self, value: dict[str, Any], keys: list[str]) -> bool:
        """Reports whether a value is {"file": NAME} in a part of a multipart body that takes no file."""
        body, files = self.entry.body, self.rules.get("files", ())
        is_file = isinstance(value.get("file"), str) and value.keys() <= {"file", "contentType"}
        is_part = body is not None and body.encoding == "multipart" and keys not in ([], ["body"])
        return is_file and is_part and keys not in files and [*keys, "file"] not in files

    def _refuse(self, code: str, reason: str) -> CommandError:
        return CommandError(code, f"{self.entry.binding.action}: not sent: {reason}")

    def _find_override(self, members: dict[str, Any]) -> str:
        """Returns the place of a name that would reach the top of the query, the headers or the body."""
        for name, value in sorted(members.items()):
            item = self.entry.by_name.get(name)
            if value is None or (item.place == "path" if item else name != "body"):
                continue
            if item and re.match(_OVERRIDE, item.wire) and str(value).upper() != self.entry.binding.method:
                return f"$.{name}"
            for inner in self._fields_of(item, value):
                if re.match(_OVERRIDE, inner):
                    return f"$.{name}.{inner}"
        return ""

    def _fields_of(self, item: Input | None, value: object) -> Iterable[str]:
        """Returns those members of an input that become fields of the request."""
        if item is None or item.place in ("body", "querystring"):
            return _names_in_text(value) if isinstance(value, str) else sorted(value) if isinstance(value, dict) else ()
        in_query = item.place == "query" and item.explode and item.style != "deepObject"
        in_form = item.place == "field" and self.entry.body is not None and self.entry.body.encoding != "json"
        return sorted(value) if isinstance(value, dict) and (in_query or in_form) else ()


def _members(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text.strip().lstrip("\ufeff"), parse_int=float)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _names_in_text(text: str) -> list[str]:
    """Returns the fields of a body that was given as the text of JSON, a form or parts."""
    names = re.findall(r"(?:^|[&;?])([^&;=?]{1,80})=", text)
    names += re.findall(r'(?i)form-data; *name="?([^";\r\n]{1,80})', text)
    return [*sorted(_members(text)), *map(unquote_plus, names)]
