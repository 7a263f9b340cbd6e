"""Record and replay, in the file format that every language's runtime reads and writes."""

from __future__ import annotations

import json
import os
import pathlib
import re
from base64 import b64decode, b64encode
from threading import Lock
from typing import Any

from ..core.call import Call, Response
from ..core.errors import TangramError
from ..core.json import EXACT, canonical, write_json
from ..core.request_credentials import redactor
from ..core.response import Body
from ..core.send_http import send_http
from ..core.steps import Flow

_DROPPED_HEADER = "auth|cookie|key|token|secret|password|session|signature|^(date|content-length|connection)$"


def _describe(call: Call) -> dict[str, Any]:
    """Return what identifies a call, without credentials."""
    redact = redactor(call._x)
    text = redact(call.input_json)
    try:
        given = EXACT.decode(text)
    except ValueError:  # a credential was the digits of a number
        given = text
    return {"binding": call.binding.key, "input": given} | ({"link": call.link} if call.link else {})


def _key(entry: dict[str, Any]) -> str:
    """The order of members is ignored."""
    return f"{entry['binding']} {canonical(entry.get('input'), repr)} {entry.get('link', '')}".strip()


class Recorder:
    """A transport that sends calls over HTTP and keeps their responses.

    Each is held whole, within the limit on responses, so a stream must end.
    """

    def __init__(self) -> None:
        self._calls: list[dict[str, Any]] = []
        self._lock = Lock()

    def send(self, call: Call) -> Flow[Response]:
        response = yield from send_http(call._x)
        response.body = data = yield from Body(call._x, response).read_all(call._x.config.limits.response_bytes)
        redact = redactor(call._x)
        kept = {name: redact(text) for name, text in response.headers.items() if not re.search(_DROPPED_HEADER, name)}
        entry = _describe(call) | {"status": response.status, "headers": dict(sorted(kept.items()))}
        data = redact(data.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")
        try:
            entry["body"] = data.decode()
        except UnicodeDecodeError:
            entry["base64"] = b64encode(data).decode()
        self._add(entry, call.attempt > 1)
        return response

    def _add(self, entry: dict[str, Any], is_retry: bool) -> None:
        """Keep only the last attempt of a call."""
        with self._lock:
            for at in reversed(range(len(self._calls) if is_retry else 0)):
                if self._calls[at]["status"] >= 400 and _key(self._calls[at]) == _key(entry):
                    self._calls[at] = entry
                    return
            self._calls.append(entry)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what has been recorded to a file, with a call to a line."""
        lines = ",".join("\n    " + write_json(entry) for entry in list(self._calls))
        pathlib.Path(path).write_bytes(f'{{\n  "format": "1",\n  "calls": [{lines}\n  ]\n}}\n'.encode())


class Replay:
    """A transport that answers from a file that a Recorder saved.

    A call gets the first unused response to the same binding, input and link, and fails if there is none.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, data = os.fspath(path), pathlib.Path(path).read_bytes()
        self._unused: dict[str, list[Response]] = {}
        self.calls: list[Call] = []
        """The calls that it was given, in order."""
        try:
            file = EXACT.decode(data.decode(json.detect_encoding(data)))
            if file.get("format") != "1":
                raise ValueError(f'its format is {write_json(file.get("format"))} and this runtime reads "1"')
            for entry in file.get("calls") or ():
                body = entry.get("body", "").encode() + b64decode(entry.get("base64", ""))
                response = Response(entry["status"], entry.get("headers"), body, final=True)
                self._unused.setdefault(_key(entry), []).append(response)
        except (ValueError, KeyError, TypeError, AttributeError) as fault:
            raise ValueError(f"{self._path} is not a recording: {fault}; record it again") from None

    def send(self, call: Call) -> Response:
        self.calls.append(call)
        wanted = _describe(call)
        key = _key(wanted)
        former_key = _key(wanted | {"binding": call._x.table.api.formerly.get(call.binding.key)})
        try:
            return self._unused[key if key in self._unused else former_key].pop(0)
        except LookupError:
            message = f"{self._path} has no response left for {key}"
            raise TangramError("invalid_arguments", message, call.action, "record it again") from None
