// The client that holds a whole API, with or without generated types.

import { hiderOf } from "../codec/hider.js";
import { readResult } from "../codec/text.js";
import type { Config, Decision, Entry, Exchange, Options, Part, Reader, Steps } from "../core/call.js";
import { partOf, withSteps } from "../core/call.js";
import { begin, Core, configOf, run } from "../core/client.js";
import { withOptions } from "../core/client-options.js";
import { badArgument, failure, InputError } from "../core/errors.js";
import { parseExactly, parseJSON } from "../core/json.js";
import { decide, grantOf } from "../core/policy.js";
import { readDeclared } from "../core/response.js";
import { type Binding, describe } from "../core/table.js";
import { cached, own } from "../core/value.js";
import { type Schemas, schemasOf } from "./contract.js";
import { type Preview, preview } from "./dryrun.js";
import { type Collected, collect, iterable, viewed, walk, walkEvents } from "./items.js";
import { walkPages } from "./paging.js";
import { type RawRequest, request } from "./raw.js";
import { scopesOf } from "./scope-guard.js";
import { scopedConfig } from "./scope-table.js";
import type { Table } from "./table.js";

function tableOf(client: BaseClient): Table {
  return configOf(client).table as Table;
}

/** Calls the actions of one API by name. A generated client adds its resources to this. */
export class BaseClient extends Core {
  /**
   * Calls the action that ref names: a binding id, an action id, an operation id, Resource.Action,
   * an action's name or "METHOD /path", tried in that order. The input is an object or its JSON
   * text. The result is the decoded JSON, the text, the bytes, or null for an empty body.
   */
  async call(ref: string, input?: object | string, options?: Options): Promise<unknown> {
    const x = beginUntyped(this, ref, input, options);
    return viewed(x, await run(x, readResult));
  }

  /** Like `call`, but waits for a long-running operation and returns what that produces. */
  async callAndWait(ref: string, input?: object | string, options?: Options): Promise<unknown> {
    const x = beginUntyped(this, ref, input, options);
    return viewed(x, await waitFor(x, readResult));
  }

  /** Yields the events of the action that ref names if it streams, and else the items of all its pages. */
  iterate(ref: string, input?: object | string, options?: Options): AsyncIterable<unknown> {
    return iterable(() => walk(beginUntyped(this, ref, input, options)));
  }

  /** Returns up to limit of what `iterate` yields, and whether there may be more. */
  async collect(ref: string, input: object | string | undefined, limit: number, options?: Options): Promise<Collected> {
    return collect(beginUntyped(this, ref, input, options), limit);
  }

  /**
   * Validates a call, and returns the policy's decision with the request. It sends nothing, asks
   * for no confirmation or token, reads no file and is not audited.
   */
  async dryRun(ref: string, input?: object | string, options?: Options): Promise<Preview> {
    return preview(beginUntyped(this, ref, input, options));
  }

  /** Returns every binding. It sends nothing. */
  listActions(): Binding[] {
    const table = tableOf(this);
    return table.keys.map((key) => describe(table.api, table.entry(key)));
  }

  /** Returns self-contained JSON Schemas of the input of the action that ref names, and of its JSON result. */
  schemasOf(ref: string): Schemas {
    return schemasOf(tableOf(this).resolve(ref));
  }

  /** Returns the binding that ref names. */
  describe(ref: string): Binding {
    return describe(configOf(this).api, tableOf(this).resolve(ref));
  }

  /** Returns what the policy says of ref. It sends nothing, and does not ask `confirm`. */
  decide(ref: string): Decision {
    const entry = tableOf(this).resolve(ref);
    const config = configOf(this);
    return scopesOf(config).some((scope) => scope.shutsOut(entry)) ? "deny" : decide(grantOf(config, entry), entry);
  }
}

/** A client that has `request` too. Where a resource has that name, there is the function `request`. */
export class OpenClient extends BaseClient {
  /**
   * Sends a request that the document lacks, with the client's base URL, credentials, retries, limits and
   * audit. A write needs a pattern in the policy, such as "POST /admin/*". The result is as that of `call`.
   */
  request(given: RawRequest, options?: Options): Promise<unknown> {
    return request(this, given, options);
  }
}

