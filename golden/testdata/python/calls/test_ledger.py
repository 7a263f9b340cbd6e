import asyncio
import copy
import json
from decimal import Decimal

import pytest
from app import ledger
from app.ledger import models

DIGITS = "98765432109876543.210"
ENTRY = (
    f'{{"id":"9007199254740993","amount":{DIGITS},"rate":0.5,"splits":[0.10,3,"1.50"],"state":"draft",'
    f'"bookedAt":"2026-01-02T03:04:05.5Z","party":{{"name":"Ada"}},"means":{{"kind":"wire","fee":{DIGITS}}},'
    f'"audit":{{"sum":{DIGITS}}}}}'
)


def answering(body, content_type="application/json", kind=ledger.Client):
    """Return a client whose every call gets one answer, and the bodies that it sends."""
    sent = []

    def answer(request, _):
        sent.append(b"".join(request.chunks()).decode())
        return ledger.Response(200, {"Content-Type": content_type}, body if isinstance(body, bytes) else body.encode())

    return kind(middleware=answer, policy=ledger.Policy.allow_all()), sent


@pytest.mark.parametrize("text", [ENTRY, ENTRY.replace('"draft"', "7")], ids=["as declared", "with a fault"])
def test_decimals_and_quoted_integers_keep_every_digit(text):
    (item,) = answering(f'{{"entries":[{text}]}}')[0].entries.list_all()
    for entry in (answering(text)[0].entries.get(id=1), item):
        assert (entry.id, entry.rate, type(entry.rate)) == (9007199254740993, 0.5, float)
        decimals = [entry.amount, entry.means.fee, *entry.splits]
        assert [str(number) for number in decimals] == [DIGITS, DIGITS, "0.10", "3", "1.50"]
        assert {type(number) for number in decimals} == {Decimal}


def test_a_result_is_edited_and_sent_back():
    client, sent = answering(ENTRY)
    entry = copy.deepcopy(client.entries.get(id=1))
    entry.amount += Decimal("0.001")
    entry.party.city = "Oslo"
    client.entries.replace(id=entry.id, body=entry)
    client.entries.import_(body=[entry])
    want = json.loads(ENTRY, parse_float=str) | {"amount": "98765432109876543.211", "party": {"name": "Ada", "city": "Oslo"}}
    del want["id"]
    assert [json.loads(text, parse_float=str) for text in sent[1:]] == [want, [want]]


def test_a_stray_null_does_not_stop_a_result_from_being_sent_back():
    client, sent = answering('{"id":1,"amount":2,"memo":null,"party":{"name":null}}')
    client.entries.replace(id=1, body=client.entries.get(id=1))
    assert json.loads(sent[1]) == {"amount": 2, "party": {}}


def test_what_only_the_read_has_is_left_out():
    client, sent = answering('{"id":1,"name":"Ada","since":"May"}')
    party = client.parties.get(id=1)
    client.parties.update(id=party.id, body=party)
    assert sent[1] == '{"name":"Ada"}'


def test_none_is_null_at_any_depth_of_a_merge_patch():
    client, sent = answering("")
    patch = {"memo": None, "party": {"city": None}, "labels": {"old": None, "new": "a"}}
    client.entries.amend(id=1, **patch)
    assert json.loads(sent[0]) == patch


def test_a_typed_method_has_ways_out():
    client, sent = answering("")
    client.with_options(validate=False, extra_body={"memo": None}).entries.replace(id=1, state="void")
    assert json.loads(sent[0]) == {"state": "void", "memo": None}


def test_the_raw_response_of_a_typed_method():
    client, _ = answering("{not json")
    with ledger.raw_response(client.entries.get, id=1) as response:
        assert (response.status, response.headers["Content-Type"], response.read()) == (200, "application/json", b"{not json")
    assert ledger.raw_response(client.entries.amend, id=1).read() == b"{not json"
    with pytest.raises(ledger.DecodeError):  # the client itself is unchanged
        client.entries.get(id=1)
    with pytest.raises(ledger.TangramError, match="one plain call"):
        ledger.raw_response(client.entries.list_all)

    async def read():
        client, _ = answering("{not json", kind=ledger.AsyncClient)
        return await (await ledger.raw_response(client.entries.get, id=1)).read()

    assert asyncio.run(read()) == b"{not json"


def test_a_resource_keeps_the_name_request():
    client, _ = answering('["a"]')
    assert client.request.list() == client.request_("GET", "/queue").value == ["a"]


def test_an_async_method_takes_a_model_too():
    client, sent = answering("", kind=ledger.AsyncClient)
    asyncio.run(client.entries.replace(id=1, body=models.Entry(id=1, amount=Decimal("1.10"))))
    assert sent == ['{"amount":1.10}']


@pytest.mark.parametrize(
    ("means", "variant"), [({"kind": "cash"}, "Cash"), ({"kind": "wire"}, "Wire"), ({"fee": 1}, "UnknownVariant")]
)
def test_a_variant_follows_its_tag(means, variant):
    entry = answering(json.dumps({"means": means}))[0].entries.get(id=1)
    assert type(entry.means) is getattr(models, variant)


PDF = b"%PDF-\xff\x00"
SURPRISES = [
    ("entries.import_", '{"a":1}', "application/json", {"a": 1}),
    ("entries.import_", "done", "text/plain", "done"),
    ("entries.import_", PDF, "application/pdf", PDF),
    ("entries.import_", "", "text/plain", None),
    ("books.count", "12", "text/plain", 12),
    ("books.count", '"9007199254740993"', "application/json", 9007199254740993),
    ("books.get_title", "Day book", "application/json", "Day book"),
    ("books.get_title", "1.50", "application/json", "1.50"),
    ("books.get_title", '{"a": 1}', "application/json", '{"a": 1}'),
    ("books.get_title", '"quoted"', "application/json", "quoted"),
    ("books.get_report", '{"name":"Ada"}', "application/json", models.Party(name="Ada")),
    ("books.get_report", "a,b\n", "text/csv", "a,b\n"),
    ("books.get_report", PDF, "application/pdf", PDF),
]


@pytest.mark.parametrize(("method", "body", "content_type", "want"), SURPRISES)
def test_a_typed_method_delivers_what_came(method, body, content_type, want):
    resource, name = method.split(".")
    keywords = {"body": []} if name == "import_" else {}
    assert getattr(getattr(answering(body, content_type)[0], resource), name)(**keywords) == want


def test_json_with_another_label_is_read():
    assert answering('{"memo":"a"}', "text/plain")[0].entries.get(id=1).memo == "a"


def test_what_the_type_cannot_hold_is_in_the_error():
    with pytest.raises(ledger.DecodeError, match="is text/html and cannot be read") as raised:
        answering("<p>Sign in", "text/html")[0].entries.get(id=1)
    assert raised.value.body == b"<p>Sign in"
