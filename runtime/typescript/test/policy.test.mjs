// What the vectors cannot show: a core that has no table, and a gateway's client.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { invoke, newCore, steps, tangram } from "./runtime.mjs";

const text = readFileSync(new URL("../../conformance/tables/notes.json", import.meta.url), "utf8");
const { api, bindings } = JSON.parse(text);

function getNote(id, options) {
  const own = bindings["Notes.Get"];
  const outlines = own.overlaps.map((key) => JSON.stringify(bindings[key]));
  const piece = () => ({ key: "Notes.Get", json: JSON.stringify(own), outlines, ...steps });
  const fetch = async () => new Response(null, { status: 204 });
  return invoke(newCore("1", JSON.stringify(api), { fetch, ...options }), piece, { id });
}

test("a core without a table knows a function's overlaps", async () => {
  const policy = { deny: ["Notes.Export", "Notes.Keys"] };
  await getNote("7", { policy });
  await getNote("a/b", {});
  await assert.rejects(getNote("export", { policy }), { code: "policy_denied", message: /Notes\.Export/ });
  await assert.rejects(getNote("reset", {}), { code: "policy_denied", message: /Notes\.Reset/ });
  await assert.rejects(getNote("7/keys", { policy }), { code: "invalid_arguments", message: /option table/ });
  await assert.rejects(getNote("7/keys", { policy, table: tangram.parseTable(text) }), { code: "policy_denied" });
});

test("a gateway's client takes no credential", () => {
  const transport = tangram.gateway({ address: "127.0.0.1:1", token: "t" });
  for (const credential of [{ token: "mine" }, { headers: { Authorization: "mine" } }]) {
    tangram.clientFor(tangram.parseTable(text), credential).with({ transport });
    assert.throws(
      () => tangram.clientFor(tangram.parseTable(text), { transport }).with(credential),
      /its own credentials/,
    );
  }
});

test("a gateway is told its client's pins, for the redirects and links that it follows", async () => {
  const sent = [];
  const fetch = async (_, { body }) => {
    sent.push(JSON.parse(body).pins);
    return new Response(null, { status: 204, headers: { "Tangram-Upstream": "1" } });
  };
  const transport = tangram.gateway({ address: "gateway.test:443", token: "t" });
  const client = tangram.clientFor(tangram.parseTable(text), { transport, fetch });
  await client.call("Notes.Get", { id: "7" });
  await client.with({ policy: { pin: { id: "7" }, unpinned: ["Notes.Export"] } }).call("Notes.Get", {});
  assert.deepEqual(sent, [undefined, [{ pin: { id: "7" }, unpinned: ["Notes.Export"] }]]);
});
