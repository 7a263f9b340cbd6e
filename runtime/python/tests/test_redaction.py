"""Credentials in answers, which the vectors do not cover since only agent surfaces ask for it."""

import base64
from pathlib import Path

import pytest

from tangram_runtime import Gateway, Response, StdlibClient, Table, TangramError

TABLE = Table((Path(__file__).parents[2] / "conformance/tables/forge.json").read_text())
SECRET = "Hq4n/Zr8+Wp3=="
WRAPPED = base64.b64encode(f"{'-' * 51}{SECRET}---".encode())
WORD = b"a" * 5000


class Echo:
    """A transport whose body comes in pieces."""

    def __init__(self, body, size):
        self.pieces = [body[at : at + size] for at in range(0, len(body), size)]

    def send(self, _):
        return Response(200, {"Content-Type": "application/octet-stream", "Location": "/?key=" + SECRET}, self)

    def read(self):
        return self.pieces.pop(0) if self.pieces else b""

    def close(self):
        pass


@pytest.mark.parametrize("size", [1, 7, 100_000])
@pytest.mark.parametrize(
    ("body", "want"),
    [
        (rb'"Hq4n\/Zr8\u002bWp3%3d&#61;"', b'"[redacted]"'),
        (f"<{SECRET}>".encode("utf-16-le"), "<[redacted]>".encode("utf-16-le")),
        (WRAPPED[:76] + b"\r\n" + WRAPPED[76:], WRAPPED[:68] + b"[redacted]" + WRAPPED[86:]),
        (WORD + b"Hq4n%2FZr8+Wp3==" + WORD, WORD + b"[redacted]" + WORD),
    ],
    ids=["escapes", "UTF-16", "wrapped base64", "in a long word"],
)
def test_every_spelling_is_found_across_reads(body, want, size):
    client = StdlibClient(TABLE, token=SECRET, transport=Echo(body, size), redact_answers=True)
    result = client.call_result("Repos.Any")
    assert (result.value, result.headers["location"]) == (want, "/?key=[redacted]")


def test_answers_are_redacted_only_on_request():
    assert StdlibClient(TABLE, token=SECRET, transport=Echo(SECRET.encode(), 9)).call("Repos.Any") == SECRET.encode()


@pytest.mark.parametrize("credential", [{"token": "mine"}, {"headers": {"Authorization": "mine"}}])
def test_a_gateways_client_takes_no_credential(credential):
    gateway = Gateway("127.0.0.1:1", "t")
    StdlibClient(TABLE, **credential).with_options(transport=gateway)
    with pytest.raises(TangramError, match="its own credentials"):
        StdlibClient(TABLE, transport=gateway).with_options(**credential)
