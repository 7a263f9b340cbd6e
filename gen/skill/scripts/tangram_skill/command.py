"""The command line: arguments in, and one envelope out. argparse would add a tenth to the time of a call."""

from __future__ import annotations

import json
import os
import sys

TYPE_CHECKING = False  # importing typing would slow a search
if TYPE_CHECKING:
    from tangram_runtime import Binding, Table

USAGE = """tangram_agent.py COMMAND

  search QUERY     find actions, best first
      --limit N             list at most N (10), or all with 0
  inspect [REF]    describe the API, or one action and its inputs
      --input NAME          describe only that input
      --max-bytes N         cut the answer to about N bytes (24000), or not at all with 0
  call REF         send one call; the input is a JSON object on standard input
      --input-json JSON     the input, instead of standard input
      --dry-run             show the policy's decision and the request, and send nothing
      --max-items N         collect up to N items of all pages, or of a stream
      --output NAME         save the response as a new file in the skill's folder for files
      --fields A,B.C        keep only these fields of the result
      --max-bytes N         cut the result to N bytes (24000), or not at all with 0
      --backend URL         a loopback address, or a base URL that was locked into the skill
      --local-package DIR   start the app in DIR for this call, with tangram-gen from PATH
      --startup-timeout SECONDS   how long the app may take to start
      --timeout SECONDS     give up after this long (30)
      --audit-path FILE     append a line of metadata about the call
      --ca-cert FILE        also trust these certificate authorities
      --client-cert FILE    present this certificate, with its key or --client-key FILE
      --approval ID         repeat a call that a gateway's operator has approved
      --approval-wait SECONDS   wait this long for such an approval
      --connection NAME     the gateway's connection, if several fit
  verify           only check the skill's files against its lock
      --digest D            also require that the lock has this digest
"""

_FLAGS = {
    "search": "limit",
    "inspect": "input max-bytes",
    "call": "input-json fields max-bytes backend timeout audit-path proxy ca-cert client-cert client-key"
    " local-package startup-timeout dry-run max-items output approval approval-wait connection",
    "verify": "digest",
}
_SWITCHES = ("json", "proxy", "dry-run")
_POLICY_FLAGS = ("allow", "allow-mutation", "confirm", "confirmed", "permit", "reveal")
_SCOPE_FLAGS = ("policy", "pin", "unpinned", "hide")

# Agents' shells show about 30,000 characters of a command's output.
MAX_BYTES = 24_000
LONGEST_TIMEOUT = 2**21  # some systems' sockets take no more seconds

_EXIT_STATUSES = {"internal_error": 1, "invalid_arguments": 2, "graph_invalid": 2}
_ENCODER = json.JSONEncoder(separators=(",", ":"), sort_keys=True)


class CommandError(Exception):
    """A failure as the envelope shows it."""

    data: object = None  # what came before the failure

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(message)
        self.code, self.error = code, {"code": code, "message": message, **details}


def invalid_arguments(message: str) -> CommandError:
    return CommandError("invalid_arguments", message)


