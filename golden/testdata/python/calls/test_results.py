import json
from datetime import datetime, timezone

import awkward
import pytest
import shapes
import shop
from app import hostile
from shop import models
from shop.testing import Fake as ShopFake
from tangram_runtime.testing import Fake

ORDER = {"id": 2**63 + 1, "payment": {"type": "card", "last4": "4242"}, "coupon": None}


def answering(package, body, status=200, **options):
    fake = ShopFake() if package is shop else Fake()
    data = body if isinstance(body, bytes) else b"" if body is None else (body if isinstance(body, str) else json.dumps(body)).encode()
    fake.handle("*", lambda _: package.Response(status, {"Content-Type": "application/json"}, data))  # reply would check it
    return package.Client(transport=fake, policy=package.Policy.allow_all(), **options)


def order(**changes):
    return answering(shop, {**ORDER, **changes}).orders.get(id=1)


def test_a_declared_response():
    got = order(ships="2026-01-02T03:04:05Z", note=None)
    assert (got.id, got.payment, got.ships.day) == (2**63 + 1, models.Card(type="card", last4="4242"), 2)
    assert isinstance(got.payment, models.Payment)
    assert "note" in got.model_fields_set and "seats" not in got.model_fields_set


def test_what_is_new_is_kept_and_sent_back():
    news = {"status": "on_hold", "payment": {"type": "coin", "chain": "x"}, "gift": {"to": "a"}}
    got = order(**news)
    assert isinstance(got.payment, models.UnknownVariant) and got.model_extra == {"gift": {"to": "a"}}
    assert got.model_dump(exclude_unset=True) == {**ORDER, **news}


def test_a_fault_spoils_only_its_own_field():
    good, bad = answering(shop, [ORDER, {"id": None, "seats": "many", "payment": {"type": "invoice"}}]).orders.list()
    assert good == order()
    assert (bad.id, bad.seats, bad.coupon) == (None, "many", None)
    assert isinstance(bad.payment, models.Invoice) and bad.payment.days is None


@pytest.mark.parametrize("text", ["2026-01-02T03:04:00+0000", "2026-01-02 03:04", "2026-01-02T04:04:00+01", "2026-01-02 03:04:00 UTC"])
def test_dates_are_read_leniently(text):
    assert order(ships=text).ships == datetime(2026, 1, 2, 3, 4, tzinfo=timezone.utc)


@pytest.mark.parametrize("body", [[ORDER], b"<html>", b"[" * 300 + b"]" * 300])
def test_what_cannot_be_the_result_is_an_error(body):
    with pytest.raises(shop.DecodeError) as raised:
        answering(shop, body).orders.get(id=1)
    assert raised.value.status == 200


def test_a_failed_check_still_delivers():
    with pytest.raises(shop.DecodeError) as raised:
        answering(shop, {**ORDER, "seats": -1}, check_responses=True).orders.get(id=1)
    assert ([f.path for f in raised.value.failures], raised.value.result.seats) == (["$.seats"], -1)


def test_an_error_has_a_typed_body():
    with pytest.raises(shop.APIError) as raised:
        answering(shop, {"detail": "no"}, 422).orders.get(id=1)
    assert raised.value.decode(models.Problem).detail == "no"


@pytest.mark.parametrize("labels", [["a"], 7])  # a fault at every level must not take exponential time
def test_cycles_to_the_depth_limit(labels):
    folder = {"labels": labels, "outline": [[], [[]]]}
    for _ in range(120):
        folder = {"labels": labels, "owner": {"home": folder}}
    got = answering(shapes, folder).folders.save(body={"disk": "a"})
    for _ in range(120):
        got = got.owner.home
    assert isinstance(got, shapes.models.Folder) and got.outline == [[], [[]]]


def test_awkward_names_survive_a_round_trip():
    wire = {"id": 1, "ID": "a", "extra": "b", "+1": 2, "-": 3, "": 4, 'a"`b': 5, "潮位": 0.5}
    got = answering(awkward, wire).client.list_tides(port_dash_id="p")
    assert (got.id, got.id_upper, got.plus_1, got.潮位, got.model_extra) == (1, "a", 2, 0.5, {})
    assert got.model_dump(exclude_unset=True) == wire

    wire = {"class": "a", "json": "b", "model_config": "c", "_private": 1, "list": ["a"], "field": {"camelCase": "d"}}
    got = answering(hostile, wire).call_.import_()
    assert (got.class_, got.json_, got.model_config_, got.private, got.field.camel_case) == ("a", "b", "c", 1, "d")
    assert got.model_dump(exclude_unset=True) == wire


def test_the_best_variant_of_an_untagged_union_wins():
    values = ["all", "2026-01-02T03:04:05Z", "new", 1.0, 1.5, {"a": "x"}, {"b": 1}, {"a": "x", "b": 1}, {"z": 1}, True]
    got = [answering(hostile, json.dumps(value).encode()).call_.models() for value in values]
    assert answering(hostile, values[:8]).call_.models() == got[:8]
    assert [type(item) for item in got[:5]] == [str, datetime, str, int, float]
    assert ["a" in type(item).model_fields for item in got[5:8]] == [True, False, True]
    assert got[8:] == [hostile.models.UnknownVariant(z=1), True]
