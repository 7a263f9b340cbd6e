// Sends 1 GiB each way on loopback, and prints how far the client's memory rose. The server is another process.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, openAsBlob, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { newClient, tangram } from "./runtime.mjs";

const size = 2 ** 30;

function serve() {
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return pipeline(Array(size / 65536).fill(Buffer.alloc(65536)), response);
    let received = 0;
    for await (const chunk of request) received += chunk.length;
    response.setHeader("content-type", "application/json").end(String(received));
  });
  server.listen(0, "127.0.0.1", () => process.send(server.address().port));
  process.on("disconnect", () => process.exit());
}

async function measure(port, path) {
  const table = tangram.parseTable(
    readFileSync(new URL("../../conformance/tables/shop.json", import.meta.url), "utf8"),
  );
  const options = { baseUrl: `http://127.0.0.1:${port}`, policy: tangram.allowAll() };
  const client = newClient(table, '{"files":{"archive":"Files.Archive"}}', options);
  await client.call("Bodies.Binary", { body: new Blob(["warm"]) });
  await new Promise((resolve) => setTimeout(resolve, 2000)); // Node compiles its HTTP parser meanwhile
  const before = process.memoryUsage.rss();
  let peak = before;
  const watch = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 5);
  const report = (what) => console.log(`after the ${what}: ${((peak - before) / 1e6).toFixed(0)} MB more at most`);
  assert.equal(await client.call("Bodies.Binary", { body: await openAsBlob(path) }), size);
  report("upload");
  let received = 0;
  for await (const chunk of await client.files.archive()) received += chunk.length;
  assert.equal(received, size);
  report("download");
  clearInterval(watch);
}

if (process.send) {
  serve();
} else {
  const [server, folder] = [fork(new URL(import.meta.url)), mkdtempSync(join(tmpdir(), "files-"))];
  const path = join(folder, "sparse");
  writeFileSync(path, "");
  truncateSync(path, size);
  const [port] = await once(server, "message");
  await measure(port, path).finally(() => {
    rmSync(folder, { recursive: true });
    server.disconnect();
  });
}
