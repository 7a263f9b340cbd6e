// What the vectors cannot say: JavaScript's own values, signals, streams, and the real fetch on loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners, once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { embeddedTable, Fake, newClient, newCore, parseJSON, tangram } from "./runtime.mjs";

const tableText = readFileSync(new URL("../../conformance/tables/shop.json", import.meta.url), "utf8");
const resources = '{"files":{"archive":"Files.Archive"}}';
const shop = (options) =>
  newClient(tangram.parseTable(tableText), resources, { policy: tangram.allowAll(), retries: 0, ...options });
const never = () => new Promise(() => {});

async function serve(t, handler, options) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return shop({ baseUrl: `http://127.0.0.1:${server.address().port}`, ...options });
}

test("JSON keeps long integers, and __proto__ is a key like any other", () => {
  const value = parseJSON(
    '{"__proto__":{"a":-9007199254740993},"b":[1.0,9007199254740991,1e300,"\\"12345678901234567\\\\"]}',
  );
  assert.equal(Object.getPrototypeOf(value), Object.prototype);
  assert.deepEqual(Object.values(value), [
    { a: -9007199254740993n },
    [1, 9007199254740991, 1e300, '"12345678901234567\\'],
  ]);
});

test("a long integer with zeros after its point is a bigint if a double would round it", () => {
  const text =
    '[9007199254740993.0,10000000000000000.0,1000000000000000000000.00,0.12345678901234567890,1e17,{"1":10000000000000000}]';
  assert.deepEqual(parseJSON(text), [9007199254740993n, 1e16, 1e21, 0.12345678901234568, 1e17, { 1: 10n ** 16n }]);
});

test("inputs are converted as JSON.stringify would, but nothing is lost in silence", async (t) => {
  const client = await serve(t, async (request, response) =>
    response.setHeader("content-type", "text/plain").end(await text(request)),
  );
  const ordered = new Map(Object.entries({ b: 1 })).set("1", 2n);
  const sent = await client.call("Bodies.Json", { body: [new Date(0), ordered, { gone: undefined }] });
  assert.equal(sent, '["1970-01-01T00:00:00.000Z",{"b":1,"1":2},{}]');
  for (const bad of [Number.NaN, undefined, () => {}, new Date(Number.NaN), Promise.resolve(), new ReadableStream()]) {
    await assert.rejects(
      client.call("Bodies.Json", { body: [bad] }),
      ({ failures }) => failures[0].path === "$.body[0]",
    );
  }
  const cycle = [];
  cycle.push(cycle);
  await assert.rejects(client.call("Bodies.Json", { body: cycle }), /nests deeper/);
  await assert.rejects(client.call("Orders.Get", { id: "1", constructor: 1 }), /constructor is not an input/);
});

test("what is confirmed is what is sent", async () => {
  const [fake, input] = [new Fake().reply("*", 204), { id: "1" }];
  const confirm = (call) => {
    input.id = call.input.id = "2";
    return true;
  };
  await shop({ transport: fake, policy: { allow: ["*"], confirm } }).call("Orders.Delete", input);
  assert.deepEqual(fake.calls[0].input, { id: "1" });
});

test("an approval that comes after an abort sends nothing", async () => {
  const [fake, controller] = [new Fake().reply("*", 204), new AbortController()];
  const confirm = () => controller.abort("enough") ?? true;
  const client = shop({ transport: fake, policy: { allow: ["*"], confirm }, signal: controller.signal });
  await assert.rejects(client.call("Orders.Delete", { id: "1" }), { name: "TransportError", cause: "enough" });
  await assert.rejects(client.call("Orders.Get", { id: "1" }), { cause: "enough" });
  assert.deepEqual(fake.calls, []);
});

test("the timeout covers the body, and a transport that ignores it", async (t) => {
  const client = await serve(t, (_, response) => response.write("{"), { timeout: 50 });
  await assert.rejects(client.call("Files.Readme"), /timed out after 50 ms/);
  await assert.rejects(client.call("Files.Readme", {}, { transport: { send: never } }), tangram.TransportError);
});

test("a download lasts until it ends, and leaves no listener", async (t) => {
  const controller = new AbortController();
  const client = await serve(t, (request, response) =>
    request.headers["x-end"] ? response.end("zip") : response.write("z"),
  );
  const { signal } = controller;
  assert.equal(await text(await client.files.archive({}, { signal, headers: new Headers({ "x-end": "1" }) })), "zip");
  await (await client.files.archive({}, { signal })).cancel();
  assert.deepEqual(getEventListeners(signal, "abort"), []);
  const stream = await client.files.archive({}, { signal });
  controller.abort();
  await assert.rejects(text(stream), tangram.TransportError);
});

test("a redirect's body is let go if allowRedirect throws", async () => {
  let cancelled = 0;
  const headers = { location: "https://files.test/archive" };
  const fetch = async () => new Response(new ReadableStream({ cancel: () => cancelled++ }), { status: 302, headers });
  for (const allowRedirect of [() => assert.fail("no answer"), async () => assert.fail("no answer")]) {
    await assert.rejects(shop({ fetch, allowRedirect }).call("Files.Archive"), /no answer/);
  }
  assert.equal(cancelled, 2);
});

test("fetch follows no redirect by itself, and a packed body is bounded once unpacked", async (t) => {
  const packed = gzipSync(Buffer.alloc(1 << 20));
  const client = await serve(t, ({ url }, response) =>
    url === "/big"
      ? response.setHeader("content-encoding", "gzip").end(packed)
      : response.writeHead(307, { location: "/big" }).end(),
  );
  await assert.rejects(client.call("Orders.Delete", { id: "1" }), { status: 307 });
  await assert.rejects(client.call("Files.Readme", {}, { limits: { responseBytes: 5000 } }), /over the limit of 5000/);
});

