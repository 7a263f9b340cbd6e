"""A union in a model is read by a short cut, which must pick what the full rule picks."""

import pytest

from tangram_runtime.sdk.models import Model, UnknownVariant, deferred, one_of, plan_of


class Card(Model):
    last4: str


class Wire(Model):
    iban: str


class Check(Model):
    number: int


class Other(Model):
    memo: str


Payment = one_of(
    "Payment",
    lambda: [deferred("Card", lambda: Card), Wire, Check, Other],
    tag="type",
    tags=[["card", "debit"], ["bank"], ["bank"], []],
)


class Order(Model):
    payment: Payment


@pytest.mark.parametrize(
    ("payment", "variant"),
    [
        ({"type": "debit", "last4": "4242"}, Card),
        ({"type": "card", "iban": "DE02"}, Card),  # a tag of its own wins, even if the rest does not fit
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
def test_a_nested_union_picks_as_a_lone_one_does(payment, variant):
    nested = Order.model_validate({"payment": payment}).payment
    assert type(nested) is variant
    assert nested == plan_of(Payment).read(payment)
