"""Enforces pins and rules: on a call, on the other actions that it may reach, and on the links that it follows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from ..core.call import Config, Exchange, Verdict, clone
from ..core.errors import TangramError, bad_table
from ..core.json import parse_plain, write_json
from ..core.policy_paths import fits, own_path, path_below, readings_of
from ..core.table import Entry, Table
from .raw import reached_by
from .routes import sent_query
from .scope import Scope
from .scope_plan import Plan, climbs, place_readings, spells_out
from .scope_sent import Sent, SentByCall, path_fields, query_pairs

_MOST_BASE_SEGMENTS = 8
_ROUTE_WORD_END = re.compile("[/{?#%]")


def with_scope(
    config: Config, table: Table, source: Mapping[str, Any], check_patterns: Callable[[Iterable[str]], None] | None
) -> Enforcer:
    """Return what enforces a configuration's scopes and one more. Without check_patterns, it is the table's."""
    try:
        scope, before = Scope(table, source), config.scopes.each if config.scopes else ()
    except TangramError as error:
        raise (error if check_patterns else bad_table(error.message)) from None
    for other in before:
        scope.check_beside(other)
    if check_patterns:
        scope.check_against(table, check_patterns)
    return Enforcer(table, (*before, scope))


class Enforcer:
    """The core's Scopes. It is safe for concurrent use."""

    def __init__(self, table: Table, scopes: Sequence[Scope]) -> None:
        self._table, self.each = table, scopes
        self._plans: dict[str, Plan] = {}

    def _plan(self, key: str) -> Plan:
        if key not in self._plans:
            self._plans[key] = Plan(self._table, self.each, self._table.entry(key))
        return self._plans[key]

    def _own_plan(self, x: Exchange) -> Plan:
        """Return that of the call's action, which a raw request may lack."""
        key = x.entry.binding.key
        return self._plan(key) if key in x.table.rows else Plan(x.table, self.each, x.entry)

    def admits(self, entry: Entry) -> bool:
        return not any(scope.lacks(entry) for scope in self.each)

    def fill(self, x: Exchange) -> None:
        if not x.entry.raw:
            self._plan(x.entry.binding.key).fill(x)

    def judge_input(self, x: Exchange) -> Verdict | None:
        fault = not x.entry.raw and self._plan(x.entry.binding.key).given_fault(x.input, x.drops_none)
        return Verdict("deny", x.entry, "pin", fault) if fault else None

    def judge(self, x: Exchange, others: Sequence[Entry]) -> Verdict | None:
        if x.link:  # its arguments were judged with the first request, and HTTP judges a link as it renders it
            fault = self._judge_passed_link(x) if x.config.transport else ""
            return Verdict("deny", x.entry, "link", "the link that it follows " + fault) if fault else None
        sent = SentByCall(x)
        readings: list[tuple[Entry, Plan, Sent]]
        readings = self._as_raw(x, sent) if x.entry.raw else [(x.entry, self._plan(x.entry.binding.key), sent)]
        for other in others:
            path = x.entry.server.suffix + own_path(x)
            readings.append(
                (other, self._plan(other.binding.key), sent.at(path_fields(other, _mounts(x, other, path))))
            )
        asking: dict[str, Entry] = {}
        for entry, plan, request in readings:
            if fault := plan.denial(request):
                return Verdict("deny", entry, "outside" if plan.outside else "pin", fault)
            for fault, confirms in plan.broken_rules(request):
                if not confirms:
                    return Verdict("deny", entry, "rule", fault)
                if fault not in x.broken_rules:  # an earlier page has had those confirmed
                    asking.setdefault(fault, entry)
        if not asking:
            return None
        x.broken_rules = (*x.broken_rules, *asking)
        fault, entry = next(iter(asking.items()))
        return Verdict("confirmation_required", entry, "rule", fault)

    def _as_raw(self, x: Exchange, sent: Sent) -> list[tuple[Entry, Plan, Sent]]:
        """Read a raw request as each action that it may reach, or else as one that takes no pin."""
        method, path = x.entry.binding.method, x.entry.binding.path
        climbing = [("path", "the path", path)] * climbs(path)
        routes = reached_by(x.table, method, path, x.config.base_url)
        if routes:
            paths = (sent.at(climbing + path_fields(route, _mounts(x, route, path))) for route in routes)
            return [(x.entry, self._plan(r.binding.key), each) for r, each in zip(routes, paths, strict=True)]
        named = clone(x.entry, binding=x.entry.binding._replace(path=unquote(path)))
        return [(x.entry, Plan(x.table, self.each, named), sent.at(climbing))]

    def judge_link(self, x: Exchange, method: str, url: str) -> str:
        to = urlsplit(url)
        return self._link_fault(x, method, to.path, path_below(x, to.path), to.query)

    def _judge_passed_link(self, x: Exchange) -> str:
        """Another transport knows the base URL, so any end of the link's path may be an action's."""
        to = urlsplit(x.link)
        ends = [to.path[at:] for at, character in enumerate(to.path) if character == "/"][:_MOST_BASE_SEGMENTS]
        routed = next((end for end in ends if self._routes(x, "GET", end, to.query)), None)
        root = (x.config.base_url.path if x.config.base_url else x.entry.server.path()).rstrip("/")
        path = routed or to.path.removeprefix(root.removesuffix(x.entry.server.suffix))
        return self._link_fault(x, "GET", to.path, path, to.query)

    def _link_fault(self, x: Exchange, method: str, whole: str, path: str | None, query: str) -> str:
        """The path is the whole one less the base URL's, if it lies below that."""
        if any(scope.pin for scope in self.each) and climbs(whole):
            return 'has a ".." segment, and the policy has pins'
        pairs, own = query_pairs(query), query_pairs(sent_query(x))
        own += [("query", name, text) for name, texts in x.config.extra_query.items() for text in texts]
        changed = {name for place, name, value in pairs if (place, name, value) not in own}
        fresh = [field for field in pairs if field[1] in changed]
        own_plan = self._own_plan(x)
        fault = own_plan.pin_fault(pairs) or _rule_fault(own_plan, Sent(fresh, is_link=True, is_routed=False), ())
        routes = self._routes(x, method, path, query) if path is not None and not fault else ()
        if path and own_plan.values and not (fault or routes):
            fault = self._beginning_fault(own_plan, path)
        for route in routes:
            plan, values = self._plan(route.binding.key), path_fields(route, _mounts(x, route, path or ""))
            if plan.outside:
                return f"leads to {route.binding.action}, which is outside the scope"
            is_own, link = plan is own_plan, Sent(values + pairs, is_link=True)
            ruled = Sent(values + fresh, is_link=True) if is_own else link
            if fault := plan.denial(link) or _rule_fault(plan, ruled, x.broken_rules if is_own else ()):
                break
        return fault and "leaves the scope: " + fault

    def _beginning_fault(self, own: Plan, path: str) -> str:
        """Hold a path that matches no route to the pinned places of the routes that it begins as."""
        plans = [self._plan(key) for key in _may_begin(self._table, path)]
        for segments in place_readings(path):
            for plan in (*plans, own):
                fault, at = plan.stray_place(segments, anchored=plan is own)
                if fault and not any(spells_out(other.places, segments[: at + 1]) for other in plans):
                    return fault
        return ""

    def _routes(self, x: Exchange, method: str, path: str, query: str) -> list[Entry]:
        """Return the bindings that a link may reach, with those of the call's own action."""
        rows, binding, readings = x.table.rows, x.entry.binding, readings_of(path)
        own = (x.table.entry(key) for key, names in rows.items() if names[1] == binding.action_id)
        return [e for e in own if fits(e, readings, e.server.suffix)] + x.config.reached(x, method, path, query)

    def describe(self, x: Exchange) -> tuple[dict[str, Any], list[Any]]:
        plan = self._own_plan(x)
        pins, rules = parse_plain(write_json([plan.values, [rule.shown for rule in plan.rules]]))
        return pins, rules


