// What the vectors, which are untyped and direct, cannot say: how a typed method fits an answer, and a gateway's way out.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { newClient, tangram } from "./runtime.mjs";

const table = tangram.parseTable(
  readFileSync(new URL("../../conformance/tables/answers.json", import.meta.url), "utf8"),
);
const names = ["Object", "String", "Number", "Any", "Text", "Form"];
const resources = JSON.stringify({ desk: Object.fromEntries(names.map((name) => [name, `Desk.${name}`])) });

function typed(name, label, body) {
  const fetch = async () => new Response(body, { headers: { "content-type": label } });
  return newClient(table, resources, { fetch }).desk[name]();
}

test("a typed method delivers what its type can hold", async () => {
  const bytes = Uint8Array.of(0x89, 0xff);
  for (const [name, label, body, want] of [
    ["Object", "text/html", '{"a":1}', { a: 1 }],
    ["Number", "text/plain", "17\n", 17],
    ["String", "application/json", "See you", "See you"],
    ["String", "application/json", '"a"', "a"],
    ["String", "application/json", '{"a": 1}', '{"a": 1}'],
    ["String", "text/plain", "1.50", "1.50"],
    ["String", "image/png", bytes, "if8="],
    ["Any", "text/plain", '{"a":1}', { a: 1 }],
    ["Any", "text/csv", "a,b\n", "a,b\n"],
    ["Any", "application/pdf", bytes, bytes],
    ["Any", "application/json", "", null],
    ["Text", "application/json", '"a"', "a"],
    ["Text", "application/json", '"a', '"a'],
    ["Text", "text/plain", "", ""],
    ["Form", "application/x-www-form-urlencoded", "code=007&days=3", { code: "007", days: 3 }],
  ]) {
    assert.deepEqual(await typed(name, label, body), want, `${name} from ${label}`);
  }
});

test("what the type cannot hold is a DecodeError with the body", async () => {
  for (const name of ["Object", "Number", "Form"]) {
    await assert.rejects(typed(name, "text/plain", "try later"), { name: "DecodeError", body: "try later" });
  }
  await assert.rejects(typed("Object", "text/csv", "a,b"), { message: /succeeded.*rawResponse/ });
});

test("a gateway is sent a raw request as such, and no action with extras", async () => {
  const sent = [];
  const fetch = async (url, { body }) => {
    sent.push([url, JSON.parse(body)]);
    return Response.json(7, { headers: { "tangram-upstream": "true" } });
  };
  const client = tangram.clientFor(table, {
    fetch,
    transport: tangram.gateway({ address: "127.0.0.1:1", token: "t" }),
  });
  const request = { method: "POST", path: "/a%20b?x=1", body: { n: 1 } };
  assert.equal(await client.request(request, { extraQuery: { y: [2, 3] }, extraBody: { m: 2 } }), 7);
  for (const options of [{ validate: false }, { extraQuery: { y: 1 } }]) {
    await assert.rejects(client.call("Desk.Any", {}, options), { code: "policy_denied" });
  }
  await assert.rejects(client.request({ ...request, body: new Blob(["x"]) }), { code: "invalid_input" });
  const query = { x: ["1"], y: ["2", "3"] };
  const want = {
    method: "POST",
    path: "/a b",
    query,
    body: '{"n":1,"m":2}',
    contentType: "application/json",
    raw: true,
  };
  assert.deepEqual(sent, [["http://127.0.0.1:1/v1/request", want]]);
});
