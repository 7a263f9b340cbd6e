// A driver for bench/calls.go: node calls.mjs URL WAY JOB
import { createInterface } from "node:readline";
import { createClient, permit } from "./dist/index.js";

const [baseUrl, way, job] = process.argv.slice(2);

function generated() {
  const { orders } = createClient({ baseUrl, token: "t0ken", policy: permit("Orders.Delete") });
  return { object: () => orders.get({ id: "o1" }), page: () => orders.list({ status: "open", limit: 100 }) };
}

function byHand(timeout) {
  const get = async (path) => {
    const headers = { accept: "application/json", authorization: "Bearer t0ken" };
    const response = await fetch(baseUrl + path, { headers, signal: timeout && AbortSignal.timeout(timeout) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return response.json();
  };
  return {
    object: () => get(`/orders/${encodeURIComponent("o1")}`),
    page: () => get(`/orders?${new URLSearchParams({ status: "open", limit: 100 })}`),
  };
}

const call = { generated, "by hand": byHand, "by hand with a timeout": () => byHand(60_000) }[way]()[job];
for await (const count of createInterface({ input: process.stdin })) {
  let result;
  for (let i = Number(count); i > 0; i--) result = await call();
  console.log([result].flat().filter((order) => order.payment.last4 === "4242").length);
}
