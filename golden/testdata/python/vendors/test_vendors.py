import json
import subprocess
import sys
from pathlib import Path


def run(server, vendor, body):
    server.body = json.dumps(body).encode()
    done = subprocess.run([sys.executable, "-W", "error", "typed_calls.py", server.url, vendor], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert Path(vendor, "py.typed").exists()
    return lambda folder: [name.split(".")[2] for name in done.stdout.split() if name.startswith(f"{vendor}.{folder}.")]


def test_github(server):
    issue = {"number": 7, "user": {"login": "octocat"}, "labels": ["bug", {"name": "x"}], "created_at": "2026-01-02T03:04:05Z"}
    loaded = run(server, "github", issue)
    assert server.requests[0].startswith("GET /repos/o/r/issues/7 ") and "Bearer t0ken" in server.requests[0]
    assert loaded("resources") == ["_issues"]
    assert loaded("_table") == ["bindings_issues"]
    assert loaded("params") == []
    assert "_issue" in loaded("models") and len(loaded("models")) < 25


def test_stripe(server):
    customer = {"id": "cus_1", "object": "customer", "created": 1, "livemode": False}
    loaded = run(server, "stripe", {"id": "pi_1", "customer": customer, "latest_charge": "ch_1"})
    assert server.requests[0].endswith("amount=500&currency=eur&expand%5B0%5D=customer&metadata%5Ba%5D=b")
    assert loaded("resources") == ["_payment_intents"]
    assert "_customer" in loaded("models") and "_charge" not in loaded("models")
