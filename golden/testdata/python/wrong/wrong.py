"""Checkers must report each line that is marked, and no other."""

from datetime import date
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import feed
from app import clinic, ledger
from app.hostile import Client as Hostile
from feed import webhooks
from shop import Action, AsyncClient, Client, models
from typing_extensions import assert_type

c = Client(token=None, timeout=5)
addresses = ["a", "b"]
order = c.orders.create(payment={"type": "card", "last4": "1"}, coupon=None, to=addresses, discount="", seats=None)
assert_type(order, models.Order | None)
assert_type(c.with_options(timeout=1).orders.list(status="open"), list[models.Order])
assert_type(c.files.upload(file=Path("a")), str)
assert_type(next(feed.Client().posts.list_all()), feed.models.Post)
assert_type(next(feed.Client().posts.draft_stream(topic="a")), feed.models.Post)
assert_type(webhooks.POST_PUBLISHED.parse(b"{}").post, feed.models.Post | None)
Hostile().call_.import_(from_="a", x_trace_id="b", x2fa="'''", thing={"class": "c"}, keys={"items": (1, 2)})

books = ledger.Client()
entry = books.entries.get(id=1)
assert_type(entry.amount, Decimal)
assert_type(books.books.get_report(), ledger.models.Party | str | bytes)
books.entries.replace(id=entry.id, body=entry, if_match="1")
books.entries.replace(id=1, amount=entry.amount, state=entry.state, booked_at=entry.booked_at, splits=entry.splits)
books.entries.replace(id=1, amount=1.5, rate=Decimal(1), party=entry.party, means=entry.means, labels=entry.labels)
books.entries.import_(body=[entry, {"amount": 1, "party": entry.party}])
party = books.parties.get(id=1)  # its types are not those of the write
books.parties.update(id=1, role=party.role, seat=party.seat, pays=party.pays)
books.entries.amend(id=1, memo=None, party={"city": None}, labels={"old": None})
assert_type(ledger.raw_response(books.entries.get, id=1), ledger.Download)
assert_type(books.request.list(), list[str])
assert_type(books.request_("GET", "/queue", query={"page": 2}), ledger.Result)
if entry.state == "a new value":
    entry.state = "posted"

visits = clinic.Client().visits
visit = visits.get(id=uuid4(), timeout=5)
wanted: clinic.params.VisitsListParams = {"date": date.today(), "doctors": [uuid4(), visit.id], "min_fee": entry.amount}
visits.list(**wanted)
assert visit.bill
bills = {"a": [visit.bill]}
visits.create(room=None, note=visit.note or clinic.OMIT, home=visit.home, tags=visit, bills=bills)
visits.create(room=None, bills={"a": [visit.bill, {"fee": Decimal(1), "due": date.today(), "doctor": uuid4()}]})
try:
    visits.create(room="1")
except clinic.errors.Invalid as invalid:
    assert_type(invalid.data.fields, list[str])
    invalid.data.title  # wrong: a field of another status's body

visits.create(room=clinic.OMIT)  # wrong: it is required
visits.create(room="1", payer=visit.payer)  # wrong: a model that lacks what the input requires
visits.list(date=uuid4())  # wrong: another format's type
visits.get(id="a", timeout="5")  # wrong: not seconds
books.entries.replace(id=1, body=entry.party)  # wrong: another model
ledger.raw_response(books.entries.get, id="1")  # wrong: the type of a keyword that is passed on
books.entries.replace(id=1)  # wrong: neither the fields nor a model
books.entries.replace(id=1, amount=1, state="psoted")  # wrong: not of the enum
next(feed.AsyncClient().posts.list_all())  # wrong: it is async
c.orders.get()  # wrong: a missing parameter
c.orders.get(id="1")  # wrong: its type
c.orders.get(id=1, idd=1)  # wrong: a misspelt parameter
c.orders.list(status="opne")  # wrong: not of the enum
c.orders.create(payment={"type": "card"}, coupon=None)  # wrong: a missing field
c.orders.create(payment={"type": "card", "last4": 4}, coupon=None)  # wrong: a field's type
c.orders.gte(id=1)  # wrong: a misspelt method
c.orders.get(id=1).notes  # wrong: a misspelt field
c.files.upload(file="a.txt")  # wrong: a str is not a path
Hostile().call_.import_(from_=1)  # wrong: the type of a keyword that is not the wire name
Hostile().call_.import_(thing={"class": 1})  # wrong: the type of a key that is a keyword
Hostile().call_.import_(thing={"list": "a"})  # wrong: a str is not a list
Client(tokn="t")  # wrong: a misspelt option
Action.ORDERS_GTE  # wrong: a misspelt action
models.Ordre  # wrong: a misspelt model


async def read() -> None:
    assert_type(await AsyncClient().orders.get(id=1), models.Order)
    assert_type(await ledger.raw_response(ledger.AsyncClient().entries.get, id=1), ledger.AsyncDownload)
    await AsyncClient().orders.get(id="1")  # wrong: its type
