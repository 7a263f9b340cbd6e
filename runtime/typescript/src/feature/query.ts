// Makes options for TanStack Query. It imports nothing of that library: the generated module has its types.

import type { Options, Part } from "../core/call.js";
import type { Core, Piece } from "../core/client.js";
import { DecodeError, TangramError } from "../core/errors.js";
import type { SuccessStatus } from "./declared.js";
import { beginPages } from "./items.js";
import { keyParams, type MethodKey, readKey } from "./query-key.js";
import { fetchPage, type QueryPage } from "./query-page.js";

/** Whatever a call throws. Declared is its APIErrors, so comparing `status` narrows `body`. */
export type QueryError<Declared> =
  | Declared
  | (DecodeError & { readonly status: SuccessStatus })
  | (TangramError & { readonly status?: undefined });

/** A function of a resource's module. */
type ResourceFunction = (core: Core, params: never, options?: Options) => Promise<unknown>;

/** A symbol is TanStack's skipToken. */
type QueryParams = object | symbol | undefined;

interface QueryContext {
  signal: AbortSignal;
  pageParam?: string | null;
}

/** Returns the start of the keys of some reads. */
export function keyPrefix(names: (string | undefined)[], params?: object): unknown[] {
  return [...names.filter((name) => name !== undefined), ...(params ? [keyParams(params)] : [])];
}

/** Returns a function that gives the options of a read. Secrets names the parameters that stay out of its key. */
export function queryOptionsOf<Typed>(method: MethodKey, call: ResourceFunction, secrets: string[] = []): Typed {
  const options = (core: Core, params: QueryParams = {}): object => {
    const queryKey = readKey(core, method, Object(params), secrets);
    const queryFn = async ({ signal }: QueryContext): Promise<unknown> =>
      storable(await call(core, params as never, { signal }));
    return queryOptions(queryKey, params, queryFn);
  };
  return options as Typed;
}

/** Returns a function that gives the options of a paged read. Names is the JSON of the table's `pageNames`. */
export function infiniteOptionsOf<Typed>(
  method: MethodKey,
  [piece, pager, names]: [Piece, Part, string],
  secrets: string[] = [],
): Typed {
  const options = (core: Core, params: QueryParams = {}): object => {
    const queryKey = readKey(core, method, Object(params), secrets, true);
    const queryFn = async ({ signal, pageParam = null }: QueryContext): Promise<unknown> =>
      fetchPage(beginPages([core, piece, Object(params), { signal }], pager, names), pageParam);
    const getNextPageParam = (last: QueryPage<unknown, unknown>): string | null => last.next;
    return { ...queryOptions(queryKey, params, queryFn), initialPageParam: null, getNextPageParam };
  };
  return options as Typed;
}

/** The client has retried what is worth retrying, so TanStack is told not to. */
function queryOptions(queryKey: unknown, params: QueryParams, queryFn: unknown): object {
  return { queryKey, queryFn: typeof params === "symbol" ? params : queryFn, retry: false };
}

/** A cache takes no undefined, and a stream can be read only once. */
function storable(result: unknown): unknown {
  return result instanceof ReadableStream ? new Response(result).blob() : (result ?? null);
}

/** What a mutation needs of a QueryClient. */
interface QueryCache {
  invalidateQueries(filter: { predicate(query: CachedQuery): boolean }): Promise<void>;
  getQueryCache(): { findAll(filter: { predicate(query: CachedQuery): boolean }): CachedQuery[] };
}

interface CachedQuery {
  queryKey: readonly unknown[];
  state: { data: unknown; fetchStatus: string };
  promise?: Promise<unknown>;
}

/**
 * Returns a function that gives the options of a mutation. Touched lists the reads that it may change, as
 * "resource" or "resource.method". They are invalidated by `mutationFn`, which leaves each callback to the program.
 */
export function mutationOptionsOf<Typed>(method: MethodKey, call: ResourceFunction, touched: string): Typed {
  const options = (core: Core): object => ({
    mutationKey: method,
    retry: false, // the client knows what is safe to send again
    async mutationFn(params: never, { client }: { client: QueryCache }): Promise<unknown> {
      try {
        const result = await call(core, params);
        invalidate(client, method[0], touched);
        return result;
      } catch (error) {
        const mayHaveActed = error instanceof DecodeError || (error instanceof TangramError && error.mayHaveHappened);
        if (mayHaveActed) invalidate(client, method[0], touched);
        throw error;
      }
    },
  });
  return options as Typed;
}

/** Does not wait for the reads, which may be slow, or fail because their subject is gone. */
function invalidate(cache: QueryCache, api: string, touched: string): void {
  const names = new Set(touched.split(" "));
  const predicate = ({ queryKey: [first, resource, method] }: CachedQuery): boolean =>
    first === api && (names.has(String(resource)) || names.has(`${resource}.${method}`));
  // TanStack lets a first read that is under way finish, and would take its old answer for fresh.
  for (const query of cache.getQueryCache().findAll({ predicate })) {
    if (query.state.data !== undefined || query.state.fetchStatus !== "fetching") continue;
    query.promise?.then(() => cache.invalidateQueries({ predicate: (each) => each === query })).catch(() => {});
  }
  void cache.invalidateQueries({ predicate });
}
