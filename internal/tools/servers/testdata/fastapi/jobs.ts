import { allowAll, createClient } from "./api/index.js";
import { each, job, photo } from "./report.js";

const [baseUrl, username, password] = process.argv.slice(2);
const anonymous = createClient({ baseUrl, policy: allowAll() });
const { access_token: token } = await anonymous.token.login({ username, password });
const { items } = anonymous.with({ token });
const seed = { tag: "seed" };

await job("create", () =>
  items.create({
    name: "typescript",
    price: "1234567890123456.78",
    tags: ["typescript"],
    delivery: { kind: "parcel", grams: 5 },
  }),
);
await job("edit", async () =>
  items.update({ ...(await items.read({ item_id: 1 })), item_id: 1, description: "typescript" }),
);
await job("upload", () => items.uploadPhoto({ item_id: 1, caption: "Café", file: photo }));
await job("download", () => items.downloadPhoto({ item_id: 1 }));
await job("read", () => items.read({ item_id: 2 }));
await job("list by page", () => each(items.listAll(seed), (item) => item.name));
await job("list by offset", () => each(items.listStockAll(seed), (item) => item.name));
await job("list without a total", () => each(items.readCatalogAll(seed), (item) => item.name));
await job("stream lines", () => each(items.streamLines(seed), (item) => item.name));
await job("stream events", () => each(items.streamEvents(seed), (event) => event.data.name));
await job("export", () => items.export(seed));
await job("wait", () => items.countAndWait(seed, { waitTimeout: 60_000 }));
await job("wait for a failure", async () => (await items.countAndWait({ tag: "none" })).items);
await job("wait at a Location", () => items.backUpItemsAndWait(seed));
await job("fail", () => items.read({ item_id: 999 }));
