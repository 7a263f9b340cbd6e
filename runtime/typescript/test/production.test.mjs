// What the production vectors cannot say: real sockets, TLS and proxies on loopback, concurrency and test doubles.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHmac, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, openAsBlob, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, json, text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Fake, node, Recorder, replay, tangram } from "./runtime.mjs";

const fixture = (name) => readFileSync(new URL(`../../conformance/tables/${name}`, import.meta.url), "utf8");
const table = tangram.parseTable(fixture("feed.json"));
const feed = (options) => tangram.clientFor(table, { backoff: { first: 1, longest: 1 }, ...options });
const policy = tangram.allowAll();
const all = async (client, ref, input) => (await client.collect(ref, input, 100)).items;
const reply = (response, body, headers) =>
  response.writeHead(200, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));

async function listen(t, server, ...address) {
  await once(server.listen(...(address.length > 0 ? address : [0, "127.0.0.1"])), "listening");
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "ts-"));
  t.after(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a private CA and a client certificate work, directly and through a proxy", async (t) => {
  const pem = join(scratch(t), "pem");
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext";
  const names = "subjectAltName=IP:127.0.0.1,DNS:api.feed.test";
  execFileSync("openssl", [...request.split(" "), names, "-keyout", `${pem}.key`, "-out", pem], { stdio: "pipe" });
  const [cert, key] = [readFileSync(pem), readFileSync(`${pem}.key`)];
  const packed = (_, response) =>
    response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" }).end(gzipSync("7"));
  const host = await listen(t, createSecureServer({ cert, key, ca: cert, requestCert: true }, packed));
  const asked = [];
  const proxy = createServer(({ url }, response) => reply(response, url)).on("connect", ({ url, headers }, socket) => {
    asked.push([url, headers["proxy-authorization"]]);
    const upstream = connect(host.split(":")[1], "127.0.0.1"); // whatever was asked for
    t.after(() => upstream.destroy());
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket
      .on("error", () => {})
      .pipe(upstream.on("error", () => {}))
      .pipe(socket);
  });
  const via = `http://me:p%40ss@${await listen(t, proxy)}`;
  const get = (baseUrl, options) => feed({ baseUrl, fetch: node.nodeFetch(options) }).call("Notes.Get", { id: "1" });

  assert.equal(await get(`https://${host}`, { ca: cert, cert, key, env: { HTTPS_PROXY: via } }), 7);
  assert.equal(await get(undefined, { ca: cert, cert, key, env: { HTTPS_PROXY: via, NO_PROXY: "eed.test" } }), 7);
  assert.deepEqual(asked, [["api.feed.test:443", `Basic ${btoa("me:p@ss")}`]]);
  assert.equal(await get(`http://${host}`, { proxy: via }), `http://${host}/notes/1`);
  await assert.rejects(get(`https://${host}`, { ca: cert }), tangram.TransportError);
  const untrusting = feed({ baseUrl: `https://${host}`, fetch: node.nodeFetch(), policy });
  await assert.rejects(untrusting.call("Notes.Send", { id: "1" }), { message: /certificate/, mayHaveHappened: false });
});

test("a large file arrives whole, in parts too, and again after a retry", async (t) => {
  const [path, content] = [join(scratch(t), "file"), randomBytes(4_500_000)];
  writeFileSync(path, content);
  let arrivals = 0;
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.method === "PUT" && arrivals++ % 2 === 0) return response.writeHead(503).end();
    reply(response, body.includes(content) && body.length === Number(request.headers["content-length"]));
  });
  const [baseUrl, file] = [`http://${await listen(t, server)}`, await openAsBlob(path)];
  for (const fetch of [undefined, node.nodeFetch()]) {
    assert.equal(await feed({ baseUrl, policy, fetch }).call("Files.Put", { body: file }), true);
    assert.equal(await feed({ baseUrl, policy, fetch }).call("Files.Parts", { text: "a", photo: file }), true);
  }
  await assert.rejects(
    feed({ baseUrl, policy }).call("Files.Put", { body: tangram.gatewayFile("a") }),
    /only a gateway/,
  );
});

