"""How parts are found and called, and what the parts for files guard against."""

import hashlib
import hmac
import io
import json
import sys
from types import SimpleNamespace

import pytest
from test_conformance import Script

from tangram_runtime import Policy, Response, StdlibClient, Table, TangramError, TransportError, Verifier
from tangram_runtime.client import BlockingClient
from tangram_runtime.core.call import Signer


def table_of(binding, api=None, parts=None):
    """Return a table whose one action is Do."""
    api = {"server": {"url": "https://api.test"}, **(api or {})}
    binding = {"id": "Do", "ref": "Do", "method": "GET", "path": "/do", "effect": "Stateless", **binding}
    text = json.dumps({"format": "1", "api": api, "index": {"Do": ["Do"]}, "bindings": {"Do": binding}})
    return Table(text, parts=parts)


def posting(encoding, parts=None):
    body = {"encoding": encoding, "schema": True}
    return table_of({"method": "POST", "inputs": [{"name": "body", "in": "body"}], "body": body}, parts=parts)


@pytest.mark.parametrize(("encoding", "parts"), [("form", ["codec/file"]), ("unheardof", None)])
def test_a_call_without_its_part_sends_nothing(encoding, parts):
    script = Script(())
    with pytest.raises(TangramError, match="the part codec/" + encoding) as raised:
        BlockingClient(posting(encoding, parts), script, {}).call("Do", {"body": {"a": 1}})
    assert (raised.value.code, script.requests) == ("unsupported_requirement", [])


class Stamp(Signer):
    def sign(self, request, secret):
        request.headers["X-Stamp"] = f"{secret} {request.target}"


def test_a_signer_signs_each_request_to_the_apis_origin_and_no_other(monkeypatch):
    monkeypatch.setitem(sys.modules, "tangram_runtime.signer.stamp", SimpleNamespace(PART=Stamp()))
    scheme = {"name": "key", "kind": "key", "token": True, "signer": "stamp"}
    security = [[{"scheme": "key", "in": "header", "wire": "X-Key"}]]
    table = table_of({"security": security, "redirects": [302]}, {"schemes": [scheme]})
    script = Script({"status": 302, "headers": {"Location": to}} for to in ("/moved", "https://other.test/"))
    client = BlockingClient(table, script, {"token": "s3cret"})
    client.call("Do")
    assert [request.headers for request, _ in script.requests] == [
        {"X-Stamp": "s3cret /do"},
        {"X-Stamp": "s3cret /moved"},
        {},
    ]
    assert client.dry_run("Do").headers == {"X-Stamp": "[redacted] /do"}


def test_a_file_for_a_json_body_is_sent_whole_again():
    script = Script([{"status": 429, "headers": {"Retry-After": "0"}}])
    BlockingClient(posting("json"), script, {}).call("Do", {"body": io.BytesIO(b"[1]")})
    assert [body for _, body in script.requests] == [b"[1]", b"[1]"]


@pytest.mark.skipif(sys.platform == "win32", reason="it cannot open a file relative to a folder")
@pytest.mark.parametrize("swapped", ["", "in/sub", "in/sub/note"])
def test_a_link_that_appears_after_the_check_is_not_followed(tmp_path, swapped):
    for folder, text in (("in/sub", "mine"), ("out/sub", "else")):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "note").write_text(text)

    def swap(_):
        if swapped:
            (tmp_path / swapped).rename(tmp_path / "aside")
            (tmp_path / swapped).symlink_to(tmp_path / swapped.replace("in", "out"))
        return "allow"

    script = Script(())
    options = {"files": tmp_path / "in", "policy": Policy(decide=swap), "retries": 0}
    client, given = BlockingClient(posting("binary"), script, options), {"body": {"file": "sub/note"}}
    if swapped:
        with pytest.raises(TransportError):
            client.call("Do", given)
    else:
        client.call("Do", given)
    assert [body for _, body in script.requests] == ([] if swapped else [b"mine"])


def test_the_standard_librarys_client_honours_the_proxy():
    seen = []
    StdlibClient(table_of({}), middleware=lambda request, _: seen.append(request.use_proxy) or Response(204)).call("Do")
    assert seen == [True]


def test_two_github_deliveries_of_one_body_have_two_ids():
    signed = {"X-Hub-Signature-256": "sha256=" + hmac.digest(b"k", b"{}", "sha256").hex()}
    verify, digest = Verifier("github", "k").verify, hashlib.sha256(b"{}").hexdigest()
    assert [verify(signed | more, b"{}") for more in ({"X-GitHub-Delivery": "a"}, {})] == ["a:" + digest, digest]
