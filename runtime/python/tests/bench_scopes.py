"""Prints what a pin and a rule add to a call, on loopback and with no network at all."""

import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from time import thread_time
from timeit import timeit

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import tangram_runtime as t  # noqa: E402
from tangram_runtime.client import BlockingClient  # noqa: E402
from tangram_runtime.driver.base import Threaded  # noqa: E402

CALLS, ROUNDS = 100, 30
RULE = {"actions": "Issues.Create", "inputs": {"title": {"maxLength": 50}}}


class Answer(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 8\r\n\r\n{"id":1}')


class NoNetwork(Threaded):
    def send(self, request):
        return t.Response(200, {"content-type": "application/json"}, b'{"id":1}')


def compare(name, client):
    scoped = client.with_options(policy=t.Policy(allow="*", confirmed="*", pin={"owner": "acme"}, rules=[RULE]))
    given = {"repo": "site", "title": "A bug"}
    calls = (
        partial(client.call, "Issues.Create", given | {"owner": "acme"}),
        partial(scoped.call, "Issues.Create", given),
    )
    rounds = [[timeit(call, timer=thread_time, number=CALLS) for call in calls] for _ in range(ROUNDS)]
    plain, limited = (min(times) / CALLS * 1e6 for times in zip(*rounds, strict=True))
    print(f"{name}: {plain:.0f} µs of the caller's CPU, and {limited - plain:.1f} more ({limited / plain - 1:.1%})")


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Answer)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    table = t.Table((ROOT.parent / "conformance/tables/teams.json").read_bytes())
    options = {"base_url": f"http://127.0.0.1:{server.server_port}", "policy": t.Policy.allow_all()}
    with t.Client(table, **options) as client:
        compare("loopback", client)
    compare("no network", BlockingClient(table, NoNetwork(), options))
