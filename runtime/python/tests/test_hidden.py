"""What the vectors cannot say of hidden fields: typed results, and text that arrives in pieces."""

from pathlib import Path

import pytest

from tangram_runtime import Policy, StdlibClient, Table, TangramError
from tangram_runtime.feature.hidden import Hider
from tangram_runtime.sdk.models import DateTime, Model

JOBS = Path(__file__).parents[2] / "conformance/tables/jobs.json"


class Person(Model):
    email: str
    age: int
    born: DateTime | None = None
    tags: list[str] | None = None


def test_a_typed_field_that_cannot_hold_the_marker_is_none_and_is_not_sent_back():
    person = Person.model_read(dict.fromkeys(["email", "age", "born", "tags"], "[hidden]"))
    assert (person.email, person.age, person.born, person.tags) == ("[hidden]", None, None, None)
    assert person._tangram_members() == {"email": "[hidden]"}


def test_a_misspelt_field_is_refused_with_the_nearest_name():
    with pytest.raises(TangramError, match="state"):
        StdlibClient(Table(JOBS.read_bytes()), policy=Policy(hide=["stat"]))


@pytest.mark.parametrize("size", range(1, 6))
def test_the_same_comes_of_text_however_it_is_cut(size):
    shape = r'data: {"a":"email","\u0045mail":@ ,"billing":[{"address":@}],"old":"{\"email\":#}"}'
    text, search = shape.replace("@", '{"b":["}"]}').replace("#", "12"), Hider(["email", "billing.address"]).search
    out = held = ""
    for at in range(0, len(text), size):
        ready, held = search.in_json_piece(held + text[at : at + size], False)
        out += ready
    assert out + search.in_json(held) == shape.replace("@", '"[hidden]"').replace("#", r"\"[hidden]\"")
