"""Pins and rules, where the shared vectors cannot go: random requests, Python's own values, and imports."""

import json
import posixpath
import random
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest
from test_conformance import Script

from tangram_runtime import Policy, PolicyError, Table, TangramError
from tangram_runtime.client import BlockingClient
from tangram_runtime.testing import Fake

ROOT = Path(__file__).parents[1]
TEAMS = ROOT.parent / "conformance/tables/teams.json"
TABLE = Table(TEAMS.read_bytes())
LIMIT = {"actions": "Refunds.*", "inputs": {"amount": {"maximum": 50}}}
NAMES = ["owner", "Owner", "owner[]", "OWNER[x]", "amount", "Amount", "amount[]", "note", "q", "filter", "name", "zone"]
VALUES = ["acme", "rival", "a;owner=rival", "a&amount=99", "../../../rival/x", "%2e%2e/x", "z/orgs/rival", "", None]
VALUES += [7, 99, "7", "99", "9e1", 50.5, ["acme"], [7, 99], {"owner": "rival"}, {"amount": 99}, {}, True]
REFS = ["Repos.Update", "Issues.List", "Files.Get", "Zones.Org", "Refunds.Create", "Refunds.Form"]
LABELS = ["application/json", "application/x-www-form-urlencoded", "text/plain"]


def client_with(policy, script=None, **options):
    return BlockingClient(TABLE, script or Script(()), {"policy": policy, "retries": 0, **options})


def fields_of(request, body):
    """Read a request as a lenient server would, with nothing of the runtime's."""
    fields = parse_qsl(urlsplit(request.url).query.replace(";", "&"), keep_blank_values=True)
    if "form" in request.headers.get("Content-Type", "") or not body.startswith(b"{"):
        fields += parse_qsl(body.decode().replace(";", "&"), keep_blank_values=True)
    else:
        fields += json.loads(body, object_pairs_hook=list)
    return [(name.lower().partition("[")[0], value) for name, value in fields]


def random_call(rng):
    def some(names, most):
        return {rng.choice(names): rng.choice(VALUES) for _ in range(rng.randint(0, most))}

    entry = TABLE.resolve(rng.choice(REFS))
    given = {item.name: "x" for item in entry.inputs if item.required and item.wire != "owner"}
    given |= ({"amount": 7} if "amount" in entry.by_name else {}) | some(list(entry.by_name), 2)
    if entry.body and rng.random() < 0.3:
        given["body"] = some(NAMES, 2)
    options = {"validate": rng.random() < 0.5, "extra_query": some(NAMES, 1), "extra_body": some(NAMES, 1)}
    if rng.random() < 0.2:
        options["headers"] = {"Content-Type": rng.choice(LABELS)}
    return entry.binding, given, options


def test_no_request_that_is_sent_breaks_a_pin_or_a_rule():
    rng, script = random.Random(19), Script(())
    client = client_with(
        Policy(allow="*", confirmed="*", pin={"owner": "acme"}, unpinned="Refunds.*", rules=[LIMIT]), script
    )
    for _ in range(4000):
        (binding, given, options), before = random_call(rng), len(script.requests)
        try:
            client.with_options(**options).call(binding.key, given)
        except TangramError:
            assert len(script.requests) == before
            continue
        request, body = script.requests[-1]
        fields, case = fields_of(request, body), (given, options, request.url, body)
        assert all(value == "acme" for name, value in fields if name == "owner"), case
        if "{owner}" in binding.path:
            segments = posixpath.normpath(unquote(unquote(urlsplit(request.url).path))).split("/")
            assert segments[1 + binding.path.split("/").index("{owner}")] == "acme", case
        else:
            amounts = [value for name, value in fields if name == "amount"]
            assert amounts and all(type(value) in (int, float, str) and float(value) <= 50 for value in amounts), case
    assert 400 < len(script.requests) < 3600


def test_the_confirm_function_is_told_the_broken_rules():
    asked = []
    rule = {"actions": "Refunds.*", "inputs": {"amount": {"maximum": Decimal("49.99")}}, "otherwise": "confirm"}
    client = client_with(
        Policy(allow="*", confirmed="*", rules=[rule], confirm=lambda call: asked.append(call) or True)
    )
    client.call("Refunds.Create", {"amount": Decimal("49.99")})
    client.call("Refunds.Create", {"amount": 50})
    assert [call.broken_rules for call in asked] == [["a rule says that amount must be at most 49.99"]]


def test_a_client_keeps_the_scope_that_it_was_given():
    policy, fake, given = Policy(pin={"owner": "acme"}), Fake(), {}
    fake.reply("*", 204)
    client = client_with(policy, transport=fake)
    policy.pin["owner"] = "rival"
    client.call("Orgs.Get", given)
    assert given == {}
    wider = client.with_options(policy=Policy.allow_all())
    assert (wider.decide("Repos.Delete"), wider.decide("Refunds.Create")) == ("allow", "deny")
    with pytest.raises(PolicyError) as refusal:
        wider.call("Orgs.Get", {"owner": "rival"})
    assert refusal.value.by_scope == "pin"


@pytest.mark.parametrize("pattern", ["(?=a)", r"(a)\1", r"\Aa", "(a"])
def test_a_pattern_that_cannot_be_matched_is_refused(pattern):
    with pytest.raises(TangramError, match="not a plain regular expression"):
        client_with(Policy(rules=[{"actions": "Refunds.*", "inputs": {"note": {"pattern": pattern}}}]))


def test_a_call_without_a_scope_imports_nothing_of_them():
    program = f"""
import pathlib, sys, tangram_runtime as t
client = t.StdlibClient(t.Table(pathlib.Path({str(TEAMS)!r}).read_bytes()), policy=t.Policy.permit("effect:Reversible"))
assert client.dry_run("Repos.Update", {{"path_owner": "acme", "repo": "site"}}).decision == "allow"
assert [name for name in sys.modules if ".feature.scope" in name] == []
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)
