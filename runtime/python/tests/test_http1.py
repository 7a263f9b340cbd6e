"""The standard library's driver: its messages against http.client's reading of them, and its tunnels."""

import http.client
import io
import random
import socket
import ssl
import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from tangram_runtime import StdlibClient, Table, TransportError
from tangram_runtime.core.call import Headers
from tangram_runtime.driver.http1 import request_head, response_body, response_head

TABLE = Table((Path(__file__).parents[2] / "conformance/tables/shop.json").read_bytes())
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


def read(data: bytes, method: str = "GET") -> tuple[int, dict[str, str], bytes]:
    reader = io.BufferedReader(io.BytesIO(data))
    status, headers = response_head(reader)
    return status, dict(headers), b"".join(response_body(reader, method, status, headers))


def read_with_http_client(data: bytes, method: str) -> tuple[int, dict[str, str], bytes]:
    answer = http.client.HTTPResponse(SimpleNamespace(makefile=lambda _: io.BytesIO(data)), method=method)
    answer.begin()
    headers = Headers((name, value.encode("latin-1").decode()) for name, value in answer.getheaders())
    return answer.status, dict(headers), answer.read()


def some_response(pick: random.Random, framing: str, status: bytes) -> bytes:
    end, pieces = pick.choice([b"\r\n", b"\n"]), [pick.randbytes(pick.choice([1, 17, 70_000])) for _ in range(3)]
    lines = [pick.choice([b"HTTP/1.1 ", b"HTTP/1.0 "]) + status + pick.choice([b"", b" ", b" Some Reason"])]
    lines += pick.choices([b"X-A: 1", b"x-a:2", b"Empty:", b"Link: <a:b>; c", "Name:\t é".encode()], k=4)
    body = b"".join(pieces)
    if framing == "length":
        lines.append(b"Content-Length: %d" % len(body))
    elif framing == "chunks":
        lines += [b"Transfer-Encoding: Chunked", *pick.choice([[], [b"Content-Length: 1"]])]
        sizes = (pick.choice([b"%x", b"%X;name=value", b"0%x "]) % len(piece) for piece in pieces)
        body = b"".join(b"%b\r\n%b\r\n" % pair for pair in zip(sizes, pieces, strict=True)) + b"0\r\n"
    interim = pick.choice([b"", b"HTTP/1.1 100 Continue\r\nX: y\r\n\r\n"])
    return interim + end.join([*lines, b"", body])


def test_a_response_is_read_as_http_client_reads_it() -> None:
    pick = random.Random(1)
    for _ in range(300):
        framing, method = pick.choice(["length", "chunks", "close"]), pick.choice(["GET", "GET", "HEAD"])
        status = pick.choice([b"200", b"404"] if framing == "chunks" else [b"200", b"204", b"304", b"599"])
        data = some_response(pick, framing, status) + pick.choice([b"\r\n", b"Trailer: 1\r\n\r\n"])
        assert read(data, method) == read_with_http_client(data, method)


def test_no_part_of_a_framed_response_passes_for_the_whole() -> None:
    pick = random.Random(2)
    for _ in range(300):
        data = some_response(pick, pick.choice(["length", "chunks"]), b"200")
        with pytest.raises((OSError, EOFError)):
            read(data[: pick.choice([pick.randrange(150), pick.randrange(len(data)), -1]) % len(data)])


def test_a_folded_value_and_a_repeated_length_are_read() -> None:
    data = OK + b"A: 1\r\n\t2\r\nno colon\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\n12"
    assert read(data) == (200, {"a": "1 2", "content-length": "1, 1"}, b"1")


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/2 200\r\n\r\n",
        b"HTTP/1.1 099 Low\r\n\r\n",
        b"HTTP/1.1 2000\r\n\r\n",
        b"\r\n",
        OK + b"A: " + b"a" * 70_000 + b"\r\n\r\n",
        OK + b"A: 1\r\n" * 101 + b"\r\n",
        OK + b"Content-Length: -1\r\n\r\n",
        OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n12",
        CHUNKED + b"-1\r\n1\r\n0\r\n\r\n",
        CHUNKED + b"1\r\n12\r\n0\r\n\r\n",
    ],
    ids=lambda data: repr(data[:50]),
)
def test_a_malformed_response_is_refused(data: bytes) -> None:
    with pytest.raises(OSError, match=r"response|chunk"):
        read(data)


@pytest.mark.parametrize(
    ("method", "target", "header"),
    [
        ("GET /a", "/", (b"A", b"1")),
        ("GET", "/a b", (b"A", b"1")),
        ("GET", "/a\r\nB:1", (b"A", b"1")),
        ("GET", "/é", (b"A", b"1")),
        ("GET", "/", (b"A:", b"1")),
        ("GET", "/", (b"A", b"1\nB: 2")),
        ("GET", "/", (b"A", b"1\rB: 2")),
    ],
)
def test_a_request_cannot_be_split(method: str, target: str, header: tuple[bytes, bytes]) -> None:
    with pytest.raises(ValueError, match="cannot be sent"):
        request_head(method, target, [header])


def test_a_tunnel_hides_the_request_and_checks_the_name(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    pem, heard = tmp_path / "server.pem", []
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t -addext subjectAltName=DNS:a.test"
    )
    subprocess.run(["openssl", *request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    def play_proxy_and_server(status: bytes) -> None:
        with listener.accept()[0] as plain:
            heard.append(plain.recv(4096))
            plain.sendall(b"HTTP/1.1 %b\r\n\r\n" % status)
            try:
                with context.wrap_socket(plain, server_side=True) as secure:
                    heard.append(secure.recv(4096))
                    secure.sendall(OK + b"Content-Type: application/json\r\nContent-Length: 1\r\n\r\n1")
            except OSError:
                return  # the client has refused

    def call(host: str, status: bytes = b"200") -> object:
        threading.Thread(target=play_proxy_and_server, args=(status,), daemon=True).start()
        return StdlibClient(TABLE, base_url="https://" + host, proxy=True, retries=0).call("Orders.Get", {"id": "1"})

    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("HTTPS_PROXY", f"http://u:p@127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("NO_PROXY", "localhost")
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert call("a.test") == 1
        assert heard[0] == b"CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\nProxy-Authorization: Basic dTpw\r\n\r\n"
        assert heard[1].startswith(b"GET /orders/1 HTTP/1.1\r\nHost: a.test\r\n") and b"Proxy" not in heard[1]
        with pytest.raises(TransportError, match="CERTIFICATE_VERIFY_FAILED"):
            call("b.test")
        with pytest.raises(TransportError, match="status 407"):
            call("a.test", b"407")