test("the timeout bounds a stream's silences and not its reader, and the audit comes at its end", async () => {
  const outcomes = [];
  const body = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from("1\n2\n")) });
  const audit = tangram.auditTo(({ outcome }) => outcomes.push(outcome));
  const client = feed({ transport: { send: async () => new Response(body) }, timeout: 30, audit });
  const walk = async () => {
    for await (const item of client.iterate("Streams.Lines")) await sleep(50, outcomes.push(item));
  };
  await assert.rejects(walk, /timed out/);
  assert.deepEqual(outcomes, [1, 2, "error"]);
});

test("a refresh token is spent once however many calls wait, and the new one is handed over", async () => {
  const [forms, stored] = [[], []];
  const fetch = async (url, { body, headers }) => {
    if (!url.endsWith("/refresh")) return Response.json(new Headers(headers).get("authorization"));
    forms.push(body);
    return Response.json({ access_token: "fresh", refresh_token: "second" });
  };
  const token = { access: "stale", refresh: "first", expiresAt: 1 };
  const client = feed({
    fetch,
    auth: tangram.oauth({ scheme: "oauth", token, onToken: (got) => stored.push(got.refresh) }),
  });
  const sent = await Promise.all(Array.from({ length: 20 }, () => client.call("Auth.Read")));
  assert.deepEqual([new Set(sent), forms.length, stored], [new Set(["Bearer fresh"]), 1, ["second"]]);
  assert.equal(await client.call("Auth.Read", {}, { secrets: { oauth: "fixed" } }), "Bearer fixed");
});

test("an Irreversible call that was redirected is not sent again for a new token", async () => {
  const answers = [
    new Response(null, { status: 302, headers: { location: "/done" } }),
    new Response(null, { status: 401 }),
  ];
  const auth = tangram.oauth({ scheme: "bearer", tokenUrl: "/token", token: { access: "first", refresh: "again" } });
  const client = feed({ auth, policy, fetch: async () => answers.shift() });
  await assert.rejects(client.call("Notes.Revoke", { id: "1" }), { status: 401 });
});

test("a callback is asked before each attempt, its secrets are hidden, and the trace has each stage", async () => {
  let [count, stages] = [0];
  const client = feed({
    auth: tangram.credentialFrom(() => `secret-${++count}`, "bearer"),
    fetch: async () => Response.json("secret-1 secret-2", { status: 429 }),
    retries: 1,
    trace: tangram.traceTo((trace) => (stages = trace.stages.map((s) => `${s.name} ${s.attempt} ${s.status}`))),
  });
  await assert.rejects(client.call("Notes.Get", { id: "1" }), { body: "[redacted] [redacted]" });
  const attempt = (n) => [`credentials ${n} 0`, `send ${n} 429`];
  assert.deepEqual(stages, ["validate 0 0", "policy 0 0", ...attempt(1), "wait 1 429", ...attempt(2)]);
  const dryRun = tangram.previewTo(({ headers }) => assert.equal(headers.Authorization, "Bearer [redacted]"));
  await assert.rejects(client.call("Notes.Get", { id: "1" }, { dryRun }), { code: "dry_run" });
  assert.equal(count, 2);
});

test("a recording is the file that the other runtimes write, and is replayed once", async () => {
  const saved = fixture("feed.recording.json");
  const offline = feed({ transport: replay(saved) });
  assert.deepEqual(await all(offline, "Pages.Link", { tag: "a" }), ["Bearer [redacted]", 2]);
  await assert.rejects(all(offline, "Pages.Link", { tag: "a" }), /no response left/);
  const answers = [
    new Response("busy", { status: 503 }),
    Response.json(["Bearer t0ken"], { headers: { link: "</link?page=2&api_key=k3y-1>; rel=next", "set-cookie": "a" } }),
    Response.json([2]),
  ];
  const transport = new Recorder();
  const live = feed({ transport, secrets: { bearer: "t0ken", key: "k3y-1" }, fetch: async () => answers.shift() });
  await all(live, "Pages.Link", { tag: "a" });
  assert.equal(transport.text(), saved);
});

