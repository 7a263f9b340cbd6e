"""Sends 1 GiB each way on loopback with the client named (sync, async or stdlib), and prints the peak memory."""

import asyncio
import os
import resource
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

import tangram_runtime as t  # noqa: E402

MIB = bytes(1 << 20)


class Echo(BaseHTTPRequestHandler):
    def do_PUT(self):
        size = sum(len(self.rfile.read(len(MIB))) for _ in range(1024))
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n" % size)
        for _ in range(1024):
            self.wfile.write(MIB)


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", 0), Echo)
    threading.Thread(target=server.handle_request, daemon=True).start()
    kind = getattr(t, {"sync": "Client", "async": "AsyncClient", "stdlib": "StdlibClient"}[sys.argv[1]])
    table = t.Table((ROOT.parent / "conformance/tables/feed.json").read_bytes())
    client = kind(table, base_url=f"http://127.0.0.1:{server.server_port}", policy=t.Policy.allow_all())
    with tempfile.TemporaryFile() as source, open(os.devnull, "wb") as sink:
        source.truncate(1 << 30)
        result = client.download_to(sink, "Files.Put", {"body": t.File(source, "zeros")})
        result = asyncio.run(result) if sys.argv[1] == "async" else result
    print(result.written, "bytes each way,", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10, "MiB at most")
