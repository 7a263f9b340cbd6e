// Compiled and never run. The compiler fails on a directive whose next line has no error.
import * as Action from "./shop/actions.js";
import { createClient, createCore, type Order, type Policy } from "./shop/index.js";
import * as orders from "./shop/orders.js";
import { table } from "./shop/table.js";
import { createLeanCore } from "./tracker/core.js";

const client = createClient();
const payment = { type: "card", last4: "4242" } as const;

// @ts-expect-error a missing field
await client.orders.create({ note: "n" });
// @ts-expect-error a missing field of a variant
await client.orders.create({ payment: { type: "invoice" } });
// @ts-expect-error a field of the other variant
await client.orders.create({ payment: { type: "invoice", last4: "4242" } });
// @ts-expect-error no parameters at all
await client.orders.get();
// @ts-expect-error a wrong type
await client.orders.get({ id: "1" });
// @ts-expect-error the same, in the small form
await orders.get(createCore(), { id: "1" });
// @ts-expect-error a misspelt parameter
await client.orders.create({ payment, noet: "n" });
// @ts-expect-error a value outside the enum
await client.orders.list({ status: "opne" });
// @ts-expect-error an option among the parameters
await client.logo.download({ timeout: 1 });
// @ts-expect-error a misspelt option
createClient({ baseURL: "http://localhost" });
// @ts-expect-error the same, for a core
createCore({ baseURL: "http://localhost" });
// @ts-expect-error a misspelt deny, which a core without the table would not notice
createCore({ policy: { deny: [Action.OrdersGet, "Orders.Delet"] } });
const policy: Policy = { deny: [String("Orders.Delete")] };
createCore({ policy });
createCore({ policy: { allow: ["createOrder"], deny: [Action.OrdersGet, "Orders.Delete", "Logo.*"] } });
createCore({ table, policy: { deny: ["DELETE /orders/{id}"] } });
createLeanCore({ token: "t", policy: { deny: ["Tickets.Delete"] } });
// @ts-expect-error an option that a lean core lacks
createLeanCore({ headers: {} });
// @ts-expect-error the same, for a copy
createLeanCore().with({ retries: 1 });
// @ts-expect-error a part of a policy that it lacks
createLeanCore({ policy: { pin: { team: "a" } } });
// @ts-expect-error a misspelt deny
createLeanCore({ policy: { deny: ["Tickets.Delet"] } });

const order: Order = await client.orders.get({ id: 1n });
// @ts-expect-error a union that has not been narrowed
console.log(order.payment.last4);
if (order.payment.type === "invoice") console.log(order.payment.days + 1);
if (order.status === "on_hold") await client.orders.create({ ...order, note: null });
