"""The three drivers, against servers on loopback."""

import asyncio
import gzip
import io
import socket
import ssl
import subprocess
import sys
import threading
import traceback
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from tangram_runtime import (
    APIError,
    AsyncClient,
    Client,
    File,
    Limits,
    Policy,
    PolicyError,
    Response,
    StdlibClient,
    Table,
    TransportError,
)
from tangram_runtime.client import BlockingClient
from tangram_runtime.testing import Fake

ROOT = Path(__file__).parents[1]
TABLE_PATH = ROOT.parent / "conformance/tables/shop.json"
TABLE = Table(TABLE_PATH.read_bytes())
OK = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n"


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers["Transfer-Encoding"] and (chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]):
            self.body += chunk
        self.server.requests.append(self)
        try:
            self.wfile.write(self.server.replies.pop(0) if self.server.replies else OK + b"\r\n1")
            if self.server.stalls:
                self.rfile.read(1)  # until the client hangs up
                self.server.hung_up.set()
        except ConnectionError:
            pass

    do_GET = do_POST = do_PUT = do_CONNECT = answer


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.stalls, server.hung_up = [], [], False, threading.Event()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture(params=["stdlib", "sync", "async"])
def call(request, server):
    def call(ref="Orders.Get", input=(("id", "1"),), table=TABLE, **given):
        options = {"base_url": server.url, "policy": Policy.allow_all(), "retries": 0, **given}
        if request.param == "stdlib":
            return StdlibClient(table, **options).call(ref, dict(input))
        if request.param == "sync":
            with Client(table, **options) as client:
                return client.call(ref, dict(input))

        async def call_async():
            async with AsyncClient(table, **options) as client:
                return await client.call(ref, dict(input))

        return asyncio.run(call_async())

    return call


def test_the_request_arrives_as_rendered(server, call):
    server.replies = [b"HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + OK + b"X-A: 1\r\nx-a: 2\r\n\r\n[1]"]
    seen = []
    assert call(
        input={"id": "a/é %"}, headers={"x-name": "é"}, on_response=lambda s, h: seen.append((s, h["X-A"]))
    ) == [1]
    assert server.requests[0].path == "/orders/a%2F%C3%A9%20%25"
    assert server.requests[0].headers["X-Name"].encode("latin-1") == "é".encode()
    assert seen == [(200, "1, 2")]


class Unsized(io.BytesIO):
    def tell(self):
        raise OSError


def test_uploads_are_streamed(server, call, tmp_path):
    data = bytes(range(256)) * 1000
    (path := tmp_path / "a.bin").write_bytes(data)
    for body in (path, File(io.BytesIO(data)), Unsized(data)):
        call("Bodies.Binary", {"body": body}, limits=Limits(request_bytes=10))
    assert [r.body == data for r in server.requests] == [True] * 3
    assert [r.headers["Content-Length"] for r in server.requests] == ["256000", "256000", None]


@pytest.mark.parametrize("packed", [zlib.compress(b"[1]"), zlib.compress(b"[1]")[2:-4]], ids=["zlib", "raw"])
def test_deflate_is_read(server, call, packed):
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in packed)
    server.replies = [OK + b"Content-Encoding: deflate\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks + b"0\r\n\r\n"]
    assert call() == [1]


def test_a_path_is_sent_with_the_type_of_its_extension(server, call, tmp_path):
    for name in ("a.png", "a.tar.gz"):
        (tmp_path / name).write_bytes(b"1")
    for file in (tmp_path / "a.png", File(tmp_path / "a.png", content_type="image/x-own"), tmp_path / "a.tar.gz"):
        call("Bodies.Parts", {"body": {"scan": file}})
    types = [request.body.partition(b"Content-Type: ")[2].split()[0] for request in server.requests]
    assert types == [b"image/png", b"image/x-own", b"application/octet-stream"]


def test_gzip_is_unpacked_within_the_limit(server, call):
    head = OK + b"Content-Encoding: gzip\r\n\r\n"
    server.replies = [head + gzip.compress(b"[1") + gzip.compress(b"]"), head + gzip.compress(b" " * 10**7)]
    assert call() == [1]
    with pytest.raises(TransportError, match="over the limit"):
        call(limits=Limits(response_bytes=10**5))


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"junk\r\n\r\n",
        OK + b"Content-Length: 9\r\n\r\n12",
        OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"12")[:-4],
        OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"12")[:1],
        OK + b"Content-Encoding: deflate\r\n\r\n" + zlib.compress(b"12")[:-2],
    ],
)
def test_a_broken_response_is_a_transport_error(server, call, reply):
    server.replies = [reply]
    with pytest.raises(TransportError):
        call()
    assert len(server.requests) == 1


@pytest.mark.parametrize("reply", [b"", OK + b"\r\n[1,"])
def test_a_stall_times_out_and_hangs_up(server, call, reply):
    server.replies, server.stalls = [reply], True
    with pytest.raises(TransportError, match="timed out"):
        call(timeout=0.3)
    assert not server.requests or server.hung_up.wait(10)


def test_cancelling_hangs_up_and_is_audited(server):
    server.replies, server.stalls, events = [OK + b"\r\n[1,"], True, []

    async def cancel():
        async with AsyncClient(
            TABLE, base_url=server.url, audit=events.append, on_response=lambda *_: task.cancel()
        ) as client:
            task = asyncio.ensure_future(client.call("Orders.Get", {"id": "1"}))
            await asyncio.wait([task])
            assert task.cancelled() and server.hung_up.wait(10)

    asyncio.run(cancel())
    assert [event.outcome for event in events] == ["error"]


