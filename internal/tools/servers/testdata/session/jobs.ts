import { allowAll, createClient } from "./api/index.js";
import { job } from "./report.js";

const [baseUrl, username = "", password = ""] = process.argv.slice(2);

await job("write before and after the session ends", async () => {
  const c = createClient({ baseUrl, env: process.env, policy: allowAll() });
  const book = { title: "typescript", shelf: "typescript", price: "1" };
  const first = await c.books.create(book);
  await c.signout.create();
  return [first.id, (await c.books.create({ ...book, title: "typescript again" })).id];
});
await job("sign in by an action", async () => {
  const c = createClient({ baseUrl, policy: allowAll() });
  await c.signin.create({ username, password }, { settings: { session: "own" } });
  const statusIn = (session: string): Promise<number> =>
    c.books.create({ title: "more typescript", price: "1" }, { settings: { session } }).then(
      () => 201,
      (refusal) => refusal.status,
    );
  return Promise.all(["own", "other", ""].map(statusIn));
});
