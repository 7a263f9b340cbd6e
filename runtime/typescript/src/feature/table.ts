// An API's whole call table, which a small bundle goes without.

import { codecBytes } from "../codec/bytes.js";
import { codecCharset } from "../codec/charset.js";
import { codecText } from "../codec/text.js";
import { codecUpload } from "../codec/upload.js";
import type { CallTable, Config, Entry, Exchange, Options, Part, Signer } from "../core/call.js";
import { newEntry } from "../core/call.js";
import { badArgument, damaged, list, TangramError } from "../core/errors.js";
import { isAmong, namesMatch } from "../core/policy.js";
import { type API, parseEntry, type RawEntry, type Schema } from "../core/table.js";
import { cached } from "../core/value.js";
import * as everyPart from "../parts.js";
import * as everyStep from "../steps.js";
import { overlap } from "../transport/overlap.js";
import { checkResponse } from "./checks.js";
import { wayOut } from "./extras.js";
import { policyHide } from "./hidden.js";
import { linked, namesRawRequests, namesRequest, spelled } from "./routes.js";
import { policyPin } from "./scope-pins.js";
import { policyRules } from "./scope-rules.js";
import { checkTableFormat } from "./scope-table.js";
import { dropReadOnly, dropReturned, tolerateNulls } from "./sendback.js";

/** Keys to entries, each of which is JSON text or is parsed already. */
type Section = Map<string, unknown>;

interface Sections {
  api: API;
  index: Section;
  bindings: Section;
  schemas: Section;
}

/** A binding's names, in the order that a REF tries them. */
type Names = [id: string, actionId: string, operationId: string, ref: string, bareName: string, route: string];

/** Reports whether a pattern names the actions of one effect. */
function isPreset(pattern: string, source: string): boolean {
  return ["Stateless", "Reversible", "Irreversible"].some((effect) => namesMatch(pattern, source, [], effect));
}

/** An API's bindings and schemas. Each is parsed when a call first needs it. */
export class Table implements CallTable {
  readonly parts: readonly Part[];
  readonly #split: () => Sections;
  #sections: Sections | undefined;
  #rows: [key: string, names: Names][] | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #refs = new Map<string, Entry>();
  readonly #schemas = new Map<string, Schema>();

  /** A small bundle goes without hints at misspelt names, which its types catch. */
  readonly didYouMean = didYouMean;

  readonly wayOut = wayOut;
  readonly pins = policyPin;
  /** For the calls of a core whose actions came without it. */
  readonly overlap = overlap;
  /** Reports whether a policy's pattern is a route that names a request. */
  readonly namesRequest = namesRequest;

  /** Use parseTable. */
  constructor(split: () => Sections, parts: readonly Part[]) {
    // An untyped call reads any result, and any call may be given a file or a charset.
    this.parts = [codecText, codecBytes, codecUpload, codecCharset, policyPin, ...parts];
    this.#split = split;
  }

