// Compiled and never run. The compiler fails on a directive whose next line has no error.
import * as tanstack from "@tanstack/react-query";
import * as Action from "./store/actions.js";
import { type Book, createClient, isAPIError, PolicyError, type Row } from "./store/index.js";
import * as store from "./store/query.js";

const client = createClient();
const is = <T>(_: T): void => {};

export function errors(error: unknown): void {
  if (isAPIError(error, Action.BooksCreate)) {
    if (error.status === 409) is<string | undefined>(error.body?.holder);
    if (error.status === 422 && Array.isArray(error.body)) is<string[]>(error.body);
    if (error.status === 503 && error.body?.error) is<string>(error.body.error.code);
    // @ts-expect-error an exact status beats the range and the default
    if (error.status === 409) error.body?.error;
    // @ts-expect-error the range beats the default
    if (error.status === 422) error.body?.error;
    // @ts-expect-error a proxy may answer with text
    if (error.status === 503) error.body?.error.code;
  }
  // @ts-expect-error a status without a declared body
  if (isAPIError(error, Action.BooksGet) && error.status === 500) error.body?.error;
  // @ts-expect-error no such action
  isAPIError(error, "Books.Burn");
}

export function reads(id: number | undefined, cache: tanstack.QueryClient): void {
  const book = store.booksGetQuery(client, { id: 1n });
  const { data, error } = tanstack.useQuery(book);
  is<Book | undefined>(data);
  if (error?.status === 404) is<string | undefined>(error.body?.error?.code);
  if (error instanceof PolicyError) is<string>(error.reason);
  is<Book>(tanstack.useSuspenseQuery(book).data);
  is<Book | undefined>(cache.getQueryData(book.queryKey));
  is<Promise<Book>>(cache.fetchQuery(book));
  is<Book | undefined>(tanstack.useQueries({ queries: [book] })[0].data);
  is<string | undefined>(tanstack.useQueries({ queries: [book, book] })[1].error?.code);
  const title = tanstack.useQuery({ ...book, retry: 2, select: (b) => b.title });
  is<string | undefined>(title.data);
  is<string | undefined>(title.error?.code);
  is<Book | undefined>(tanstack.useQuery(store.booksGetQuery(client, id ? { id } : tanstack.skipToken)).data);
  is<Blob | undefined>(tanstack.useQuery(store.coversGetQuery(client, { book: 1 })).data);
  // @ts-expect-error a missing parameter
  store.booksGetQuery(client);
  // @ts-expect-error an unknown parameter
  store.booksGetQuery(client, { id: 1, page: 2 });
  store.queryKey();
  store.queryKey("books", "get", { id: 1 });
  // @ts-expect-error no such read
  store.queryKey("books", "create");
}

export function pages(cache: tanstack.QueryClient): void {
  const list = store.listsPageInfiniteQuery(client);
  const { data, error } = tanstack.useInfiniteQuery(list);
  is<Row[] | undefined>(data?.pages.flatMap((page) => page.items));
  is<string | undefined>(error?.code);
  is<number | undefined>(tanstack.useSuspenseInfiniteQuery(list).data.pages[0]?.result.total);
  is<Row[] | undefined>(cache.getQueryData(list.queryKey)?.pages[0]?.items);
  cache.prefetchInfiniteQuery(list);
}

export function changes(): void {
  const create = tanstack.useMutation({
    ...store.booksCreateMutation(client),
    onSuccess: (book, { title }) => is<string[]>([book.title, title]),
    onError: (error) => error.status === 409 && is<string | undefined>(error.body?.holder),
  });
  create.mutate({ title: "Emma" });
  // @ts-expect-error a missing field
  create.mutate({});
}
