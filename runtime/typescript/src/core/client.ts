// Runs the stages of a call in order: validate, policy, render, sign, send, read and audit.

import type { CallTable, Config, Entry, Exchange, Limits, Options, Part, Reader, Steps } from "./call.js";
import { headerBytes, newEntry, noCode } from "./call.js";
import { withOptions } from "./client-options.js";
import { badArgument } from "./errors.js";
import { apiError, discard, readDeclared, transportError } from "./response.js";
import { readInput } from "./schema-input.js";
import { nothing, withDeadline } from "./send.js";
import { parseEntry, type Schema, stepOf } from "./table.js";
import { cached } from "./value.js";

/** The options of `createCore`. */
export interface CoreOptions extends Options {
  /** The API's whole call table. With it a core checks patterns, hosts and responses, as a client does. */
  table?: CallTable | undefined;
}

/** Kept apart from the cores, so that logging one prints no credential. */
const configs = /* @__PURE__ */ new WeakMap<Core, Config>();

export function configOf(core: Core): Config {
  const config = configs.get(core);
  if (!config) throw badArgument("the first argument must come from this package's createCore or createClient");
  return config;
}

/** The options that the functions of a resource's module call with. It holds no action itself. */
export class Core {
  /** Use createCore or createClient. */
  constructor(config: Config) {
    configs.set(this, config);
  }

  /** The limits in force. */
  get limits(): Limits {
    return { ...configOf(this).limits };
  }

  /** Returns a copy that has these options too. */
  with(options: Options): this {
    return new (this.constructor as new (config: Config) => this)(withOptions(configOf(this), options));
  }
}

/** Starts the call that a generated function makes. */
export function beginPiece(core: Core, piece: Piece, params: object | undefined, options?: Options): Exchange {
  const config = withOptions(configOf(core), options);
  const own = entryOf(piece);
  // One API's credentials must not go with another's action.
  if (!own.id.startsWith(`${config.api.package}#`))
    throw badArgument(`it is not an action of ${config.api.name}`, own.ref);
  return begin(config, config.stages.entryOf?.(config, own) ?? own, params);
}

/** What a generated function calls. */
export async function invoke<Result>(
  core: Core,
  piece: Piece,
  params: object | undefined,
  options?: Options,
): Promise<Result> {
  return (await run(beginPiece(core, piece, params, options), readDeclared)) as Result;
}

/**
 * One entry of the call table, with the schemas that it refers to. It is a function so that
 * nothing is built at import, schemas can refer to each other, and a bundler keeps only those in use.
 */
export type Piece = () => Steps & { key: string; json: string; uses?: Piece[]; parts?: Part[] };

const pieceEntries = /* @__PURE__ */ new WeakMap<Piece, Entry>();

function entryOf(piece: Piece): Entry {
  return cached(pieceEntries, piece, () => {
    const steps = piece();
    const follow = steps.uses ? stepOf({ ref: steps.key, steps }, "linkSchemas")(steps.uses, steps) : noCode.follow;
    return newEntry(steps.key, steps.json, { steps, parts: steps.parts ?? [], follow });
  });
}

/** Adds to steps those of the schemas that a binding reaches, and returns what finds each by its name. */
export function linkSchemas(uses: Piece[], steps: Steps): Entry["follow"] {
  const reached = new Set(uses);
  const texts = new Map<string, string>();
  for (const schema of reached) {
    const { key, json, uses = [], ...more } = schema();
    Object.assign(steps, more);
    texts.set(key, json);
    for (const used of uses) reached.add(used);
  }
  const schemas = new Map<string, Schema>();
  return (name) => cached(schemas, name, () => parseEntry(`schema ${name}`, texts.get(name)));
}

export function begin(config: Config, entry: Entry, given: unknown): Exchange {
  return {
    config,
    entry,
    input: readInput(config, entry, given),
    args: { params: [] },
    decision: "not_evaluated",
    controller: new AbortController(),
    clock: nothing,
    deadline: Number.POSITIVE_INFINITY,
    finish: nothing,
    last: { number: 0, status: 0, unsent: true },
  };
}

/** Makes a call, hands a successful response to read, and audits the outcome. */
export function run(x: Exchange, read: Reader): Promise<unknown> {
  return x.config.stages.run(x, read);
}

/** Like run, without the audit. */
export async function runCall(x: Exchange, read: Reader): Promise<unknown> {
  const { config, entry } = x;
  const send = (): Promise<unknown> => {
    x.clock(true);
    return config.retrier?.repeat(x, () => attempt(x, read)) ?? attempt(x, read);
  };
  try {
    const refuse = config.stages.admit(x);
    return await withDeadline(x, () => refuse?.().then(send) ?? send());
  } catch (error) {
    entry.steps.uncertainty?.warn(x, error);
    throw error;
  } finally {
    if (!x.held) x.finish();
  }
}

async function attempt(x: Exchange, read: Reader): Promise<unknown> {
  const { stages, retrier, limits, onResponse = [] } = x.config;
  x.controller.signal.throwIfAborted(); // an approval may come after the caller gave up
  x.last = { number: x.last.number + 1, status: 0 };
  x.mark?.("send");
  let response: Response;
  try {
    response = await stages.send(x);
  } catch (cause) {
    (retrier ?? x.entry.steps.uncertainty)?.noteFailure(x, cause);
    throw transportError(x, cause);
  }
  const { status, headers } = response;
  x.last.status = status;
  x.last.headers = headers;
  try {
    if (headerBytes(headers) > limits.headerBytes) {
      throw transportError(x, `the response's headers are over the limit of ${limits.headerBytes} bytes`);
    }
    for (const observe of onResponse) observe({ status, headers });
  } catch (error) {
    discard(response);
    throw error;
  }
  if (status < 200 || status > 299) {
    const done = x.entry.steps.acceptSeeOther?.(x, response);
    if (!done) throw await apiError(x, response);
    response = done;
  }
  return await (stages.read?.(x, response, read) ?? read(x, response));
}
