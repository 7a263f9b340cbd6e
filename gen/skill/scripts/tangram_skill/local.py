"""--local-package: tangram-gen starts the app, makes a call that has passed the skill's policy, and stops it."""

from __future__ import annotations

import base64
import json
import shutil
import subprocess
from typing import TYPE_CHECKING, Any

from tangram_runtime.errors import TangramError
from tangram_runtime.json import parse_plain
from tangram_runtime.transport import Call, Response

from .connection import LONGEST_TIMEOUT
from .failure import CommandError, invalid_arguments

if TYPE_CHECKING:
    from tangram_runtime.options import Options


def run_locally(options: Options, flags: dict[str, str], digest: str) -> None:
    if "backend" in flags:
        raise invalid_arguments("--backend and --local-package both say where to call; give one")
    if "max-items" in flags:
        raise invalid_arguments("--local-package makes one request; leave out --max-items, and ask for each page")
    program = shutil.which("tangram-gen")
    if not program:
        raise CommandError("local_runtime_failed", "--local-package needs tangram-gen; put it on PATH")
    passed = [f"--{name}={flags[name]}" for name in ("timeout", "startup-timeout") if name in flags]
    grants = ["--allow-mutation", "--confirm"]  # a transport gets only what the policy has permitted
    command = [program, "call", "--json", "--local", f"--package-digest={digest}", *grants, *passed]
    options["transport"] = _Local([*command, "--", flags["local-package"]])
    options["retries"] = 0  # tangram-gen makes them
    options["timeout"] = LONGEST_TIMEOUT  # tangram-gen times the call, without the start


class _Local:
    def __init__(self, command: list[str]) -> None:
        self._command = command

    def send(self, call: Call, /) -> Response:
        if call.files:
            raise TangramError("invalid_arguments", "--local-package passes on no file; run the app, and use --backend")
        command = [*self._command, call.binding.id]
        ended = subprocess.run(command, input=call.input_json.encode(), stdout=subprocess.PIPE, check=False)
        try:
            envelope: Any = parse_plain(ended.stdout.decode())
        except ValueError:
            raise TangramError("local_runtime_failed", f"tangram-gen ended with status {ended.returncode}") from None
        if not envelope["ok"]:
            error = envelope["error"]
            if "status" in error:
                return Response(error["status"])
            if "--package-digest" in error["message"]:
                raise TangramError("capability_graph_stale", "the package has changed; generate its skill again")
            raise TangramError(error["code"], error["message"])
        data = envelope["data"]
        if data.get("encoding") == "base64":
            return Response(200, {"content-type": data["contentType"]}, base64.b64decode(data["result"]))
        return Response(200, {"content-type": "application/json"}, json.dumps(data["result"]).encode())
