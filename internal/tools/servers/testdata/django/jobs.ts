import { allowAll, createClient, rawResponse } from "./api/index.js";
import { each, job, photo } from "./report.js";

const [baseUrl, username, password] = process.argv.slice(2);
const anonymous = createClient({ baseUrl, policy: allowAll() });
const { token } = await anonymous.token.create({ username, password });
const { books, scans, stock, arrivals } = anonymous.with({ token });
const seed = { shelf: "seed" };

await job("create", () =>
  books.create({ title: "typescript", shelf: "typescript", price: "0.10", binding: "soft", published: null }),
);
await job("edit", async () => books.update({ ...(await books.retrieve({ id: 1 })), title: "edited by typescript" }));
// The document says that the download is a Scan and the export a Book.
await job("upload and download", async () => {
  const { id } = await scans.create({ book: 1, file: photo });
  return (await rawResponse((raw) => scans.downloadRetrieve({ id }, raw))).body;
});
await job("export", async () => (await rawResponse((raw) => books.exportRetrieve(seed, raw))).body);
await job("read", () => books.retrieve({ id: 2 }));
await job("list by page", () => each(books.listAll(seed), (book) => book.title));
await job("list by offset", () => each(stock.listAll(seed), (book) => book.title));
await job("list by cursor", () => each(arrivals.listAll(seed), (book) => book.title));
await job("fail", () => books.create({ title: "book 0", price: "1" }));
