"""Typed pages, streams and webhooks, and the manual's examples of them."""

import asyncio
import hmac
import json
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import feed
import pytest
from feed import webhooks
from feed.testing import Fake

import tangram_runtime

PRINTED = """True Posts.Draft: HTTP 503 Service Unavailable; it may have happened, so check before calling again
[1, 2, 3]
[{'id': 1}, {'id': 2}] True
Hi
gh
6
a
200 application/json 53
[]
['Bearer granted']
['Bearer from-the-vault']
a
deny Bearer [redacted] ['curl', '--globoff', '--request', 'POST']
Posts.Draft Irreversible allow ['topic', 'stream']
Posts.List ['validate', 'policy', 'send', 'read']
check_failed a
[{'id': 1}, {'id': 2}, {'id': 3}]
id=7 text=None
"""


class Feed(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answers = {
            "/posts": {"posts": [{"id": 1}, {"id": 2}], "next_cursor": "a"},
            "/posts?cursor=a": {"posts": [{"id": 3}]},
            "/tags?unused=true": [],
            "/tags": [self.headers["Authorization"]],
            "/token": {"access_token": "granted"},
        }
        label, body = "application/json", json.dumps(answers[self.path.removesuffix("?preview=true")])
        if b'"stream":true' in sent:
            label, body = "text/event-stream", 'data: {"id":1,"text":"Hi"}\n\ndata: {"id":1,"text":"gh"}\n\n'
        self.send_response(503 if b"outage" in sent else 200)
        self.send_header("Content-Type", label)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST = answer


def test_the_manual_prints_what_it_should(monkeypatch, capsys):
    with ThreadingHTTPServer(("127.0.0.1", 0), Feed) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        for client in (feed.Client, feed.AsyncClient, tangram_runtime.StdlibClient):
            start = client.__init__
            monkeypatch.setattr(client, "__init__", lambda *a, start=start, **options: start(*a, **options, base_url=url))
        receive = runpy.run_path("manual_feed.py")["receive"]
        server.shutdown()
    body = b'{"post": {"id": 7}}'
    headers = {"X-Hub-Signature-256": "sha256=" + hmac.digest(b"s3cret", body, "sha256").hex()}
    receive(headers, body)
    with pytest.raises(feed.WebhookError, match="does not match"):
        receive(headers, body + b" ")
    assert capsys.readouterr().out == PRINTED


def test_items_are_typed_and_tolerant():
    fake = Fake()
    fake.handle("Posts.List", lambda _: feed.Response(200, {}, b'{"posts": [{"id": 1, "text": {}}, 5]}'))
    items = []

    async def walk():
        async for post in feed.AsyncClient(transport=fake).posts.list_all():
            items.append(post)

    with pytest.raises(feed.DecodeError, match="an item"):
        asyncio.run(walk())
    assert [(type(post), post.text) for post in items] == [(feed.models.Post, {})]


def test_a_webhook_is_parsed_by_name():
    assert webhooks.parse("post.published", b"payload=%7B%22post%22:+%7B%22id%22:1%7D%7D").post.id == 1
    assert webhooks.parse("new.kind", b'{"a": 1}') == {"a": 1}
    for body in (b"[]", b"{"):
        with pytest.raises(feed.WebhookError):
            webhooks.POST_PUBLISHED.parse(body)


def test_a_plain_call_imports_no_feature():
    program = """
import sys, feed
class Answer:
    def send(self, call):
        return feed.Response(200, {}, b"{}")
feed.Client(transport=Answer()).posts.list()
features = "checks contract dryrun extras files items paging raw trace webhook".split()
lazy = ["feature." + name for name in features] + ["codec.events", "signer.oauth", "transport.gateway"]
assert not [name for name in lazy if "tangram_runtime." + name in sys.modules]
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("posts", [{}, {"posts": None}, {"posts": []}, {"posts": "none"}])
def test_a_typed_page_shows_a_failure_only_without_items(posts):
    fake = Fake()
    client = feed.Client(transport=fake)
    fake.reply("Posts.List", 200, {"ok": False, "posts": [{"id": 1}]})
    assert [post.id for post in client.posts.list().posts] == [1]
    failed = feed.Response(200, {"Content-Type": "application/json"}, json.dumps({"ok": False, **posts}).encode())
    with pytest.raises(feed.APIError, match="says that the call failed"):
        client.with_options(transport=SimpleNamespace(send=lambda _: failed)).posts.list()
