import { allowAll, createClient } from "./api/index.js";
import { each, job } from "./report.js";

const [baseUrl, username, password] = process.argv.slice(2);
const { records } = createClient({ baseUrl, basicAuth: { user: username, password }, policy: allowAll() });
const drafts = { bucket_id: "blog", collection_id: "drafts" };
const posts = { bucket_id: "blog", collection_id: "posts" };

await job("create", () => records.create({ ...drafts, data: { id: "typescript", title: "Café ☕", stars: 0 } }));
await job("edit", async () => {
  const record = await records.get({ ...drafts, id: "edited" });
  return records.update({ ...drafts, id: "edited", ...record, data: { ...record.data, editor: "typescript" } });
});
await job("read", () => records.get({ ...posts, id: "post-7" }));
await job("list by header", () =>
  each(records.listAll({ ...posts, _limit: 10, _sort: ["stars", "id"] }), (post) => post.id),
);
await job("filter", () =>
  each(records.listAll({ ...posts, _limit: 10 }, { extraQuery: { min_stars: 10 } }), (post) => post.id),
);
await job("fail", () => records.create({ ...drafts, data: { id: "a b" } }));
