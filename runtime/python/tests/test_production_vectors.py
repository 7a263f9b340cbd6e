"""Runs runtime/conformance/production/ through the blocking loop and the async one."""

import asyncio
import base64
import io
import json
import re
from pathlib import Path

import pytest
from test_conformance import CALL_KEYS, Script, check_error, check_request, options_of, snake, table_of

import tangram_runtime as runtime
from tangram_runtime import OAuth, TangramError, Token
from tangram_runtime.client import AwaitingClient, BlockingClient
from tangram_runtime.core.call import NotConnected
from tangram_runtime.core.json import EXACT, write_json

FOLDER = Path(__file__).parents[2] / "conformance/production"
FILES = {path: EXACT.decode(path.read_text("utf-8")) for path in sorted(FOLDER.glob("*.json"))}
KEYS = CALL_KEYS | {"items", "take", "more", "preview", "curl", "audits", "confirmations", "request", "raw", "wait"}
KINDS = {"policy": "Policy", "input": "Input", "api": "API", "transport": "Transport", "decode": "Decode"}
UUID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")


def vectors(kind):
    cases = [(path, vector) for path, file in FILES.items() for vector in file.get(kind, ())]
    assert cases, f"no {kind} vectors"
    return pytest.mark.parametrize(("path", "vector"), cases, ids=[f"{p.stem}: {v['name']}" for p, v in cases])


class Pieces(io.BytesIO):
    size, cut = -1, False

    def read(self):
        if not (piece := super().read(self.size)) and self.cut:
            raise EOFError("the body is cut short")
        return piece


class FaultyScript(Script):
    def __init__(self, responses, size):
        super().__init__(responses)
        self.faults, self.size, self.bodies = iter(r.get("fault") for r in responses), size, []

    def send(self, request):
        response, fault = super().send(request), next(self.faults, None)
        if fault in ("refused", "reset"):
            raise (NotConnected if fault == "refused" else ConnectionResetError)("connection " + fault)
        response.body = Pieces(response.body)
        response.body.size, response.body.cut = self.size, fault == "cut"
        self.bodies.append(response.body)
        return response


async def call(client, vector, items):
    async def settled(value):
        return await value if hasattr(value, "__await__") else value

    if request := vector.get("request"):
        keywords = {snake(name): value for name, value in request.items()}
        return json.loads((await settled(client.request(**keywords))).to_json())
    arguments = vector["ref"], write_json(vector["input"]) if "input" in vector else vector.get("inputText")
    if vector.get("wait"):
        value = await settled(client.call_and_wait(*arguments))
        return base64.b64encode(value).decode() if isinstance(value, bytes) else value
    if vector.get("raw"):
        response = await settled(runtime.raw_response(client.call, *arguments))
        pieces = list(response) if isinstance(client, BlockingClient) else [piece async for piece in response]
        return {"status": response.status, "body": b"".join(pieces).decode()}
    if "preview" in vector:
        preview = await settled(client.dry_run(*arguments))
        assert preview.curl() == vector.get("curl", preview.curl())
        return json.loads(preview.to_json())
    if "take" in vector:
        result = await settled(client.collect_items(*arguments, limit=vector["take"]))
        assert result.more == vector.get("more", False)
        return result.value
    if "items" not in vector:
        result = await settled(client.call_result(*arguments))
        assert result.more == vector.get("more", False)
        return json.loads(result.to_json())
    if isinstance(client, BlockingClient):
        items.extend(client.iter_items(*arguments))
    else:
        async for item in client.iter_items(*arguments):
            items.append(item)
    return items


def production_options(file, vector, monkeypatch, asked):
    shared, own = file.get("options", {}), vector.get("options", {})
    policy = shared.get("policy", {}) | own.get("policy", {})
    options = options_of({**shared, **own, **({"policy": policy} if policy else {})}, monkeypatch)
    if oauth := options.get("oauth"):
        given = {snake(name): value for name, value in oauth.items()}
        options["oauth"] = OAuth(**given | {"token": Token(**oauth.get("token", {}))})
    for name in ("wait_timeout", "poll_interval"):
        if name + "_ms" in options:
            options[name] = options.pop(name + "_ms") / 1000
    if confirm := policy and options["policy"].confirm:
        options["policy"].confirm = lambda call: asked.append(call) or confirm(call)
    return options | {"backoff": (1e-6, 1e-6)}


@pytest.mark.parametrize(("kind", "size"), [(BlockingClient, -1), (AwaitingClient, 1)], ids=["whole", "async bytes"])
@vectors("calls")
def test_call(path, vector, kind, size, monkeypatch):
    assert vector.keys() <= KEYS
    script, audits, asked, items, error = FaultyScript(vector.get("responses", ()), size), [], [], [], None
    options = production_options(FILES[path], vector, monkeypatch, asked) | {"audit": audits.append}
    try:
        client = kind(table_of(path.parent / FILES[path]["table"], vector.get("api")), script, options)
        result = asyncio.run(call(client, vector, items))
    except TangramError as raised:
        error, result = raised, getattr(raised.result, "value", raised.result or (items if "items" in vector else None))
    want = dict(vector.get("error", {}))
    if "kind" in want:
        assert type(error) is getattr(runtime, KINDS[want.pop("kind")] + "Error"), error
        assert error.may_have_happened == want.pop("mayHaveHappened", False)
    check_error(want, error)
    keys = {}
    for wanted, (request, body) in zip(vector.get("requests", ()), script.requests, strict=True):
        for name, value in request.headers.items():
            if UUID.fullmatch(value):
                request.headers[name] = keys.setdefault(value, f"KEY{len(keys) + 1}")
        check_request(wanted, request, body)
    for key in vector.keys() & {"result", "items", "preview"}:
        assert result == json.loads(write_json(vector[key]))
    assert (len(audits), len(asked)) == (vector.get("audits", len(audits)), vector.get("confirmations", len(asked)))
    if "audit" in vector:
        assert [event._replace(timestamp="TIME").to_json() for event in audits] == vector["audit"]
    assert all(body.closed for body in script.bodies)


@vectors("webhooks")
def test_webhook(path, vector):
    code = ""
    try:
        seen, now = vector.get("seen", []).__contains__, lambda: vector.get("now", 0)
        verifier = runtime.Verifier(vector["scheme"], vector["secrets"], seen=seen, now=now)
        delivery_id = verifier.verify(vector.get("headers", {}), vector["body"].encode())
    except TangramError as error:
        delivery_id, code = getattr(error, "delivery_id", ""), error.code
    assert (delivery_id, code) == (vector.get("id", ""), vector.get("code", ""))
