import asyncio
import json
import pickle
import subprocess
import sys
from decimal import Decimal

import pytest
from app import clinic
from app.clinic import errors, models

PROBLEM = {"title": "no"}


def failing(status, body, kind=clinic.Client, **options):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return kind(middleware=lambda *_: clinic.Response(status, {}, data), policy=clinic.Policy.allow_all(), retries=0, **options)


def failure_of(status, body, **options):
    with pytest.raises(clinic.APIError) as raised:
        failing(status, body, **options).visits.create(room="1")
    return raised.value


@pytest.mark.parametrize(
    ("status", "body", "kind", "data"),
    [
        (422, {"fields": ["room"], "title": "no"}, errors.Invalid, models.Invalid(fields=["room"], title="no")),
        (404, PROBLEM, errors.ApiError, models.Problem(title="no")),
        (500, PROBLEM, errors.Problem, models.Problem(title="no")),
        (500, b'{"title":"no","owed":98765432109876543.21}', errors.Problem, models.Problem(title="no", owed=Decimal("98765432109876543.21"))),
        (409, [{"id": "a"}], clinic.APIError, [models.Visit(id="a")]),
    ],
)
def test_the_status_chooses_the_type(status, body, kind, data):
    failure = failure_of(status, body)
    assert (type(failure), failure.data) == (kind, data)
    assert (failure.status, failure.code, failure.action) == (status, "upstream_failed", "Visits.Create")
    assert failure.decode() == json.loads(failure.body)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (422, PROBLEM),  # which a wider status would take
        (422, {"fields": "room"}),
        (404, {"message": "from a proxy"}),
        (409, PROBLEM),
        *((500, body) for body in (b"", b"<html>", b"\xff", None, "no", [PROBLEM], {}, b"[" * 100_000)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_body_that_does_not_fit_is_not_invented(status, body):
    failure = failure_of(status, body)
    assert (type(failure), failure.status, failure.data) == (clinic.APIError, status, None)


def test_async_calls_and_iterators_raise_them_too():
    async def walk():
        return [visit async for visit in failing(500, PROBLEM, clinic.AsyncClient).visits.list_all()]

    for call in (
        lambda: asyncio.run(walk()),
        lambda: asyncio.run(failing(500, PROBLEM, clinic.AsyncClient).visits.list()),
        lambda: list(failing(500, PROBLEM).visits.list_all()),
        lambda: clinic.raw_response(failing(500, PROBLEM).visits.list),
    ):
        with pytest.raises(errors.Problem):
            call()


def test_the_data_holds_no_credential_and_crosses_processes():
    failure = pickle.loads(pickle.dumps(failure_of(500, {"title": "bad s3cret-token"}, token="s3cret-token")))
    assert (type(failure), failure.data.title) == (errors.Problem, "bad [redacted]")


def test_the_module_is_imported_on_first_use():
    program = "import sys; from app import clinic; assert 'app.clinic.errors' not in sys.modules; clinic.errors.Problem"
    subprocess.run([sys.executable, "-c", program], check=True)