test("headers go as UTF-8, and logging a client or an error shows no credential", async (t) => {
  const echo = ({ headers }, response) =>
    response
      .writeHead(401, { "x-request-id": "r1", "x-echo": headers.authorization })
      .end(`${headers.authorization} ${headers["x-name"]}`, "latin1");
  const client = await serve(t, echo, { token: "s3cret", headers: { "x-name": "潮" } });
  const error = await client.call("Auth.Either").catch((thrown) => thrown);
  assert.deepEqual([error.status, error.requestId, error.body], [401, "r1", "Bearer [redacted] 潮"]);
  assert.doesNotMatch(inspect([client, error], { depth: null, showHidden: true }), /s3cret/);
});

test("a transport can wrap HTTP, and a broken connection says why", async (t) => {
  const transport = { send: (call) => tangram.httpTransport.send(call) };
  const client = await serve(t, (request) => request.socket.destroy(), { transport });
  await assert.rejects(client.call("Files.Readme"), { name: "TransportError", message: /fetch failed: \w/ });
});

test("bad options are refused at once", () => {
  assert.throws(() => shop({ baseURL: "http://localhost" }), /did you mean "baseUrl"/);
  for (const options of [{ policy: { deny: "Orders.Get" } }, { policy: { denied: [] } }, { timeout: Number.NaN }]) {
    assert.throws(() => shop(options), { code: "invalid_arguments" });
  }
});

test("describe, decide and limits need no call", () => {
  const client = shop({ policy: { allow: ["*"] }, timeout: 5 });
  assert.deepEqual([client.describe("Orders.Delete").method, client.limits.timeout], ["DELETE", 5]);
  assert.deepEqual(
    [client.decide("Orders.Delete"), client.with({ policy: {} }).decide("Orders.Delete")],
    ["confirmation_required", "deny"],
  );
});

test("a table of another format, or a damaged one, is a clear error", () => {
  const mismatch = { code: "graph_invalid", message: /format is "3".*generate the client and its runtime again/ };
  assert.throws(() => newCore("3", "{}"), mismatch);
  assert.throws(() => newCore("2", "{}"), { code: "graph_invalid" }); // it would not enforce the scopes
  assert.throws(() => tangram.clientFor(embeddedTable('{"format":"3",\n')), mismatch);
  assert.throws(() => tangram.clientFor(tangram.parseTable('{"format":"3"}')), mismatch);
  assert.throws(() => tangram.clientFor(tangram.parseTable("{")), { code: "graph_invalid" });
});

test("publicOnly judges every address that a made-up resolver gives", async () => {
  const allows = (...addresses) =>
    tangram.publicOnly(async () => addresses.map((address) => ({ address })))(new URL("https://cdn.test"));
  assert.equal(await allows("203.0.114.1", "2600::1", "64:ff9b::cb00:7201"), true);
  for (const address of [
    "10.0.0.1",
    "172.16.0.1",
    "100.64.0.1",
    "::",
    "fd00::1",
    "::ffff:10.0.0.1",
    "2002:a00:1::",
    "junk",
  ]) {
    assert.equal(await allows("203.0.114.1", address), false, address);
  }
});

test("the driver prints a request or the failures for each line", () => {
  const line = (input) => `{"table":${tableText.replaceAll("\n", "")},"ref":"Bodies.Json","input":${input}}\n`;
  const driver = fileURLToPath(new URL("driver.mjs", import.meta.url));
  const printed = execFileSync(process.execPath, [driver], {
    input: line('{"body":[9007199254740993,1.0]}') + line('{"x":1}'),
  });
  const [request, refusal] = String(printed).trim().split("\n").map(JSON.parse);
  assert.deepEqual([request.url, request.body], ["http://127.0.0.1:1/json", "[9007199254740993,1.0]"]);
  assert.deepEqual(refusal, { failures: [{ path: "$.x", code: "additionalProperties" }] });
});

test("an observer that throws leaves no body open", async () => {
  let cancelled = false;
  const cancel = () => {
    cancelled = true;
  };
  const onResponse = () => {
    throw new Error("the observer's own");
  };
  const fetch = async () => new Response(new ReadableStream({ cancel }));
  const client = tangram.clientFor(tangram.parseTable(tableText), { baseUrl: "http://127.0.0.1:1", fetch, onResponse });
  await assert.rejects(client.call("Orders.Get", { id: "o1" }), /observer's own/);
  assert.ok(cancelled);
});

test("middleware and a custom fetch are told the call, its attempt and why each request is sent", async () => {
  const answers = [
    Response.json({ access_token: "t1" }),
    new Response(null, { status: 503 }),
    new Response(null, { status: 302, headers: { location: "/v1/orders/o2" } }),
    Response.json({}),
  ];
  const [outer, inner] = [[], []];
  const told = ({ call }) => `${call.action} ${call.path} ${call.attempt} ${call.purpose}`;
  const client = shop({
    auth: tangram.oauth({ clientId: "app", clientSecret: "s3cret", tokenUrl: "https://id.shop.test/token" }),
    middleware: (url, init, next) => outer.push(told(init)) && next(url, { headers: init.headers }),
    fetch: async (_, init) => inner.push(told(init)) && answers.shift(),
    retries: 1,
    backoff: { first: 1, longest: 1 },
  });
  await client.call("Orders.Get", { id: "o1" });
  const wanted = ["1 token", "1 call", "2 call", "2 redirect"].map((each) => `Orders.Get /orders/{id} ${each}`);
  assert.deepEqual([outer, inner], [wanted, wanted]);
});