def test_a_traceback_holds_no_credential(server, call):
    secret = "s3" + "cret"
    server.replies = [secret.encode() + b"\r\n\r\n"]
    with pytest.raises(TransportError) as raised:
        call(token=secret)
    assert secret not in "".join(traceback.format_exception(raised.value))


def test_a_private_authority(call, tmp_path):
    pem = tmp_path / "server.pem"
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(["openssl", *request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)
    with serving(context) as secure:
        assert call(base_url=secure.url, tls=ssl.create_default_context(cafile=pem)) == 1
        with pytest.raises(TransportError, match="CERTIFICATE_VERIFY_FAILED"):
            call(base_url=secure.url)


@pytest.fixture
def no_names(monkeypatch):
    """Fails every look-up but that of loopback, so that a fault here reaches no other host."""
    real = socket.getaddrinfo

    def resolve(host, *args, **kwargs):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror("no such host")
        return real(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


def test_a_proxy_is_used_only_when_told(server, call, monkeypatch, no_names):
    monkeypatch.setenv("HTTP_PROXY", server.url.replace("//", "//u:p@"))
    monkeypatch.setenv("NO_PROXY", "localhost, .inner.test")
    assert call(base_url="http://shop.test", proxy=True) == 1
    for options in (
        {"base_url": "http://shop.test", "proxy": False},
        {"base_url": "http://a.inner.test", "proxy": True},
    ):
        with pytest.raises(TransportError):
            call(**options)
    assert [(r.path, r.headers["Proxy-Authorization"]) for r in server.requests] == [
        ("http://shop.test/orders/1", "Basic dTpw")
    ]


@pytest.mark.parametrize(
    ("addresses", "followed"),
    [(["203.0.113.1"], True), (["203.0.113.1", "10.0.0.1"], False), (["2002:a00:1::"], False)],
)
def test_a_redirect_is_held_to_the_public_addresses_of_its_name(addresses, followed):
    sent = []

    class Network:
        def send(self, request):
            sent.append(request)
            return Response(302, {"Location": "https://cdn.test/z"}) if len(sent) == 1 else Response(404)

        def resolve(self, _):
            return addresses

    with pytest.raises(APIError):
        BlockingClient(TABLE, Network(), {"private_redirects": False}).call("Files.Archive")
    assert [request.addresses for request in sent[1:]] == [addresses] * followed


def test_the_callers_own_http_client_follows_no_redirect():
    mock = httpx2.MockTransport(
        lambda request: httpx2.Response(302, headers={"Location": "https://other.test/"}, text="a")
    )
    with httpx2.Client(transport=mock, follow_redirects=True) as own, pytest.raises(APIError, match="another origin"):
        Client(TABLE, http_client=own).call("Orders.Get", {"id": "1"})


def test_the_headers_of_the_callers_own_client_are_sent_to_the_api_alone():
    seen, defaults = [], {"X-Team": "a", "X-Desk": "b", "User-Agent": "mine", "X-Api-Key": "s3cret"}

    def answer(request):
        seen.append(request.headers)
        if len(seen) == 1:
            return httpx2.Response(302, headers={"Location": "https://cdn.test/z"})
        return httpx2.Response(403, text="s3cret is refused")

    with httpx2.Client(transport=httpx2.MockTransport(answer), headers=defaults, auth=("u", "p")) as own:
        client = Client(TABLE, http_client=own, headers={"X-Desk": "c"})
        with pytest.raises(APIError, match=r"\[redacted\] is refused"):
            client.call("Files.Archive")
    assert [seen[0][name] for name in defaults] == ["a", "c", "mine", "s3cret"] and "Authorization" in seen[0]
    assert not {"x-team", "x-api-key", "authorization"} & seen[1].keys()


def test_the_callers_own_async_client_times_out_by_itself():
    """That is how it learns that an HTTP/2 connection is dead."""

    async def stall(request):
        await asyncio.sleep(request.extensions["timeout"]["read"])
        raise httpx2.ReadTimeout("silence")

    async def call():
        async with httpx2.AsyncClient(transport=httpx2.MockTransport(stall)) as own:
            await AsyncClient(TABLE, http_client=own, timeout=0.2, retries=0).call("Orders.Get", {"id": "1"})

    with pytest.raises(TransportError, match="timed out") as raised:
        asyncio.run(call())
    assert isinstance(raised.value.__cause__.__cause__, httpx2.ReadTimeout)


def test_only_true_confirms():
    async def approve(_):
        return True

    fake = Fake()
    fake.reply("*", 204)

    def client(kind, confirm):
        return kind(TABLE, transport=fake, policy=Policy(allow="Orders.*", confirm=confirm))

    for confirm in (lambda _: "n", approve):  # the blocking client cannot await
        with pytest.raises(PolicyError):
            client(Client, confirm).call("Orders.Delete", {"id": "1"})
    asyncio.run(client(AsyncClient, approve).call("Orders.Delete", {"id": "2"}))
    assert [call.input for call in fake.calls] == [{"id": "2"}]


def test_the_core_needs_only_the_standard_library(server, monkeypatch):
    monkeypatch.setenv("TANGRAM_SHOP_TOKEN", "t0ken")
    program = f"""
import importlib, pkgutil, sys
sys.path.append({str(ROOT)!r})
import tangram_runtime as t
for module in pkgutil.iter_modules(t.__path__, "tangram_runtime."):
    importlib.import_module(module.name)
t.StdlibClient(t.Table(open({str(TABLE_PATH)!r}, "rb").read()), base_url={server.url!r}).call("Auth.Either")
"""
    subprocess.run([sys.executable, "-I", "-S", "-c", program], check=True)
    assert server.requests[0].headers["Authorization"] == "Bearer t0ken"
