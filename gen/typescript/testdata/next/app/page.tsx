import { dehydrate, QueryClient } from "@tanstack/react-query";
import { createClient } from "@/shop";
import { ordersListInfiniteQuery, withScope } from "@/shop/query";
import { Orders } from "./orders";

export default async function Page() {
  const fetch = async () => Response.json([{ id: 1, note: "fetched by the server" }]);
  const cache = new QueryClient();
  await cache.fetchInfiniteQuery(
    ordersListInfiniteQuery(withScope(createClient({ baseUrl: "https://shop.test", fetch }), "guest")),
  );
  return <Orders state={dehydrate(cache)} />;
}
