"""Runs the vectors that every runtime shares. Their format is in runtime/conformance/README.md."""

import base64
import io
import json
import os
import re
from pathlib import Path

import pytest

from tangram_runtime import AuditLog, File, InputError, Limits, Policy, Response, Table, TangramError
from tangram_runtime.client import BlockingClient
from tangram_runtime.core.json import EXACT, parse_plain, write_json
from tangram_runtime.driver.base import Threaded
from tangram_runtime.testing import Fake

SHARED = sorted((Path(__file__).parents[2] / "conformance").glob("*.json"))
SHARED += sorted((Path(__file__).parents[2] / "conformance/connectors").glob("*.json"))
PATHS = SHARED + [Path(path) for path in os.environ.get("TANGRAM_EXTRA_VECTORS", "").split(os.pathsep) if path]
FILES = {path: EXACT.decode(path.read_text("utf-8")) for path in PATHS}
CALL_KEYS = {"name", "ref", "input", "inputText", "api", "options", "responses", "requests", "result", "error", "audit"}


def vectors(kind):
    cases = [(path, vector) for path, file in FILES.items() for vector in file.get(kind, ())]
    assert cases, f"no {kind} vectors"
    return pytest.mark.parametrize(("path", "vector"), cases, ids=[f"{p.stem}: {v['name']}" for p, v in cases])


def test_every_file_is_run():
    for path, file in FILES.items():
        assert file.keys() & {"calls", "schemas", "hashes"}, path
        assert file.keys() <= {"about", "table", "options", "calls", "schemas", "hashes"}, path


class Script(Threaded):
    """Stands in for the network: it keeps each request and plays the next response."""

    def __init__(self, responses):
        self.responses, self.requests = iter(responses), []

    def send(self, request):
        self.requests.append((request, b"".join(request.chunks())))
        r = next(self.responses, {"status": 204})
        text = r.get("body", "") * r.get("repeat", 1) + r.get("suffix", "")
        return Response(r.get("status", 0), r.get("headers"), text.encode() + base64.b64decode(r.get("base64", "")))

    def resolve(self, host):
        raise OSError("the vectors name no host that resolves")


def snake(name):
    return re.sub("[A-Z]", lambda match: "_" + match[0].lower(), name)


def options_of(given, monkeypatch):
    options = {"retries": 0} | {snake(name): value for name, value in given.items()}
    if "env" in options:
        for name, value in options.pop("env").items():
            monkeypatch.setenv(name, value)
        options["env_credentials"] = True
    if policy := options.get("policy"):
        answer = policy.get("confirm")
        options["policy"] = Policy(**{**policy, "confirm": None if answer is None else lambda _: answer})
    elif "policy" in options:
        options["policy"] = Policy()
    if texts := options.get("files"):
        options["files"] = lambda name, content_type: File(texts[name].encode(), name, content_type)
    options["basic_auth"] = options.pop("basic", None)
    options["private_redirects"] = not options.pop("without_private_redirects", False)
    options["limits"] = Limits(**{snake(name): value for name, value in options.get("limits", {}).items()})
    return options


def table_of(path, api):
    text = path.read_text("utf-8")
    if api:
        sections = EXACT.decode(text)
        sections["api"].update(api)
        text = write_json(sections)
    return Table(text)


def check_request(want, request, body):
    assert request.url == want["url"]
    assert request.method == want.get("method", request.method)
    assert request.length == len(body)
    boundary = request.headers.get("Content-Type", "").partition("boundary=")[2] or "BOUNDARY"
    headers = {name.lower(): value.replace(boundary, "BOUNDARY") for name, value in request.headers.items()}
    for name, value in want.get("headers", {}).items():
        assert headers.get(name.lower()) == value, name
    if "body" in want:
        assert body.decode().replace(boundary, "BOUNDARY") == want["body"]
    if "base64" in want:
        assert body == base64.b64decode(want["base64"])


def check_error(want, error):
    assert want.keys() <= {"code", "status", "failures", "mentions", "omits"}
    assert (error and error.code) == want.get("code"), error
    if "status" in want:
        assert error.status == want["status"]
    if "failures" in want:
        assert [[failure.path, failure.code] for failure in error.failures] == want["failures"]
    assert [text for text in want.get("mentions", ()) if text not in str(error)] == []
    assert [text for text in want.get("omits", ()) if text in str(error)] == []


@vectors("calls")
def test_call(path, vector, monkeypatch):
    assert vector.keys() <= CALL_KEYS | {"callOptions"}
    script, log, result, error = Script(vector.get("responses", ())), io.StringIO(), None, None
    shared, own = FILES[path].get("options", {}), vector.get("options", {})
    policy = {"policy": shared["policy"] | own["policy"]} if shared.get("policy") and own.get("policy") else {}
    options = options_of(shared | own | policy, monkeypatch)
    try:
        table = table_of(path.parent / FILES[path]["table"], vector.get("api"))
        client = BlockingClient(table, script, {**options, "audit": AuditLog(log)})
        client = client.with_options(**vector.get("callOptions", {}))
        text = write_json(vector["input"]) if "input" in vector else vector.get("inputText")
        result = parse_plain(client.call_result(vector["ref"], text).to_json())
    except TangramError as raised:
        error, result = raised, getattr(raised, "result", None)
    check_error(vector.get("error", {}), error)
    for want, sent in zip(vector.get("requests", ()), script.requests, strict=True):
        check_request(want, *sent)
    if "result" in vector:
        assert json.dumps(result, sort_keys=True) == json.dumps(
            json.loads(write_json(vector["result"])), sort_keys=True
        )
    if "audit" in vector:
        lines = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00", "TIME", log.getvalue())
        assert lines == "".join(line + "\n" for line in vector["audit"])


def body_client(schema, schemas, **options):
    """Return a client with one action, Check, whose whole body has the given schema."""
    body = {"encoding": "json", "required": True, "schema": schema}
    binding = {"id": "Check", "effect": "Stateless", "inputs": [{"name": "body", "in": "body"}], "body": body}
    table = {
        "format": "1",
        "api": {},
        "index": {"Check": ["Check"]},
        "bindings": {"Check": binding},
        "schemas": schemas,
    }
    fake = Fake()
    fake.reply("*", 204)
    return BlockingClient(Table(write_json(table)), Script(()), {**options, "transport": fake})


@vectors("schemas")
def test_schema(path, vector):
    client = body_client(vector["schema"], vector.get("schemas") or {})
    for test in vector["tests"]:
        failures = []
        try:
            client.call("Check", f'{{"body":{test["text"]}}}')
        except InputError as error:
            failures = [["$" + failure.path.removeprefix("$.body"), failure.code] for failure in error.failures]
            assert failures
        assert (not failures) == test["valid"], test
        assert failures == test.get("failures", failures), test


@vectors("hashes")
def test_hash(path, vector):
    events = []
    with pytest.raises(InputError):
        body_client(True, {}, audit=events.append).call("Check", vector["inputText"])
    assert [event.arguments_hash for event in events] == [vector["hash"]], vector["canonical"]
