import { createClient, isAPIError } from "shop";
import * as Action from "shop/actions";
import { nodeFetch } from "shop/node";
import { queryKey } from "shop/query";
import { Fake } from "shop/testing";
import { Status } from "shop/zod";

async function main(): Promise<void> {
  const fake = new Fake().reply(Action.OrdersDelete, 404, {});
  const client = createClient({ transport: fake, policy: { allow: ["*"], confirmed: ["*"] } });
  await client.orders.delete({ id: 1 }).catch((error) => console.log(isAPIError(error, Action.OrdersDelete)));
  // @ts-expect-error the package's types are found
  await client.orders.get({ id: "x" }).catch((error) => console.log(error.code));
  console.log(typeof nodeFetch(), queryKey("orders"), Status.parse("paid"));
}
void main();

// Output:
// true
// invalid_input
// function [ 'shop', 'orders' ] paid
