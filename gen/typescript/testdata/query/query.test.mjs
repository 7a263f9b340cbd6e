import assert from "node:assert/strict";
import { test } from "node:test";
import * as tanstack from "@tanstack/react-query";
import { allowAll, createClient, createCore, credentialFrom, isAPIError } from "./dist/store/index.js";
import * as store from "./dist/store/query.js";

const { QueryClient, InfiniteQueryObserver, MutationObserver, QueryObserver, hashKey } = tanstack;
const newCache = () =>
  new QueryClient({ defaultOptions: { queries: { gcTime: Infinity }, mutations: { gcTime: Infinity } } });
const mutate = (cache, options, params) => new MutationObserver(cache, options).mutate(params);
const answering = (answer) =>
  createClient({ fetch: async (...request) => answer(...request), policy: allowAll(), retries: 0 });
const firstId = 2n ** 60n;

/** Serves count rows, three at a time, in the way that the path names. */
function listServer(count, change = (page) => page) {
  return async (text) => {
    const url = new URL(text);
    const [kind, at] = [url.pathname.split("/")[2], url.searchParams.get("at")];
    const starts = { page: () => (Math.max(at, 1) - 1) * 3, lastId: () => Number(BigInt(at) - firstId) + 1 };
    const start = at === null ? 0 : (starts[kind]?.() ?? Number(at));
    const rows = Array.from({ length: count }, (_, i) => ({ id: `#${firstId + BigInt(i)}` })).slice(start, start + 3);
    const more = start + 3 < count;
    url.searchParams.set("at", start + 3);
    const extra = {
      cursor: { next: more ? `${start + 3}` : "" },
      nextUrl: { next: more ? url.search : "" },
      lastId: { more },
    };
    const page = change({ rows, ...(kind === "link" ? {} : (extra[kind] ?? { total: count })) }, start);
    const headers = { "content-type": "application/json", link: kind === "link" && more ? `<${url}>; rel="next"` : "" };
    return new Response(JSON.stringify(page).replace(/"#(\d+)"/g, "$1"), { headers });
  };
}

/** Fetches every page, each with a new cache, as a browser goes on from where a server stopped. */
async function walk(options) {
  let result;
  for (let initialData; !result || (result.hasNextPage && !result.error); initialData = result.data) {
    const observer = new InfiniteQueryObserver(newCache(), { ...options, initialData });
    result = await (initialData ? observer.fetchNextPage() : observer.refetch());
  }
  return { ...result, rows: result.data?.pages.map((page) => page.items.map(({ id }) => Number(id - firstId))) };
}

for (const kind of ["Cursor", "LastId", "Offset", "Page", "NextUrl", "Link"]) {
  const [, options] = Object.entries(store).find(([name]) => name === `lists${kind}InfiniteQuery`);
  test(`pages of the kind ${kind} end with their last item`, async () => {
    const wanted = {
      0: [[]],
      2: [[0, 1]],
      6: [
        [0, 1, 2],
        [3, 4, 5],
      ],
      7: [[0, 1, 2], [3, 4, 5], [6]],
    };
    for (const [count, rows] of Object.entries(wanted)) {
      const core = createCore({ fetch: listServer(Number(count)), secrets: { key: "s3cret-key" } });
      const result = await walk(options(core));
      assert.deepEqual([result.error, result.rows], [null, rows]);
      assert.doesNotMatch(JSON.stringify(result.data.pageParams), /s3cret/);
    }
  });
}

test("a total that is too low does not end a list", async () => {
  const client = answering(listServer(7, (page) => ({ ...page, total: 3 })));
  const { rows, data } = await walk(store.listsOffsetInfiniteQuery(client));
  assert.deepEqual([rows.flat(), data.pages[0].result.total], [[0, 1, 2, 3, 4, 5, 6], 3]);
});

test("an empty page with a cursor is passed over", async () => {
  const client = answering(listServer(7, (page, start) => (start === 3 ? { ...page, rows: [] } : page)));
  assert.deepEqual((await walk(store.listsCursorInfiniteQuery(client))).rows, [[0, 1, 2], [6]]);
});

test("a cursor that loops keeps its items, and fails the next page", async () => {
  const client = answering(listServer(9, (page) => ({ ...page, next: "3" })));
  const { rows, error } = await walk(store.listsCursorInfiniteQuery(client));
  assert.deepEqual(rows.flat(), [0, 1, 2, 3, 4, 5]);
  assert.match(error.message, /leads back to an earlier page/);
});

test("a refetch walks the pages anew", async () => {
  let count = 4;
  const options = store.listsPageInfiniteQuery(answering((url) => listServer(count)(url)));
  const observer = new InfiniteQueryObserver(newCache(), options);
  await observer.refetch();
  assert.equal((await observer.fetchNextPage()).hasNextPage, false);
  count = 7;
  const { data, hasNextPage } = await observer.refetch();
  assert.deepEqual([data.pages.map((page) => page.items.length), hasNextPage], [[3, 3], true]);
});

