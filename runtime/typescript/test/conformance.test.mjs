// Runs the vectors that every runtime shares. runtime/conformance/README.md describes them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { Fake, parseExactly, parseJSON, tangram, writeJSON } from "./runtime.mjs";

const folder = fileURLToPath(new URL("../../conformance", import.meta.url));
const own = readdirSync(folder).filter((name) => name.endsWith(".json"));
const extra = process.env.TANGRAM_EXTRA_VECTORS?.split(delimiter).filter(Boolean) ?? [];
assert.ok(own.length > 0, "no vectors");

for (const path of [...own.map((name) => join(folder, name)), ...extra]) {
  test(basename(path), async (t) => {
    const text = readFileSync(path, "utf8");
    // The exact form keeps the order of members and the spelling of numbers.
    const [file, exact] = [parseJSON(text), parseExactly(text)];
    const { about: _, table, options, calls = [], schemas = [], hashes = [], ...unknown } = file;
    assert.deepEqual(unknown, {});
    const tableText = table && readFileSync(join(dirname(path), table), "utf8");
    for (const [i, v] of calls.entries())
      await t.test(v.name, () => runCall(v, exact.get("calls")[i], tableText, options));
    for (const [i, v] of schemas.entries()) await t.test(v.name, () => runSchema(v, exact.get("schemas")[i]));
    for (const v of hashes) await t.test(v.name, () => runHash(v));
    const count = calls.length + hashes.length + schemas.flatMap((v) => v.tests).length;
    assert.ok(count > 0, "the file has no vectors");
    t.diagnostic(`${basename(path)}: ${count} vectors`);
  });
}

async function runCall(vector, exact, tableText, shared) {
  const {
    name: _,
    ref,
    input,
    inputText,
    api,
    options,
    responses = [],
    requests = [],
    result,
    error,
    audit,
    ...unknown
  } = vector;
  assert.deepEqual(unknown, {});
  const table = parseExactly(tableText);
  for (const [key, value] of api ? exact.get("api") : []) table.get("api").set(key, value);
  const [sent, lines] = [[], []];
  const fetch = async (url, init) => play(responses[sent.push({ url, ...init }) - 1]);
  const outcome = await settle(async () => {
    const client = tangram.clientFor(tangram.parseTable(writeJSON(table)), {
      ...convert({ ...shared, ...options }, lines),
      fetch,
    });
    return client.call(ref, input === undefined ? inputText : writeJSON(exact.get("input")));
  });
  checkError(outcome.error, error);
  assert.equal(sent.length, requests.length, "requests sent");
  for (const [i, want] of requests.entries()) await checkRequest(sent[i], want);
  const got = outcome.error ? outcome.error.result : outcome.result;
  if (result !== undefined)
    assert.deepEqual(got instanceof Uint8Array ? Buffer.from(got).toString("base64") : got, result);
  if (audit) assert.deepEqual(lines, audit);
}

function settle(call) {
  return call().then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
}

/** An option that is not converted here goes through under its own name, and the runtime refuses one that it lacks. */
function convert({ credentials, basic, principal, withoutPrivateRedirects, policy, ...same }, lines) {
  const record = (event) => lines.push(JSON.stringify(event).replace(/\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00/, "TIME"));
  return {
    ...same,
    secrets: credentials,
    basicAuth: basic && { user: basic[0], password: basic[1] },
    policy: policy && { ...policy, confirm: policy.confirm === undefined ? undefined : () => policy.confirm },
    allowRedirect: withoutPrivateRedirects ? tangram.publicOnly(async () => []) : undefined,
    audit: tangram.auditTo(record, principal && { id: principal[0], kind: principal[1] }),
  };
}

/** Stands in for fetch, which unpacks a body by itself. */
function play({ status, headers = {}, body = "", repeat = 1, suffix = "", base64 = "" } = { status: 204 }) {
  const bytes = Buffer.concat([Buffer.from(body.repeat(repeat) + suffix), Buffer.from(base64, "base64")]);
  const content = headers["Content-Encoding"] === "gzip" ? gunzipSync(bytes) : bytes;
  return new Response(content.length > 0 ? content : null, { status, headers });
}

async function checkRequest(got, { url, method, headers = {}, body, ...unknown }) {
  assert.deepEqual(unknown, {});
  assert.equal(new URL(got.url).href, new URL(url).href); // as fetch sends it
  if (method) assert.equal(got.method, method);
  const sent = new Headers(got.headers);
  const boundary = sent.get("content-type")?.split("boundary=")[1];
  const fixed = (text) => (boundary ? text.replaceAll(boundary, "BOUNDARY") : text);
  for (const [name, value] of Object.entries(headers)) {
    assert.equal(
      sent.has(name) ? fixed(Buffer.from(sent.get(name), "latin1").toString()) : null,
      value,
      `the header ${name}`,
    );
  }
  if (body !== undefined) assert.equal(fixed(await new Blob([got.body ?? ""]).text()), body);
}

function checkError(got, want) {
  if (!want || !(got instanceof tangram.TangramError)) assert.ifError(got);
  if (!want) return;
  const { code, status, failures, mentions = [], omits = [], ...unknown } = want;
  assert.deepEqual(unknown, {});
  assert.equal(got?.code, code, got?.message);
  if (status) assert.equal(got.status, status);
  if (failures) assert.deepEqual(pairsOf(got), failures);
  for (const text of mentions) assert.ok(got.message.includes(text), `${got.message} should mention ${text}`);
  for (const text of omits) assert.ok(!got.message.includes(text), `${got.message} should omit ${text}`);
}

function pairsOf(error) {
  return (error?.failures ?? []).map(({ path, code }) => [path, code]);
}

/** Returns a client with one action, Check, whose whole body has the given schema. */
function bodyClient(schema, schemas, options) {
  const table = `{"format":"1","api":{},"index":{"Check":["Check"]},"schemas":${schemas},"bindings":{"Check":{
    "id":"Check","effect":"Stateless","inputs":[{"name":"body","in":"body"}],
    "body":{"encoding":"json","required":true,"schema":${schema}}}}}`;
  return tangram.clientFor(tangram.parseTable(table), { ...options, transport: new Fake().reply("*", 204) });
}

async function runSchema({ tests }, exact) {
  const client = bodyClient(writeJSON(exact.get("schema")), writeJSON(exact.get("schemas") ?? new Map()));
  for (const { text, valid, failures } of tests) {
    const { error } = await settle(() => client.call("Check", `{"body":${text}}`));
    assert.equal(error && (error.code ?? error), valid ? undefined : "invalid_input", text);
    const pairs = pairsOf(error).map(([path, code]) => [path.replace("$.body", () => "$"), code]);
    assert.equal(pairs.length === 0, valid, text);
    if (failures) assert.deepEqual(pairs, failures, text);
  }
}

async function runHash({ inputText, canonical, hash }) {
  const hashes = [];
  const client = bodyClient("true", "{}", { audit: tangram.auditTo((event) => hashes.push(event.arguments_hash)) });
  await settle(() => client.call("Check", inputText));
  assert.deepEqual(hashes, [hash], canonical);
}
