// Usage: node browser.mjs PLAYWRIGHT_CORE CHROMIUM. Serves ./dist and an API, and calls it from a page.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [playwright, executablePath] = process.argv.slice(2);
const server = createServer(async ({ url, headers }, response) => {
  const send = (type, body, more) => response.writeHead(200, { "content-type": type, ...more }).end(body);
  if (url === "/app/page") send("text/html", "<title>Shop</title>", { "set-cookie": "session=ada; Path=/; HttpOnly" });
  else if (url === "/api/me") response.writeHead(302, { location: "/api/moved" }).end();
  else if (url === "/api/moved") send("application/json", JSON.stringify(headers.cookie ?? "nobody"));
  else if (url.startsWith("/dist/")) send("text/javascript", await readFile(`.${url}`));
  else response.writeHead(404).end();
}).listen(0, "127.0.0.1");
await once(server, "listening");

const args = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
const browser = await createRequire(import.meta.url)(playwright).chromium.launch({ executablePath, args });
try {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/app/page`);
  const answers = await page.evaluate(async () => {
    const client = (await import("/dist/shop/index.js")).createClient();
    const missing = await client.orders.get({ id: 1 }).catch((error) => `${error.name} ${error.status}`);
    const keyed = await client.account.get({}, { headers: { "x-api-key": "k3y-k3y" } }).catch((error) => error.message);
    const bearer = await client.account.get({}, { token: "t0ken" });
    return [await client.account.get(), await client.account.get({}, { credentials: "omit" }), missing, bearer, keyed];
  });
  assert.match(answers.pop(), /redirect was not followed/);
  assert.deepEqual(answers, ["session=ada", "nobody", "APIError 404", "session=ada"]);
} finally {
  await browser.close();
  server.close().closeAllConnections();
}
