import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { after, test } from "node:test";
import * as awkward from "./dist/awkward/index.js";
import * as mail from "./dist/mail/index.js";
import * as message from "./dist/mail/message.js";
import * as account from "./dist/shop/account.js";
import * as shop from "./dist/shop/index.js";
import * as logo from "./dist/shop/logo.js";
import * as orders from "./dist/shop/orders.js";
import { awkwardCalls, shopCalls } from "./dist/typed.js";

let received;
let answer;
const server = createServer(async (request, response) => {
  const { method, url, headers } = request;
  const boundary = headers["content-type"]?.split("boundary=")[1] ?? "BOUNDARY";
  const all = JSON.stringify({ line: `${method} ${url}`, headers, body: await text(request) });
  received = JSON.parse(all.replaceAll(boundary, "BOUNDARY"));
  response.writeHead(200, { "content-type": answer[0] }).end(answer[1]);
}).listen(0, "127.0.0.1");
await once(server, "listening");
after(() => server.close().closeAllConnections());
const options = { baseUrl: `http://127.0.0.1:${server.address().port}`, token: "t0ken", policy: shop.allowAll() };

async function sameRequest(ways) {
  const requests = [];
  answer = ["application/json", "{}"];
  for (const way of ways) {
    received = undefined;
    await way();
    requests.push(received);
  }
  for (const request of requests) assert.deepEqual(request, requests[0]);
  return requests[0];
}

const part = (head, content) => `--BOUNDARY\r\nContent-Disposition: form-data; ${head}\r\n\r\n${content}\r\n`;
const file = part('name="file"; filename="a.png"\r\nContent-Type: application/octet-stream', "PNG");
const expected = {
  list: ["GET /orders?status=open", ""],
  get: ["GET /orders/9007199254740993", ""],
  create: ["POST /orders", '{"payment":{"type":"invoice","days":30},"note":null}'],
  delete: ["DELETE /orders/1", ""],
  cookie: ["GET /me", "", "session=s"],
  upload: ["POST /logo", `${file}${part('name="label"', "a\nb")}--BOUNDARY--\r\n`],
};

for (const [name, ways] of Object.entries(shopCalls(options))) {
  test(`typed methods send what call sends: ${name}`, async () => {
    const { line, body, headers } = await sameRequest(ways);
    const [wantLine, wantBody, cookie] = expected[name];
    assert.deepEqual([line, body, headers.cookie, headers.authorization], [wantLine, wantBody, cookie, "Bearer t0ken"]);
  });
}

test("awkward names and text are sent as they are, in the document's order", async () => {
  const { line, body } = await sameRequest(awkwardCalls(options));
  assert.equal(line, "PUT /ports/p?sort=a%5Cb%E2%80%A8");
  assert.equal(body, '{"b":"x","1":9007199254740993,"__proto__":{"a":{}}}');
});

test("typed results are read as they are declared", async () => {
  const core = shop.createCore(options);
  answer = ["text/html", '{"id":9007199254740993,"new":null}'];
  assert.deepEqual(await orders.get(core, { id: 1 }), { id: 9007199254740993n, new: null });
  assert.equal(await orders.delete(core, { id: 1 }), undefined);
  assert.equal(await text(await logo.download(core)), answer[1]);
  answer = ["text/plain", "42"];
  assert.equal(await account.get(core, { session: "s" }), "42");
  assert.equal(await logo.upload(core, { file: new Uint8Array(1) }), "42");
  await assert.rejects(orders.get(core.with({ checkResponses: false }), { id: "1" }), shop.InputError);
  answer = ["text/html", "<html>"];
  await assert.rejects(orders.get(core, { id: 1 }), shop.DecodeError);
});

test("the small form checks responses and patterns only with the table", async () => {
  const { table } = await import("./dist/shop/table.js");
  answer = ["application/json", "{}"];
  assert.throws(() => shop.createCore({ checkResponses: true }), { code: "invalid_arguments" });
  await assert.rejects(
    orders.get(shop.createCore({ ...options, table, checkResponses: true }), { id: 1 }),
    shop.DecodeError,
  );
  assert.throws(() => shop.createCore({ table, policy: { deny: ["Orders.Delet"] } }), /did you mean "Orders.Delete"/);
});

test("the policy given at generation is the default, in both forms", async () => {
  const { baseUrl } = options;
  await shop.createClient({ baseUrl }).orders.delete({ id: 1 });
  await orders.delete(shop.createCore({ baseUrl }), { id: 1 });
  await assert.rejects(logo.upload(shop.createCore({ baseUrl }), { file: "x" }), shop.PolicyError);
});

test("with keeps the resources, and an action does not go with another API's core", async () => {
  await shop.createClient(options).with({ token: "other" }).orders.delete({ id: 1 });
  assert.equal(received.headers.authorization, "Bearer other");
  await assert.rejects(orders.get(awkward.createCore(options), { id: 1 }), { code: "invalid_arguments" });
});

test("a typed call goes around its document, and a core does once it has wayOut", async () => {
  answer = ["application/json", "{not json"];
  const around = { validate: false, extraQuery: { debug: [1, true], gone: null }, extraBody: { rush: 2n } };
  const [client, core] = [shop.createClient(options), shop.createCore({ ...options, wayOut: shop.wayOut })];
  const ways = [
    (raw) => client.with(around).orders.create({ note: 1 }, raw),
    (raw) => orders.create(core, { note: 1 }, { ...around, ...raw }),
  ];
  for (const way of ways) {
    const response = await shop.rawResponse(way);
    assert.deepEqual([response.status, await response.text()], [200, "{not json"]);
    assert.deepEqual([received.line, received.body], ["POST /orders?debug=1&debug=true", '{"note":1,"rush":2}']);
    assert.equal(received.headers["user-agent"], "tangram-typescript");
  }
  assert.throws(() => shop.createCore(around), /option wayOut/);
  await assert.rejects(
    shop.rawResponse((raw) => client.collect("Orders.List", {}, 1, raw)),
    { code: "invalid_arguments" },
  );
});

test("request takes the platform's forms", async () => {
  answer = ["text/plain", "done"];
  const client = shop.createClient(options);
  const form = new URLSearchParams("a=1&a=b c");
  assert.equal(await client.request({ method: "post", path: "/beta", query: form, body: form }), "done");
  assert.deepEqual([received.line, received.body], ["POST /beta?a=1&a=b%20c", "a=1&a=b+c"]);
  assert.equal(received.headers["content-type"], "application/x-www-form-urlencoded");
  const body = new FormData();
  body.append("file", new File(["PNG"], "a.png"));
  await client.request({ method: "PUT", path: "/beta", body });
  assert.equal(received.body, `${file}--BOUNDARY--\r\n`);
  await assert.rejects(client.request("/beta"), { code: "invalid_arguments" });
});

test("a connector's client has the connector and mail parts, in both forms", async () => {
  const input = { to: ["a@x.test"] };
  const { body, headers } = await sameRequest([
    () => mail.createClient(options).message.draft(input),
    () => message.draft(mail.createCore(options), input),
  ]);
  assert.match(Buffer.from(JSON.parse(body).message.raw, "base64url").toString(), /^To: a@x.test\r\n/);
  assert.equal(headers.authorization, "Bearer t0ken");
});
