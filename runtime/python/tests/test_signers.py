"""What the vectors cannot show of the signers: bodies that cannot seek, and state between calls."""

import io
from pathlib import Path
from types import SimpleNamespace

import pytest
from test_conformance import Script

from tangram_runtime import File, Limits, Policy, Table, TangramError
from tangram_runtime.client import BlockingClient

TABLES = Path(__file__).parents[2] / "conformance" / "tables"


def client_of(name: str, script: Script, **options: object) -> BlockingClient:
    table = Table((TABLES / f"{name}.json").read_text())
    return BlockingClient(table, script, {"policy": Policy.allow_all(), **options})


def test_a_stream_is_signed_as_a_file_is() -> None:
    script, clock = Script(()), {"X-Amz-Date": "20150830T123600Z"}
    client = client_of("signed", script, credentials={"aws": "id:key"}, headers=clock, limits=Limits(request_bytes=8))

    def put(content: bytes, seeks: bool) -> None:
        file = io.BytesIO(content)
        client.call("putThing", {"key": "a", "body": File(file if seeks else SimpleNamespace(read=file.read))})

    put(b"the file", True)
    put(b"the file", False)
    put(b"a longer file", True)
    with pytest.raises(TangramError, match="over the limit of 8 bytes"):
        put(b"a longer file", False)
    file, stream, longer = [(r.headers["Authorization"], r.length, body) for r, body in script.requests]
    assert (file, longer[2]) == (stream, b"a longer file")


def test_a_session_lasts_until_it_is_refused() -> None:
    def login(session: str) -> list[object]:
        return [{"status": 200}, {"status": 302, "headers": {"Set-Cookie": f"sid={session}; Path=/"}}]

    script = Script([*login("one"), {"status": 204}, {"status": 403}, *login("two")])
    client = client_of("portal", script, token="ada:password")
    client.call("listNotes")
    client.call("listNotes")
    sent = [request.headers["Cookie"] for request, _ in script.requests if request.purpose == "call"]
    assert sent == ["sid=one", "sid=one", "sid=two"]
