// Walks through the pages of a call. A walk ends only where nothing shows more items.

import { hiddenMarker, hiderOf, quotedBody } from "../codec/hider.js";
import { valueAt, withValueAt } from "../codec/lookup.js";
import { type Exchange, type Next, type Pager, partOf } from "../core/call.js";
import { begin, run } from "../core/client.js";
import { APIError, DecodeError, InputError, TangramError } from "../core/errors.js";
import { newKey } from "../core/request.js";
import { plainText } from "../core/request-style.js";
import { decodeError, readJSON, readJSONText, showsDetails, transportError } from "../core/response.js";
import { validate, wholeBody } from "../core/schema-input.js";
import type { Paging } from "../core/table.js";
import { fromParsed, type Members, membersOf, toPlain, type Value } from "../core/value.js";
import { findLink, linkURL, pagerLink } from "../pager/link.js";
import { isCursor, type PageNames, PageReader, type ReadPage, textOf, wholeNumber } from "./page.js";

/** Says whether the item that was yielded last is known to be the very last. */
export interface Progress {
  exhausted?: boolean;
}

const maxEmptyPages = 1000;
const declare = "; declare how it is paged with x-tangram-pagination, in the document or an overlay";

/** Asks the policy once. Each page then has its own deadline, retries and audit event. */
export async function* walkPages(first: Exchange, progress: Progress = {}): AsyncGenerator<unknown> {
  first.config.extras?.protectPaging(first);
  const walk = new PageWalk(first);
  let items: unknown[] = [];
  for (let x: Exchange | undefined = first; x; ) {
    const failures: unknown[] = [];
    x = await walk.step(x).catch((error: unknown) => void failures.push(error));
    const fresh = walk.takeItems();
    const waits = items.length === 0 || fresh.length === 0;
    items = items.concat(fresh);
    if (x && walk.state.likelyEnd && waits) continue; // to know whether these items are the last
    for (const [i, item] of items.entries()) {
      progress.exhausted = !x && failures.length === 0 && i === items.length - 1;
      yield item;
    }
    if (failures.length > 0) throw failures[0];
    items = [];
  }
}

/** A response as a step has read it. */
interface Fetched {
  page: ReadPage;
  /** The page's items without their hidden fields. */
  items: unknown[];
  fail: (fault: string) => DecodeError;
}

/** What a walk has learnt from its pages. It is JSON, so that a walk can go on in another process. */
export interface WalkState {
  /** The fingerprints of the pages so far and of what led to them, and that of the last page. */
  seen: Record<string, true>;
  previous: string;
  start: number;
  /** The offset or the number of the current page. */
  position: number;
  /** The pages up to and with the current one, and their items. */
  index: number;
  count: number;
  largest: number;
  /** The caller chose where to begin, so the index and the count are not the server's. */
  midway: boolean;
  led: Next[1];
  /** Page 0, or one without a number, until page 1 shows whether they are the same. */
  first?: ReadPage | undefined;
  /** Items that were yielded with that page and come again. */
  skip: number;
  /** The items of the page before, with their ids, and its total. */
  before: [id: string, item: unknown][];
  total: number;
  /** The cursor, link, id or number of the next page. */
  next?: unknown;
  /** The next request only confirms the end, since totals are often wrong. */
  likelyEnd?: boolean;
}

/** Fetches one page after another. */
export class PageWalk {
  /** Replacing it with an earlier one resumes from there. */
  state: WalkState = {
    seen: {},
    previous: "",
    start: 0,
    position: 0,
    index: 0,
    count: 0,
    largest: 0,
    midway: false,
    led: "",
    skip: 0,
    before: [],
    total: -1,
  };
  /** The body of the last page. */
  body: unknown;
  readonly #spec: Paging;
  readonly #pager: Pager;
  readonly #reader: PageReader;
  readonly #usualSizes: number[];
  readonly #size: number;
  readonly #backward: boolean;
  #fetched: Fetched | undefined;
  #emptyPages = 0;
  #emptySince = 0;

