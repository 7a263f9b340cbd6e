// Fetches one page of a walk at a time. Where the walk stands is text, which a cache can store and resume from.

import type { Exchange } from "../core/call.js";
import { parseJSON, writeJSON } from "../core/json.js";
import { redactor } from "../core/request-credentials.js";
import { fromParsed } from "../core/value.js";
import { PageWalk, type WalkState } from "./paging.js";

/** One page of an infinite query. */
export interface QueryPage<Item, Result> {
  /** Only a list without items has a page without them. */
  items: Item[];
  /** The response that held the items, with any total. */
  result: Result;
  /** Where the list goes on, or null if it is known to end here. */
  next: string | null;
}

/** A place in a walk. */
interface Bookmark {
  /** Absent before the first page. */
  state?: WalkState;
  /** The URL against which a relative link is resolved. */
  from?: string | undefined;
  /** The page here has been shown, and then failed to lead on. This many of its items are not shown again. */
  shown?: number;
}

/** Returns the next page that has items. First is the call for the first page, and at is a page's `next`. */
export async function fetchPage(first: Exchange, at: string | null): Promise<QueryPage<unknown, unknown>> {
  first.config.extras?.protectPaging(first);
  const walk = new PageWalk(first);
  const { state, from, shown = 0 } = parseJSON(at ?? "{}") as Bookmark;
  let x: Exchange | undefined = first;
  if (state) {
    walk.state = state;
    x = walk.nextCall(from ? { ...first, url: from } : first);
  }
  let here = at ?? "{}";
  for (let skip = shown; x; skip = 0) {
    const sent: Exchange = x;
    const failures: unknown[] = [];
    x = await walk.step(sent).catch((error: unknown) => void failures.push(error));
    const items = walk.takeItems().slice(skip);
    const page = { items, result: walk.body };
    if (failures.length > 0) {
      if (items.length === 0) throw failures[0];
      // The items are good. Asking for more then meets the failure again.
      return { ...page, next: writeJSON(fromParsed({ ...(parseJSON(here) as Bookmark), shown: skip + items.length })) };
    }
    here = bookmark(walk.state, sent);
    if (items.length > 0) return { ...page, next: x && !(await endsAt(walk, x)) ? here : null };
  }
  return { items: [], result: walk.body ?? null, next: null };
}

/** Makes the requests that only confirm the end, so that nobody is offered a next page that is empty. */
async function endsAt(walk: PageWalk, next: Exchange): Promise<boolean> {
  let x: Exchange | undefined = next;
  try {
    while (x && walk.state.likelyEnd) {
      x = await walk.step(x);
      if (walk.takeItems().length > 0) return false;
    }
  } catch {
    return false; // asking for the next page reports it
  }
  return !x;
}

/** A link may echo a credential in its query. That is left out, since each request adds its own. */
function bookmark(state: WalkState, last: Exchange): string {
  if (state.led !== "link") return writeJSON(fromParsed({ state }));
  const redact = redactor(last.config);
  const link = String(state.next);
  const next = link.replace(/([?&])([^&#]*)/g, (field, start) =>
    redact(field).endsWith("=[redacted]") ? start : field,
  );
  const from = /^https?:/i.test(link) ? undefined : last.url?.split("?")[0];
  return writeJSON(fromParsed({ state: { ...state, next }, from }));
}
