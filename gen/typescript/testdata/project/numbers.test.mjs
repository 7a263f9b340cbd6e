import assert from "node:assert/strict";
import { test } from "node:test";
import * as accounts from "./dist/ledger/accounts.js";
import * as ledger from "./dist/ledger/index.js";
import { count, remove, sendBack, sendExactly } from "./dist/numbers.js";

function answering(text, type = "application/json") {
  const sent = [];
  const fetch = async (_, { method, body }) => {
    if (method === "GET") return new Response(text, { headers: { "content-type": type } });
    sent.push(body);
    return new Response(null, { status: 204 });
  };
  const options = { baseUrl: "https://ledger.test", fetch, policy: ledger.allowAll() };
  return { client: ledger.createClient(options), core: ledger.createCore(options), sent };
}

async function all(items) {
  const list = [];
  for await (const item of items) list.push(item);
  return list;
}

test("a 64-bit integer in quotes is an integer in typed results, pages and streams, and a string stays one", async () => {
  const account = (count) => ({
    id: count("9007199254740993"),
    code: "12",
    parent: { id: count("-7"), parent: null },
    totals: { a: [count("0"), 5, "many"] },
    key: "3",
    owners: [
      { kind: "user", ref: count("4") },
      { kind: "team", ref: "4" },
    ],
  });
  const [quoted, want] = [account(String), account((text) => (text.length > 15 ? BigInt(text) : Number(text)))];
  const one = answering(JSON.stringify(quoted));
  assert.deepEqual(await one.client.accounts.get({ id: 1 }), want);
  assert.deepEqual(await accounts.get(one.core, { id: 1 }), want);
  assert.deepEqual(await one.client.call("Accounts.Get", { id: 1 }), quoted);
  assert.deepEqual(await all(one.client.accounts.watch()), [want]);
  assert.deepEqual(await all(accounts.watch(one.core)), [want]);
  const page = answering(JSON.stringify({ items: [quoted] }));
  assert.deepEqual(await all(page.client.accounts.listAll()), [want]);
  assert.deepEqual(await all(accounts.listAll(page.core)), [want]);
});

test("a number beyond 2^53 is refused as an integer, and none that comes in is rounded", async () => {
  const { client } = answering('{"id":9007199254740993.0}');
  await assert.rejects(client.accounts.get({ id: 2 ** 53 }), { code: "invalid_input", message: /id .*give a bigint/ });
  assert.deepEqual(await client.accounts.get({ id: 2n ** 53n }), { id: 9007199254740993n });
  await client.call("Accounts.Get", '{"id": 1e+21}');
});

test("a decimal that was read is sent back with every digit, unless it was changed", async () => {
  const members = '"balance":1234567890123456.789,"rates":[0.5,0.12345678901234567891]';
  const { client, sent } = answering(`{"id":1,${members},"state":"open"}`);
  const account = await client.accounts.get({ id: 1 });
  assert.deepEqual([typeof account.balance, ledger.digitsOf(account, "balance")], ["number", "1234567890123456.789"]);
  assert.equal(ledger.digitsOf(account.rates, 0), "0.5");
  await sendBack(client);
  await client.accounts.update({ ...account, balance: 2, rates: undefined, state: undefined });
  await sendExactly(client);
  assert.deepEqual(sent, [
    `{${members},"mass":6e+23,"state":"open"}`,
    '{"balance":2}',
    '{"balance":0.10000000000000000001}',
  ]);
  assert.throws(() => ledger.decimal("1,5"), { code: "invalid_arguments" });
});

test("a merge patch has null at any depth, in a type that results have too", async () => {
  const { client, sent } = answering("");
  await remove(client);
  assert.deepEqual(sent, [
    '{"id":1,"code":null,"parent":{"id":2,"code":null,"parent":{"id":3,"totals":{"old":null}}}}',
  ]);
});

test("a typed method gives the JSON or the document that comes, and a resource keeps the name request", async () => {
  assert.equal(await count(answering('{"count":3}').client), 3);
  assert.equal(await count(answering("count\n3\n", "text/csv").client), "count\n3\n");
  assert.deepEqual(await count(answering("PK", "application/zip").client), Uint8Array.of(80, 75));
  assert.deepEqual(await ledger.request(answering("[1]").client, { path: "/beta" }), [1]);
});

test("a string of digits is still a string's variant in a request", async () => {
  const { client, sent } = answering("");
  await client.accounts.patch({ path_id: 1, body_id: 1, key: "3" });
  assert.deepEqual(sent, ['{"id":1,"key":"3"}']);
});

test("a core's walk knows the signs of more items, as a client's does", async () => {
  const { client, core } = answering('{"items":[{"id":1}],"has_more":true}');
  for (const walk of [client.accounts.listAll(), accounts.listAll(core)])
    await assert.rejects(all(walk), ledger.DecodeError);
});