  constructor(x: Exchange) {
    x.config.guard?.fill(x); // a pin may be the size of a page, and the input is tried before it is sent
    const s = this.state;
    const spec: Paging = x.entry.paging ?? { kind: "link" };
    const names: PageNames = x.config.api.pageNames ?? x.pageNames ?? {};
    const first = inputAt(x, spec.input);
    this.#spec = spec;
    const isLink = spec.kind === "link" || spec.kind === "nextUrl" || spec.kind === "unknown";
    this.#pager = isLink ? pagerLink : partOf<Pager>(x.entry, `pager/${spec.kind.toLowerCase()}`);
    this.#reader = new PageReader(spec, names);
    this.#usualSizes = names.sizes ?? [];
    this.#size = Math.max(wholeNumber(plainText(inputAt(x, spec.size))) ?? 0, 0) || (spec.defaultSize ?? 0);
    s.position = s.start = spec.start ?? 0;
    s.midway = !!spec.positions?.some((path) => isCursor(toPlain(inputAt(x, path))));
    this.#backward = first === null && spec.kind === "lastId" && inputAt(x, spec.back) !== null;
    if (first === null) {
      // Without its number, some servers answer the first page with everything.
      if (spec.kind === "page" && spec.input && !spec.startUnknown) x.input = inputFitted(x, spec.input, s.start);
    } else if (this.#counts) {
      s.position = wholeNumber(plainText(first)) ?? 0;
      if (spec.startUnknown) s.start = Math.min(s.position, 1);
    } else {
      s.midway = true;
      s.seen[fingerprint(`next ${plainText(first)}`)] = true;
    }
  }

  /** Fetches a page, and returns the call for the next. */
  async step(x: Exchange): Promise<Exchange | undefined> {
    x.walks = true;
    try {
      await run(x, (_, response) => this.#read(x, response));
    } catch (error) {
      if (this.state.likelyEnd && isPastTheEnd(error)) return undefined;
      throw error;
    }
    return this.#fetched && this.#advance(x, this.#fetched);
  }

  /** Returns the new items of the last step, which a page that only fails a check has too. */
  takeItems(): unknown[] {
    const s = this.state;
    const items = this.#fetched?.items ?? [];
    const fresh = items.slice(s.skip);
    s.skip -= items.length - fresh.length;
    this.#fetched = undefined;
    return fresh;
  }

  get #counts(): boolean {
    return this.#spec.kind === "offset" || this.#spec.kind === "page";
  }

