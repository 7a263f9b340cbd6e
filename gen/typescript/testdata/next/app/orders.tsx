"use client";

import { type DehydratedState, hydrate, QueryClient, useInfiniteQuery } from "@tanstack/react-query";
import { useState } from "react";
import { createCore } from "@/shop/core";
import { ordersListInfiniteQuery, withScope } from "@/shop/query";
import { Status } from "@/shop/zod";

const core = withScope(createCore(), "guest");

export function Orders({ state }: { state: DehydratedState }) {
  const [cache] = useState(() => new QueryClient());
  useState(() => hydrate(cache, state));
  const { data } = useInfiniteQuery(ordersListInfiniteQuery(core), cache);
  return <p>{`${data?.pages[0]?.items[0]?.note}, ${Status.parse("paid")}`}</p>;
}
