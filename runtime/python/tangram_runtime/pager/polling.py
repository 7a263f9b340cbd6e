"""Waiting for the work that a call has started. Each request has its own timeout, retries and audit event."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import monotonic
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit
from weakref import WeakKeyDictionary

from ..core.call import Draft, Exchange, Headers, Response, choose_endpoint, clone, is_secret_header
from ..core.client import run_call
from ..core.errors import NoBaseURLError, TangramError, TransportError, excerpt
from ..core.json import File, is_container, parse_digits, quote, text_too_deep, value_at, write_json
from ..core.media import kind_of, to_utf8
from ..core.policy import refuse
from ..core.policy_paths import link_fault
from ..core.request import render_url
from ..core.request_credentials import redactor
from ..core.request_style import plain_text
from ..core.response import Body, answer_error, decode_error, quote_body
from ..core.response_decode import check_success
from ..core.send import retry_after
from ..core.send_http import redirect_query
from ..core.steps import Flow, T
from ..core.table import Entry
from ..core.urls import count_dot_segments, join_url, literally, strictly
from .link import refuse_link, same_origin_path

_WAIT_TIMEOUT, _FIRST_PAUSE, _LONGEST_PAUSE = 1800, 0.5, 15  # seconds
_DECLARE_POLLING = "; declare how it is polled with x-tangram-polling, in the document or an overlay"
_OWN_LINK = "."
_TEXT_STATE = r'(?ai)\A\s*"?(\w[\w -]{0,19})"?\s*\Z|<(?:\w+:)?(?:status|state)>\s*(\w[\w -]{0,19})\s*<'


class _Entries(NamedTuple):
    """What stands for a binding in a wait. Each reads any result as that of the work."""

    first: Entry
    status: Entry
    result: Entry


_waiting_entries: WeakKeyDictionary[Entry, _Entries] = WeakKeyDictionary()  # readers keep a plan for each entry


def _entries_of(entry: Entry) -> _Entries:
    """A poll is a read under the name of the action, which the policy has allowed."""
    if entry in _waiting_entries:
        return _waiting_entries[entry]
    spec = entry.polling
    first = clone(entry, result=spec.get("result", ""), result_types=spec.get("resultTypes", ()), mixed=False)
    first.responses, first.result_form = spec.get("responses", {}), None
    first.failure, first.failure_keys, first.paging = {}, [], {}
    inputs = [
        item
        for item in entry.inputs
        if item.place not in ("field", "body", "contentType")
        and not (item.place == "header" and _starts_only(entry, item.wire))
    ]
    poll = clone(first, inputs=inputs, parameters=inputs, fields=[], body=None, key_header="", retry={})
    poll.binding = entry.binding._replace(method="GET", effect="Stateless")
    poll.path = []  # or the policy would take a GET of the same path for this action
    accepted = ("application/json", spec.get("accept", "application/json"))
    _waiting_entries[entry] = _Entries(first, *(clone(poll, headers={"Accept": accept}) for accept in accepted))
    return _waiting_entries[entry]


def _starts_only(entry: Entry, header: str) -> bool:
    """Report whether a header is about the request that starts the work, and no other."""
    return header.startswith(("If-", "Content-")) or header in ("Prefer", "Idempotency-Key", entry.key_header)


class _Status(NamedTuple):
    """An answer that may tell of the work. Its body can still be read."""

    body: Body
    text: bytes = b""
    value: Any = None  # unless it is JSON

    def state_at(self, *paths: Sequence[str]) -> str:
        return next(filter(None, (_scalar_text(value_at(self.value, path)) for path in paths if path)), "")

    def state_in_text(self) -> str:
        """Return what may be the state of an answer without JSON's properties: its only word, or an element's."""
        is_text = self.value is None or type(self.value) is str
        match = re.search(_TEXT_STATE, self.text.decode("utf-8", "replace")) if is_text else None
        return match[1] or match[2] if match else ""

    def media_type(self) -> str:
        return self.body.headers.get("content-type", "").partition(";")[0].strip().lower()

    def puzzling(self, fault: str) -> Flow[TangramError]:
        yield from self.body.discard()
        return decode_error(self.body, self.text, fault)


def _read_status(body: Body) -> Flow[_Status]:
    """Leave a file unread, since it is the result and may be of any size."""
    content_type, limits = body.headers.get("content-type", ""), body.x.config.limits
    media_type = _Status(body).media_type()
    is_xml = media_type.endswith("xml") and body.x.entry.result != "binary"
    if kind_of(content_type) != "json" and not is_xml and media_type not in ("", "text/plain", "text/html"):
        return _Status(body)
    raw = yield from body.read_all(limits.response_bytes)
    text = to_utf8(raw, content_type, "json") or raw
    check_success(body, text)
    try:
        value = None if text_too_deep(text, limits.depth) else parse_digits(text.decode("utf-8", "replace"))
    except ValueError:
        value = None
    return _Status(Body(body.x, Response(body.status, body.headers, raw)), text, value)


def _scalar_text(value: Any) -> str:
    return "" if value is None or is_container(value) or isinstance(value, File) else plain_text(value)


class _Waiting:
    """The state of a wait."""

    progress = "starting"  # then "running", perhaps "fetching" (the result is at the link), and "over"
    result: Any = None
    link = base = state = sent_path = ""  # base is what the link is relative to
    own = False  # the link is the URL of the first call
    asked = 0.0  # by the last Retry-After

    def __init__(self, x: Exchange, read: Callable[[Body], Flow[Any]]) -> None:
        self.first, self.spec, self.entries = x, x.entry.polling, _entries_of(x.entry)
        self.read = x.config.take_raw or read
        self.monitor: Mapping[str, Any] = {}
        self.known: dict[str, Any] = {"input": x.input}  # what links are made of
        x.entry, x.config = self.entries.first, clone(x.config, take_raw=None)

    def run(self) -> Flow[Any]:
        yield from run_call(self.first, self._read_first)
        try:
            yield from self._poll()
            if self.progress == "fetching":
                return (yield from run_call(self._next_call(self.first.config.limits.timeout), self.read))
        except TangramError as error:
            if self.progress == "running":
                error.message += f"; the operation was started, and may still be running: look at {self._shown_url()}"
                error.may_have_happened = self.first.entry.binding.effect != "Stateless"
            elif self.progress == "fetching":
                error.message += f"; the operation has succeeded, and its result is at {self._shown_url()}"
            raise
        return self.result

    def _state_is(self, kind: str) -> bool:
        return re.sub("[-_ ]", "", self.state.lower()) in self.spec.get(kind, ())

    def _note(self, status: _Status, body: str, header: str) -> None:
        """Keep an answer's body and headers for links, under two of their roots."""
        self.known |= {body: status.value, header: dict(status.body.headers)}
        self.asked = retry_after(status.body.headers) or 0

    def _read_first(self, body: Body) -> Flow[None]:
        self.first.last.final = True  # the work has started, whatever becomes of this answer
        status = yield from _read_status(body)
        self.state = status.state_at(self.spec.get("started", ()))
        self._note(status, "response", "header")
        if self._state_is("failure"):
            raise self._failed(status)
        done = not self.state or (self.spec.get("atOnce") and self._state_is("success"))
        goes_on = self.spec.get("always") or body.status in (202, 303) or not done
        for monitor in self.spec["monitors"]:
            if (goes_on or monitor.get("eager")) and self._aim(monitor, self.first):
                self.progress, self.monitor = "running", monitor
                yield from status.body.discard()
                return
        if goes_on:
            fault = "does not say where to follow the operation, which may still be running"
            raise (yield from status.puzzling(fault + _DECLARE_POLLING))
        self.progress = "over"
        self.result = yield from self.read(status.body)

    def _aim(self, link: Mapping[str, Any], last: Exchange) -> bool:
        """Take a link, and report whether all that it needs is known."""
        base = self.first.url
        if path := link.get("url"):
            text, base = _scalar_text(value_at(self.known, path)), last.url if path[0].startswith("status") else base
        else:
            text = _OWN_LINK if link.get("own") else self._fill(link)
        if text:
            self.link, self.base, self.own = text, base, link.get("own", False)
        return bool(text)

    def _fill(self, link: Mapping[str, Any]) -> str:
        """Return "" if a value is missing, or could lead out of the template's path."""
        text: str = link["template"]
        for i, path in enumerate(link.get("values", ())):
            value = _scalar_text(value_at(self.known, path))
            if not value or count_dot_segments(value):
                return ""
            text = text.replace(f"{{{i}}}", strictly(value))
        try:
            return choose_endpoint(self.first, False).path + text
        except NoBaseURLError:  # another transport may need none
            return text

    def _poll(self) -> Flow[None]:
        """Ask until the work has ended, for the last time at the deadline."""
        config = self.first.config
        timeout = config.wait_timeout or self.spec.get("timeoutMs", 0) / 1000 or _WAIT_TIMEOUT
        interval = config.poll_interval or self.spec.get("intervalMs", 0) / 1000
        end, pause = monotonic() + timeout, interval or _FIRST_PAUSE
        while self.progress == "running":
            if (left := end - monotonic()) <= 0 or self.asked > left:
                raise self._timed_out(timeout) from TimeoutError("the deadline passed")
            yield partial(config.driver.sleep, min(max(pause, self.asked), left))
            left = max(end - monotonic(), 1)
            yield from run_call(self._next_call(min(config.limits.timeout or left, left)), self._read_poll)
            pause = interval or min(pause * 1.5, _LONGEST_PAUSE)

    def _timed_out(self, timeout: float) -> TransportError:
        message = f"timed out: no end within {timeout:g} s"
        if self.state:
            message += f", and the last state was {quote(excerpt(redactor(self.first)(self.state)))}"
        return TransportError("upstream_failed", message, self.first.action, "wait_timeout sets how long to wait")

    def _read_poll(self, body: Body) -> Flow[None]:
        status, monitor, accepted = (yield from _read_status(body)), self.monitor, body.status == 202
        moved = bool(body.x.url) and urlsplit(body.x.url).path.rstrip("/") != self.sent_path.rstrip("/")
        self.state = status.state_at(*monitor.get("states", ()))
        if not self.state and monitor.get("byCode") and not moved:
            self.state = status.state_in_text()
            self.state = self.state if self._state_is("running") or self._state_is("failure") else ""
        self._note(status, "status", "statusHeader")
        if self._state_is("failure"):
            raise self._failed(status)
        if self._state_is("success") and not (accepted and monitor.get("byCode")):
            yield from self._succeeded(status, moved)
        elif accepted or self._state_is("running") or (self.state and "running" not in self.spec):
            if accepted and monitor.get("url", [""])[0] == "header":  # the server may move the monitor
                self._aim({"url": ["statusHeader", *monitor["url"][1:]]}, body.x)
            yield from status.body.discard()
        elif fault := self._fault_of(status, moved):
            raise (yield from status.puzzling(fault))
        else:
            self.state = ""
            yield from self._succeeded(status, moved)

    def _fault_of(self, status: _Status, moved: bool) -> str:
        """Say why an answer without a known state is not the result itself, if it is not."""
        is_page = status.value is None and status.media_type() == "text/html"
        if is_page and self.spec.get("result") not in ("text", "binary"):
            return "is a web page"
        if moved or (not self.state and self.monitor.get("byCode")):
            return ""
        if self.state:
            return f"has the unknown state {quote(excerpt(self.state))}{_DECLARE_POLLING}"
        return "has no state at " + ".".join(self.monitor["states"][0])

    def _succeeded(self, status: _Status, moved: bool) -> Flow[None]:
        """Deliver the result, or aim at it. Moved means that a redirect has led away from the monitor."""
        body, path = status.body, self.monitor.get("resultPath", ())
        if self.spec.get("errorFails") and self.state and self._error_in(status):
            raise self._failed(status)
        if any(self._aim(link, body.x) for link in self.monitor.get("results", ())):
            self.progress = "fetching"
            yield from body.discard()
            return
        self.progress, result = "over", value_at(status.value, path)
        if self.state or not moved:
            if (self.monitor.get("apart") and self.state) or (path and result is None):
                raise (yield from status.puzzling("says that the operation has succeeded, and lacks its result"))
            if path:
                headers = Headers({**body.headers, "content-type": "application/json"}.items())
                headers.lowered.pop("content-length", None)
                body = Body(body.x, Response(body.status, headers, write_json(result).encode("utf-8", "replace")))
        self.result = yield from self.read(body)

    def _error_in(self, status: _Status) -> bytes:
        """Return the server's error as JSON, if there is one."""
        text = write_json(value_at(status.value, self.spec["error"]) if "error" in self.spec else None)
        return b"" if text in ("null", "false", "0", '""', "[]", "{}") else text.encode("utf-8", "replace")

    def _failed(self, status: _Status) -> TangramError:
        error = b"" if self.first.config.hider else self._error_in(status)  # a hidden path may start above it
        self.progress, detail = "over", quote_body(status.body, error or status.text)
        return answer_error(status.body, status.text, f"the operation failed, in the state {quote(self.state)}{detail}")

    def _shown_url(self) -> str:
        """Return the link without a user, a credential of ours, or what looks like the server's own."""
        if self.first.config.hider and not self.own:  # it may be made of hidden fields
            return "the URL that the server gave"
        try:
            to = urlsplit((self.own and self.base) or urljoin(self.base, self.link))
        except ValueError:
            return "the URL that the server gave"
        fields = ((field, field.partition("=")[0]) for field in to.query.split("&"))
        query = "&".join(f"{name}=[redacted]" if is_secret_header(name) or name == "sig" else f for f, name in fields)
        shown = to._replace(netloc=to.netloc.rpartition("@")[2], query=query, fragment="")
        return excerpt(redactor(self.first)(shown.geturl()))

    def _next_call(self, timeout: float | None) -> Exchange:
        first, for_result = self.first, self.progress == "fetching" or self.monitor.get("byCode")
        config = clone(first.config, limits=first.config.limits._replace(timeout=timeout))
        config.headers = {name: value for name, value in config.headers.items() if not _starts_only(first.entry, name)}
        x = Exchange(first.table, config, self.entries.result if for_result else self.entries.status)
        x.input = {item.name: first.input[item.name] for item in x.entry.inputs if item.name in first.input}
        x.decision, x.drops_none, x.link, x.locate = "allow", first.drops_none, self.link, self._render
        x.broken_rules = first.broken_rules
        return x

    def _render(self, x: Exchange, draft: Draft) -> None:
        """Aim a request at the link, which may not leave the origin or lead to what the policy denies."""
        base, x.url = choose_endpoint(x, draft.has_secrets), ""
        if self.own:
            render_url(clone(x, entry=self.first.entry), draft)
        elif not (to := join_url(self.base or base.origin + base.path, self.link, x.config.limits.url_bytes)):
            raise TransportError("upstream_failed", "the operation's link is not a usable URL", x.action)
        elif (path := same_origin_path(to, base, x.entry.server.endpoint)) is None:
            message = "the operation's link was not followed, because it leads to another origin"
            raise TransportError("upstream_failed", message, x.action)
        else:
            query = redirect_query(literally(to.query), draft.secret_query, False)
            draft.origin, draft.target = base.origin, path + (query and "?" + query)
        self.sent_path = draft.target.partition("?")[0]
        fault, action = link_fault(x, "GET", draft.url)
        if fault:
            raise refuse_link(x, "the operation's link " + fault, action)
        if _denies_route(x, self.sent_path.removeprefix(base.path)):
            raise refuse(x, "policy_denied", "the operation's link leads to a path, which the policy does not allow")


def _denies_route(x: Exchange, path: str) -> bool:
    """Report whether the policy denies a GET by a pattern such as "GET /admin/*", which no action need have."""
    from ..feature.raw import spells_route

    denied = x.config.rules.lists.get("deny", ()) if x.config.rules else ()
    return any(spells_route(pattern, x.entry.binding._replace(path=path)) for pattern in denied)


def start_and_wait(x: Exchange, read: Callable[[Body], Flow[T]]) -> Flow[T]:
    """Start the work once, and hand the response that holds its result to read."""
    if x.config.gateway:
        reason = "a gateway does not poll; make the plain call, and then call the action that gives its status"
        raise TangramError("unsupported_requirement", "not started: " + reason, x.action)
    return _Waiting(x, read).run()


PART = start_and_wait