  /** The source says where a response leads on, so its absence is an end. */
  get #saysWhere(): boolean {
    const { kind, linked, next, header } = this.#spec;
    return (kind === "link" && !linked) || (kind !== "lastId" && !!(next ?? header));
  }

  async #read(x: Exchange, response: Response): Promise<unknown> {
    const text = await readJSONText(x, response);
    const hider = hiderOf(x.config);
    hider?.screen(x, response, text);
    const fail = (fault: string): DecodeError => decodeError(x, response, text, fault);
    const keep = (body: unknown): unknown => {
      const page = this.#reader.read(
        body,
        response.headers,
        this.state.led === "cursor" && this.#spec.kind === "cursor" && !!this.#spec.next,
      );
      if (page.fault) throw fail(page.fault + (showsDetails(x) ? `: ${quotedBody(x, response, text)}` : ""));
      page.inLinkHeader = page.link === findLink(response.headers.get("link") ?? "", "next");
      const shown = hider ? hider.inValue(x, body) : body;
      const hidden = shown === body ? page : this.#reader.read(shown, response.headers, false);
      const items = hider?.items(x, response, hidden.items, page.items.length) ?? page.items;
      if (!this.#repeats(page, fail)) this.#fetched = { page, items, fail };
      this.body = shown;
      return shown;
    };
    try {
      return keep(text ? readJSON(x, response, text) : null);
    } catch (error) {
      if (error instanceof DecodeError && "result" in error) {
        Object.defineProperty(error, "result", { value: keep(error.result) });
      }
      throw error;
    }
  }

  /** Reports whether a page is the last one again, as servers answer past the end. Any other repeat is an error. */
  #repeats(page: ReadPage, fail: Fetched["fail"]): boolean {
    const s = this.state;
    const keys = this.#reader.identities(page, this.#counts);
    if (s.first && this.#isSamePage(s.first, page, keys)) {
      [s.start, s.skip, s.count, s.largest] = [1, s.first.items.length, 0, 0];
      delete s.seen[s.previous];
    }
    s.first = undefined;
    if (keys.length === 0) return false;
    const mark = fingerprint(`page ${keys.join("\0")}`);
    if (s.seen[mark]) {
      if (s.likelyEnd && mark === s.previous) return true;
      throw fail(`repeats an earlier page, so paging would never end${declare}`);
    }
    s.seen[mark] = true;
    s.previous = mark;
    if (this.#spec.kind === "offset") this.#skipOverlap(page);
    return false;
  }

  /** Skips the items that the page before had too, as when offsets count from 1 or the server filters its pages. */
  #skipOverlap(page: ReadPage): void {
    const s = this.state;
    const [ids, before] = [this.#reader.identities(page, false), new Map(s.before)];
    for (const [i, id] of ids.entries()) {
      if (!before.has(id) || textOf(before.get(id)) !== textOf(page.items[i])) break;
      s.skip++;
    }
    s.before = ids.map((id, i) => [id, page.items[i]]);
  }

  /** Goes by the pages' own numbers, or else by whether most items of the second are in the first. */
  #isSamePage(first: ReadPage, second: ReadPage, keys: string[]): boolean {
    const known = new Set(this.#reader.identities(first, true));
    const shared = keys.filter((key) => known.has(key)).length;
    return (first.number >= 0 && first.number === second.number) || 2 * shared > keys.length;
  }

  /** Reports whether a page of n items may have been cut short by its size. */
  #isFull(n: number): boolean {
    return n > 0 && [this.#size, this.state.largest, ...this.#usualSizes].includes(n);
  }

  /** Counts a page. Where the caller began at a later number, the items before it are estimated. */
  #add({ items, number }: ReadPage): void {
    const s = this.state;
    const isFirst = s.index++ === 0;
    if (this.#spec.kind === "offset" && !s.led) {
      if (isFirst && s.position === 0 && number === 1) s.start = s.position = 1; // items count from 1
      s.count = s.position - s.start;
    } else if (this.#spec.kind === "page" && !s.led) {
      s.index = s.position - s.start + 1;
      if (isFirst && s.index > 1) {
        const each = this.#isFull(items.length) ? items.length : this.#size;
        s.count = (s.index - 1) * each;
        s.midway ||= each === 0;
      }
    }
    s.count += items.length;
  }

  /** Says what in a page, other than its total and its size, shows that another follows. */
  #signOfNextPage(page: ReadPage): string {
    const s = this.state;
    const complete = page.items.length === 0 && this.#counts && page.total === s.count;
    if (page.more) return "says that there is another page";
    if ((page.cursor !== undefined || page.link) && !complete) return "has a cursor or a link to another page";
    const pagesRemain = !s.midway && page.pages > s.index && page.total !== s.count && s.count > 0;
    return pagesRemain ? `is page ${s.index} of ${page.pages}` : "";
  }

  /** Says what shows that there are items after a page's. */
  #signOfMore(page: ReadPage): string {
    const s = this.state;
    const sign = this.#signOfNextPage(page);
    if (sign) return sign;
    if (!s.midway && page.total > s.count) return `ends after ${s.count} of ${page.total} items`;
    const unpaged = this.#spec.declared && this.#spec.kind === "unknown";
    const ends = this.#saysEnd(page) || this.#saysWhere || s.led || unpaged || !this.#isFull(page.items.length);
    return ends ? "" : `has ${page.items.length} items, which may be a full page`;
  }

  #saysEnd(page: ReadPage): boolean {
    const s = this.state;
    return page.closed || (!s.midway && (page.total === s.count || page.pages === s.index));
  }

  #advance(x: Exchange, fetched: Fetched): Exchange | undefined {
    const s = this.state;
    const { page, fail } = fetched;
    if (page.items.length === 0 && page.total < 0) page.total = s.total; // it may be no page at all
    s.total = page.total;
    this.#add(page);
    if (page.last) return undefined;
    const sign = this.#signOfMore(page);
    const [value, how] = this.#nextValue(x, page);
    const n = page.items.length;
    const isShort = Math.max(this.#size, s.largest) > 0 && !this.#isFull(n);
    s.likelyEnd = !how && !sign && (n === 0 || this.#saysEnd(page) || isShort);
    s.largest = Math.max(s.largest, n);
    if (value === undefined || value === null) {
      if (sign) throw fail(`${sign}, and nothing says how to get the rest${declare}`);
      return undefined;
    }
    const mark = fingerprint(`next ${textOf(value)}`);
    if (s.seen[mark] && this.#spec.echoes && n === 0 && !page.more) return undefined;
    if (s.seen[mark]) throw fail("leads back to an earlier page, so paging would never end");
    s.seen[mark] = true;
    s.led = how;
    this.#checkProgress(x, fetched);
    s.next = value;
    return this.nextCall(x);
  }

  /** Bounds a run of empty pages, by their number and by the time that one call may take. */
  #checkProgress(x: Exchange, { page, fail }: Fetched): void {
    const { timeout } = x.config.limits;
    this.#emptyPages = page.items.length > 0 ? 0 : this.#emptyPages + 1;
    if (this.#emptyPages <= 1) this.#emptySince = performance.now();
    else if (this.#emptyPages >= maxEmptyPages) {
      throw fail(`is the last of ${maxEmptyPages} empty pages in a row, so paging may never end`);
    } else if (timeout && performance.now() - this.#emptySince > timeout) {
      throw transportError(x, `timed out: ${this.#emptyPages} pages in a row were empty`);
    }
  }

  /** Returns the cursor, link, id or number of the next page. */
  #nextValue(x: Exchange, page: ReadPage): Next {
    const s = this.state;
    const [paging, position, backward] = [this.#spec, s.position, this.#backward];
    const walk = { paging, method: x.entry.method, position, backward, goesOn: Boolean(this.#signOfNextPage(page)) };
    const link = pagerLink.next(walk, page);
    const followsLinks = s.led === "link" || (paging.linked && link);
    const own = followsLinks ? undefined : this.#pager.next(walk, page);
    // A gateway that hides an id sends a link in its place.
    const [value, how] = (own && own[0] !== hiddenMarker ? own : link) ?? [undefined, ""];
    if (how === "" && typeof value === "number") {
      if (paging.kind === "page" && position === 0) s.first = page;
      s.position = value;
    }
    return [value, how];
  }

  /** Returns the call that follows x. */
  nextCall(x: Exchange): Exchange {
    const s = this.state;
    const value = fromParsed(s.next);
    const { kind, input = [], back } = this.#spec;
    let members = s.led === "link" ? x.input : inputFitted(x, (this.#backward && back) || input, value);
    if (s.led !== "link" && kind === "cursor" && back && inputAt(x, back) !== null) {
      members = without(members, inputPath(x, back)); // the two cursors exclude each other
    }
    const next = begin(x.config, x.entry, members);
    next.decision = x.decision;
    next.brokenRules = x.brokenRules;
    if (x.key) next.key = newKey(); // with the last page's key, the server would answer with the last page
    const [text, from] = [plainText(value), x.url];
    if (s.led === "link") next.link = { text, render: (linked, r) => linkURL(linked, r, text, from) };
    return next;
  }
}

function inputAt(x: Exchange, path: string[] | undefined): Value {
  return path ? valueAt(x.input, inputPath(x, path)) : null;
}

function without(input: Members, path: readonly string[]): Members {
  const others = new Map(membersOf(valueAt(input, path.slice(0, -1))));
  others.delete(path.at(-1) ?? "");
  return withValueAt(input, path.slice(0, -1), others) as Members;
}

/** Reports whether this is how a server, a schema or a recording refuses a page that does not exist. */
function isPastTheEnd(error: unknown): boolean {
  if (error instanceof APIError) return [400, 404, 416, 422].includes(error.status);
  return error instanceof TangramError && ["invalid_input", "invalid_arguments"].includes(error.code);
}

/** Returns the input with a value set, as a string for a number or the reverse where the input demands that. */
function inputFitted(x: Exchange, path: string[], value: Value): Members {
  const text = plainText(value);
  const other = typeof value === "string" && wholeNumber(text) !== undefined ? BigInt(text) : text;
  const [plain, converted] = [inputWith(x, path, value), inputWith(x, path, other)];
  const faults = (input: Members): number => {
    try {
      validate({ ...x, input });
      return 0;
    } catch (error) {
      return error instanceof InputError ? error.failures.length : 0;
    }
  };
  return faults(plain) > faults(converted) ? converted : plain;
}

/** Stands for a text, so that a long walk does not keep its pages. */
export function fingerprint(text: string): string {
  let [a, b] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ (b >>> 15) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return `${text.length} ${a} ${b}`;
}

/** Leads into "body" if the caller gave a flattened field there. */
function inputPath({ entry, input }: Exchange, path: readonly string[]): readonly string[] {
  const field = entry.byName.get(path[0] ?? "");
  if (field?.in !== "field" || entry.byName.has(wholeBody)) return path;
  return valueAt(input, [wholeBody, field.wire]) === null ? path : [wholeBody, field.wire, ...path.slice(1)];
}

/** Returns the call's input with a value set, wherever the caller put its field. */
export function inputWith(x: Exchange, path: readonly string[], value: Value): Members {
  return withValueAt(x.input, inputPath(x, path), value) as Members;
}
