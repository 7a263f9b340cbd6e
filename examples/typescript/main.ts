// Lists, places and tries to delete orders, against a fake of the shop.
import * as Action from "./shop/actions.js";
import { createClient, PolicyError, permit } from "./shop/index.js";
import { Fake } from "./shop/testing.js";

const fake = new Fake()
  .reply(Action.OrdersList, 200, [{ id: 1, status: "open", payment: { type: "card", last4: "4242" } }])
  .reply(Action.OrdersCreate, 201, { id: 9007199254740993n, payment: { type: "invoice", days: 30 } });

// For a real shop, give baseUrl and token in place of transport.
const client = createClient({ transport: fake, policy: permit(Action.OrdersCreate) });

for (const order of await client.orders.list({ status: "open" })) {
  if (order.payment.type === "card") console.log(`order ${order.id} is on the card ${order.payment.last4}`);
}

const order = await client.orders.create({ payment: { type: "invoice", days: 30 } });
console.log(`placed order ${order.id}`);

try {
  await client.orders.delete({ id: order.id });
} catch (error) {
  if (!(error instanceof PolicyError)) throw error;
  console.log(`${error.action} was not sent: ${error.reason}`);
}

// Output:
// order 1 is on the card 4242
// placed order 9007199254740993
// Orders.Delete was not sent: it is Irreversible and the policy does not allow it