  get #loaded(): Sections {
    this.#sections ??= this.#split();
    return this.#sections;
  }

  get #index(): [key: string, names: Names][] {
    this.#rows ??= [...this.#loaded.index].map(([key, row]) => [key, parseEntry("the index", row)]);
    return this.#rows;
  }

  get api(): API {
    return this.#loaded.api;
  }

  /** The bindings' keys, in order. */
  get keys(): string[] {
    return [...this.#loaded.index.keys()];
  }

  /** Each binding's key with its "METHOD /path". */
  get routes(): [key: string, route: string][] {
    return this.#index.map(([key, names]) => [key, names[5]]);
  }

  /** Returns the binding with the given key. */
  entry(key: string): Entry {
    return cached(this.#entries, key, () => {
      const { bindings, schemas } = this.#loaded;
      if (!bindings.has(key)) throw this.#unknown(key);
      const follow = (name: string): Schema =>
        cached(this.#schemas, name, () => parseEntry(`schema ${name}`, schemas.get(name)));
      const steps = { ...everyStep, dropReadOnly, dropReturned, tolerateNulls, checkResponse };
      return newEntry(key, bindings.get(key), { steps, parts: this.parts, follow });
    });
  }

  /** Returns the other bindings that a server may take a call for. Its path is escaped. */
  spelled(x: Exchange, escaped: string): Entry[] {
    return spelled(this, x, escaped);
  }

  /** Returns the other bindings that a link or a redirect may lead to, from a call to base. */
  linked(x: Exchange, method: string, to: URL, base: URL): Entry[] {
    return linked(this, x.entry, method, to, base);
  }

  /** Returns the one binding that a REF names. */
  resolve(ref: string): Entry {
    return cached(this.#refs, ref, () => {
      for (let column = 0; ref && column < 6; column++) {
        const rows = this.#index.filter(([, names]) => names[column] === ref);
        if (rows.length > 1) {
          const ids = list(rows.map(([, [id]]) => id));
          throw new TangramError(
            "ambiguous_action",
            `${JSON.stringify(ref)} names ${rows.length} bindings: use one of ${ids}`,
          );
        }
        if (rows[0]) return this.entry(rows[0][0]);
      }
      throw this.#unknown(String(ref));
    });
  }

  /** Refuses a pattern that matches nothing: a misspelt deny would otherwise fail open. */
  #checkPattern(pattern: string, owner: string): void {
    const source = this.api.name;
    this.#checkRenamed(pattern, owner);
    if (
      pattern === "*" ||
      isPreset(pattern, source) ||
      this.#index.some(([, names]) => namesMatch(pattern, source, [...names.slice(0, 4), names[5]]))
    )
      return;
    if (owner === "policy" && namesRawRequests(this, pattern)) return;
    throw badArgument(
      `the ${owner}'s pattern ${JSON.stringify(pattern)} matches no action of ${source}${this.#suggest(pattern)}`,
    );
  }

  /** Refuses a pattern that has lost an action by its renaming, and a wildcard that gives and has gained one. */
  #checkRenamed(pattern: string, owner: string, gives = false): void {
    for (const [key, former] of Object.entries(this.api.formerly ?? {})) {
      const names = this.#index.flatMap(([each, row]) => (each === key ? [...row.slice(0, 4), row[5]] : []));
      const was = names.map((name) => name.replace(key, () => former));
      const [matched, matches] = [was, names].map((each) => namesMatch(pattern, this.api.name, each));
      if (gives && pattern.includes("*") && matches && !matched) {
        const widened = `matches ${key}, but did not when that was named ${former}`;
        throw badArgument(`the policy's pattern ${JSON.stringify(pattern)} ${widened}; list the actions that you mean`);
      }
      if (matched && !matches) {
        const renamed = `matched ${former}, which is now named ${key}`;
        throw badArgument(`the ${owner}'s pattern ${JSON.stringify(pattern)} ${renamed}; use the present names`);
      }
    }
  }

  /** Refuses a host, a pattern or a setting that would have no effect. */
  checkOptions(config: Config, { serverUrls, policy, checks = [], settings }: Options): void {
    for (const host of serverUrls ? config.serverUrls.keys() : []) this.#checkHost(host);
    const patterns = [policy?.allow, policy?.confirmed, policy?.deny].flatMap((each) => each ?? []);
    for (const pattern of patterns) this.#checkPattern(pattern, "policy");
    for (const pattern of [policy?.allow, policy?.confirmed].flatMap((each) => each ?? []))
      this.#checkRenamed(pattern, "policy", true);
    for (const check of [checks].flat()) this.#checkPattern(check.action, "check");
    if (!settings) return;
    const { name, connector, schemes = [] } = this.api;
    const known = [...new Set(schemes.flatMap((scheme) => Object.keys(scheme.signing?.settings ?? {})))].sort();
    const unused = [...(config.settings?.keys() ?? [])].find((setting) => !known.includes(setting));
    if (unused !== undefined && !connector)
      throw badArgument(`${name} uses no setting "${unused}"; its settings are: ${known.join(", ") || "none"}`);
    for (const part of this.parts) (part as Signer).checkOptions?.(config);
  }

  /** Refuses a name unless some action that the patterns name has such an input: a misspelt one would deny them all. */
  checkInput(what: string, name: string, patterns: string[], has: (e: Entry) => boolean): void {
    const source = this.api.name;
    const inputs = new Set<string>();
    for (const [key, names] of this.#index) {
      const mayMatch = patterns.some((pattern) => isPreset(pattern, source) || namesMatch(pattern, source, names));
      if (!mayMatch || !isAmong(patterns, source, this.entry(key))) continue;
      if (has(this.entry(key))) return;
      for (const input of this.entry(key).inputs) inputs.add(input.name);
    }
    const hint = didYouMean(name, [...inputs].sort());
    throw badArgument(`${what} ${JSON.stringify(name)} is an input of no action that it covers${hint}`);
  }

  /** Refuses an override that replaces nothing, since its calls would go to the real host. */
  #checkHost(host: string): void {
    const hosts = new Set<string>();
    for (const [key, piece] of this.#loaded.bindings) {
      const mayHaveOne = typeof piece !== "string" || piece.includes('"host"'); // spares parsing the rest
      const declared = mayHaveOne && parseEntry<RawEntry>(key, piece).server?.host;
      if (declared) hosts.add(declared.toLowerCase());
    }
    if (hosts.has(host)) return;
    const known = list([...hosts].sort()) || "none";
    throw badArgument(
      `no operation of ${this.api.name} has a server of its own on "${host}"; such hosts are: ${known}`,
    );
  }

  #unknown(ref: string): TangramError {
    return new TangramError(
      "unknown_binding",
      `${this.api.name} has no action ${JSON.stringify(ref)}${this.#suggest(ref)}`,
    );
  }

  #suggest(name: string): string {
    const candidates = this.#index.flatMap(([, [id, actionId, operationId, ref, , route]]) =>
      name.includes("#") ? [ref, id, actionId] : [ref, operationId, route],
    );
    return didYouMean(name, candidates.filter(Boolean));
  }
}

