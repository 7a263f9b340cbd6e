import sys
from base64 import b64decode, b64encode
from itertools import islice

from api import Client, Policy
from report import PHOTO, given, job

url, username, password = sys.argv[1:]
anonymous = Client(base_url=url, policy=Policy.allow_all())
client = anonymous.with_options(token=given(anonymous.auth.authenticate(name=username, password=password).token))


def encode(data: bytes) -> str:
    return b64encode(data).decode()


def create() -> object:
    put = client.kv.put(key=encode(b"python"), value=encode(PHOTO.read_bytes()), lease="9007199254740993")
    return given(put.header).revision


def edit() -> object:
    kv = given(client.kv.range(key=encode(b"edited")).kvs)[0]
    return client.kv.txn(
        compare=[{"key": kv.key, "target": "MOD", "mod_revision": kv.mod_revision}],
        success=[{"request_put": {"key": kv.key, "value": encode(b"python")}}],
    ).succeeded


def list_from(key: bytes) -> list[str]:
    page = client.kv.range(key=encode(key), range_end=encode(b"seed0"), limit="10")
    keys = [given(kv.key) for kv in given(page.kvs)]
    return keys + list_from(b64decode(keys[-1]) + b"\0") if page.more else keys


def stream() -> object:
    messages = client.watch.watch(
        create_request={"key": encode(b"seed/"), "range_end": encode(b"seed0"), "start_revision": "1"}
    )
    return list(islice(messages, 2))


job("create", create)
job("edit", edit)
job("read", lambda: client.kv.range(key=encode(b"python")))
job("list by key", lambda: list_from(b"seed/"))
job("stream", stream)
job("download", lambda: [part.blob for part in client.maintenance.snapshot()])
job("fail", lambda: client.kv.put(key=encode(b"a"), lease="404"))
