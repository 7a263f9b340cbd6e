// Runs the vectors that every runtime shares. runtime/conformance/README.md describes them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { Fake, parseExactly, parseJSON, signers, steps, tangram, writeJSON } from "./runtime.mjs";

const folder = fileURLToPath(new URL("../../conformance", import.meta.url));
const own = ["", "production", "connectors"].flatMap((part) =>
  readdirSync(join(folder, part))
    .filter((name) => name.endsWith(".json"))
    .map((name) => join(part, name)),
);
const extra = process.env.TANGRAM_EXTRA_VECTORS?.split(delimiter).filter(Boolean) ?? [];
const needsFile = process.env.TANGRAM_FEATURE_NEEDS;
const needs = needsFile && JSON.parse(readFileSync(needsFile, "utf8"));
assert.ok(own.length > 0, "no vectors");

for (const path of [...own.map((name) => join(folder, name)), ...extra]) {
  test(basename(path), async (t) => {
    const text = readFileSync(path, "utf8");
    // The exact form keeps the order of members and the spelling of numbers.
    const [file, exact] = [parseJSON(text), parseExactly(text)];
    const { about: _, table, options, calls = [], schemas = [], hashes = [], webhooks = [], ...unknown } = file;
    assert.deepEqual(unknown, {});
    const tablePath = table && join(dirname(path), table);
    const source = table && { text: readFileSync(tablePath, "utf8"), needs: needs?.tables?.[tablePath] };
    for (const [i, v] of calls.entries()) {
      await t.test(v.name, async () => {
        for (const trickle of v.items ? [false, true] : [false])
          await runCall(v, exact.get("calls")[i], source, options, trickle);
      });
    }
    for (const v of webhooks) await t.test(v.name, () => runWebhook(v));
    for (const [i, v] of schemas.entries()) await t.test(v.name, () => runSchema(v, exact.get("schemas")[i]));
    for (const v of hashes) await t.test(v.name, () => runHash(v));
    const count = calls.length + webhooks.length + hashes.length + schemas.flatMap((v) => v.tests).length;
    assert.ok(count > 0, "the file has no vectors");
    t.diagnostic(`${basename(path)}: ${count} vectors`);
  });
}

/**
 * With the generator's needs, a binding has only the steps and parts that its small bundle would: those of
 * its schemas' keywords, and those listed for it. Without such a list it keeps all that no keyword stands for.
 */
function tableOf(text, listed) {
  const table = tangram.parseTable(text, signers);
  if (!needs) return table;
  const { bindings, schemas = {} } = JSON.parse(text);
  const whole = table.entry.bind(table);
  table.entry = (key) => {
    const entry = whole(key);
    const pieces = new Set([JSON.stringify(bindings[key])]);
    for (const piece of pieces) {
      for (const [, name] of piece.matchAll(/"\$ref":(".*?")/g))
        pieces.add(JSON.stringify(schemas[JSON.parse(name)] ?? {}));
    }
    const own = listed?.[key] ?? Object.keys(steps).filter((name) => !needs.keywords[name]);
    for (const name of [...own, ...Object.keys(needs.keywords)]) {
      assert.ok(name in steps || name.includes("/"), `no step ${name}`);
    }
    const written = (keyword) => (keyword === "required" ? '"required":[' : `"${keyword}":`);
    const isNamed = (name) =>
      needs.keywords[name]?.some((k) => [...pieces].some((piece) => piece.includes(written(k))));
    for (const name of Object.keys(steps)) {
      if (!own.includes(name) && !isNamed(name)) delete entry.steps[name];
    }
    if (listed) entry.parts = entry.parts.filter(({ name }) => own.includes(name));
    return entry;
  };
  return table;
}

