"""The Python runtime's three drivers against a real gateway. python_test.go sets the scene."""

import asyncio
import inspect
import io
import os
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tangram_runtime import APIError, AsyncClient, Client, File, Gateway, Policy, StdlibClient, Table, TangramError
from tangram_runtime.sdk.resource import Resource
from tangram_runtime.testing import Fake

TABLE = Table(Path(os.environ["TABLE"]).read_bytes())


def approve(approval, route="/approve/"):
    connection = HTTPConnection(os.environ["SHOP"].removeprefix("http://"))
    connection.request("GET", route + approval)
    connection.getresponse().read()
    connection.close()


async def done(value):
    return await value if inspect.isawaitable(value) else value


async def refusal(call, *arguments):
    with pytest.raises(TangramError) as raised:
        await done(call(*arguments))
    return raised.value


async def check_reads(client):
    assert (await done(client.collect_items("Orders.List", limit=9))).value == [0, 6]
    assert (await done(client.collect_items("Prices.Watch", limit=9))).value == [1, 2]
    error = await refusal(client.call, "Invoices.List")
    assert (type(error), error.status, error.decode()) == (APIError, 410, {"why": "shut"})


async def check_policies(client):
    assert "grant" in (await refusal(client.call, "Orders.Delete", {"id": "1"})).reason
    assert (await refusal(client.call, "Orders.Get", {"id": "1"})).reason == "the policy denies it"
    for stricter in (client.with_options(policy=Policy()), client.with_options(transport=Fake())):
        assert (await refusal(stricter.call, "Orders.Create")).code == "policy_denied"
    preview = await done(client.dry_run("Orders.Create", {"item": "tea"}))
    assert (preview.decision, preview.body) == ("confirmation_required", '{"item":"tea"}')


async def check_approvals(client, address):
    error = await refusal(client.call, "Orders.Create", {"count": 2**62 + 1})
    assert (error.code, error.may_have_happened) == ("confirmation_required", False)
    approve(error.approval)
    approved = client.with_options(approval=error.approval)
    assert (await done(approved.call("Orders.Create", {"count": 2**62 + 1})))["body"] == f'{{"count":{2**62 + 1}}}'
    assert (await refusal(approved.call, "Orders.Create", {"count": 2**62 + 1})).code == "confirmation_required"

    patient = client.with_options(transport=Gateway(address, approval_wait=60, on_approval=approve))
    for photo, content in ((File(io.BytesIO(b"mine"), "a.png"), "mine"), (Gateway.file("held.png"), "held by")):
        sent = (await done(patient.call("Photos.Add", {"photo": photo})))["body"]
        assert f'filename="{photo.name}"' in sent
        assert content in sent


@pytest.mark.parametrize("address", [None, os.environ["SOCKET"]], ids=["tcp", "socket"])
@pytest.mark.parametrize("kind", [Client, AsyncClient, StdlibClient])
def test_calls(kind, address):
    async def run():
        gateway = Gateway(address)
        client = kind(TABLE, transport=gateway)
        await check_reads(client)
        await check_policies(client)
        await check_approvals(client, address)
        access = await done(gateway.access(client))
        assert (access.subject, access.decisions["Orders.Create"]) == ("agent", "confirmation_required")
        [event] = await done(gateway.events(client))
        assert (event.type, event.webhook, event.payload) == ("order.paid", "orderPaid", {"action": "paid"})
        if kind is not StdlibClient:
            await done(client.close())

    asyncio.run(run())


def test_a_denial_has_its_reason():
    denied = Gateway(approval_wait=60, on_approval=lambda approval: approve(approval, "/deny/"))
    with pytest.raises(TangramError, match='not "today", 100%') as raised:
        StdlibClient(TABLE, transport=denied).call("Orders.Create", {"item": "gold"})
    assert raised.value.code == "policy_denied"


def test_a_typed_none_is_left_out():
    client = StdlibClient(TABLE, transport=Gateway(approval_wait=60, on_approval=approve))
    assert r'"body":"{\"item\":\"tea\"}"' in Resource(client)._text("Orders.Create", {"item": "tea", "count": None})


def test_the_way_out_needs_the_operators_grant():
    client = StdlibClient(TABLE, transport=Gateway(), extra_query={"v": 2})
    assert client.request("POST", "/notes?a=1", body={"text": "tea"}).value == 'a=1&v=2 {"text":"tea"}'
    for call in (lambda: client.request("GET", "/notes"), lambda: client.call("Orders.List")):
        with pytest.raises(TangramError, match="--raw") as raised:
            call()
        assert raised.value.code == "policy_denied"


def test_a_rate_is_waited_for():
    client = StdlibClient(TABLE, transport=Gateway(token=os.environ["SLOW_TOKEN"]))
    assert [client.call("Orders.List") for _ in range(2)] == [[0], [0]]


@pytest.mark.parametrize("variable", ["TANGRAM_GATEWAY", "TANGRAM_GATEWAY_TOKEN"])
def test_an_unset_variable_fails_at_once(variable, monkeypatch):
    monkeypatch.delenv(variable)
    with pytest.raises(TangramError, match=variable + " is unset"):
        Gateway()


def test_failures_say_whether_a_call_may_have_happened(tmp_path):
    for gateway, code, uncertain in (
        (Gateway(token="wrong"), "unauthenticated", False),
        (Gateway(f"unix:{tmp_path}/absent"), "upstream_failed", False),
        (Gateway(os.environ["SHOP"]), "upstream_failed", True),
    ):
        with pytest.raises(TangramError) as raised:
            StdlibClient(TABLE, transport=gateway).call("Orders.Create")
        assert (raised.value.code, raised.value.may_have_happened) == (code, uncertain)
