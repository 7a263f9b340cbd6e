"""The command line. argparse would add a tenth to the time of a call, and prints no envelope."""

from __future__ import annotations

from .failure import invalid_arguments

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
    " local-package startup-timeout",
    "verify": "digest",
}
_FLAGS["call"] += " dry-run max-items output approval approval-wait connection"
_SWITCHES = ("json", "proxy", "dry-run")
_POLICY_FLAGS = ("allow", "allow-mutation", "confirm", "confirmed", "permit", "reveal")

# Agents' shells show about 30,000 characters of a command's output.
MAX_BYTES = 24_000


class Arguments:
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
        if name in _POLICY_FLAGS:
            raise invalid_arguments(f"there is no --{name}: a skill's policy is fixed when it is generated")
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
