"""What the vectors cannot show: time, threads, files and the test doubles."""

import asyncio
import io
import json
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from test_network import OK, ROOT, Handler, Unsized, call, no_names, server, serving  # noqa: F401 - fixtures

import tangram_runtime as t
from tangram_runtime.client import BlockingClient
from tangram_runtime.driver.base import Threaded
from tangram_runtime.testing import Fake, Recorder, Replay

# ruff: noqa: F811

FEED = t.Table((ROOT.parent / "conformance/tables/feed.json").read_bytes())
QUICK = {"retries": 2, "backoff": (0.001, 0.001)}
BUSY = b"HTTP/1.1 503 Busy\r\nConnection: close\r\n\r\n"
NOTE = {"id": "n1"}


def dripping(monkeypatch, head, pieces, pause):
    def answer(self):
        try:
            self.wfile.write(head)
            for piece in pieces:
                time.sleep(pause)
                self.wfile.write(piece)
        except ConnectionError:
            pass

    monkeypatch.setattr(Handler, "do_GET", answer)


def test_headers_that_drip_do_not_outlast_the_deadline(call, monkeypatch):
    dripping(monkeypatch, OK, [b"X-A: 1\r\n"] * 40 + [b"\r\n1"], 0.05)
    with pytest.raises(t.TransportError, match="timed out"):
        call(timeout=0.2)


def test_each_read_has_only_the_time_that_is_left(server, monkeypatch):
    from httpcore2._backends.sync import SyncStream

    dripping(monkeypatch, OK + b"\r\n[", [b"1", b",2", b"]"], 0.05)
    read, timeouts = SyncStream.read, []
    monkeypatch.setattr(SyncStream, "read", lambda s, n, timeout: timeouts.append(timeout) or read(s, n, timeout))
    with t.Client(FEED, base_url=server.url) as client:
        assert client.call("Notes.Get", NOTE) == [1, 2]
    assert len(timeouts) > 1 and timeouts == sorted(set(timeouts), reverse=True)


def test_only_silences_count_in_a_download(monkeypatch):
    now, written = [0], io.BytesIO()
    monkeypatch.setattr("tangram_runtime.core.call.monotonic", lambda: now[0])

    class Slow(io.BytesIO):
        def read(self):
            now[0] += 50
            return super().read(1)

    fake = Fake()
    fake.handle("*", lambda _: t.Response(200, {}, Slow(b"[1,2]")))
    assert t.Client(FEED, transport=fake).download_to(written, "Notes.Get", NOTE).written == 5
    assert written.getvalue() == b"[1,2]"
    with pytest.raises(t.TransportError, match="timed out"):
        t.Client(FEED, transport=fake).call("Notes.Get", NOTE)


def test_an_upload_is_sent_again_only_if_it_can_seek(server, call):
    server.replies, file = [BUSY], io.BytesIO(b"skip:kept")
    file.seek(5)
    call("Files.Put", {"body": file}, FEED, **QUICK)
    server.replies = [BUSY]
    with pytest.raises(t.APIError):
        call("Files.Put", {"body": Unsized(b"once")}, FEED, **QUICK)
    assert [request.body for request in server.requests] == [b"kept", b"kept", b"once"]


def test_a_mutation_that_found_no_server_did_not_happen(call):
    with serving() as gone:
        pass
    with pytest.raises(t.TransportError) as raised:
        call("Notes.Send", NOTE, FEED, base_url=gone.url)
    assert not raised.value.may_have_happened


