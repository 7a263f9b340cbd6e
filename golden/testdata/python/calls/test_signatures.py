import asyncio
import copy
import inspect
import json
import pickle
import pydoc
import socket
import typing
from datetime import date, time
from decimal import Decimal
from unittest.mock import create_autospec
from uuid import UUID

import awkward
import feed
import pytest
import shapes
import shop
from app import clinic, hostile, ledger
from app.clinic import OMIT, models

ID = UUID(int=7)


def recording(kind=clinic.Client, **options):
    """Return a client whose calls succeed, and its requests."""
    requests = []

    def answer(request, _):
        requests.append(request)
        return clinic.Response(200, {"Content-Type": "application/json"}, b"null")

    return kind(middleware=answer, policy=clinic.Policy.allow_all(), **options), requests


def defaults(method):
    return {name: parameter.default for name, parameter in inspect.signature(method).parameters.items()}


@pytest.mark.parametrize("package", [shop, shapes, awkward, feed, hostile, ledger, clinic], ids=lambda p: p.__name__)
def test_every_signature_is_keywords_whose_types_resolve(package):
    methods = [
        method
        for client in (package.Client(), package.AsyncClient())
        for resource in vars(type(client))
        if not resource.startswith("_") and resource != "request_"
        for name, method in inspect.getmembers(getattr(client, resource), inspect.ismethod)
        if not name.startswith("_")
    ]
    assert methods
    for method in methods:
        parameters = inspect.signature(method, eval_str=True).parameters
        assert {parameter.kind for parameter in parameters.values()} == {inspect.Parameter.KEYWORD_ONLY}
        assert list(typing.get_type_hints(method)) == [*parameters, "return"]


@pytest.mark.parametrize("kind", [clinic.Client, clinic.AsyncClient])
def test_help_shows_each_parameter(kind):
    create = kind().visits.create
    text = pydoc.plain(pydoc.render_doc(create))
    assert "note: 'str | Omit | None' = OMIT" in text and "reason: Why the patient comes." in text
    assert inspect.iscoroutinefunction(create) == (kind is clinic.AsyncClient)
    assert defaults(create)["room"] is inspect.Parameter.empty


@pytest.mark.parametrize(
    ("kind", "resource", "name", "given"),
    [
        (clinic.Client, "visits", "create", {"room": "1"}),
        (clinic.Client, "visits", "list", {}),
        (ledger.Client, "entries", "amend", {"id": 1}),
    ],
)
def test_the_default_says_whether_none_is_sent(kind, resource, name, given):
    client, requests = recording(kind)
    call = getattr(getattr(client, resource), name)
    call(**given)
    for keyword, default in defaults(call).items():
        if keyword not in (*given, "timeout"):
            call(**given, **{keyword: None})
            call(**given, **{keyword: OMIT})
            without, with_none, omitted = ((r.url, r.content) for r in (requests[0], *requests[-2:]))
            assert omitted == without and default is (None if with_none == without else OMIT), keyword


def test_the_marker_is_only_a_keyword():
    assert copy.deepcopy(OMIT) is pickle.loads(pickle.dumps(OMIT)) is OMIT
    with pytest.raises(clinic.InputError, match=r"\$.tags.a is of type Omit"):
        recording()[0].visits.create(room="1", tags={"a": OMIT})


def test_the_runtime_judges_the_keywords():
    client, requests = recording()
    for create in (client.visits.create, lambda **given: asyncio.run(recording(clinic.AsyncClient)[0].visits.create(**given))):
        with pytest.raises(clinic.InputError) as raised:
            create(raeson="a")
        assert list(map(str, raised.value.failures)) == ['$.raeson is not an input (did you mean "reason"?)', "$.room is required"]
    client.visits.list(minFee="1")  # the API's own spelling
    client.visits.list()
    assert [request.target for request in requests] == ["/visits?minFee=1", "/visits"]
    with pytest.raises(TypeError, match=r"VisitsResource.get\(\) takes 1 positional argument"):
        client.visits.get(ID)


def test_a_mock_takes_both_forms_of_a_method():
    update = create_autospec(clinic.Client().visits.update)
    update(id=ID, note="a")
    update(id=ID, body=models.Visit(id="a"))
    with pytest.raises(TypeError):
        update(id=ID, notes="a")


def test_a_timeout_is_for_one_call():
    client, requests = recording(timeout=1000)
    client.visits.get(id=ID, timeout=100)
    client.visits.get(id=ID)
    client.visits.get(id=ID, timeout=None)
    short, usual, unbounded = (request.deadline.left() for request in requests)
    assert short <= 100 < usual and unbounded is None
    with pytest.raises(TypeError, match="a timeout is a number of seconds or None, not str"):
        client.visits.get(id=ID, timeout="5")


def test_a_timeout_ends_an_async_call():
    async def call(port):
        async with clinic.AsyncClient(base_url=f"http://127.0.0.1:{port}", retries=0, timeout=None) as client:
            await client.visits.get(id=ID, timeout=0.1)

    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(clinic.TransportError, match="timed out"):
        asyncio.run(call(silent.getsockname()[1]))


def test_the_api_keeps_the_name_timeout():
    client, requests = recording(timeout=None)
    client.queue.watch(timeout=30, timeout_=100, models="m", list="l", builtins="b")
    client.visits.update(id=ID, **models.Visit(id="a", timeout=5, note="n").model_dump(exclude={"id"}, exclude_unset=True))
    assert requests[0].target == "/queue?timeout=30&models=m&list=l&builtins=b" and requests[0].deadline.left() <= 100
    assert (requests[1].content, requests[1].deadline.left()) == (b'{"note":"n"}', None)


def test_pythons_own_types_are_sent_as_the_schema_says():
    client, requests = recording()
    client.visits.list(date=date(2026, 1, 2), doctors=[ID], min_fee=Decimal("1E+2"))
    assert requests[0].target == f"/visits?date=2026-01-02&doctors={ID}&minFee=100"
    bill = {"fee": Decimal("1.10"), "tax": Decimal("0.10"), "either": Decimal(2), "due": date(2026, 1, 2), "doctor": ID}
    client.visits.create(room=None, at=time(9, 30), bills={"a": [bill, models.Bill(fee="3")]}, tags=models.Bill(tax=1))
    assert json.loads(requests[1].content, parse_float=lambda text: ("number", text)) == {
        "room": None,
        "tags": {"tax": 1},
        "at": "09:30:00",
        "bills": {"a": [{"fee": "1.10", "tax": ("number", "0.10"), "either": 2, "due": "2026-01-02", "doctor": str(ID)}, {"fee": "3"}]},
    }


@pytest.mark.parametrize("digits", ["98765432109876543.21", "1E+500"])
def test_a_decimal_that_a_float_would_round_is_a_string_if_that_is_taken(digits):
    client, requests = recording()
    client.visits.create(room="1", bills={"a": [{"either": Decimal(digits), "cap": Decimal(digits)}]})
    (bill,) = json.loads(requests[0].content, parse_float=Decimal)["bills"]["a"]
    assert (type(bill["either"]), Decimal(bill["either"]), bill["cap"]) == (str, Decimal(digits), Decimal(digits))
