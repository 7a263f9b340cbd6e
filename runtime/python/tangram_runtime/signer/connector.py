"""How a Tangram connector's requests reach its vendor: templates, upstream paths, query defaults and the agent view."""

from __future__ import annotations

import os
from binascii import b2a_base64
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from ..core.call import Draft, Exchange, Signer
from ..core.errors import TangramError, bad_argument, join_some
from ..core.json import EXACT, members_of, text_too_deep, write_json
from ..core.request import add_argument
from ..core.request_credentials import MASK, given_for, value_of
from ..core.urls import CONTROL_FAULT, count_dot_segments, has_control, header_key, origin_of, strictly

Spec = Mapping[str, Any]  # a piece of the call table


class _Connector(Signer):
    def prepare(self, x: Exchange, draft: Draft) -> None:
        adaptation = x.entry.adaptation
        if reason := adaptation.get("unsupported"):
            raise TangramError("unsupported_requirement", "not sent: " + reason, x.action)
        if fault := _override_fault(x):
            raise bad_argument(fault, x.action)
        _add_fills(x, draft)
        given = {item.name for item, _ in x.arguments.parameters}
        for default in adaptation.get("defaults", ()):
            if (item := x.entry.by_name.get(default["input"])) and item.name not in given:
                add_argument(draft, item, default["value"])
        if "mail" in adaptation and draft.has_body:
            x.config.parts("codec/mail").encode(x, draft, x.arguments.body_spec)

    def secrets(self, x: Exchange) -> Iterator[str]:
        """Yield the secrets that the templates use, and the encodings that they make."""
        for fill in _fills(x):
            evaluation = _Evaluation(x)
            evaluation.join(fill["parts"])
            yield from evaluation.derived

    def trim(self, x: Exchange, data: bytes) -> bytes:
        """Trim a result or an item as the operation's x-tangram-agent-view says."""
        return rewrite_json(x, data, _View(x.entry.adaptation["view"]).trim)


PART = _Connector()


def _override_fault(x: Exchange) -> str:
    """Hold a base URL to the connector's rules. Loopback is exempt, for tests."""
    connector, base, declared = x.table.api.connector, x.config.base_url, x.table.api.server.endpoint
    if not connector or base is None or base.loopback:
        return ""
    origin = origin_of(urlsplit(base.origin))
    if declared and (origin, base.path) == (origin_of(urlsplit(declared.origin)), declared.path):
        return ""
    (scheme, host, _), hosts = origin, connector.get("hosts", ())
    if connector.get("fixed"):
        return "the connector's endpoint cannot be replaced, because endpointOverridable is false"
    if scheme != "https":
        return "a connector's endpoint must be https"
    if hosts and not any(host == entry or (entry.startswith("*.") and host.endswith(entry[1:])) for entry in hosts):
        return f"{host} is not among the connector's hosts: {join_some(hosts)}"
    return ""


def _fills(x: Exchange) -> list[Spec]:
    return [*x.table.api.connector.get("headers", ()), *x.entry.adaptation.get("variables", ())]


def _add_fills(x: Exchange, draft: Draft) -> None:
    """Name every missing value at once."""
    missing: dict[str, None] = {}
    for fill in _fills(x):
        place, wire = fill["in"], fill["wire"]
        if place == "header" and header_key(wire) in x.config.headers:
            continue
        evaluation = _Evaluation(x)
        text, secret = evaluation.join(fill["parts"])
        for value in evaluation.unset:
            if value.get("required") or place == "path":
                missing[f"{_title(value)} ({value['env']})"] = None
        if missing or (place == "header" and evaluation.unset and not evaluation.used):
            continue
        if fault := _fault(place, text):
            raise bad_argument(f"not sent: {join_some(evaluation.used) or wire} {fault}", x.action)
        draft.has_secrets = draft.has_secrets or secret
        if place == "header":
            draft.headers[header_key(wire)] = text
        else:
            draft.variables[wire] = strictly(text)
    if missing:
        remedy = "use the option credentials, settings or env_credentials"
        raise TangramError("unsupported_requirement", "not sent: set " + join_some(list(missing)), x.action, remedy)


def _fault(place: str, text: str) -> str:
    if has_control(text):
        return CONTROL_FAULT
    if place == "path" and ("/" in text or "\\" in text or count_dot_segments(text)):
        return 'goes in a path, so it must not be "." or "..", or hold a slash or a backslash'
    return ""


def _title(value: Spec) -> str:
    return f"the {'secret' if value.get('secret') else 'setting'} {value['name']}"


class _Evaluation:
    """Records what went into a fill."""

    def __init__(self, x: Exchange) -> None:
        self._x = x
        self.used: list[str] = []
        self.unset: list[Spec] = []
        self.derived: list[str] = []  # secrets, which may be defaults, and their encodings

    def join(self, parts: Sequence[Spec]) -> tuple[str, bool]:
        """Return the text of parts, and whether a secret went into it."""
        pieces = [self._piece(part) for part in parts]
        self.derived += [text for text, secret in pieces if secret]
        return "".join(text for text, _ in pieces), any(secret for _, secret in pieces)

    def _piece(self, part: Spec) -> tuple[str, bool]:
        if "value" in part:
            return self._value(self._x.table.api.connector["values"][part["value"]])
        if "base64" not in part:
            return part.get("text", ""), False
        text, secret = self.join(part["base64"])
        text = b2a_base64(text.encode("utf-8", "surrogateescape"), newline=False).decode()
        return text, secret

    def _value(self, value: Spec) -> tuple[str, bool]:
        config, api = self._x.config, self._x.table.api
        if value.get("secret"):
            scheme = api.schemes[value["name"]]
            text = value_of(self._x, scheme, given_for(config, api, scheme))
            text = MASK if text and self._x.masked else text
        else:
            text = config.settings.get(value["name"]) or os.environ.get(value["env"], "") * config.env_credentials
        if text := text.strip() or value.get("default", ""):
            self.used.append(_title(value))
        else:
            self.unset.append(value)
        return text, bool(text and value.get("secret"))


def rewrite_json(x: Exchange, data: bytes, change: Callable[[Any], Any]) -> bytes:
    """Leave what is not JSON for its reader to report."""
    if text_too_deep(data, x.config.limits.depth):
        return data
    try:
        return write_json(change(EXACT.decode(data.decode("utf-8", "replace")))).encode("utf-8", "replace")
    except (ValueError, RecursionError):
        return data


class _View:
    def __init__(self, source: Mapping[str, Any]) -> None:
        self._dropped, self._texts, self._maps = (source.get(key, ()) for key in ("dropKeys", "textKeys", "mapKeys"))
        self._text_field: str = source.get("textField", "")
        self._empty: tuple[object, ...] = (None, "", [], {}) if source.get("dropEmpty") else ()

    def trim(self, value: Any, is_map: bool = False) -> Any:
        if type(value) is list:
            return [self.trim(item) for item in value]
        if type(value) is not dict:
            return value
        if is_map:  # its keys are the user's own names
            return {key: self.trim(member) for key, member in value.items()}
        members = ((key, self._member(key, member)) for key, member in value.items() if key not in self._dropped)
        return {key: member for key, member in members if member not in self._empty}

    def _member(self, key: str, value: Any) -> Any:
        if key in self._texts and type(value) is list:
            texts: list[Any] = [members_of(item).get(self._text_field) for item in value]
            if all(type(text) is str for text in texts):
                return "".join(texts)
        return self.trim(value, key in self._maps)