test("keys tell clients apart, and hold no credential", () => {
  const key = (client, params = { id: 1 }) => hashKey(store.booksGetQuery(client, params).queryKey);
  const ways = [
    {},
    { baseUrl: "https://other.test" },
    { token: "s3cret-a" },
    { token: "s3cret-b" },
    { secrets: { key: "s3cret-a" } },
    { env: { TANGRAM_STORE_TOKEN: "s3cret-c" } },
    { headers: { authorization: "s3cret-a" } },
    { extraQuery: { key: "s3cret-a" } },
    { auth: credentialFrom(() => "s3cret-a") },
    { auth: credentialFrom(() => "s3cret-b") },
    { middleware: (url, init, next) => next(url, init) },
  ];
  const keys = ways.map((options) => key(createClient(options)));
  assert.deepEqual(
    ways.map((options) => key(createClient(options))),
    keys,
  );
  const inputs = [
    { id: 1, password: "s3cret-a" },
    { id: 1, password: "s3cret-b" },
    { id: firstId },
    { id: firstId + 1n },
  ];
  keys.push(...inputs.map((params) => key(createClient(), params)));
  assert.equal(new Set(keys).size, keys.length);
  assert.doesNotMatch(keys.join(), /s3cret/);
  assert.equal(key(createClient(), { id: 1n }), keys[0]);
  const [ada, same, bob] = ["ada", "ada", "bob"].map((name, i) => key(store.withScope(createClient(ways[i]), name)));
  assert.ok(ada === same && ada !== bob);
});

/** Returns a cache that has an answer to each of some reads, and a function that names the stale ones. */
function filledCache(client) {
  const cache = newCache();
  const reads = [
    store.booksGetQuery(client, { id: 1 }),
    store.coversGetQuery(client, { book: 1 }),
    store.chartsBestQuery(client),
    store.chartsHealthQuery(client),
    store.authorsCountQuery(client),
    store.listsPageInfiniteQuery(client),
  ];
  for (const { queryKey } of [...reads, { queryKey: ["another", "books", "get"] }]) cache.setQueryData(queryKey, 1);
  const stale = () => cache.getQueryCache().findAll({ predicate: (query) => query.state.isInvalidated });
  return [
    cache,
    () =>
      stale()
        .map(({ queryKey }) => queryKey.slice(1, 3).join("."))
        .join(" "),
  ];
}

test("a prefix of a key finds a group of reads", async () => {
  for (const [names, wanted] of [
    [[], "books.get covers.get charts.best charts.health authors.count lists.page"],
    [["charts"], "charts.best charts.health"],
    [["lists", "page"], "lists.page"],
    [["books", "get", { id: 1n }], "books.get"],
    [["books", "get", { id: 2 }], ""],
  ]) {
    const [cache, stale] = filledCache(createClient());
    await cache.invalidateQueries({ queryKey: store.queryKey(...names) });
    assert.equal(stale(), wanted);
  }
});

test("a mutation invalidates what it touches, before the program's own onSuccess", async () => {
  const client = answering(() => Response.json({ title: "Emma" }));
  for (const [options, params, wanted] of [
    [store.booksCreateMutation, { title: "Emma" }, "books.get covers.get charts.best authors.count"],
    [store.booksDeleteMutation, { id: 1 }, "books.get covers.get charts.best"],
    [store.coversDeleteMutation, { book: 1 }, "books.get covers.get"],
  ]) {
    const [cache, stale] = filledCache(client.with({ token: "another user" }));
    let seen;
    await mutate(cache, { ...options(client), onSuccess: () => (seen = stale()) }, params);
    assert.equal(seen, wanted);
  }
});

test("a mutation that failed invalidates only if it may have happened", async () => {
  for (const [status, isStale] of [
    [409, false],
    [502, true],
    [201, true],
  ]) {
    const client = answering(() => new Response("<html>", { status }));
    const [cache, stale] = filledCache(client);
    const error = await mutate(cache, store.booksCreateMutation(client), { title: "Emma" }).catch((error) => error);
    assert.deepEqual([error.status, stale() !== ""], [status, isStale]);
    assert.deepEqual([isAPIError(error, "Books.Create"), isAPIError(error, "Books.Get")], [status > 299, false]);
  }
});

test("a first read that a mutation overtakes is made again", async () => {
  let answer;
  const answers = [new Promise((resolve) => (answer = resolve)), Response.json({}), Response.json({ title: "new" })];
  const [client, cache] = [answering(() => answers.shift()), newCache()];
  const observer = new QueryObserver(cache, store.chartsBestQuery(client));
  const fresh = new Promise((resolve) => observer.subscribe(({ data }) => data?.title === "new" && resolve()));
  while (answers.length > 2) await new Promise(setImmediate);
  await mutate(cache, store.booksCreateMutation(client), { title: "new" });
  answer(Response.json({ title: "old" }));
  await fresh;
  observer.destroy();
});

test("cancelling a query aborts its request", async () => {
  for (const [options, fetch] of [
    [store.listsPageQuery, "prefetchQuery"],
    [store.listsPageInfiniteQuery, "prefetchInfiniteQuery"],
  ]) {
    const cache = newCache();
    const signal = await new Promise((sent) =>
      cache[fetch](options(answering((_, init) => new Promise(() => sent(init.signal))))),
    );
    await cache.cancelQueries();
    assert.ok(signal.aborted);
  }
});

test("a download and an empty answer can be cached, and a read can be skipped", async () => {
  const [client, cache] = [answering(() => new Response("PNG")), newCache()];
  assert.equal(await (await cache.fetchQuery(store.coversGetQuery(client, { book: 1 }))).text(), "PNG");
  assert.equal(await cache.fetchQuery(store.chartsHealthQuery(client)), null);
  assert.equal(store.booksGetQuery(client, tanstack.skipToken).queryFn, tanstack.skipToken);
});
