// Yields and collects the items of pages and of streams.

import { download } from "../codec/bytes.js";
import { hiderOf } from "../codec/hider.js";
import { valueAt } from "../codec/lookup.js";
import { anyValues } from "../codec/values.js";
import { type Codec, type Exchange, type Part, partOf, withSteps } from "../core/call.js";
import { beginPiece, run } from "../core/client.js";
import { badArgument, TangramError } from "../core/errors.js";
import { writeJSON } from "../core/json.js";
import { transportError } from "../core/response.js";
import { accepting } from "../core/send.js";
import { fromParsed } from "../core/value.js";
import { inputWith, type Progress, walkPages } from "./paging.js";

/** Returns an iterable that starts a walk for each loop over it. Any failure comes from the loop. */
export function iterable<Item>(start: () => AsyncGenerator<unknown>): AsyncIterable<Item> {
  return {
    async *[Symbol.asyncIterator]() {
      yield* start() as AsyncGenerator<Item>;
    },
  };
}

/** What a generated function that yields the items of every page calls. Names is the JSON of the table's `pageNames`. */
export function pages<Item>(start: Start, pager: Part, names: string): AsyncIterable<Item> {
  return iterable(() => walkPages(beginPages(start, pager, names)));
}

/** Starts the call for the first page. */
export function beginPages(start: Start, pager: Part, names: string): Exchange {
  return { ...beginWalk(start, pager), pageNames: JSON.parse(names) };
}

/** What a generated streaming function calls. */
export function events<Item>(start: Start, codec: Part): AsyncIterable<Item> {
  return iterable(() => walkEvents(beginWalk(start, codec)));
}

type Start = Parameters<typeof beginPiece>;

/** A piece comes without what only its walk needs, so that a bundle with the plain call lacks it. */
function beginWalk(start: Start, part: Part): Exchange {
  const x = beginPiece(...start);
  x.entry = { ...withSteps(x.entry, { anyValues }), parts: [...x.entry.parts, part] };
  return x;
}

/** Settles a binding that has both pages and a stream by the input that turns streaming on. */
export function walk(x: Exchange, progress?: Progress): AsyncGenerator<unknown> {
  const { stream, paging } = x.entry;
  const streams = stream && (!paging || (stream.when && valueAt(x.input, stream.when) === true));
  return streams ? walkEvents(x) : walkPages(x, progress);
}

/** The first items of a walk. If that fails, its error has those so far as `result`. */
export interface Collected {
  items: unknown[];
  /** Whether it stopped before the end: at the limit on items, or at that on a response's size. */
  more: boolean;
}

/** Gathers a call's items until there are `limit`, or they fill a response. An error holds those before it. */
export async function collect(x: Exchange, limit: number): Promise<Collected> {
  if (!(limit >= 1)) throw badArgument(`the number of items must be at least 1, not ${limit}`);
  const items: unknown[] = [];
  const progress: Progress = {};
  let size = 0;
  try {
    for await (const item of walk(x, progress)) {
      items.push(viewed(x, item));
      size += writeJSON(fromParsed(items.at(-1))).length + 1;
      if (items.length >= limit || size >= x.config.limits.responseBytes) return { items, more: !progress.exhausted };
    }
  } catch (error) {
    if (error instanceof TangramError && items.length > 0) Object.defineProperty(error, "result", { value: items });
    throw error;
  }
  return { items, more: false };
}

/** Makes one call that lasts as long as its stream. It is not retried once it has an answer. */
export async function* walkEvents(x: Exchange): AsyncGenerator<unknown> {
  if (x.config.reader) throw badArgument("a raw response is that of a plain call, not of a stream", x.entry.ref);
  const codec = partOf<Required<Codec>>(x.entry, "codec/events");
  const { when, accept } = x.entry.stream ?? {};
  if (when) x.input = inputWith(x, when, true);
  if (accept && !x.config.headers.get("accept")) x.config = accepting(x.config, accept);
  const opened = deferred<[Response, ReadableStream<Uint8Array>]>();
  const ended = deferred<void>();
  const hider = hiderOf(x.config);
  x.walks = true;
  const call = run(x, (_, response) => {
    opened.resolve([response, download(x, response)]);
    return ended.promise;
  });
  const [response, body] = await Promise.race([opened.promise, call as Promise<never>]);
  const reader = body.getReader();
  try {
    for await (const item of codec.items(x, response, reader)) yield hider ? hider.inValue(x, item) : item;
  } catch (error) {
    ended.reject(transportError(x, error));
  } finally {
    reader.cancel().catch(() => {});
    ended.resolve();
    await call; // audits the outcome, and throws a failure
  }
}

function deferred<T>(): { promise: Promise<T>; resolve(value: T): void; reject(error: unknown): void } {
  let settlers!: { resolve(value: T): void; reject(error: unknown): void };
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
}

/** Returns a result as an agent is to see it, if the client asks for that. */
export function viewed(x: Exchange, result: unknown): unknown {
  const { entry, config } = x;
  const view = config.agentView && entry.adaptation?.view;
  return view ? partOf<Codec>(entry, "signer/connector").decode?.(x, result) : result;
}