test("the fake checks its replies, and a page that fails a check still gives its items", async () => {
  const get = (fake) => feed({ transport: fake }).call("Notes.Get", { id: "1" });
  assert.deepEqual(await get(new Fake().reply("*", 200, {})), {});
  await assert.rejects(get(new Fake().reply("*", 200, { id: 1 })), /reply does not match the schema: \$.id/);
  await assert.rejects(get(new Fake().strict().reply("*", 200, {})), { code: "invalid_arguments" });
  const checks = tangram.checkResult("Pages.*", (page) => page.length > 1);
  const client = feed({ transport: new Fake().reply("*", 200, [1]), checks });
  await assert.rejects(all(client, "Pages.Link"), { code: "check_failed", result: [1] });
  assert.throws(() => feed({ checks: tangram.checkResult("Page.*", () => true) }), /matches no action/);
  assert.equal(client.schemasOf("Notes.Get").result.$defs.Note.type, "object");
});

test("a verifier reads the request of Node's server", async (t) => {
  const verifier = new tangram.WebhookVerifier({ scheme: "github", secrets: ["s"], maxBytes: 40 });
  const answer = async (request, response) => reply(response, await verifier.read(request).catch(({ code }) => code));
  const url = `http://${await listen(t, createServer(answer))}`;
  const deliver = async (body) => {
    const headers = { "x-hub-signature-256": `sha256=${createHmac("sha256", "s").update(body).digest("hex")}` };
    return (await fetch(url, { method: "POST", headers, body })).json();
  };
  assert.deepEqual(await deliver("payload=%7B%22a%22%3A1%7D"), { a: 1 });
  assert.equal(await deliver("{"), "invalid_input");
});

test("a gateway on a socket pages, takes files, throttles and waits for an approval", async (t) => {
  const [invoked, asked, socket] = [[], [], join(scratch(t), "s")];
  const upstream = { "tangram-upstream": "true" };
  const server = createServer(async (request, response) => {
    assert.equal(request.headers.authorization, "Bearer t0ken");
    if (request.method === "GET") return reply(response, { ok: true, data: { state: "approved" } });
    if (request.headers["content-type"] !== "application/json") return reply(response, await text(request), upstream);
    const call = await json(request);
    const refuse = (error) => reply(response, { ok: false, error: { message: "no", ...error } });
    if (invoked.push(call) === 1) return refuse({ code: "rate_limited", retryAfter: 0 });
    if (call.action === "Pages.Link")
      return reply(response, [call.cursor ?? 1], {
        ...upstream,
        link: call.cursor ? "" : "<tangram-cursor:x>; rel=next",
      });
    if (!call.approval) return refuse({ code: "confirmation_required", approval: "a1" });
    refuse({ code: "outcome_unknown", mayHaveHappened: true });
  });
  await listen(t, server, socket);
  const options = { address: `unix:${socket}`, token: "t0ken" };
  const client = feed({ transport: node.gateway(options) });

  assert.deepEqual(await all(client, "Pages.Link"), [1, "tangram-cursor:x"]);
  await assert.rejects(client.call("Notes.Pay", { id: "1" }), {
    name: "PolicyError",
    approval: "a1",
    mayHaveHappened: false,
  });
  const transport = node.gateway({ ...options, approvalWait: 60_000, onApproval: (id) => asked.push(id) });
  await assert.rejects(client.call("Notes.Pay", { id: "1" }, { transport }), {
    code: "outcome_unknown",
    mayHaveHappened: true,
  });
  const [refused, approved] = invoked.slice(-2);
  assert.deepEqual([asked, approved], [["a1"], { ...refused, approval: "a1" }]);
  assert.match(
    await client.call("Files.Put", { body: new File(["bytes"], "a.txt") }),
    /"file":"a.txt","upload":0.*bytes/s,
  );
  await assert.rejects(client.call("Notes.Pay", { id: "1" }, { policy: {} }), { code: "policy_denied" });
  assert.throws(() => tangram.gateway(options), /module "node"/);
  assert.throws(() => tangram.gateway({ address: "" }), { code: "invalid_arguments" });
});
