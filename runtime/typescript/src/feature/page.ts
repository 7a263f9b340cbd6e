// Reads what one response of a list holds, and what it says of the others.

import { hiddenMarker } from "../codec/hider.js";
import type { Page } from "../core/call.js";
import { isRecord, resultAt, writeJSON } from "../core/json.js";
import { plainText } from "../core/request-style.js";
import type { Paging } from "../core/table.js";
import { fromParsed } from "../core/value.js";
import { findLink } from "../pager/link.js";

type NameKey =
  | "items"
  | "aside"
  | "holders"
  | "next"
  | "more"
  | "last"
  | "total"
  | "pages"
  | "number"
  | "id"
  | "failed";

/** The table's names for what a page may hold that its source leaves out, with spaces between them. */
export type PageNames = { [key in NameKey]?: string } & { sizes?: number[] };

/** One response. A count that it does not give is -1. */
export interface ReadPage extends Page {
  /** Why it has no items. */
  fault?: string;
  /** A flag says that there is another page. */
  more: boolean;
  /** The declared flag says that there is none. */
  last: boolean;
  /** Something else says so: an empty cursor, or a flag that is not declared. */
  closed: boolean;
  total: number;
  pages: number;
  number: number;
}

interface Found {
  items: unknown[];
  path: string[];
  fault?: string;
}

/** The values that stand around a page's items, by plain name. */
type Hints = Map<string, unknown>;

const noItems = "has no array of items";
const deepest = 4;

function plainName(name = ""): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, "");
}

/** Returns a value of a result as plain text. */
export function textOf(value: unknown): string {
  return plainText(fromParsed(value ?? null));
}

/** Returns the integer that text spells, if it spells one. */
export function wholeNumber(text: string): number | undefined {
  return /^[-+]?\d+$/.test(text) ? Number(text) : undefined;
}

/** Tells a cursor from the ways to say that there is none. */
export function isCursor(value: unknown): boolean {
  if (typeof value === "string") return value !== "" && value !== hiddenMarker;
  if (isRecord(value)) return Object.keys(value).length > 0;
  return (typeof value === "number" || typeof value === "bigint") && !["0", "-1"].includes(`${value}`);
}

/** Returns the boolean that a value spells, as a word or a digit. */
function flagOf(value: unknown): boolean | null {
  const text = textOf(value);
  return /^(true|false|1|0)$/i.test(text) ? /^[t1]/i.test(text) : null;
}

function entriesOf(value: unknown): [string, unknown][] {
  return isRecord(value) ? Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)) : [];
}

/** Returns the URL of the next page in a list of links, such as [{"rel": "next", "href": URL}]. */
function nextAmong(links: unknown[]): unknown {
  const next = links.find((link) => (resultAt(link, ["rel"]) ?? resultAt(link, ["relation"])) === "next");
  return resultAt(next, ["href"]) ?? resultAt(next, ["url"]);
}

/** Reads pages by a binding's paging, and by the table's names. */
export class PageReader {
  readonly #spec: Paging;
  readonly #names: PageNames;
  readonly #inputName: string;

  constructor(spec: Paging, names: PageNames) {
    this.#spec = spec;
    this.#names = names;
    this.#inputName = plainName(spec.input?.at(-1));
  }

  /** With trusted, the declared cursor has worked, so its absence is the end. */
  read(body: unknown, headers: Headers, trusted: boolean): ReadPage {
    const { path, ...found } = this.#findItems(body);
    const hints: Hints = new Map();
    this.#addHints(hints, body, "", path, true, 0);
    headers.forEach((text, name) => {
      const key = plainName(name.replace(/^x-/, "")).replace(/^pagination/, "");
      if (!hints.has(key)) hints.set(key, text === "true" || (text !== "false" && text));
    });
    const total = /^(?!bytes).*\/(.*)/.exec(headers.get("content-range") ?? "")?.[1];
    if (total && !hints.has("total")) hints.set("total", total);
    const page = { ...found, ...this.#counts(body, hints), ...this.#flags(body, hints) };
    return { ...page, ...this.#next(body, headers, hints, trusted, page.closed) };
  }

  /**
   * Returns what tells a page's items apart. That is their ids if each has its own, since the rest may
   * change between two requests. Otherwise it is their text, or nothing without asText.
   */
  identities({ items }: ReadPage, asText: boolean): string[] {
    const json = (value: unknown): string => writeJSON(fromParsed(value));
    const names = this.#named("id");
    const ids = items.map((item) => names.map((name) => resultAt(item, [name])).find((id) => id !== undefined));
    const keys = ids.filter((id) => id !== undefined && id !== null && id !== hiddenMarker).map(json);
    if (new Set(keys).size === items.length) return keys;
    return asText ? items.map(json) : [];
  }

  #named(key: NameKey): string[] {
    return this.#names[key]?.split(" ") ?? [];
  }

  #is(key: NameKey, name?: string): boolean {
    return this.#named(key).includes(plainName(name));
  }

