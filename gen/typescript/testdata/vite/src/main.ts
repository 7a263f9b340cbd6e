import { createClient } from "./shop";
import { ordersGetQuery } from "./shop/query";
import { Status } from "./shop/zod";

console.log(ordersGetQuery(createClient(), { id: 1 }), Status.parse("paid"));