async function runCall(vector, exact, source, shared = {}, trickle) {
  const { name: _, ref, input, inputText, api, options = {}, responses = [], requests = [], ...rest } = vector;
  const { callOptions, wait, ...outcomes } = rest;
  const { result, error, audit, items, take, more, preview, curl, audits, confirmations, request, raw, ...unknown } =
    outcomes;
  assert.deepEqual(unknown, {});
  const table = parseExactly(source.text);
  for (const [key, value] of api ? exact.get("api") : []) table.get("api").set(key, value);
  const isDeclared = !api && !options.headers?.["Content-Type"]?.includes("charset"); // so the generator can know
  const [sent, yielded, seen] = [[], [], { lines: [], asked: 0 }];
  const fetch = async (url, init) => play(responses[sent.push({ url, ...init }) - 1], trickle);
  const policy = shared.policy || options.policy ? { ...shared.policy, ...options.policy } : undefined;
  const outcome = await settle(async () => {
    const { files, ...given } = { ...shared, ...options, policy };
    const { credentials: secrets, ...derived } = callOptions ?? {};
    const lean = tableOf(writeJSON(table), isDeclared ? source.needs : undefined);
    const client = tangram.clientFor(lean, { ...convert(given, seen), fetch }).with({ ...derived, secrets });
    const text = input === undefined ? inputText : writeJSON(exact.get("input"));
    if (request) return sendRequest(client, { ...request, body: exact.get("request").get("body") }, preview);
    if (wait) return client.callAndWait(ref, text);
    if (raw) return readRaw(await tangram.rawResponse((own) => client.call(ref, text, own)));
    if (preview !== undefined) return client.dryRun(ref, text);
    if (take) return client.collect(ref, text, take);
    if (files && !isLines(table, ref, input)) return client.call(ref, withFiles(exact.get("input"), files));
    if (!items) return client.call(ref, text);
    for await (const item of client.iterate(ref, text)) yielded.push(item);
  });
  checkError(outcome.error, error);
  assert.equal(sent.length, requests.length, "requests sent");
  const keys = [];
  for (const [i, want] of requests.entries()) await checkRequest(sent[i], want, keys);
  const got = outcome.error ? outcome.error.result : take ? outcome.result.items : outcome.result;
  if (result !== undefined)
    assert.deepEqual(got instanceof Uint8Array ? Buffer.from(got).toString("base64") : got, result);
  if (items) assert.deepEqual(take ? got : yielded, items);
  if (take && !error) assert.equal(outcome.result.more, Boolean(more));
  if (preview) assert.deepEqual(got, preview);
  if (curl) assert.equal(tangram.curl(got), curl);
  if (audit) assert.deepEqual(seen.lines, audit);
  assert.deepEqual([seen.lines.length, seen.asked], [audits ?? seen.lines.length, confirmations ?? seen.asked]);
}

async function sendRequest(client, request, preview) {
  if (preview === undefined) return client.request(request);
  const previews = [];
  await assert.rejects(client.request(request, { dryRun: tangram.previewTo((p) => previews.push(p)) }), {
    code: "dry_run",
  });
  return previews[0];
}

/** A line's property "file" names no file. */
function isLines(table, ref, input) {
  return Array.isArray(input.body) && table.get("bindings").get(ref).get("body").get("lines");
}

/** Puts a File in the place of each {"file": NAME} that names one. */
function withFiles(value, files) {
  if (Array.isArray(value)) return value.map((item) => withFiles(item, files));
  if (!(value instanceof Map)) return value;
  const name = value.get("file");
  if (Object.hasOwn(files, name)) return new File([files[name]], name, { type: value.get("contentType") });
  return new Map([...value].map(([key, item]) => [key, withFiles(item, files)]));
}

async function readRaw(response) {
  return { status: response.status, body: await response.text() };
}

async function runWebhook({ scheme, secrets, headers, body, now, seen = [], id, code }) {
  const asked = [];
  const isSeen = (given) => asked.push(given) && seen.includes(given);
  const verifier = new tangram.WebhookVerifier({ scheme, secrets, now: () => now * 1000, seen: isSeen });
  const { result, error } = await settle(() => verifier.verify(headers ?? {}, body ?? ""));
  assert.deepEqual([result ?? asked[0], error && (error.code ?? error)], [id, code]);
}

