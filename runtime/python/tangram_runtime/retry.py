"""Sending a call again, where that is safe."""

from __future__ import annotations

import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from random import random
from typing import TYPE_CHECKING, TypeVar

from .errors import APIError, DecodeError, TangramError
from .ratelimit import asked_wait, is_rate_limited
from .steps import Flow, Sleep
from .transport import Attempt, NotConnected

if TYPE_CHECKING:
    from .client import Exchange
    from .response import Body

T = TypeVar("T")
PASSING_STATUSES = ("408", "429", "500", "502", "503", "504")
_MAX_RETRY_AFTER = 120  # the longest that a server can make a call wait, whatever the timeout


def persist(x: Exchange, read: Callable[[Body], Flow[T]], error: TangramError, rewind: Callable[[], bool]) -> Flow[T]:
    """After a first attempt has failed, make more until one succeeds or none may follow."""
    retries, uncertain = 0, False
    while True:
        uncertain = uncertain or _is_uncertain(x.last)
        if not ((_renew_credentials(x) or _accept_any_type(x)) and rewind()):
            wait = _backoff(x, retries) if _may_retry(x, retries) else None
            if wait is None or not rewind():
                _note_rate_limit(x.last, error)
                raise _warn(x, error) if uncertain else error
            yield from x.stage("wait", _sleep(wait))
            retries += 1
        x.last = Attempt(x.last.number + 1, x.last.renewed)
        try:
            return (yield from x.attempt(read))
        except TangramError as failure:
            error = failure


def _sleep(seconds: float) -> Flow[None]:
    yield Sleep(seconds)


def _is_uncertain(last: Attempt) -> bool:
    """Report whether a failed attempt may have been acted on."""
    return not last.unsent and (last.status == 0 or last.status >= 500 or last.status // 100 == 2)


def note_failure(last: Attempt, cause: Exception) -> None:
    """Sort the failure of an attempt's first request."""
    last.broken, last.unsent = may_pass(cause), isinstance(cause, NotConnected)


def may_pass(cause: BaseException) -> bool:
    """Report whether the failure of a request is one that waiting could fix."""
    return not isinstance(cause, (TangramError, TypeError)) and not any(map(_lasts, _chain(cause)))


def _chain(cause: BaseException | None) -> Iterator[BaseException]:
    for _ in range(8):  # causes can form a loop
        if cause is not None:
            yield cause
            cause = cause.__cause__ or cause.__context__


def _lasts(cause: BaseException) -> bool:
    if isinstance(cause, socket.gaierror):
        return cause.errno == socket.EAI_NONAME
    ssl = sys.modules.get("ssl")  # if it is not loaded, it has raised nothing
    refusal = str(getattr(cause, "reason", "")) if ssl and isinstance(cause, ssl.SSLError) else ""
    return "CERTIFICATE" in refusal or "ALERT" in refusal


def _renew_credentials(x: Exchange) -> bool:
    """Report whether an attempt was refused for a token that can be replaced, which happens once a call."""
    last = x.last
    if last.status != 401 or last.renewed or last.final:
        return False
    for fetched in x.fetched:
        if fetched.attempt == last.number and fetched.source.forget(fetched.value):
            last.renewed = True
    return last.renewed


def _accept_any_type(x: Exchange) -> bool:
    """Report whether the server cannot produce the declared types, and then ask for any.

    Some servers find that out only after they have acted.
    """
    if x.last.status != 406 or x.last.final or x.config.headers.get("Accept") or not x.entry.is_repeatable:
        return False
    x.config = x.config.derive(x.table, {"accept": "*/*"})
    return True


def _may_retry(x: Exchange, retries: int) -> bool:
    entry, last = x.entry, x.last
    if retries >= x.config.retries or entry.retry.get("disabled") or last.final or x.deadline.held:
        return False
    statuses = entry.retry.get("statuses", PASSING_STATUSES)
    if is_rate_limited(last):
        return lists(statuses, 429) or lists(statuses, last.status)
    if not lists(statuses, last.status) and (not last.broken or last.status >= 300):
        return False
    if entry.binding.effect == "Stateless" or entry.key_header:
        return True
    # DELETE is idempotent, but a second one could remove what was made after the first.
    return entry.binding.idempotent and (entry.binding.effect != "Irreversible" or not _is_uncertain(last))


def lists(statuses: Sequence[str], status: int) -> bool:
    return status >= 400 and (str(status) in statuses or f"{status // 100}XX" in statuses)


def _backoff(x: Exchange, retries: int) -> float | None:
    """Return how long to wait, if there is time for that."""
    wait = asked_wait(x.last)
    if wait is None:
        spec = x.entry.retry
        first, longest = x.config.backoff or (spec.get("initialMs", 500) / 1000, spec.get("maxMs", 8000) / 1000)
        wait = min(first * 2.0 ** min(retries, 64), longest) * (1 - random() / 4)
    elif wait > _MAX_RETRY_AFTER:
        return None
    return wait if x.deadline.allows(wait) else None


def _note_rate_limit(last: Attempt, error: TangramError) -> None:
    """Make the error of a call that ends at a rate limit say when that is lifted."""
    if isinstance(error, APIError) and is_rate_limited(last) and (wait := asked_wait(last)):
        error.message += f"; the rate limit is lifted in {ceil(wait)} s"


def _warn(x: Exchange, error: TangramError) -> TangramError:
    """Make the error of a mutation say that the server may have acted."""
    answered = isinstance(error, DecodeError) or (isinstance(error, APIError) and error.status // 100 == 2)
    if x.entry.binding.effect != "Stateless" and not answered and error.action == x.action:
        error.message += "" if error.may_have_happened else "; it may have happened, so check before calling again"
        error.may_have_happened = True
    return error
