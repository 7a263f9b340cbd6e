"""Shows what this runtime would send, so that it can be compared with the others.

It reads JSON lines {"table", "ref", "input"} and prints, for each, {"failures": [{"path", "code"}]}
or {"method", "url", "headers", "body"}. Any other error is {"error": code}. Nothing is sent.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tangram_runtime import InputError, Policy, Response, Table, TangramError
from tangram_runtime.client import BlockingClient
from tangram_runtime.core.json import EXACT, write_json


class Recorder:
    def send(self, request):
        self.sent = {
            "method": request.method,
            "url": request.url,
            "headers": {name.lower(): value for name, value in request.headers.items()},
            "body": b"".join(request.chunks()).decode(),
        }
        return Response(204)


def answer(case):
    recorder, options = Recorder(), {"base_url": "http://127.0.0.1:1", "policy": Policy.allow_all()}
    try:
        client = BlockingClient(Table(write_json(case["table"])), recorder, options)
        client.call(case["ref"], write_json(case.get("input")))
    except InputError as error:
        return {"failures": [{"path": failure.path, "code": failure.code} for failure in error.failures]}
    except TangramError as error:
        return {"error": error.code}
    return recorder.sent


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        print(json.dumps(answer(EXACT.decode(line.decode()))), flush=True)
