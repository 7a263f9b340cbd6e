import { allowAll, createClient } from "./api/index.js";
import { each, given, job, photo } from "./report.js";

const [baseUrl, name, password] = process.argv.slice(2);
const anonymous = createClient({ baseUrl, policy: allowAll() });
const { token } = await anonymous.auth.authenticate({ name, password });
const { kv, watch, maintenance } = anonymous.with({ token });

async function listFrom(from: string): Promise<string[]> {
  const page = await kv.range({ key: btoa(from), range_end: btoa("seed0"), limit: "10" });
  const keys = given(page.kvs).map((pair) => given(pair.key));
  return page.more ? [...keys, ...(await listFrom(`${atob(given(keys.at(-1)))}\0`))] : keys;
}

await job("create", async () => {
  const value = btoa(String.fromCharCode(...new Uint8Array(await photo.arrayBuffer())));
  return (await kv.put({ key: btoa("typescript"), value, lease: "9007199254740993" })).header?.revision;
});
await job("edit", async () => {
  const [{ key, mod_revision }] = given((await kv.range({ key: btoa("edited") })).kvs);
  const { succeeded } = await kv.txn({
    compare: [{ key, target: "MOD", mod_revision }],
    success: [{ request_put: { key, value: btoa("typescript") } }],
  });
  return succeeded;
});
await job("read", () => kv.range({ key: btoa("typescript") }));
await job("list by key", () => listFrom("seed/"));
await job("stream", async () => {
  const messages = [];
  const create_request = { key: btoa("seed/"), range_end: btoa("seed0"), start_revision: "1" };
  for await (const message of watch.watch({ create_request })) {
    if (messages.push(message) === 2) break;
  }
  return messages;
});
await job("download", () => each(maintenance.snapshot(), (part) => part.blob));
await job("fail", () => kv.put({ key: btoa("a"), lease: "404" }));
