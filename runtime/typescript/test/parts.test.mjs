// The seams, with parts that the runtime does not have.
import assert from "node:assert/strict";
import { test } from "node:test";
import { tangram } from "./runtime.mjs";

const table = JSON.stringify({
  format: "1",
  api: {
    name: "signed",
    server: { url: "https://api.test" },
    schemes: [{ name: "key", kind: "key", token: true, signer: "stamp" }],
  },
  index: { List: ["List"] },
  bindings: {
    List: {
      id: "List",
      ref: "List",
      method: "GET",
      path: "/items",
      effect: "Stateless",
      inputs: [{ name: "below", in: "query" }],
      redirects: [302],
      paging: { kind: "countdown", input: ["below"] },
      security: [[{ scheme: "key", in: "header", wire: "X-Key" }]],
    },
  },
});

const stamp = {
  name: "signer/stamp",
  async sign({ url, headers }, secret) {
    headers.set("x-stamp", `${secret} ${new URL(url).pathname}`);
  },
};

const countdown = {
  name: "pager/countdown",
  next: (_, { items }) => [items.at(-1) > 1 ? items.at(-1) : undefined, "cursor"],
};

/** Returns a client that gives these answers in turn, and the URL, stamp and key of each request. */
function clientWith(parts, ...answers) {
  const sent = [];
  const fetch = async (url, init) => {
    const headers = new Headers(init.headers);
    sent.push([url, headers.get("x-stamp"), headers.get("x-key")]);
    return answers.shift();
  };
  const options = { token: "s3cret", fetch, backoff: { first: 1, longest: 1 } };
  return [tangram.clientFor(tangram.parseTable(table, parts), options), sent];
}

test("a signer signs each request to the API's origin, and its secret is not sent", async () => {
  const redirect = (location) => new Response(null, { status: 302, headers: { location } });
  const busy = new Response(null, { status: 503 });
  const answers = [busy, redirect("/moved"), redirect("https://cdn.test/items"), Response.json([])];
  const [client, sent] = clientWith([stamp], ...answers);
  await client.call("List");
  assert.deepEqual(sent, [
    ["https://api.test/items", "s3cret /items", null],
    ["https://api.test/items", "s3cret /items", null],
    ["https://api.test/moved", "s3cret /moved", null],
    ["https://cdn.test/items", null, null],
  ]);
  assert.equal((await client.dryRun("List")).headers["X-Stamp"], "[redacted] /items");
});

test("a pager leads to the next page", async () => {
  const [client, sent] = clientWith([stamp, countdown], Response.json([3, 2]), Response.json([1]));
  assert.deepEqual(await client.collect("List", {}, 10), { items: [3, 2, 1], more: false });
  assert.equal(sent[1][0], "https://api.test/items?below=2");
});

test("a call that lacks a part names it, and sends nothing", async () => {
  const [client, sent] = clientWith([]);
  await assert.rejects(client.call("List"), { code: "unsupported_requirement", message: /signer\/stamp/ });
  await assert.rejects(client.collect("List", {}, 1), { code: "unsupported_requirement", message: /pager\/countdown/ });
  assert.deepEqual(sent, []);
});