function settle(call) {
  return call().then(
    (result) => ({ result }),
    (error) => ({ error }),
  );
}

/** An option that is not converted here goes through under its own name, and the runtime refuses one that it lacks. */
function convert({ credentials, basic, principal, withoutPrivateRedirects, policy, oauth, ...others }, seen) {
  const { waitTimeoutMs: waitTimeout, pollIntervalMs: pollInterval, ...same } = others;
  const confirm = () => ++seen.asked && policy.confirm;
  const record = (event) =>
    seen.lines.push(JSON.stringify(event).replace(/\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}\+00:00/, "TIME"));
  return {
    retries: 0,
    backoff: { first: 1, longest: 1 },
    ...same,
    waitTimeout,
    pollInterval,
    auth: oauth && tangram.oauth(oauth),
    secrets: credentials,
    basicAuth: basic && { user: basic[0], password: basic[1] },
    policy: policy && {
      ...policy,
      confirm: policy.confirm === undefined ? undefined : confirm,
      hide: policy.hide && tangram.hide(policy.hide),
      rules: policy.rules && tangram.rules(policy.rules),
    },
    allowRedirect: withoutPrivateRedirects ? tangram.publicOnly(async () => []) : undefined,
    audit: tangram.auditTo(record, principal && { id: principal[0], kind: principal[1] }),
  };
}

/** Stands in for fetch, which unpacks a body by itself. */
function play(
  { status, headers = {}, body = "", repeat = 1, suffix = "", base64 = "", fault } = { status: 204 },
  trickle = false,
) {
  const broken = (code) => new TypeError("fetch failed", { cause: Object.assign(new Error(code), { code }) });
  if (fault === "refused" || fault === "reset") throw broken(fault === "reset" ? "ECONNRESET" : "ECONNREFUSED");
  const bytes = Buffer.concat([Buffer.from(body.repeat(repeat) + suffix), Buffer.from(base64, "base64")]);
  const content = headers["Content-Encoding"] === "gzip" ? gunzipSync(bytes) : bytes;
  const chunks = trickle ? [...content].map((byte) => Uint8Array.of(byte)) : [new Uint8Array(content)];
  const pull = (stream) => {
    if (chunks.length > 0) stream.enqueue(chunks.shift());
    else if (fault === "cut") stream.error(broken("UND_ERR_SOCKET"));
    else stream.close();
  };
  const stream = content.length > 0 || fault ? new ReadableStream({ pull }, { highWaterMark: 0 }) : null;
  return new Response(stream, { status, headers });
}

async function checkRequest(got, { url, method, headers = {}, body, base64, ...unknown }, keys) {
  assert.deepEqual(unknown, {});
  assert.equal(new URL(got.url).href, new URL(url).href); // as fetch sends it
  if (method) assert.equal(got.method, method);
  const sent = new Headers(got.headers);
  for (const [name, value] of [...sent]) {
    if (!/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(value)) continue;
    if (!keys.includes(value)) keys.push(value);
    sent.set(name, `KEY${keys.indexOf(value) + 1}`);
  }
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
  if (base64) assert.equal(Buffer.from(await new Blob([got.body]).arrayBuffer()).toString("base64"), base64);
}

function checkError(got, want) {
  if (!want || !(got instanceof tangram.TangramError)) assert.ifError(got);
  if (!want) return;
  const { code, status, failures, mentions = [], omits = [], kind, mayHaveHappened = false, ...unknown } = want;
  assert.deepEqual(unknown, {});
  assert.equal(got?.code, code, got?.message);
  if (kind) assert.deepEqual([got.name.toLowerCase(), got.mayHaveHappened], [`${kind}error`, mayHaveHappened]);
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
  return tangram.clientFor(tableOf(table), { ...options, transport: new Fake().reply("*", 204) });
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
