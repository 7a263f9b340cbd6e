import * as z from "zod";
import type * as types from "./shop/index.js";
import { LogoUploadParams, Order, OrdersCreateParams, Payment } from "./shop/zod.js";

function show(schema: z.ZodType, value: unknown): void {
  const issues = schema.safeParse(value).error?.issues ?? [];
  console.log(issues.map(({ path, message }) => `${path.join(".")} ${message}`).join("; ") || "ok");
}

const payment: types.Payment = Payment.parse({ type: "card", last4: "4242" });
const fetched: z.infer<typeof Order> = { id: 2n ** 60n, payment } satisfies types.Order;
show(Order, { payment });
show(OrdersCreateParams, fetched);
show(OrdersCreateParams.refine(({ note }) => note !== "no", "is rude").describe("An order"), {
  ...fetched,
  note: "no",
});
show(z.object({ orders: z.array(OrdersCreateParams) }), { orders: [{ payment: { type: "card" } }] });
show(OrdersCreateParams.pick({ note: true }), { note: "😀".repeat(80) });
show(OrdersCreateParams.partial(), { note: "x".repeat(81) });
show(OrdersCreateParams.extend({ agreed: z.boolean() }), { payment, agreed: true });
show(OrdersCreateParams, null);
show(OrdersCreateParams, "text");
show(LogoUploadParams.shape.file, new Blob(["png"]));
// @ts-expect-error: an order has no such property
Order.shape.colour;
// @ts-expect-error: a note is no number
Order.parse(fetched).note satisfies number | undefined;

// Output:
// id is required
// ok
//  is rude
// orders.0.payment.last4 is required
// ok
// note must have at most 80 characters, not 81
// ok
//  must be object, not null
//  must be object, not string
// ok
