// A driver for bench/calls.go: node calls.mjs URL WAY JOB
import { createInterface } from "node:readline";
import { createClient, hide, permit, rules } from "./dist/index.js";

const [baseUrl, way, job] = process.argv.slice(2);

const scopes = {
  object: { pin: { id: "o1" }, rules: rules([{ actions: ["Orders.Get"], inputs: { id: { maxLength: 9 } } }]) },
  page: { pin: { status: "open" }, rules: rules([{ actions: ["Orders.List"], inputs: { limit: { maximum: 100 } } }]) },
};

function generated(scope) {
  const { orders } = createClient({ baseUrl, token: "t0ken", policy: { ...permit("Orders.Delete"), ...scope } });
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

const ways = {
  generated,
  "with a pin and a rule": () => generated(scopes[job]),
  "with a hidden field too": () => generated({ ...scopes[job], hide: hide(["note"]) }),
  "by hand": byHand,
  "by hand with a timeout": () => byHand(60_000),
};
const call = ways[way]()[job];
for await (const count of createInterface({ input: process.stdin })) {
  let result;
  for (let i = Number(count); i > 0; i--) result = await call();
  console.log([result].flat().filter((order) => order.payment.last4 === "4242").length);
}