  /** Servers leave out an array that is empty, or send null. */
  #findItems(body: unknown): Found {
    const { items: path = [], required } = this.#spec;
    if (body === null || Array.isArray(body)) return { items: body ?? [], path: [] };
    if (path.length === 0) return this.#searchItems(body);
    const list = resultAt(body, path);
    if (Array.isArray(list)) return { items: list, path };
    const other = this.#searchItems(body);
    const misplaced = other.items.length > 0 && this.#is("items", other.path.at(-1));
    const failed = this.#is("failed", textOf(resultAt(body, ["status"])));
    const lacks = failed || (list === undefined ? required || misplaced || !isRecord(body) : list !== null);
    return lacks ? { items: [], path, fault: `${noItems} at $.${path.join(".")}` } : { items: [], path };
  }

  /** Finds the only array, or the one that is named as items are, perhaps in an object that is named so. */
  #searchItems(value: unknown): Found {
    const members = entriesOf(value);
    const arrays = members.filter(([name, member]) => Array.isArray(member) && !this.#is("aside", name));
    const named = members.filter(([name, member]) => member && typeof member === "object" && this.#is("items", name));
    if (named[0] && named.length === 1) {
      const [name, member] = named[0];
      const inner = Array.isArray(member) ? { items: member, path: [] } : this.#searchItems(member);
      if (!("fault" in inner) || arrays.length !== 1) return { ...inner, path: [name, ...inner.path] };
    }
    if (arrays[0] && arrays.length === 1) return { items: arrays[0][1] as unknown[], path: [arrays[0][0]] };
    const several =
      "has several arrays, and the API does not say which holds the items; name it with x-tangram-pagination";
    return { items: [], path: [], fault: arrays[0] ? several : noItems };
  }

  /**
   * Takes all from an object that is about the page. From another, unless that is a thing or a list of its
   * own, it takes only what plainly leads on. Of two values under one name, the shallower stays.
   */
  #addHints(hints: Hints, value: unknown, prefix: string, items: string[], aboutPage: boolean, depth: number): void {
    const members = entriesOf(value);
    const isThing = members.some(([name]) => this.#is("id", name));
    if (depth > deepest || (!aboutPage && (isThing || members.some(([, member]) => Array.isArray(member))))) return;
    for (const [name, member] of members) {
      const key = prefix + plainName(name);
      const wanted = (aboutPage && !(isThing && key === "total")) || (key !== "next" && this.#is("next", key));
      if (wanted && !hints.has(key) && !Array.isArray(member)) hints.set(key, member);
      const link = aboutPage && Array.isArray(member) && key.includes("link") && nextAmong(member);
      if (link && name !== items[0] && !hints.has("next")) hints.set("next", link);
    }
    for (const [name, member] of members.filter(([, each]) => isRecord(each))) {
      const wraps = items.length > 1 && name === items[0];
      const holds = wraps || this.#named("holders").some((part) => plainName(name).includes(part));
      const inner = this.#is("next", name) ? "next" : "";
      this.#addHints(hints, member, inner, wraps ? items.slice(1) : [], aboutPage && holds, depth + 1);
    }
  }

  /** Takes no total that a declared paging does not name, so that declaring overrules a false one. */
  #counts(body: unknown, hints: Hints): Pick<ReadPage, "total" | "pages" | "number"> {
    const { kind, declared, total, pages } = this.#spec;
    const read = (path: string[] | undefined, names: string[]): number => {
      const values = [path && resultAt(body, path), ...names.map((name) => hints.get(name))];
      return values.map((value) => wholeNumber(textOf(value)) ?? -1).find((n) => n >= 0) ?? -1;
    };
    if (pages) hints.delete(plainName(pages.at(-1))); // it may be named as a total is
    return {
      total: read(total, declared ? [] : this.#named("total")),
      pages: read(pages, declared ? [] : this.#named("pages")),
      number: read(undefined, [this.#inputName, ...(kind === "page" ? this.#named("number") : [])]),
    };
  }

  #flags(body: unknown, hints: Hints): Pick<ReadPage, "more" | "last" | "closed"> {
    const keys = ["more", "last"] as const;
    let [more, last] = keys.map((key) => flagOf(this.#spec[key] && resultAt(body, this.#spec[key])));
    if (more === false || last === true) return { more: false, last: true, closed: false };
    if (more === null && last === null) {
      const [mores = [], lasts = []] = keys.map((key) => this.#named(key).map((name) => hints.get(name)));
      const words = lasts.filter((value) => wholeNumber(textOf(value)) === undefined); // not the last page's number
      [more, last] = [mores, words].map((values) => values.map(flagOf).find((flag) => flag !== null) ?? null);
    }
    const goesOn = more === true || last === false;
    return { more: goesOn, last: false, closed: !goesOn && (more === false || last === true) };
  }

  /** Looks where the source says, then in Link, and then under the table's names. */
  #next(body: unknown, headers: Headers, hints: Hints, trusted: boolean, closed: boolean): Partial<ReadPage> {
    const { kind, header, next } = this.#spec;
    const inBody = next && kind !== "lastId" ? resultAt(body, next) : undefined;
    const declared = header ? (headers.get(header) ?? undefined) : inBody;
    if (isCursor(declared)) return kind === "nextUrl" ? { link: textOf(declared) } : { cursor: declared };
    // A gateway that hides a cursor sends a link in its place.
    if (declared !== hiddenMarker && (declared !== undefined || trusted)) return { closed: true };
    const links = headers.get("link") ?? "";
    const link = findLink(links, "next");
    if (link || closed) return { link };
    const names = [`next${this.#inputName}`, ...this.#named("next")];
    const value = names.map((name) => hints.get(name)).find(isCursor);
    if (value === undefined) {
      return {
        closed: names.some((name) => hints.has(name)) || !!findLink(links, "prev", "previous", "first", "last"),
      };
    }
    return typeof value === "string" && /^(https?:\/\/|\?|\/[\s\S]*[?.-])/.test(value)
      ? { link: value }
      : { cursor: value };
  }
}
