// What the vectors cannot say of hidden fields: typed results, and a download that arrives a byte at a time.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { newClient, tangram } from "./runtime.mjs";

const tableOf = (name) =>
  tangram.parseTable(readFileSync(new URL(`../../conformance/tables/${name}.json`, import.meta.url), "utf8"));
const resources = JSON.stringify({ people: { get: "People.Get" } });

function people(body) {
  const fetch = async () => new Response(body, { headers: { "content-type": "application/json" } });
  return newClient(tableOf("people"), resources, {
    fetch,
    policy: { hide: tangram.hide(["email", "age", "billing.address"]) },
  }).people;
}

test("a typed field that cannot hold the marker is null", async () => {
  const got = await people('{"email":"a","age":7,"billing":{"address":{}}}').get({ id: "1" });
  assert.deepEqual(got, { email: "[hidden]", age: null, billing: { address: null } });
});

test("a misspelt field is refused, with the nearest name", () => {
  const policy = { hide: tangram.hide(["stat"]) };
  assert.throws(() => newClient(tableOf("jobs"), "{}", { policy }), { code: "invalid_arguments", message: /state/ });
});

test("a download keeps every other byte, however it is cut", async () => {
  const around = (value) =>
    Buffer.concat([Buffer.from(`{"n":"é😀","\\u0065mail" : ${value},"x":"`), Buffer.of(0xff, 34, 125)]);
  const bytes = ReadableStream.from([...around('["é]"]')].map((byte) => Uint8Array.of(byte)));
  const raw = await tangram.rawResponse((options) => people(bytes).get({ id: "1" }, options));
  assert.deepEqual(Buffer.from(await raw.arrayBuffer()), around('"[hidden]"'));
});
