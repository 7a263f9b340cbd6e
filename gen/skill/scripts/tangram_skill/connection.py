"""What only some calls need to reach the API: a gateway, a local app, certificates, an audit log or a kept secret."""

from __future__ import annotations

import base64
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from tangram_runtime import Call, Response, TangramError
from tangram_runtime.core.json import parse_plain

from .command import LONGEST_TIMEOUT, Arguments, CommandError, invalid_arguments
from .grant import SKILL, is_within

if TYPE_CHECKING:
    from ssl import SSLContext

    from tangram_runtime import AuditEvent, Options
    from tangram_runtime.core.call import Config, Exchange
    from tangram_runtime.core.steps import Flow
    from tangram_runtime.core.table import Api

_LOCK_TIMEOUT = 60  # seconds to wait for another run
_FROM = "__FROM"
_FILLED: dict[str, str] = {}  # the variables that this process has set from their references


def gateway_options(arguments: Arguments) -> Options:
    """The gateway knows where the API is, so --backend has no effect, and the same command serves both ways."""
    from tangram_runtime import Gateway

    flags = arguments.flags
    if "local-package" in flags:
        raise invalid_arguments("TANGRAM_GATEWAY is set, so every call goes through it; leave out --local-package")
    wait = arguments.seconds("approval-wait", 0)
    gateway = Gateway(connection=flags.get("connection", ""), approval_wait=wait, on_approval=_announce)
    return {"transport": gateway, "approval": flags.get("approval")}


def _announce(approval: str) -> None:
    print(f"waiting for the gateway's operator to approve {approval}", file=sys.stderr, flush=True)


def local_options(flags: dict[str, str], digest: str) -> Options:
    """Has tangram-gen start the app, make a call that has passed the skill's policy, and stop it."""
    import shutil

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
    # tangram-gen retries, and times the call without the start.
    return {"transport": _Local([*command, "--", flags["local-package"]]), "retries": 0, "timeout": LONGEST_TIMEOUT}


class _Local:
    def __init__(self, command: list[str]) -> None:
        self._command = command

    def send(self, call: Call, /) -> Response:
        import subprocess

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


def tls_context(flags: dict[str, str]) -> SSLContext:
    import ssl

    context = ssl.create_default_context()
    try:
        if "ca-cert" in flags:
            context.load_verify_locations(flags["ca-cert"])
        if "client-cert" in flags or "client-key" in flags:
            context.load_cert_chain(flags.get("client-cert", ""), flags.get("client-key"), password="")
    except OSError as fault:
        raise invalid_arguments(f"--ca-cert, --client-cert and --client-key must name PEM files: {fault}") from None
    return context


def _is_log(path: str) -> bool:
    """The caller names this file, so it must not be a way to damage any other."""
    if path.endswith((".jsonl", ".ndjson", ".log")) or not os.access(path, os.R_OK):  # it may be closed to its writers
        return True
    with open(path, "rb") as file:
        line = file.readline(1 << 16)
    return not line or (b'"outcome"' in line)


class AuditFile:
    """Opens the log before anything is sent, so that no call goes unrecorded for want of a file."""

    def __init__(self, path: str) -> None:
        path = os.path.realpath(path)
        if is_within(path, SKILL):
            raise invalid_arguments(
                "--audit-path is inside the skill, whose lock it would break; choose another folder"
            )
        try:
            if os.path.isfile(path) and not _is_log(path):
                raise invalid_arguments("--audit-path names a file that is not an audit log; choose another")
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        except OSError as fault:
            raise invalid_arguments(f"--audit-path: {fault}") from None

    def __call__(self, event: AuditEvent) -> None:
        try:
            os.write(self._descriptor, event.to_json().encode() + b"\n")
        except OSError as fault:
            print(f"the audit log is incomplete: {fault}", file=sys.stderr)


def home_folder() -> str:
    return os.environ.get("TANGRAM_HOME") or os.path.join(os.path.expanduser("~"), ".tangram")


@contextmanager
def keep_refresh_token(token_url: str, first: str) -> Iterator[list[str]]:
    """Keeps a refresh token once the server has replaced the first, in the files that `tangram-gen call` uses."""
    home = home_folder()
    name = sha256(f"{token_url}\n{sha256(first.encode()).hexdigest()}".encode()).hexdigest()
    path = os.path.join(home, "tokens", name + ".json")
    with ExitStack() as held:
        # Without a folder to write to, a token that the server does not replace must still work.
        with suppress(OSError):
            os.makedirs(home, mode=0o700, exist_ok=True)
            os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
            descriptor = os.open(path + ".lock", os.O_CREAT | os.O_RDWR, 0o600)
            held.callback(os.close, descriptor)
            take_lock(descriptor)
        before = _read(path)
        kept = [before]
        yield kept
        if kept[0] != (before or first):
            write_private(path, {"tokenUrl": token_url, "refreshToken": kept[0]})


