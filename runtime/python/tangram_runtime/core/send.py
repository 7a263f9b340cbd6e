"""Sending a call, and sending it again where that is safe."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator, Mapping, Sequence
from functools import partial
from math import ceil
from time import time

from .call import Attempt, Call, Deadline, Exchange, clone, stage
from .errors import APIError, DecodeError, TangramError, TransportError
from .json import File, holds
from .request_credentials import redactor
from .response import Body, receive, transport_error
from .send_http import note_failure, send_http
from .steps import Flow, T

TRANSIENT_STATUSES = ("408", "429", "500", "502", "503", "504")
_MAX_RETRY_AFTER = 120  # the longest that a server can make a call wait, whatever the timeout
_LONGEST = 1e6  # seconds


def send_call(x: Exchange, read: Callable[[Body], Flow[T]]) -> Flow[T]:
    """Make attempts until read has taken a successful response, or no other may follow."""
    x.deadline, x.last.number = Deadline(x.config.limits.timeout), 1
    rewind, retries, uncertain = _mark_uploads(x), 0, False
    while True:
        try:
            body = yield from stage(x, "send", _transmit(x))
            return (yield from stage(x, "read", read(body)))
        except TangramError as failure:
            error = failure
        uncertain = uncertain or _is_uncertain(x.last)
        if not ((_renew_credentials(x) or _accept_any_type(x)) and rewind()):
            wait = _backoff(x, retries) if _may_retry(x, retries) else None
            if wait is None or not rewind():
                _note_rate_limit(x.last, error)
                raise _warn(x, error) if uncertain else error
            yield from stage(x, "wait", _sleep(x, wait))
            retries += 1
        x.last = Attempt(x.last.number + 1, x.last.renewed)


def _mark_uploads(x: Exchange) -> Callable[[], bool]:
    """Return what makes the body ready to be sent again, and reports whether it could."""
    spec, body = x.arguments.body_spec, x.arguments.body
    if type(body) is File or (spec and (spec.encoding != "json" or spec.or_multipart) and holds(body, File)):
        rewind: Callable[[], bool] = x.config.parts("codec/file").mark(x)
        return rewind
    return lambda: True


def _transmit(x: Exchange) -> Flow[Body]:
    transport, last = x.config.transport, x.last
    try:
        if transport is None:
            response = yield from send_http(x)
        else:
            response = yield partial(transport.send, Call(x, x.link and redactor(x)(x.link)))
            response = (yield from response) if isinstance(response, Generator) else response
    except Exception as cause:  # noqa: BLE001 - a transport may raise anything
        error = transport_error(x, cause)
        if transport is not None and isinstance(cause, ConnectionError):
            note_failure(last, cause)
        last.unsent = last.unsent or not isinstance(error, TransportError)  # its own error says what happened
        raise error from error.__cause__
    return (yield from receive(x, response))


def _sleep(x: Exchange, seconds: float) -> Flow[None]:
    yield partial(x.config.driver.sleep, seconds)


def _is_uncertain(last: Attempt) -> bool:
    """Report whether a failed attempt may have been acted on."""
    return not last.unsent and (last.status == 0 or last.status >= 500 or last.status // 100 == 2)


def _renew_credentials(x: Exchange) -> bool:
    """Report whether an attempt was refused for a token that can be replaced, which happens once a call."""
    last = x.last
    if (last.status != 401 and not last.lapsed) or last.renewed or last.final:
        return False
    forgotten = [each.source.forget(each.value) for each in x.fetched if each.attempt == last.number]
    last.renewed = last.lapsed or any(forgotten)
    return last.renewed


def _accept_any_type(x: Exchange) -> bool:
    """Report whether the server cannot produce the declared types, and then ask for any.

    Some servers find that out only after they have acted.
    """
    if x.last.status != 406 or x.last.final or x.config.headers.get("Accept") or not x.entry.is_repeatable:
        return False
    x.config = clone(x.config, headers={**x.config.headers, "Accept": "*/*"})
    return True


def _may_retry(x: Exchange, retries: int) -> bool:
    entry, last = x.entry, x.last
    if retries >= x.config.retries or entry.retry.get("disabled") or last.final or x.deadline.streaming:
        return False
    statuses = entry.retry.get("statuses", TRANSIENT_STATUSES)
    if _is_rate_limited(last):
        return has_status(statuses, 429) or has_status(statuses, last.status)
    if not has_status(statuses, last.status) and (not last.transient or last.status >= 300):
        return False
    if entry.binding.effect == "Stateless" or entry.key_header:
        return True
    # DELETE is idempotent, but a second one could remove what was made after the first.
    return entry.binding.idempotent and (entry.binding.effect != "Irreversible" or not _is_uncertain(last))


def has_status(statuses: Sequence[str], status: int) -> bool:
    return status >= 400 and (str(status) in statuses or f"{status // 100}XX" in statuses)


def _backoff(x: Exchange, retries: int) -> float | None:
    """Return how long to wait, if there is time for that."""
    from random import random

    wait = _asked_wait(x.last)
    if wait is None:
        spec = x.entry.retry
        first, longest = x.config.backoff or (spec.get("initialMs", 500) / 1000, spec.get("maxMs", 8000) / 1000)
        wait = min(first * 2.0 ** min(retries, 64), longest) * (1 - random() / 4)
    elif wait > _MAX_RETRY_AFTER:
        return None
    return wait if x.deadline.allows(wait) else None


def _note_rate_limit(last: Attempt, error: TangramError) -> None:
    """Make the error of a call that ends at a rate limit say when that is lifted."""
    if isinstance(error, APIError) and _is_rate_limited(last) and (wait := _asked_wait(last)):
        error.message += f"; the rate limit is lifted in {ceil(wait)} s"


def _warn(x: Exchange, error: TangramError) -> TangramError:
    """Make the error of a mutation say that the server may have acted."""
    answered = isinstance(error, DecodeError) or (isinstance(error, APIError) and error.status // 100 == 2)
    if x.entry.binding.effect != "Stateless" and not answered and error.action == x.action:
        error.message += "" if error.may_have_happened else "; it may have happened, so check before calling again"
        error.may_have_happened = True
    return error


def _is_rate_limited(last: Attempt) -> bool:
    """Report whether the server has refused an attempt for coming too soon, and so has not acted on it."""
    if last.status != 403:
        return last.status == 429
    return bool(last.headers.get("retry-after")) or _rate_limit(last.headers, "remaining", "r") == 0


def _asked_wait(last: Attempt) -> float | None:
    """Return for how many seconds the server wants to be left alone, if it says."""
    wait = retry_after(last.headers)
    if wait is not None or not _is_rate_limited(last):
        return wait
    if _rate_limit(last.headers, "remaining", "r"):  # the reset is another limit's
        return None
    seconds = _rate_limit(last.headers, "reset", "t") or 0
    if seconds > 1e12:  # a Unix time in milliseconds
        seconds /= 1000
    if seconds > 1e9:  # a Unix time
        seconds -= _server_time(last.headers)
    return min(seconds, _LONGEST) if seconds > 0 else None


def _rate_limit(headers: Mapping[str, str], name: str, short: str) -> float | None:
    """Read the header RateLimit-NAME in its usual spellings, or else NAME= or its short form in RateLimit."""
    texts = [headers.get(prefix + name, "") for prefix in ("ratelimit-", "x-ratelimit-", "x-rate-limit-")]
    fields = (field.strip().partition("=") for field in re.split("[,;]", headers.get("ratelimit", "")))
    texts += [value for key, _, value in fields if key in (name, short)]
    return next((amount for amount in map(_amount, texts) if amount is not None), None)


def _amount(text: str) -> float | None:
    try:
        amount = float(text)
    except ValueError:
        return None
    return amount if amount >= 0 else None


def retry_after(headers: Mapping[str, str]) -> float | None:
    if not (text := headers.get("retry-after")):
        return None
    if (seconds := _amount(text)) is not None:
        return min(seconds, _LONGEST)
    then = _parse_date(text)
    return None if then is None else max(then - _server_time(headers), 0)


def _server_time(headers: Mapping[str, str]) -> float:
    """Prefer the server's clock, which may differ from ours."""
    return _parse_date(headers.get("date", "")) or time()


def _parse_date(text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        return mktime_tz(parts) if (parts := parsedate_tz(text)) else None
    except (ValueError, OverflowError, IndexError):
        return None
