// What the real fetch and nodeFetch make of broken answers, on loopback.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { brotliCompressSync, createGzip, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import { newClient, node, tangram } from "./runtime.mjs";

const tableOf = (name) =>
  tangram.parseTable(readFileSync(new URL(`../../conformance/tables/${name}.json`, import.meta.url), "utf8"));
const fetches = { fetch: undefined, nodeFetch: node.nodeFetch() };

async function serve(t, table, handler, options) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  return newClient(tableOf(table), '{"files":{"archive":"Files.Archive"}}', { baseUrl, retries: 0, ...options });
}

const content = Array.from({ length: 20_000 }, (_, i) => `line ${i}\n`).join("");
const packings = [
  ["gzip", gzipSync(content)],
  ["gzip", Buffer.concat([gzipSync(content.slice(0, 9)), gzipSync(content.slice(9))])],
  ["deflate", deflateSync(content)],
  ["deflate", deflateRawSync(content)],
  ["br", brotliCompressSync(content)],
];

for (const [name, fetch] of Object.entries(fetches)) {
  test(`${name}: a compressed body that stops short is an error, though its HTTP is whole`, async (t) => {
    let [coding, body] = [];
    const answer = (_, response) =>
      response.writeHead(200, { "content-type": "text/plain", "Content-Encoding": coding }).end(body);
    const client = await serve(t, "shop", answer, { fetch });
    for (const [packing, whole] of packings) {
      [coding, body] = [packing, whole];
      const onResponse = ({ headers }) => assert.equal(headers.get("content-encoding"), packing);
      assert.equal(await client.call("Files.Readme", {}, { onResponse }), content);
      assert.equal(await text(await client.files.archive()), content);
      for (const end of [1, whole.length >> 1, whole.length - 2]) {
        body = whole.subarray(0, end);
        await assert.rejects(client.call("Files.Readme"), tangram.TransportError, `${packing} up to ${end}`);
        await assert.rejects(text(await client.files.archive()), tangram.TransportError);
      }
      body = "";
      assert.equal(await client.call("Files.Readme"), null);
    }
  });

  test(`${name}: a compressed stream gives each item as it comes, and leaving it closes it`, async (t) => {
    let closed;
    const answer = (_, response) => {
      closed = once(response, "close");
      const zip = createGzip();
      zip.pipe(response.writeHead(200, { "content-encoding": "gzip" }));
      zip.write("1\n");
      zip.flush();
    };
    const client = await serve(t, "feed", answer, { fetch });
    assert.deepEqual((await client.collect("Streams.Lines", {}, 1)).items, [1]);
    await closed;
  });

  test(`${name}: a connection that has gone silent fails one call, and is not used again`, async (t) => {
    let first;
    const answer = ({ socket, headers }, response) => {
      if (headers["x-stall"]) first = socket;
      if (socket !== first) response.setHeader("content-type", "text/plain").end("ok");
    };
    const client = await serve(t, "shop", answer, { fetch });
    await client.call("Files.Readme");
    await assert.rejects(client.call("Files.Readme", {}, { timeout: 200, headers: { "x-stall": "1" } }), /timed out/);
    for (let i = 0; i < 5; i++) assert.equal(await client.call("Files.Readme"), "ok");
  });
}
