"""The one path of every call: validate, apply the policy, send within limits, decode, audit."""

from __future__ import annotations

from collections.abc import Callable

from .call import Exchange, stage
from .errors import InputError, TangramError, bad_argument
from .policy import authorize, refuse_by_scope
from .policy_paths import decide_call
from .request import choose_key
from .response import Body
from .schema_input import validate_input
from .send import send_call
from .steps import Flow, T

NOT_PLAIN = "a raw response is that of one plain call, not of an iterator over pages or events"


def run_call(x: Exchange, read: Callable[[Body], Flow[T]]) -> Flow[T]:
    """Make the call, hand a successful response to read, and audit the outcome."""
    return x.config.in_place_of_call(x) if x.config.in_place_of_call else stage(x, "", _run_stages(x, read))


def run_plain(x: Exchange, read: Callable[[Body], Flow[T]]) -> Flow[T]:
    """Like run_call, for a call with one response, which the program may have asked for raw."""
    x.is_plain = True
    return run_call(x, x.config.take_raw or read)


def _run_stages(x: Exchange, read: Callable[[Body], Flow[T]]) -> Flow[T]:
    try:
        yield from stage(x, "validate", prepare(x))
        if x.decision != "allow" or x.config.scopes:  # a later page is allowed already, unless its arguments matter
            yield from stage(x, "policy", _apply_policy(x))
        result = yield from send_call(x, read)
    except BaseException as error:
        if x.config.after_call and not isinstance(error, GeneratorExit):
            yield from x.config.after_call(x, error)
        raise
    if x.config.after_call:
        yield from x.config.after_call(x, None)
    return result


def prepare(x: Exchange) -> Flow[None]:
    """Set the call's arguments and its idempotency key."""
    yield from ()
    if reason := x.table.api.blocked:
        raise TangramError("unsupported_requirement", reason, x.action)
    if x.config.before_validation:
        x.config.before_validation(x)
    if x.config.take_raw and not x.is_plain:
        raise bad_argument(NOT_PLAIN, x.action)
    try:
        x.arguments = (x.entry.raw or validate_input)(x)
    except InputError:
        if x.config.scopes and (verdict := x.config.scopes.judge_input(x)):
            x.decision = verdict.decision
            raise refuse_by_scope(x, verdict) from None
        raise
    if x.config.after_validation:
        x.config.after_validation(x)
    if x.config.hider:
        x.config.hider.check(x)
    if x.entry.key_header and not x.key:
        x.key = choose_key(x)


def _apply_policy(x: Exchange) -> Flow[None]:
    verdict = decide_call(x)
    x.decision = verdict.decision
    if x.decision != "allow":
        yield from authorize(x, verdict)
