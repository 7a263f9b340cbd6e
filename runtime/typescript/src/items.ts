import type { Part } from "./binding.js";
import { beginPart, type Core } from "./core.js";
import { badArgument, TangramError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { writeJSON } from "./json.js";
import { valueAt } from "./lookup.js";
import type { Options } from "./options.js";
import { type Progress, walkPages } from "./paging.js";
import { walkEvents } from "./stream.js";
import { fromParsed } from "./validate.js";
import { viewed } from "./view.js";

/** Returns an iterable that starts a walk for each loop over it. Any failure comes from the loop. */
export function iterable<Item>(start: () => AsyncGenerator<unknown>): AsyncIterable<Item> {
  return {
    async *[Symbol.asyncIterator]() {
      yield* start() as AsyncGenerator<Item>;
    },
  };
}

/** What a generated function that yields the items of every page calls. Names is the JSON of the table's `pageNames`. */
export function pages<Item>(
  core: Core,
  part: Part,
  params?: object,
  options?: Options,
  names = "{}",
): AsyncIterable<Item> {
  return iterable(() => walkPages({ ...beginPart(core, part, params, options), pageNames: JSON.parse(names) }));
}

/** What a generated streaming function calls. */
export function events<Item>(core: Core, part: Part, params?: object, options?: Options): AsyncIterable<Item> {
  return iterable(() => walkEvents(beginPart(core, part, params, options)));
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
