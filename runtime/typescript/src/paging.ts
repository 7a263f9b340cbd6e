import { DecodeError } from "./errors.js";
import { begin, type Exchange, run } from "./exchange.js";
import { newKey } from "./idempotency.js";
import { linkURL, nextLink } from "./link.js";
import { inputPath, inputWith, isRecord, resultAt, valueAt } from "./lookup.js";
import type { Config } from "./options.js";
import { asText, decodeError, readContent, readJSON } from "./response.js";
import { plainText } from "./style.js";
import { fromParsed, Validator } from "./validate.js";
import { isNumeric, type Value } from "./value.js";

export interface Paging {
  kind: "cursor" | "lastId" | "offset" | "page" | "nextUrl" | "link";
  items?: string[];
  input?: string[];
  next?: string[];
  more?: string[];
  start?: number;
  total?: string[];
  pages?: string[];
}

/** One response of a paged call. */
interface Page {
  response: Response;
  text: string;
  body: unknown;
  items: unknown[];
}

/** Says whether the item that was yielded last is known to be the very last. */
export interface Progress {
  exhausted?: boolean;
}

/** Asks the policy once. Each page then has its own deadline, retries and audit event. */
export async function* walkPages(first: Exchange, progress: Progress = {}): AsyncGenerator<unknown> {
  const pager = new Pager(first);
  for (let x: Exchange | undefined = first; x; ) {
    const current: Exchange = x;
    const fetched: { page?: Page } = {};
    const failures: unknown[] = [];
    try {
      await run(current, (_, response) => pager.read(current, response, fetched));
      x = fetched.page && pager.advance(current, fetched.page); // before the items, to know whether they are the last
    } catch (error) {
      failures.push(error);
    }
    const items = fetched.page?.items ?? [];
    for (const [i, item] of items.entries()) {
      progress.exhausted = !x && i === items.length - 1;
      yield item;
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** The state of a walk through pages. */
class Pager {
  readonly #spec: Paging;
  readonly #config: Config;
  /** Cursors, links and, where pages are counted, their items. */
  readonly #seen = new Set<string>();
  /** The offset or the number of the current page. */
  #position: number;
  #count = 0;

  constructor(x: Exchange) {
    this.#spec = x.entry.paging ?? { kind: "link" };
    this.#config = x.config;
    const first = this.#spec.input ? valueAt(x.input, inputPath(x, this.#spec.input)) : null;
    this.#position = first === null ? (this.#spec.start ?? 0) : (wholeNumber(first) ?? 0);
    if (first !== null) this.#repeats(plainText(first));
  }

  /** Keeps a page that only fails a check, so that its items come before the error. */
  async read(x: Exchange, response: Response, fetched: { page?: Page }): Promise<unknown> {
    const [content] = await readContent(x, response, "json");
    const text = content === null ? "" : asText(content);
    const keep = (body: unknown): unknown => {
      const items = findItems(body, this.#spec.items);
      if (typeof items === "string") throw decodeError(x, response, text, items);
      if (this.#counted && items.length > 0 && this.#repeats(plainText(fromParsed(items)))) {
        throw decodeError(x, response, text, "repeats an earlier page, so paging would never end");
      }
      fetched.page = { response, text, body, items };
      return body;
    };
    try {
      return keep(text ? readJSON(x, response, text) : null);
    } catch (error) {
      if (error instanceof DecodeError && "result" in error) keep(error.result);
      throw error;
    }
  }

  /** Returns the call for the next page, if there is one. */
  advance(x: Exchange, page: Page): Exchange | undefined {
    const { more: morePath, input, kind } = this.#spec;
    const more = morePath && resultAt(page.body, morePath);
    const value = fromParsed(this.#nextValue(page, more === true) ?? null);
    const text = plainText(value);
    if (more === false || (!text && more !== true)) return undefined;
    const fail = (fault: string): DecodeError => decodeError(x, page.response, page.text, fault);
    if (!text) throw fail("says that there is another page and not how to get it");
    if (this.#repeats(text)) throw fail("leads back to an earlier page, so paging would never end");
    const byLink = !input || kind === "link" || kind === "nextUrl";
    const next = begin(this.#config, x.entry, byLink ? x.input : inputWith(x, input, fitInput(x, input, value)));
    next.decision = x.decision;
    if (x.key) next.key = newKey(); // with the last page's key, the server would answer with the last page
    const from = x.url;
    if (byLink) next.link = { text, render: (linked, r) => linkURL(linked, r, text, from) };
    return next;
  }

  get #counted(): boolean {
    return this.#spec.kind === "offset" || this.#spec.kind === "page";
  }

  #repeats(text: string): boolean {
    const before = this.#seen.size;
    return this.#seen.add(fingerprint(text)).size === before;
  }

  #nextValue(page: Page, more: boolean): unknown {
    const { kind, next } = this.#spec;
    if (this.#counted) return this.#nextPosition(page, more);
    if (kind === "link") return nextLink(page.response.headers.get("link") ?? "");
    if (kind === "lastId") return resultAt(page.items.at(-1), next ?? ["id"]);
    const value = resultAt(page.body, next ?? []);
    return value === false ? null : value;
  }

  /** Does not take a short page for the last, since servers cap the size that was asked for. */
  #nextPosition({ body, items }: Page, more: boolean): number | null {
    const { kind, start = 0, total, pages } = this.#spec;
    const reached = (n: number, path?: string[]): boolean =>
      !more && n >= ((path && wholeNumber(fromParsed(resultAt(body, path) ?? null))) ?? Number.POSITIVE_INFINITY);
    this.#position += kind === "offset" ? items.length : 1;
    this.#count = kind === "offset" ? this.#position - start : this.#count + items.length;
    const lastPage = kind === "page" && reached(this.#position - start, pages);
    return items.length === 0 || reached(this.#count, total) || lastPage ? null : this.#position;
  }
}

/** Returns a page's items, or what is wrong. Servers leave out an array that is empty, or send null. */
function findItems(body: unknown, path: string[] = []): unknown[] | string {
  const list = resultAt(body, path) ?? [];
  if (Array.isArray(list)) return list;
  if (path.length > 0 || !isRecord(list)) return `has no array of items at ${["$", ...path].join(".")}`;
  const [only, other] = Object.values(list).filter(Array.isArray);
  if (other) return "has several arrays, and the API does not say which holds the items";
  return only ?? "has no array of items";
}

function wholeNumber(value: Value): number | undefined {
  const text = plainText(value);
  return /^[-+]?\d+$/.test(text) ? Number(text) : undefined;
}

/** Turns a number into a string or back, where a response and a parameter disagree. */
function fitInput({ entry }: Exchange, [name = "", ...rest]: string[], value: Value): Value {
  if (rest.length > 0 || new Validator(entry).passes(entry.byName.get(name)?.schema, value)) return value;
  if (isNumeric(value)) return plainText(value);
  return wholeNumber(value) === undefined ? value : BigInt(plainText(value));
}

/** Stands for a text, so that a long walk does not keep its pages. */
function fingerprint(text: string): string {
  let [a, b] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ (b >>> 15) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return `${text.length} ${a} ${b}`;
}
