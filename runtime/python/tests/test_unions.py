"""A union in a model is read by short cuts, which must give what the full rule gives."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import Field, create_model

from tangram_runtime.sdk.models import Model, Plan, UnknownVariant, _building, deferred, one_of, plan_of


class Card(Model):
    last4: str
    from_: int | None = Field(default=None, alias="from")


class Wire(Model):
    iban: str


class Check(Model):
    number: int


class Other(Model):
    memo: str


def order_with(small):
    variants = [deferred("Card", lambda: Card), Wire, Check, Other]
    union = one_of("Payment", lambda: variants, "type", [["card", "debit"], ["bank"], ["bank"], []], small)
    return create_model("Order", __base__=Model, payment=union), union


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(
    ("payment", "variant"),
    [
        ({"type": "debit", "last4": "4242"}, Card),
        ({"type": "card", "iban": "DE02"}, Card),  # a tag of its own wins, even if the rest does not fit
        ({"type": "card", "last4": "4242", "from": "7", "new": [1]}, Card),
        ({"type": "card", "last4": 4242, "from": "[hidden]"}, Card),
        ({"type": "bank", "iban": "DE02"}, Wire),
        ({"type": "bank", "number": 7}, Check),
        ({"type": "gift", "memo": "for you"}, Other),
        ({"type": "gift"}, UnknownVariant),
        ({"type": ["card"], "number": 7}, UnknownVariant),
        ({"last4": "4242"}, UnknownVariant),  # its tag is not made up
        ({"memo": "for you"}, Other),
        ("pm_1", str),
    ],
)
def test_a_nested_union_picks_as_a_lone_one_does(payment, variant, small):
    model, union = order_with(small)
    for order in (
        model.model_validate({"payment": payment}),
        model.model_validate_json(json.dumps({"payment": payment})),
    ):
        alone = plan_of(union).read(payment)
        assert type(order.payment) is variant
        assert order.payment == alone
        dumped = alone if variant is str else alone.model_dump(exclude_unset=True, warnings=False)
        assert order.model_dump(exclude_unset=True, warnings=False) == {"payment": dumped}
        assert model(payment=order.payment).payment is order.payment


@pytest.mark.parametrize("mode", ["validation", "serialization"])
@pytest.mark.parametrize("small", [False, True])
def test_a_union_is_any_value_in_a_json_schema(small, mode):
    schema = order_with(small)[0].model_json_schema(mode=mode)
    assert schema["properties"] == {"payment": {"title": "Payment"}} and "$defs" not in schema


def test_a_small_union_is_read_without_calling_python(monkeypatch):
    monkeypatch.setattr(Plan, "read_deferred", lambda *_: pytest.fail("it called back"))
    assert order_with(True)[0].model_validate_json('{"payment": {"type": "card", "last4": "1"}}').payment.last4 == "1"


def test_pydantic_builds_a_small_union_without_our_lock():
    """A call takes our lock and then Pydantic's, so model_validate must not take them the other way round."""
    with ThreadPoolExecutor() as pool, _building:
        order = pool.submit(order_with(True)[0].model_validate, {"payment": {"type": "card", "last4": "1"}})
        assert order.result(timeout=30).payment.last4 == "1"
