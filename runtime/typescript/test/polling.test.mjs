// What no vector can say about a wait: how it is cancelled, and that a gateway refuses one before it starts.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { tangram } from "./runtime.mjs";

const jobs = tangram.parseTable(readFileSync(new URL("../../conformance/tables/jobs.json", import.meta.url), "utf8"));

test("an aborted wait sends no more, and says where to look", async () => {
  const [controller, sent] = [new AbortController(), []];
  const fetch = async (url) => sent.push(url) && new Response(null, { status: 202, headers: { location: "/t/1" } });
  const audit = tangram.auditTo(() => void setTimeout(() => controller.abort("enough")));
  const client = tangram.clientFor(jobs, { fetch, audit, policy: tangram.allowAll(), pollInterval: 3_600_000 });
  await assert.rejects(client.callAndWait("createImport", {}, { signal: controller.signal }), {
    name: "TransportError",
    cause: "enough",
    message: /look at https:\/\/api.jobs.test\/t\/1$/,
  });
  assert.equal(sent.length, 1);
});

test("a gateway refuses a wait before the start", async () => {
  const client = tangram.clientFor(jobs, {
    fetch: assert.fail,
    transport: tangram.gateway({ address: "https://gateway.test", token: "token" }),
  });
  await assert.rejects(client.callAndWait("createImport"), /not started: a gateway does not poll/);
});
