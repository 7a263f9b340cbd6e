"""The credentials that tangram-gen gets for a skill: a secret that a reference names, and a JWT that needs a key."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING, Any

from tangram_runtime import TangramError
from tangram_runtime.signer.source import fetch_credentials

if TYPE_CHECKING:
    from tangram_runtime import OAuth
    from tangram_runtime.core.call import Config, Exchange
    from tangram_runtime.core.steps import Flow
    from tangram_runtime.core.table import Api

_SUFFIX = "__FROM"
_FILLED: dict[str, str] = {}  # the variables that this process has set


def delegate(config: Config, api: Api) -> None:
    """Has a client turn to tangram-gen once a request needs it."""
    with suppress(TangramError):  # only an API with OAuth has the part
        config.parts("signer/jwt").without_cryptography = _sign
    if names := _referenced(api):
        references = _References(names)
        config.before_render, config.on_response = references.read, (*config.on_response, references.hear)


def _referenced(api: Api) -> list[str]:
    """Returns the API's variables that have a reference and no value."""
    stems = tuple(scheme.env + "_" for scheme in api.schemes.values())
    others = (api.token_env, api.basic_env + "_USERNAME", api.basic_env + "_PASSWORD")
    names = [name.removesuffix(_SUFFIX) for name, text in os.environ.items() if name.endswith(_SUFFIX) and text.strip()]
    ours = [name for name in names if name.startswith("TANGRAM_") and (name in others or f"{name}_".startswith(stems))]
    return [name for name in ours if os.environ.get(name, "") in ("", _FILLED.get(name))]


class _References:
    def __init__(self, names: list[str]) -> None:
        self._expiry = dict.fromkeys(names, 0.0)

    def read(self, x: Exchange) -> Flow[None]:
        for name, expiry in self._expiry.items():
            if expiry > monotonic():
                continue
            try:
                answer = _ask(f"{name}{_SUFFIX}", "read", name)
                if answer["value"] != os.environ.get(name):
                    x.config.env_sources.clear()
                os.environ[name] = _FILLED[name] = answer["value"]
            except ValueError as fault:
                raise TangramError("credential_failed", f"not sent: getting a credential failed: {fault}") from None
            self._expiry[name] = monotonic() + answer["seconds"]
        yield from fetch_credentials(x)

    def hear(self, status: int, _: Mapping[str, str]) -> None:
        if status == 401:
            self._expiry = dict.fromkeys(self._expiry, 0.0)


def _sign(oauth: OAuth, claims: Mapping[str, object]) -> str:
    given = {"privateKey": oauth.private_key, "keyId": oauth.key_id, "claims": claims}
    return str(_ask("a private key", "sign", stdin=json.dumps(given))["value"])


def _ask(what: str, *arguments: str, stdin: str = "") -> Any:
    """Secrets pass through pipes, and never as arguments."""
    program = shutil.which("tangram-gen")
    if not program:
        raise ValueError(f"{what} needs tangram-gen; put it on PATH, or use a gateway")
    command = [program, "credential", *arguments, "--json"]
    ended = subprocess.run(command, input=stdin.encode(), capture_output=True, check=False)
    try:
        envelope = json.loads(ended.stdout)
    except ValueError:
        raise ValueError(f"tangram-gen ended with status {ended.returncode}") from None
    if not envelope["ok"]:
        raise ValueError(envelope["error"]["message"])
    return envelope["data"]
