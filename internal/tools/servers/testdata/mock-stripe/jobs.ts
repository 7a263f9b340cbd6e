import { allowAll, createClient } from "./api/index.js";
import { each, job } from "./report.js";

const options = { baseUrl: process.argv[2], policy: allowAll(), checkResponses: true, token: "made-up" };
const { customers } = createClient(options);
const ids: string[] = [];
for (let i = 0; i < 7; i++) ids.push((await customers.create({ name: `n${i}` })).id);
await job("update", () => customers.update({ customer: ids[1], description: "Café ☕" }));
await job("read", () => customers.get({ customer: ids[1] }));
await customers.delete({ customer: ids[2] });
await job("deleted", () => customers.get({ customer: ids[2] }));
await job("list", () => each(customers.listAll({ limit: 2 }), (customer) => customer.name));
