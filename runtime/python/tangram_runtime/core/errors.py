"""The errors that calls raise. Their messages hold no credential and are fit to show to an agent."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, overload

from .json import parse_digits, parse_plain, quote
from .media import to_utf8
from .steps import T

MAX_LISTED = 20  # bounds the lists in a message
MAX_EXCERPT = 2048  # how many bytes of an error's body its message quotes
Path = Sequence[str | int]


class Failure(NamedTuple):
    """One fault in a value. Its message never quotes the value."""

    path: str
    """Such as $.items[0] or $["odd key"]."""
    code: str
    """The schema keyword, or "encoding" or "limit"."""
    message: str

    def __str__(self) -> str:
        return f"{self.path} {self.message}"


class TangramError(Exception):
    """The base of every error that a call raises. The set of codes is open: a transport may add its own."""

    may_have_happened = False
    """A mutation has left, and no answer says what became of it."""
    result: Any = None
    """What the call would have returned, if only a check failed; or the items collected so far."""

    def __init__(self, code: str, message: str, action: str = "", remedy: str = "") -> None:
        super().__init__(code, message)
        self.code = code
        self.action = action
        """Resource.Action, if the call got as far as a binding."""
        self.message = f"{action}: {message}" if action else message
        self.remedy = remedy
        """What a Python program can do; another surface has its own words for it."""

    def __str__(self) -> str:
        return f"{self.message}; {self.remedy}" if self.remedy else self.message


class NoBaseURLError(TangramError):
    """The API names no usable server. Nothing was sent."""


class PolicyError(TangramError):
    """A refusal by the policy. Nothing was sent."""

    other_action = ""
    """Set if the call is allowed itself, and its arguments or its next page lead to this action, which is not."""
    reason = ""
    by_scope = ""
    """One of "outside", "pin", "rule" or "link", if it is for a pin or a rule, which no later policy can lift."""
    approval = ""
    """The id under which a gateway keeps the call for its operator to approve."""


class InputError(TangramError):
    """All that is wrong with an input. Nothing was sent."""

    failures: Sequence[Failure] = ()


class TransportError(TangramError):
    """A call that failed on the way, timed out or went over a limit. The server may have acted on it."""


class APIError(TangramError):
    """A response whose status is not 2xx. Credentials that it echoes are removed."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    request_id: str
    _json: bytes | None = None  # the body, if it is XML with a layout
    data: Any = None
    """From a typed method, the body as the type that its status declares. None if it has none, or does not fit."""

    @overload
    def decode(self) -> Any: ...
    @overload
    def decode(self, model: type[T]) -> T: ...
    def decode(self, model: Any = None) -> Any:
        """Read the JSON or XML body, as plain values or one of the API's models. Raises ValueError if it is neither."""
        data = self._json or to_utf8(self.body, self.headers.get("content-type", ""), "json")
        text = (data or b"").decode("utf-8", "replace")
        if model is None:
            return parse_plain(text)
        return getattr(model, "model_read", model.model_validate)(parse_digits(text))


class DecodeError(TangramError):
    """A successful response that could not be read as declared, or failed a check. The call has happened."""

    status: int
    headers: Mapping[str, str]
    body: bytes
    failures: Sequence[Failure] = ()


def bad_argument(message: str, action: str = "") -> TangramError:
    return TangramError("invalid_arguments", message, action)


def bad_table(fault: object) -> TangramError:
    remedy = "generate the client and its runtime again, with one version of tangram-gen"
    return TangramError("graph_invalid", f"the call table cannot be read: {fault}", remedy=remedy)


def invalid(action: str, *failures: Failure) -> InputError:
    error = InputError("invalid_input", "invalid input: " + join_some(failures, "; "), action)
    error.failures = failures
    return error


def over_limit(action: str, what: str, size: int, limit: int) -> InputError:
    return invalid(action, Failure("$", "limit", f"makes {what} of {size} bytes, over the limit of {limit}"))


def join_some(items: Sequence[object], separator: str = ", ") -> str:
    text = separator.join(map(str, items[:MAX_LISTED]))
    return text if len(items) <= MAX_LISTED else f"{text}{separator}and {len(items) - MAX_LISTED} more"


def excerpt(text: str) -> str:
    """Cut a text short and put it on one line, with nothing that a terminal would obey."""
    data = text.strip().encode()
    text = data[:MAX_EXCERPT].decode("utf-8", "ignore") + "…" * (len(data) > MAX_EXCERPT)
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def format_path(steps: Path) -> str:
    return "$" + "".join(map(_format_step, steps))


def _format_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isascii() and step.isidentifier() else f"[{quote(step)}]"


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """Return a hint at the candidate nearest to name, or "" if none is near."""
    folded = _fold(name)
    best, bound = "", len(folded) // 3 + 2
    for candidate in candidates if len(folded) <= 256 else ():
        other = _fold(candidate)
        if abs(len(other) - len(folded)) < bound:
            distance = _edit_distance(folded, other, bound)
            if distance < min(bound, max(len(folded), 1)):
                best, bound = candidate, distance
    return f" (did you mean {quote(best)}?)" if best else ""


def _fold(name: str) -> str:
    """Make perPage, per_page and Per-Page the same."""
    return name.replace("_", "").replace("-", "").lower()


def _edit_distance(a: str, b: str, bound: int) -> int:
    costs = list(range(len(b) + 1))
    for i, mine in enumerate(a):
        diagonal, costs[0] = costs[0], i + 1
        for j, theirs in enumerate(b):
            diagonal, costs[j + 1] = costs[j + 1], min(diagonal + (mine != theirs), costs[j] + 1, costs[j + 1] + 1)
        if min(costs) >= bound:
            return bound
    return costs[-1]
