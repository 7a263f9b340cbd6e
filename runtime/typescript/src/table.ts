import { type API, checkFormat, type Entry, type Features, newEntry, parseEntry, type RawEntry } from "./binding.js";
import { checkResponse } from "./check.js";
import { checkSettings } from "./connector.js";
import { badArgument, damaged, list, TangramError } from "./errors.js";
import { wayOut } from "./extras.js";
import * as optional from "./features.js";
import type { Config, Options } from "./options.js";
import { namesMatch } from "./policy.js";
import { namesRawRequests } from "./route.js";
import type { Schema } from "./schema.js";
import { didYouMean } from "./suggest.js";
import { cached } from "./value.js";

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

/** An API's bindings and schemas. Each is parsed when a call first needs it. */
export class Table {
  readonly #split: () => Sections;
  #sections: Sections | undefined;
  #rows: [key: string, names: Names][] | undefined;
  readonly #entries = new Map<string, Entry>();
  readonly #refs = new Map<string, Entry>();
  readonly #schemas = new Map<string, Schema>();

  /** A small bundle goes without hints at misspelt names, which its types catch. */
  readonly didYouMean = didYouMean;

  readonly wayOut = wayOut;
  /** For the calls of a core whose actions came without it. */
  readonly overlap = optional.overlap;

  /** Use parseTable. */
  constructor(split: () => Sections) {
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
      const features: Features = { ...optional, checkResponse };
      return newEntry(key, bindings.get(key), features, follow);
    });
  }

  /** Returns the bindings whose method passes test. */
  withMethod(test: (method: string) => boolean): Entry[] {
    return this.#index.filter(([, names]) => test(names[5].replace(/ .*/s, ""))).map(([key]) => this.entry(key));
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
  checkPattern(pattern: string, owner = "policy"): void {
    const source = this.api.name;
    if (
      pattern === "*" ||
      this.#index.some(([, names]) => namesMatch(pattern, source, [...names.slice(0, 4), names[5]]))
    )
      return;
    if (owner === "policy" && namesRawRequests(this, pattern)) return;
    throw badArgument(
      `the ${owner}'s pattern ${JSON.stringify(pattern)} matches no action of ${source}${this.#suggest(pattern)}`,
    );
  }

  /** Refuses a check or a setting that would have no effect. */
  checkOptions(config: Config, { checks = [], settings }: Options): void {
    for (const check of [checks].flat()) this.checkPattern(check.action, "check");
    if (settings) checkSettings(config);
  }

  /** Refuses an override that replaces nothing, since its calls would go to the real host. */
  checkHost(host: string): void {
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

/** Returns the table with the given JSON text, such as `tangram-gen build --format table` writes. */
export function parseTable(json: string): Table {
  return new Table(() => {
    const parts = parseEntry<Partial<Record<"format" | keyof Sections, object>> | null>("it", json.trim()) ?? {};
    checkFormat(parts.format);
    const section = (entries: object = {}): Section => new Map(Object.entries(entries));
    const api = parseEntry<API>("api", parts.api);
    return { api, index: section(parts.index), bindings: section(parts.bindings), schemas: section(parts.schemas) };
  });
}

/** Returns a generated client's table. Its text has one entry to a line, so it is split without being parsed. */
export function embeddedTable(text: string): Table {
  return new Table(() => {
    const [head = "", api = "", ...lines] = text.split("\n");
    checkFormat(/^\{"format":"(.*)",$/.exec(head)?.[1]);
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
  });
}