class Arguments:
    """A command with its words and flags."""

    def __init__(self, argv: list[str]) -> None:
        if not argv or argv[0] not in _FLAGS:
            raise invalid_arguments(f"start with a command: {', '.join(_FLAGS)}; --help describes them")
        self.command = argv[0]
        self.words: list[str] = []
        self.flags: dict[str, str] = {}
        rest = iter(argv[1:])
        for argument in rest:
            if argument == "--":
                self.words.extend(rest)
            elif not argument.startswith("--"):
                self.words.append(argument)
            else:
                name, equals, inline = argument[2:].partition("=")
                self._check_flag(name, bool(equals))
                value = inline if equals or name in _SWITCHES else next(rest, None)
                if value is None:
                    raise invalid_arguments(f"--{name} needs a value")
                self.flags[name] = value

    def _check_flag(self, name: str, has_value: bool) -> None:
        known = _FLAGS[self.command].split()
        if name in _POLICY_FLAGS or name in _SCOPE_FLAGS:
            raise invalid_arguments(f"there is no --{name}: a skill's policy is fixed when it is generated")
        if name in ("connected", "profile"):
            raise invalid_arguments(f"there is no --{name}: a skill's sign-in is fixed when it is generated")
        if name == "files":
            raise invalid_arguments("there is no --files: the skill's owner names the folder, with --skill-files DIR")
        if name == "python":
            raise invalid_arguments("there is no --python: the user names the interpreter, in TANGRAM_LOCAL_PYTHON")
        if name not in [*known, "json"]:
            raise invalid_arguments(f"{self.command} has no flag --{name}; it takes --{', --'.join(known)}")
        if has_value and name in _SWITCHES:
            raise invalid_arguments(f"--{name} takes no value")

    def at_most(self, count: int) -> list[str]:
        if len(self.words) > count:
            extra = self.words[count]
            hint = "give the input on standard input" if extra.startswith("{") else "quote a value that holds a space"
            raise invalid_arguments(f"{extra[:80]!r} is one argument too many; {hint}")
        return self.words

    def count(self, name: str, default: int) -> int:
        text = self.flags.get(name, str(default))
        if not (text.isascii() and text.isdigit()) or len(text) > len(str(2**63)):
            raise invalid_arguments(f"--{name} is a whole number from 0, not {text!r}")
        return int(text)

    def seconds(self, name: str, default: float) -> float:
        try:
            seconds = float(self.flags.get(name, default))
        except ValueError:
            seconds = 0
        if name in self.flags and not seconds > 0:  # nor is NaN
            raise invalid_arguments(f"--{name} is a positive number of seconds, not {self.flags[name]!r}")
        return min(seconds, LONGEST_TIMEOUT)

    def binding(self, table: Table, files: dict[str, bytes]) -> Binding:
        """Looks up the REF. As in `tangram-gen call`, a short one that fails is a fault in the arguments."""
        from tangram_runtime import Table, TangramError

        ref = self.words[0]
        try:
            return table.resolve(ref).binding
        except TangramError as error:
            code, message = error.code, error.message
        if code == "unknown_binding":
            message = message.removesuffix(table.suggest(ref))
            listed = Table(files["assets/call-table.json"])
            listed.rows = {key: table.rows[key] for key in listed_keys(files)}  # so that no other is suggested
            message += listed.suggest(ref)
            code = code if "#" in ref else "invalid_arguments"
            message += "" if message.endswith(("?", "?)")) else "; `search` finds actions"
        elif code == "ambiguous_action" and len({names[1] for names in table.rows.values() if ref in names}) > 1:
            code = "invalid_arguments"
        raise CommandError(code, message)


def listed_keys(files: dict[str, bytes]) -> list[str]:
    """Returns the keys of the bindings that are inside the skill's scopes, in the order of assets/tools.jsonl."""
    return [action[0] for action in json.loads(files["assets/search-index.json"])["actions"]]


def emit(data: object, failure: CommandError | None = None) -> int:
    """Prints one line of ASCII with sorted keys and exact numbers, as `tangram-gen` does. Returns the exit status."""
    fields = {"data": data, "error": failure and failure.error, "ok": not failure, "schemaVersion": "1"}
    try:
        sys.stdout.buffer.write(
            _write({key: value for key, value in fields.items() if value is not None}).encode() + b"\n"
        )
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return _EXIT_STATUSES.get(failure.code, 3) if failure else 0


def size(value: object) -> int:
    """Returns no less than the number of bytes that value takes in an envelope."""
    return len(json.dumps(value, separators=(",", ":"), default=repr))


def _write(value: object) -> str:
    try:
        return _ENCODER.encode(value)
    except TypeError:  # somewhere in it is a number that is kept as text
        if isinstance(value, dict):
            return "{" + ",".join([f"{_write(key)}:{_write(value[key])}" for key in sorted(value)]) + "}"
        if isinstance(value, list):
            return "[" + ",".join([_write(item) for item in value]) + "]"
        return repr(value)
