// Calls whose types the compiler checks, and whose requests calls.test.mjs does.
import * as call from "./awkward/call.js";
import * as awkward from "./awkward/index.js";
import type { Policy } from "./awkward/types.js";
import * as account from "./shop/account.js";
import * as shop from "./shop/index.js";
import * as logo from "./shop/logo.js";
import * as orders from "./shop/orders.js";

type Method<Params> = (params: Params) => Promise<unknown>;

export function shopCalls(options: shop.Options) {
  const [client, core] = [shop.createClient(options), shop.createCore(options)];
  const ways = <P extends object>(
    ref: string,
    method: Method<P>,
    small: (core: shop.Core, params: P) => unknown,
    params: P,
  ) => [() => client.call(ref, params), () => method(params), () => small(core, params), () => small(client, params)];
  const fetched: shop.Order = { id: 7, status: "on_hold", payment: { type: "invoice", days: 30 } };
  return {
    list: ways("Orders.List", client.orders.list, orders.list, { status: "open" } as const),
    get: ways("Orders.Get", client.orders.get, orders.get, { id: 9007199254740993n }),
    create: ways("Orders.Create", client.orders.create, orders.create, { ...fetched, status: undefined, note: null }),
    delete: ways("Orders.Delete", client.orders.delete, orders.delete, { id: 1 }),
    cookie: ways("Account.Get", client.account.get, account.get, { session: "s" }),
    upload: ways("Logo.Upload", client.logo.upload, logo.upload, { file: new File(["PNG"], "a.png"), label: "a\nb" }),
  };
}

export function awkwardCalls(options: awkward.Options) {
  const client = awkward.createClient(options);
  const params: awkward.CallNewParams = {
    "port-id": "p",
    sort: "a\\b\u2028",
    b: "x",
    1: 9007199254740993n,
    ["__proto__"]: { a: {} },
  };
  return [() => client.call("new", params), () => client.callResource.new(params), () => call.new(client, params)];
}

export const open: Policy = { n: "declared", extra: 1 };
export const runtimes: awkward.Policy = awkward.allowAll();