def _may_begin(table: Table, path: str) -> list[str]:
    """Return the keys of the bindings whose first word a path has, which spares parsing the rest."""
    text = unquote(unquote(unquote(path))).lower()
    words = ((key, _ROUTE_WORD_END.split(names[5].partition("/")[2], 1)[0]) for key, names in table.rows.items())
    return [key for key, word in words if table.api.connector or word.lower() in text]  # a connector may change it


def _rule_fault(plan: Plan, link: Sent, confirmed: Sequence[str]) -> str:
    """Nobody is asked about a link, so a rule that would ask stops it too."""
    return next((fault for fault, _ in plan.broken_rules(link) if fault not in confirmed), "")


def _mounts(x: Exchange, entry: Entry, path: str) -> list[str]:
    """Return a path as it lies below an entry's server, for each way in which servers may be mounted."""
    declared = entry.server.path().rstrip("/")
    roots = [x.table.api.server.path(), x.entry.server.path().rstrip("/").removesuffix(x.entry.server.suffix)]
    roots += [x.config.base_url.path] if x.config.base_url else []
    mounts = [(path, ""), (path, entry.server.suffix), *((root.rstrip("/") + path, declared) for root in roots)]
    return [whole[len(prefix) :] for whole, prefix in dict.fromkeys(mounts) if whole.lower().startswith(prefix.lower())]