def take_lock(descriptor: int) -> None:
    give_up = time.monotonic() + _LOCK_TIMEOUT
    while time.monotonic() < give_up:
        with suppress(BlockingIOError, PermissionError):
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        time.sleep(0.02)
    raise RuntimeError("another run is still renewing the token")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return str(json.load(file)["refreshToken"])
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is damaged; remove it") from None


def write_private(path: str, content: dict[str, Any]) -> None:
    """Replaces a file of tokens whole."""
    from tempfile import mkstemp

    try:
        descriptor, staged = mkstemp(prefix=".staged-", dir=os.path.dirname(path))  # only its owner can read it
        with open(descriptor, "w", encoding="utf-8") as file:
            json.dump(content, file)
            file.flush()
            os.fsync(descriptor)
        os.replace(staged, path)
    except OSError as fault:
        message = f"the server has replaced the refresh token, and the new one cannot be kept ({fault})"
        raise OSError(message + "; set TANGRAM_HOME to a folder that can be written, and get a new token") from None


def delegate(config: Config, api: Api) -> None:
    """Has a client turn to tangram-gen for a secret that a reference names, and for a JWT that needs a key."""
    with suppress(TangramError):  # only an API with OAuth has the part
        jwt = config.parts("signer/jwt")
        jwt.without_cryptography = lambda oauth, claims: sign_jwt(oauth.private_key, oauth.key_id, claims)
    if names := _referenced(api):
        references = _References(names)
        config.before_render, config.on_response = references.read, (*config.on_response, references.hear)


def _referenced(api: Api) -> list[str]:
    """Returns the API's variables that have a reference and no value."""
    stems = tuple(scheme.env + "_" for scheme in api.schemes.values())
    others = (api.token_env, api.basic_env + "_USERNAME", api.basic_env + "_PASSWORD")
    names = [name.removesuffix(_FROM) for name, text in os.environ.items() if name.endswith(_FROM) and text.strip()]
    ours = [name for name in names if name.startswith("TANGRAM_") and (name in others or f"{name}_".startswith(stems))]
    return [name for name in ours if os.environ.get(name, "") in ("", _FILLED.get(name))]


class _References:
    """Fills the variables before each attempt. As a source of the call's, it has a 401 tried once more."""

    def __init__(self, names: list[str]) -> None:
        self._expiry = dict.fromkeys(names, 0.0)

    def read(self, x: Exchange) -> Flow[None]:
        from tangram_runtime.core.call import Fetched
        from tangram_runtime.core.table import Scheme
        from tangram_runtime.signer.source import fetch_credentials

        for name, expiry in self._expiry.items():
            if expiry > time.monotonic():
                continue
            try:
                answer = _ask(f"{name}{_FROM}", "read", name)
                if answer["value"] != os.environ.get(name):
                    x.config.env_sources.clear()
                os.environ[name] = _FILLED[name] = answer["value"]
            except ValueError as fault:
                raise TangramError("credential_failed", f"not sent: getting a credential failed: {fault}") from None
            self._expiry[name] = time.monotonic() + answer["seconds"]
        x.fetched = (*x.fetched, Fetched(Scheme({"name": ""}), "", self, x.last.number))
        yield from fetch_credentials(x)

    def get(self, *_: object) -> Flow[str]:
        yield from ()
        return ""  # the secrets reach the runtime as variables

    def forget(self, _: str) -> bool:
        return True

    def secrets(self) -> tuple[str, ...]:
        return ()

    def hear(self, status: int, _: Mapping[str, str]) -> None:
        if status == 401:
            self._expiry = dict.fromkeys(self._expiry, 0.0)


def sign_jwt(private_key: str, key_id: str, claims: Mapping[str, object]) -> str:
    given = {"privateKey": private_key, "keyId": key_id, "claims": claims}
    return str(_ask("a private key", "sign", stdin=json.dumps(given))["value"])


def _ask(what: str, *arguments: str, stdin: str = "") -> Any:
    """Secrets pass through pipes, and never as arguments."""
    import shutil
    import subprocess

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
