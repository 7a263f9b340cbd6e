"""A driver for bench/calls.go: python calls.py URL WAY JOB"""

import sys
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote

import httpx2
from pydantic import BaseModel, Field, TypeAdapter
from shop import Client, Policy

Jobs = dict[str, Callable[[], Any]]

SCOPES: dict[str, dict[str, Any]] = {
    "object": {"pin": {"id": "o1"}, "rules": [{"actions": "Orders.Get", "inputs": {"id": {"maxLength": 9}}}]},
    "page": {"pin": {"status": "open"}, "rules": [{"actions": "Orders.List", "inputs": {"limit": {"maximum": 100}}}]},
}


def generated(url: str, **scope: Any) -> Jobs:
    orders = Client(base_url=url, token="t0ken", policy=Policy(allow=["Orders.Delete"], **scope)).orders
    return {"object": lambda: orders.get(id="o1"), "page": lambda: orders.list(status="open", limit=100)}


class Card(BaseModel):
    type: Literal["card"]
    last4: str


class Invoice(BaseModel):
    type: Literal["invoice"]
    days: int


class Line(BaseModel):
    sku: str
    quantity: int
    price: float


class Order(BaseModel):
    id: str
    status: Literal["open", "paid"]
    note: str | None = None
    created: datetime
    payment: Annotated[Card | Invoice, Field(discriminator="type")]
    lines: list[Line]


def by_hand(url: str) -> Jobs:
    http = httpx2.Client(base_url=url, headers={"Accept": "application/json", "Authorization": "Bearer t0ken"})
    page = TypeAdapter(list[Order])

    def get(path: str, params: dict[str, Any] | None = None) -> bytes:
        return http.get(path, params=params).raise_for_status().content

    return {
        "object": lambda: Order.model_validate_json(get("/orders/" + quote("o1"))),
        "page": lambda: page.validate_json(get("/orders", {"status": "open", "limit": 100})),
    }


def main(url: str, way: str, job: str) -> None:
    ways: dict[str, Callable[[], Jobs]] = {
        "generated": lambda: generated(url),
        "with a pin and a rule": lambda: generated(url, **SCOPES[job]),
        "with a hidden field too": lambda: generated(url, **SCOPES[job], hide=["note"]),
        "by hand": lambda: by_hand(url),
    }
    call = ways[way]()[job]
    for count in sys.stdin:
        for _ in range(int(count)):
            result = call()
        orders = result if isinstance(result, list) else [result]
        print(sum(order.payment.last4 == "4242" for order in orders), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