def test_named_files_stay_inside_their_folder(server, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.txt").write_text("inside")
    (tmp_path / "b.txt").write_text("outside")
    (folder / "link").symlink_to(tmp_path / "b.txt")
    client = t.StdlibClient(FEED, base_url=server.url, policy=t.Policy.allow_all(), files=folder)
    client.call("Files.Put", {"body": {"file": "./a.txt", "contentType": "text/x"}})
    for name in ("../b.txt", "link", str(tmp_path / "b.txt"), ".", "missing", "a\0"):
        with pytest.raises(t.InputError, match="names a file that cannot be read"):
            client.call("Files.Put", {"body": {"file": name}})
    assert [(r.body, r.headers["Content-Type"]) for r in server.requests] == [(b"inside", "text/x")]


def test_a_client_certificate_and_a_tunnel(server, call, tmp_path, monkeypatch, no_names):
    pem, traces = tmp_path / "both.pem", []
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext"
    names = "subjectAltName=IP:127.0.0.1,DNS:shop.test"
    subprocess.run(["openssl", *request.split(), names, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    demanding = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    anonymous, known = (ssl.create_default_context(cafile=pem) for _ in range(2))
    demanding.verify_mode = ssl.CERT_REQUIRED
    for context in (demanding, known):
        context.load_cert_chain(pem)

    def tunnel(self):
        server.requests.append(self.path)
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        with demanding.wrap_socket(self.connection, server_side=True) as inner:
            Handler(inner, self.client_address, secure)

    monkeypatch.setattr(Handler, "do_CONNECT", tunnel)
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    monkeypatch.setenv("NO_PROXY", "localhost")
    with serving(demanding) as secure:
        assert call(base_url=secure.url, tls=known) == call(base_url="https://shop.test", tls=known, proxy=True) == 1
        with pytest.raises(t.TransportError):
            call(base_url=secure.url, tls=anonymous)
        with pytest.raises(t.TransportError, match="CERTIFICATE_VERIFY_FAILED"):
            call(base_url=secure.url, tls=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trace=traces.append, **QUICK)
    assert (server.requests, len(secure.requests)) == (["shop.test:443"], 2)
    assert [stage.name for stage in traces[0].stages] == ["validate", "policy", "send"]


class Issuer(Threaded):
    """Rotates refresh tokens slowly, and accepts only the access token that it gave last."""

    issued = 0

    def send(self, request):
        if request.method == "POST":
            assert request.content.endswith(b"refresh_token=refresh-%d" % self.issued)
            time.sleep(0.1)
            self.issued += 1
            grant = {"access_token": f"access-{self.issued}", "refresh_token": f"refresh-{self.issued}"}
            return t.Response(200, {}, json.dumps(grant).encode())
        return t.Response(204 if request.headers["Authorization"] == f"Bearer access-{self.issued}" else 401)


def test_threads_share_one_refresh_which_outlives_an_impatient_caller():
    issuer, stored = Issuer(), []
    oauth = t.OAuth(token=t.Token("stale", "refresh-0"), on_token=stored.append)
    client = BlockingClient(FEED, issuer, {"oauth": oauth})
    with pytest.raises(t.TangramError):
        client.with_options(timeout=0.03).call("Auth.Read")
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(client.call, ["Auth.Read"] * 32)) == [None] * 32
    assert (issuer.issued, stored) == (1, [t.Token("access-1", "refresh-1")])
    assert "refresh-0" not in repr(oauth)


def test_tasks_share_one_token_which_outlives_a_cancelled_caller():
    paths = []

    async def main():
        asked, released = asyncio.Event(), asyncio.Event()

        async def answer(request, _):
            paths.append(request.target)
            asked.set()
            await released.wait()
            return t.Response(200, {}, b'{"access_token": "granted", "expires_in": "3600"}')

        client = t.AsyncClient(FEED, oauth=t.OAuth(client_id="app"), middleware=answer)
        first, *others = (asyncio.ensure_future(client.call("Auth.Read")) for _ in range(20))
        await asked.wait()
        first.cancel()
        released.set()
        await asyncio.gather(*others)

    asyncio.run(main())
    assert paths == ["/token"] + ["/v1/scoped"] * 19


def test_a_credential_function_is_asked_before_each_attempt(server, call):
    server.replies, tokens = [BUSY, b"HTTP/1.1 400 No\r\n\r\nsecond-secret"], ["second-secret", "first-secret"]
    with pytest.raises(t.APIError, match=r"\[redacted\]"):
        call(token=tokens.pop, **QUICK)
    assert [r.headers["Authorization"] for r in server.requests] == ["Bearer first-secret", "Bearer second-secret"]
    with pytest.raises(t.TangramError) as raised:
        call(token=tokens.pop)
    assert (raised.value.code, len(server.requests)) == ("credential_failed", 2)


def test_a_recording_has_the_last_attempt_and_no_credential(server, call, tmp_path):
    server.replies, recorder = [BUSY, OK + b'Set-Cookie: c\r\n\r\n{"id": "t0ken"}'], Recorder()
    assert call("Notes.Get", NOTE, FEED, transport=recorder, token="t0ken", **QUICK) == {"id": "t0ken"}
    recorder.save(path := tmp_path / "calls.json")
    entry = {"status": 200, "headers": {"content-type": "application/json"}, "body": '{"id": "[redacted]"}'}
    assert json.loads(path.read_text())["calls"] == [{"binding": "Notes.Get", "input": NOTE, **entry}]
    replay = Replay(path)
    assert call("Notes.Get", NOTE, FEED, transport=replay) == {"id": "[redacted]"}
    with pytest.raises(t.TangramError, match="no response left"):
        call("Notes.Get", NOTE, FEED, transport=replay)


def test_a_recorder_keeps_to_the_limit_on_responses(server, call, tmp_path):
    server.replies, recorder = [OK + b"\r\n" + b"1" * 101], Recorder()
    with pytest.raises(t.TransportError, match="over the limit of 100 bytes"):
        call(transport=recorder, limits=t.Limits(response_bytes=100))
    recorder.save(path := tmp_path / "calls.json")
    assert json.loads(path.read_text())["calls"] == []


def test_a_transport_gets_no_credential_in_a_link():
    fake = Fake()
    fake.handle("*", lambda c: t.Response(200, {} if c.link else {"link": "</link?key=t0ken>; rel=next"}, b"[1]"))
    assert list(t.Client(FEED, transport=fake, token="t0ken").iter_items("Pages.Link")) == [1, 1]
    assert [call.link for call in fake.calls] == ["", "/link?key=[redacted]"]


def test_the_shared_recording_is_replayed():
    replay = Replay(ROOT.parent / "conformance/tables/feed.recording.json")
    assert len(list(t.Client(FEED, transport=replay).iter_items("Pages.Link", {"tag": "a"}))) > 1
    assert [bool(call.link) for call in replay.calls] == [False, True]


@pytest.mark.parametrize(
    ("strict", "reply", "fault"), [(False, {"id": 7}, "must be string"), (True, {}, "is required"), (False, {}, "")]
)
def test_the_fake_checks_its_replies(strict, reply, fault):
    fake = Fake(strict=strict)
    fake.reply("Notes.Get", 200, reply)
    if not fault:
        assert t.Client(FEED, transport=fake).call("Notes.Get", NOTE) == reply
        return
    with pytest.raises(t.TangramError, match=fault):
        t.Client(FEED, transport=fake).call("Notes.Get", NOTE)


def test_a_trace_has_each_attempt_and_middleware_each_request(server, call):
    server.replies, traces, order = [BUSY], [], []

    def tag(request, send):
        order.append(request.headers.get("X-Tag"))
        request.headers["X-Tag"] = "1"
        return send(request)

    call(trace=traces.append, middleware=tag, **QUICK)
    stages = [f"{s.name} {s.attempt} {s.status}" for s in traces[0].stages]
    assert stages == ["validate 0 0", "policy 0 0", "send 1 503", "wait 1 503", "send 2 200", "read 2 200"]
    assert (order, [r.headers["X-Tag"] for r in server.requests]) == ([None, None], ["1", "1"])


def test_middleware_and_traces_know_the_action(call):
    granted = t.Response(200, {}, b'{"access_token": "granted"}')
    replies, seen, traces = [granted, t.Response(503), t.Response(302, {"Location": "/b"}), t.Response(204)], [], []

    def answer(request, _):
        seen.append((request.action, request.binding.path, request.purpose, request.attempt))
        return replies.pop(0)

    call("Auth.Read", (), FEED, oauth=t.OAuth(client_id="app"), middleware=answer, trace=traces.append, **QUICK)
    steps = [("token", 0), ("call", 1), ("call", 2), ("redirect", 2)]
    assert (seen, traces[0].action) == ([("Auth.Read", "/scoped", *step) for step in steps], "Auth.Read")


def test_a_request_to_a_gateway_knows_the_action():
    seen = []

    def answer(request, _):
        seen.append((request.action, request.attempt))
        return t.Response(204, {"Tangram-Upstream": "1"})

    t.Client(FEED, transport=t.Gateway("127.0.0.1:1", "token"), middleware=answer).call("Notes.Get", NOTE)
    assert seen == [("Notes.Get", 1)]


def test_the_callers_own_client_knows_the_action(server):
    seen = []
    with httpx2.Client(event_hooks={"request": [lambda sent: seen.append(sent.extensions["tangram.action"])]}) as own:
        t.Client(FEED, base_url=server.url, http_client=own).call("Notes.Get", NOTE)
    assert seen == ["Notes.Get"]


def test_the_dry_run_option_sends_nothing(server, call):
    with pytest.raises(t.DryRunError) as raised:
        call("Notes.Send", NOTE, FEED, dry_run=True)
    assert (raised.value.preview.url, server.requests) == (server.url + "/notes/n1/send", [])


def test_schemas_are_self_contained():
    takes, returns = t.Client(FEED).schemas_of("Notes.Get")
    assert takes == {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    assert returns["$ref"] == returns["$defs"]["Note"]["properties"]["parent"]["$ref"] == "#/$defs/Note"