/**
 * Returns the table with the given JSON text, such as `tangram-gen build --format table` writes.
 * It has the parts that the module "parts" exports, and any more that are given.
 */
export function parseTable(json: string, more: readonly Part[] = []): Table {
  return new Table(() => splitJSON(json), [...Object.values(everyPart), policyRules, policyHide, ...more]);
}

function splitJSON(json: string): Sections {
  const whole = parseEntry<Partial<Record<"format" | keyof Sections, object>> | null>("it", json.trim()) ?? {};
  checkTableFormat(whole.format);
  const section = (entries: object = {}): Section => new Map(Object.entries(entries));
  const api = parseEntry<API>("api", whole.api);
  return { api, index: section(whole.index), bindings: section(whole.bindings), schemas: section(whole.schemas) };
}

/** Returns a generated client's table, with the parts that it names. */
export function embeddedTable(text: string, parts: readonly Part[] = []): Table {
  return new Table(() => splitLines(text), parts);
}

/** The text has one entry to a line, so it is split without being parsed. */
function splitLines(text: string): Sections {
  const [head = "", api = "", ...lines] = text.split("\n");
  checkTableFormat(/^\{"format":"(.*)",$/.exec(head)?.[1]);
  const sections: Section[] = [];
  for (const line of lines) {
    const key = /^"(?:[^"\\]|\\.)*"/.exec(line)?.[0];
    const json = key && line.slice(key.length + 1, line.endsWith(",") ? -1 : undefined);
    if (json === "{") sections.push(new Map());
    else if (key) sections.at(-1)?.set(JSON.parse(key), json);
  }
  const [index, bindings, schemas] = sections;
  if (!index || !bindings || !schemas) throw damaged("a section is missing");
  return { api: parseEntry("api", api.slice('"api":'.length, -1)), index, bindings, schemas };
}

/** Returns a hint at the candidate nearest to name, or "" if none is near. */
function didYouMean(name: string, candidates: readonly string[]): string {
  const folded = fold(name);
  let best = "";
  let bound = Math.min(Math.floor(folded.length / 3) + 2, folded.length || 1);
  for (const candidate of folded.length > 256 ? [] : candidates) {
    const other = fold(candidate);
    const distance = Math.abs(other.length - folded.length) < bound ? editDistance(folded, other) : bound;
    if (distance < bound) [best, bound] = [candidate, distance];
  }
  return best && ` (did you mean ${JSON.stringify(best)}?)`;
}

/** Makes perPage, per_page and Per-Page the same. */
function fold(name: string): string[] {
  return [...name.replace(/[-_]/g, "").toLowerCase()];
}

function editDistance(a: string[], b: string[]): number {
  let costs = b.map((_, j) => j + 1);
  a.forEach((letter, i) => {
    let diagonal = i;
    let left = i + 1;
    costs = costs.map((above, j) => {
      left = Math.min(diagonal + Number(letter !== b[j]), above + 1, left + 1);
      diagonal = above;
      return left;
    });
  });
  return costs.at(-1) ?? a.length;
}