function beginUntyped(client: BaseClient, ref: string, input?: object | string, options?: Options): Exchange {
  const entry = tableOf(client).resolve(ref);
  const given = withOptions(configOf(client), options);
  const hider = hiderOf(given)?.untyped;
  const config = hider ? { ...given, hider } : given;
  return begin(config, entry, typeof input === "string" ? parseInput(entry, input.trim(), config) : input);
}

function waitFor(x: Exchange, read: Reader): Promise<unknown> {
  const remedy = "declare how it is polled with x-tangram-polling, in the document or an overlay";
  if (!x.entry.polling) throw badArgument(`nothing says that it is long-running; ${remedy}`, x.entry.ref);
  return partOf<Part & { wait: typeof waitFor }>(x.entry, "pager/polling").wait(x, read);
}

function parseInput(entry: Entry, text: string, { limits }: Config): unknown {
  if (text === "") return undefined;
  try {
    parseJSON(text, limits.depth);
  } catch (error) {
    // The parser's message quotes the text, which is not ours to repeat.
    if (!(error instanceof RangeError)) throw badArgument("the input is not JSON", entry.ref);
    throw new InputError(entry.ref, [failure([], "limit", `nests deeper than the limit of ${limits.depth}`)]);
  }
  return parseExactly(text);
}

/** Returns a client for a call table, with no generated code. */
export function clientFor(table: Table, options?: Options): OpenClient {
  return new OpenClient(scopedConfig(table.api, table, table.parts, options));
}

/** By name, the keys of a resource's bindings, and what those that are iterators walk through. */
type Methods = Record<string, Method>;
type Method = string | [key: string, walk: "pages" | "events" | "wait"];

/** By a binding's key, what refines its typed results. */
export type Refiners = () => Record<string, Pick<Steps, "refineResult" | "refineEvent" | "refineWaited">>;

const classes = /* @__PURE__ */ new WeakMap<Table, typeof BaseClient>();

/** What a generated createClient calls. Resources is the JSON of each resource's methods. */
export function newClient<Client extends BaseClient>(
  table: Table,
  resources: string,
  options?: Options,
  refiners?: Refiners,
): Client {
  const config = scopedConfig(table.api, table, table.parts, options);
  const make = (): typeof BaseClient => clientClass(JSON.parse(resources), typedEntries(table, refiners?.()));
  return new (cached(classes, table, make))(config) as Client;
}

type Entries = (key: string) => Entry;

function typedEntries(table: Table, refiners: ReturnType<Refiners> = {}): Entries {
  const entries = new Map<string, Entry>();
  return (key) => cached(entries, key, () => withSteps(table.entry(key), own(refiners, key) ?? {}));
}

/** Returns a class whose resources are each built when they are first used. */
function clientClass(resources: Record<string, Methods>, entries: Entries): typeof BaseClient {
  class Client extends OpenClient {}
  for (const [name, methods] of Object.entries(resources)) {
    const built = new WeakMap<Client, object>();
    Object.defineProperty(Client.prototype, name, {
      configurable: true,
      get(this: Client): object {
        return cached(built, this, () => resource(this, methods, entries));
      },
    });
  }
  return Client;
}

function resource(client: BaseClient, methods: Methods, entries: Entries): object {
  return Object.fromEntries(Object.entries(methods).map(([name, spec]) => [name, method(client, spec, entries)]));
}

function method(client: BaseClient, spec: Method, entries: Entries): (params?: object, options?: Options) => unknown {
  const start = (key: string, params?: object, options?: Options): Exchange =>
    begin(withOptions(configOf(client), options), entries(key), params);
  if (typeof spec === "string") return async (params, options) => run(start(spec, params, options), readDeclared);
  if (spec[1] === "wait") return async (params, options) => waitFor(start(spec[0], params, options), readDeclared);
  const walker = spec[1] === "pages" ? walkPages : walkEvents;
  return (params, options) => iterable(() => walker(start(spec[0], params, options)));
}
