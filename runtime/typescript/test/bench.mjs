// Compares the CPU time of a typed call with that of hand-written fetch. The server is another process.
import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { addSecurity, invoke, newCore } from "./runtime.mjs";

const order = (id) => ({
  id,
  status: "open",
  note: "Leave the parcel with the neighbour at number 12, please.",
  created: "2026-01-02T03:04:05Z",
  payment: { type: "card", last4: "4242" },
  lines: [1, 2, 3].map((n) => ({ sku: `sku-${n}`, quantity: n, price: 19.99 })),
});

function serve() {
  const bodies = {
    "/orders/one": JSON.stringify(order(1)),
    "/orders/page": JSON.stringify(Array.from({ length: 100 }, (_, i) => order(i))),
  };
  const server = createServer(({ url }, response) =>
    response.setHeader("content-type", "application/json").end(bodies[url]),
  );
  server.listen(0, "127.0.0.1", () => process.send(server.address().port));
  process.on("disconnect", () => process.exit());
}

const api = { name: "shop", package: "shop", schemes: [{ name: "token", kind: "bearer", token: true }] };
const entry = {
  id: "shop#Orders.Get",
  ref: "Orders.Get",
  method: "GET",
  path: "/orders/{id}",
  effect: "Stateless",
  inputs: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
  accept: "application/json",
  result: "json",
  security: [[{ scheme: "token", in: "header", wire: "Authorization", prefix: "Bearer " }]],
};
const part = () => ({ key: entry.ref, json: JSON.stringify(entry), addSecurity });

async function microseconds(call, count = 200) {
  const start = process.cpuUsage();
  for (let i = 0; i < count; i++) await call();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / count;
}

async function compare(baseUrl, id) {
  const core = newCore("1", JSON.stringify(api), { baseUrl, token: "t0ken" });
  const byHand = async (signal) => {
    const headers = { accept: "application/json", authorization: "Bearer t0ken" };
    const response = await fetch(`${baseUrl}/orders/${encodeURIComponent(id)}`, { headers, signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.json();
  };
  const ways = [() => invoke(core, part, { id }), () => byHand(), () => byHand(AbortSignal.timeout(60_000))];
  const totals = ways.map(() => 0);
  const [warmUp, rounds] = [10, 20];
  for (let round = -warmUp; round < rounds; round++) {
    for (const [i, way] of ways.entries()) totals[i] += ((await microseconds(way)) * Number(round >= 0)) / rounds;
  }
  const [typed, bare, timed] = totals;
  console.log(
    `${id}: ${typed.toFixed(0)} µs, ${(typed / bare).toFixed(2)} times fetch, ${(typed / timed).toFixed(2)} times fetch with a timeout`,
  );
}

if (process.send) {
  serve();
} else {
  const server = fork(new URL(import.meta.url));
  const [port] = await once(server, "message");
  for (const id of ["one", "page"]) await compare(`http://127.0.0.1:${port}`, id);
  server.disconnect();
}
