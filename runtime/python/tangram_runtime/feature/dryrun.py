"""What a call would send."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..core.call import Decision, Exchange, is_secret_header
from ..core.client import prepare
from ..core.errors import TangramError
from ..core.json import File, write_json
from ..core.media import essence, to_utf8
from ..core.policy_paths import decide_call
from ..core.request import render
from ..core.request_credentials import MASK, redactor
from ..core.steps import Flow


class Part(NamedTuple):
    """One part of a multipart body: a text, or the name of a file."""

    name: str
    content_type: str
    text: str
    file: str


class Preview(NamedTuple):
    """A request with "[redacted]" for each credential, and what the policy says of it."""

    binding_id: str
    effect: str
    decision: Decision
    method: str
    url: str
    headers: Mapping[str, str]
    body: str = ""
    """Unless it is a file or in parts."""
    file: str = ""
    """The name of a file that is the whole body."""
    parts: Sequence[Part] = ()
    pins: Mapping[str, Any] = {}
    rules: Sequence[Mapping[str, Any]] = ()
    """Those that are in force for the action."""
    reason: str = ""
    """Why a pin or a rule refuses the call, or asks for confirmation."""

    def to_json(self) -> str:
        """Write the form that `tangram-gen call --dry-run` prints."""
        parts = [
            _present({"name": p.name, "contentType": p.content_type, "text": p.text, "file": p.file})
            for p in self.parts
        ]
        head = {"bindingId": self.binding_id, "effect": self.effect, "decision": self.decision}
        request = {"method": self.method, "url": self.url, "headers": dict(sorted(self.headers.items()))}
        content = {"body": self.body, "file": self.file, "parts": parts}
        scope = {"pins": dict(self.pins), "rules": list(self.rules), "reason": self.reason}
        return write_json({**head, **request, **_present(content | scope)})

    def curl(self) -> str:
        """Return the request as a command for a POSIX shell."""
        method = ["--head"] if self.method == "HEAD" else ["--request", self.method]
        words = ["curl", "--globoff", *method, "--url", self.url]
        for name, value in sorted(self.headers.items()):
            words += ["--header", f"{name}: {value}" if value else name + ";"]  # "Name:" would remove it
        if self.file or self.body:
            words += ["--data-binary", "@./" + self.file] if self.file else ["--data-raw", self.body]
        for part in self.parts:
            words += ["--form", _form(part)]
        return " ".join(w if re.fullmatch(r"[\w./:-]+", w, re.ASCII) else _shell_quote(w) for w in words)


class DryRunError(TangramError):
    """How a call ends under the dry_run option. Nothing was sent."""

    preview: Preview


def _present(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value}


def _shell_quote(word: str) -> str:
    return "'" + word.replace("'", "'\\''") + "'"


def _form(part: Part) -> str:
    """Quote the content, in which curl would otherwise obey "@", "<" and ";"."""
    text, file = (re.sub(r'["\\]', r"\\\g<0>", raw) for raw in (part.text, part.file))
    content = f'@"./{file}"' if file and not text else f'"{text}"' + (file and f';filename="{file}"')
    return f"{part.name.replace('=', '%3D')}={content}" + (part.content_type and ";type=" + essence(part.content_type))


def preview(x: Exchange) -> Flow[Preview]:
    yield from prepare(x)
    verdict = decide_call(x)
    pins, rules = x.config.scopes.describe(x) if x.config.scopes else ({}, [])
    shown: Preview = (yield from x.config.gateway._preview(x)) if x.config.gateway else _rendered(x)
    # The stricter of a gateway's decision and the client's holds.
    if verdict.decision == "deny" or shown.decision == "allow":
        shown = shown._replace(decision=verdict.decision, reason=verdict.reason)
    return shown._replace(pins={**shown.pins, **pins}, rules=[*rules, *shown.rules])


def _rendered(x: Exchange) -> Preview:
    x.masked = True
    draft, redact, binding = render(x), redactor(x), x.entry.binding

    def show(text: str) -> str:
        return redact(text).replace(MASK, "[redacted]")

    given = {**x.config.default_headers(), **x.config.headers}
    headers = {
        name: "[redacted]" if given.get(name) and is_secret_header(name) else show(value)
        for name, value in draft.headers.items()
    }
    if draft.parts:
        headers["Content-Type"] = essence(headers["Content-Type"])
    return Preview(
        binding.id,
        binding.effect,
        "allow",
        binding.method,
        show(draft.url),
        headers,
        show(_body_text(draft.content, headers)) if isinstance(draft.content, bytes) else "",
        draft.body.name if type(draft.body) is File else "",
        [Part(name, media_type, show(text), file) for name, media_type, text, file in draft.parts],
    )


def _body_text(content: bytes, headers: Mapping[str, str]) -> str:
    return (to_utf8(content, headers.get("Content-Type", ""), "text") or content).decode("utf-8", "replace")


def fail_with_preview(x: Exchange) -> Flow[Any]:
    """Fail with the preview, so that no empty result is taken for an answer."""
    error = DryRunError("dry_run", "not sent: this is a dry run", x.action)
    error.preview = yield from preview(x)
    raise error
