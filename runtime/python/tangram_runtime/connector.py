"""How a Tangram connector's requests reach its vendor: templates, upstream paths and query defaults."""

from __future__ import annotations

import os
from binascii import b2a_base64
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from .credentials import MASK, secret_for
from .errors import TangramError, bad_argument, join_some
from .escape import CONTROL_FAULT, has_control, header_key, strictly
from .hosts import origin_of
from .json import quote
from .path import count_dot_segments

if TYPE_CHECKING:
    from .client import Exchange
    from .render import Draft
    from .table import Api

Spec = Mapping[str, Any]  # a piece of the call table


def check_settings(api: Api, settings: Mapping[str, str]) -> None:
    names = sorted(value["name"] for value in api.connector.get("values", {}).values() if not value.get("secret"))
    for name in sorted(settings):
        if name not in names:
            known = join_some(names) or "none"
            raise bad_argument(f"{api.name} uses no setting {quote(name)}; its settings are: {known}")
        if not isinstance(settings[name], str):
            raise bad_argument(f"the setting {name} must be a string")


def adapt_request(x: Exchange, draft: Draft) -> None:
    adaptation = x.entry.adaptation
    if reason := adaptation.get("unsupported"):
        raise TangramError("unsupported_requirement", "not sent: " + reason, x.action)
    if fault := _override_fault(x):
        raise TangramError("invalid_arguments", fault, x.action)
    _add_fills(x, draft)
    given = {item.name for item, _ in x.arguments.parameters}
    for default in adaptation.get("defaults", ()):
        if (item := x.entry.by_name.get(default["input"])) and item.name not in given:
            draft.add_argument(item, default["value"])
    if "mail" in adaptation and draft.has_body:
        from .mail import encode_mail

        draft.body = encode_mail(x, draft.body, adaptation["mail"])


def derived_secrets(x: Exchange) -> Iterator[str]:
    """Yield the secrets that the templates use, and the encodings that they make."""
    for fill in _fills(x):
        evaluation = _Evaluation(x)
        evaluation.join(fill["parts"])
        yield from evaluation.derived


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
            raise TangramError("invalid_arguments", f"not sent: {join_some(evaluation.used) or wire} {fault}", x.action)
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
            text = secret_for(self._x, api.schemes[value["name"]])
            text = MASK if text and self._x.masked else text
        else:
            text = config.settings.get(value["name"]) or os.environ.get(value["env"], "") * config.env_credentials
        if text := text.strip() or value.get("default", ""):
            self.used.append(_title(value))
        else:
            self.unset.append(value)
        return text, bool(text and value.get("secret"))
