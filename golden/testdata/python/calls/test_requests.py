import asyncio
import importlib
import io
import pkgutil
import runpy
import subprocess
import sys
import typing
from datetime import datetime, timezone

import awkward
import pytest
import shop
from app import hostile
from shop.testing import Fake

NOON = datetime(2026, 1, 2, 12, tzinfo=timezone.utc)
CARD = {"type": "card", "last4": "4242"}
SAME_CALLS = [
    (shop, "orders.list", {"status": "open", "since": NOON, "limit": None}, "Orders.List",
     {"status": "open", "since": "2026-01-02T12:00:00Z"}, "GET /orders?status=open&since=2026-01-02T12%3A00%3A00Z "),
    (shop, "orders.create", {"payment": CARD, "coupon": None, "note": None, "seats": None, "to": ("a",)}, "Orders.Create",
     {"payment": CARD, "coupon": None, "note": None, "to": ["a"]}, '"coupon":null,"note":null,"to":["a"]}'),
    (shop, "orders.create", {"payment": shop.models.Card(**CARD), "coupon": "c", "discount": ""}, "Orders.Create",
     {"payment": CARD, "coupon": "c", "discount": ""}, '{"payment":{"type":"card","last4":"4242"}'),
    (shop, "orders.delete", {"id": 2**63 + 1}, "Orders.Delete", {"id": 2**63 + 1}, "/orders/9223372036854775809 "),
    (shop, "files.upload", {"file": b"abc", "label": "l"}, "Files.Upload", {"file": "abc", "label": "l"}, 'filename="file"'),
    (shop, "files.replace", {"body": b"abc"}, "Files.Replace", {"body": "abc"}, "application/octet-stream"),
    (awkward, "client.list_tides", {"port_dash_id": "a/b", "dollar_top": 1, "days": ["x"], "height_gte": 1.0}, "listTides",
     {"port-id": "a/b", "$top": 1, "days[]": ["x"], "height>=": 1}, "/ports/a%2Fb/tides?%24top=1"),
    (hostile, "call_.import_", {"from_": "a", "self_": "b", "x_trace_id": "c", "x2fa": "'''", "thing": {"class": "d", "l": None}},
     "Call.Import", {"from": "a", "self": "b", "X-Trace-Id": "c", "2fa": "'''", "thing": {"class": "d"}}, '{"thing":{"class":"d"}}'),
    (hostile, "call_.import_", {"thing": None, "x2fa": "😀"}, "Call.Import", {"2fa": "😀"}, "Content-Length: 0"),
]


@pytest.mark.parametrize(("package", "method", "keywords", "ref", "plain", "expected"), SAME_CALLS)
def test_typed_methods_send_what_call_sends(server, package, method, keywords, ref, plain, expected):
    options = {"base_url": server.url, "policy": package.Policy.allow_all()}
    resource, name = method.split(".")

    async def call_async():
        async with package.AsyncClient(**options) as client:
            await getattr(getattr(client, resource), name)(**keywords)
            await client.call(ref, plain)

    with package.Client(**options) as client:
        getattr(getattr(client, resource), name)(**keywords)
        client.call(ref, plain)
    asyncio.run(call_async())
    assert server.requests == [server.requests[0]] * 4
    assert expected in server.requests[0]


def test_bad_input_is_refused_before_sending():
    fake = Fake()
    client = shop.Client(transport=fake, policy=shop.Policy.allow_all())
    for call, failure in [
        (lambda: client.orders.list(stauts="open"), '$.stauts is not an input (did you mean "status"?)'),
        (lambda: client.orders.list(since=datetime(2026, 1, 2)), "$.since is a datetime without a time zone"),
        (lambda: client.orders.create(payment=None, coupon=None), "$.payment must be object, not null"),
        (lambda: client.orders.create(payment={"a": [{1}]}, coupon=None), "$.payment.a[0] is of type set"),
        (lambda: client.files.upload(file=io.StringIO("a")), "$.file is a file opened as text"),
        (lambda: client.call("Orders.Create", {"payment": CARD, "coupon": None, "seats": "2"}), "$.seats must be integer"),
    ]:
        with pytest.raises(shop.InputError) as raised:
            call()
        assert str(raised.value.failures[0]).startswith(failure)
    assert fake.calls == []


def test_a_derived_client_has_its_own_resources():
    fake = Fake()
    fake.reply("*", 204)
    reader = shop.Client(transport=fake)
    assert reader.orders is reader.orders
    reader.with_options(policy=shop.Policy.permit(shop.Action.ORDERS_DELETE)).orders.delete(id=1)
    with pytest.raises(shop.PolicyError):
        reader.orders.delete(id=2)
    assert [call.input for call in fake.calls] == [{"id": 1}]


def test_downloads_are_streamed(server):
    server.body = bytes(range(256)) * 1000

    async def download():
        async with shop.AsyncClient(base_url=server.url) as client, await client.files.download() as logo:
            return [piece async for piece in logo]

    with shop.Client(base_url=server.url, limits=shop.Limits(response_bytes=10)) as client, client.files.download() as logo:
        for pieces in (list(logo), asyncio.run(download())):
            assert len(pieces) > 1 and b"".join(pieces) == server.body


def test_text_stays_text():
    assert '"""; raise SystemExit; \'\'\' \\N{DASH} \\' in hostile.__doc__
    assert 'coding: rot13 """ \\' in hostile.Client.__doc__


@pytest.mark.parametrize("name", ["shop", "shapes", "awkward", "app.clinic", "app.hostile", "app.ledger"])
def test_every_module_imports_and_every_type_resolves(name):
    package = importlib.import_module(name)
    for module in pkgutil.walk_packages(package.__path__, name + "."):
        importlib.import_module(module.name)
    for types in (package.models, package.params):
        for each in (getattr(types, type_name) for type_name in dir(types)):
            if hasattr(each, "model_json_schema"):
                assert each.model_json_schema()
            elif hasattr(each, "__required_keys__"):
                assert typing.get_type_hints(each).keys() == each.__annotations__.keys()


def test_a_runtime_of_another_version_is_a_clear_error():
    program = "import tangram_runtime.sdk as sdk; sdk.INTERFACE += 1; import shapes"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "ImportError: shapes was generated for interface 4 of tangram_runtime" in done.stderr


@pytest.mark.parametrize(("program", "sent"), [("readme_shop.py", 1), ("manual.py", 3)])
def test_the_documented_programs_run(server, monkeypatch, program, sent):
    server.body = b"[]"
    for client in (shop.Client, shop.AsyncClient):
        start = client.__init__
        monkeypatch.setattr(client, "__init__", lambda self, start=start, **options: start(self, **options, base_url=server.url))
    runpy.run_path(program)
    assert len(server.requests) == sent
