// Runs the stages of a call in order: validate, policy, render, sign, send, read and audit.

import type { CallTable, Config, Entry, Exchange, Limits, Options, Part, Reader, Signer, Steps } from "./call.js";
import { headerBytes, newEntry, withSteps } from "./call.js";
import { newConfig, withOptions } from "./client-options.js";
import { badArgument, TangramError } from "./errors.js";
import { callOf, decideCall, refuseOrConfirm } from "./policy.js";
import { apiError, discard, readDeclared, transportError } from "./response.js";
import { readInput, validate } from "./schema-input.js";
import { noteFailure, nothing, withDeadline, withRetries } from "./send.js";
import { sendHTTP } from "./send-http.js";
import { type API, checkFormat, parseEntry, type Schema, type TableFormat } from "./table.js";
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

/** What a generated createCore calls. */
export function newCore(format: TableFormat, api: string, { table, ...options }: CoreOptions = {}): Core {
  checkFormat(format);
  return new Core(newConfig(parseEntry<API>("api", api), table, options));
}

/** Starts the call that a generated function makes. */
export function beginPiece(core: Core, piece: Piece, params: object | undefined, options?: Options): Exchange {
  const config = withOptions(configOf(core), options);
  const own = entryOf(piece);
  // One API's credentials must not go with another's action.
  if (!own.id.startsWith(`${config.api.package}#`))
    throw badArgument(`it is not an action of ${config.api.name}`, own.ref);
  const whole = config.checkResponses && config.table?.resolve(own.id);
  return begin(config, whole ? withSteps(whole, own.steps) : own, params);
}

/** What a generated function calls. */
export async function invoke<Result>(
  core: Core,
  piece: Piece,
  params: object | undefined,
  options?: Options,
): Promise<Result> {
  return run(beginPiece(core, piece, params, options), readDeclared) as Promise<Result>;
}

/**
 * One entry of the call table, with the schemas that it refers to. It is a function so that
 * nothing is built at import, schemas can refer to each other, and a bundler keeps only those in use.
 */
export type Piece = () => Steps & { key: string; json: string; uses?: Piece[]; parts?: Part[] };

const pieceEntries = /* @__PURE__ */ new WeakMap<Piece, Entry>();

function entryOf(piece: Piece): Entry {
  return cached(pieceEntries, piece, () => {
    const binding = piece();
    const reached = new Set(binding.uses);
    const texts = new Map<string, string>();
    for (const schema of reached) {
      const { key, json, uses = [], ...steps } = schema();
      Object.assign(binding, steps);
      texts.set(key, json);
      for (const used of uses) reached.add(used);
    }
    const schemas = new Map<string, Schema>();
    const follow = (name: string): Schema => cached(schemas, name, () => parseEntry(`schema ${name}`, texts.get(name)));
    return newEntry(binding.key, binding.json, { steps: binding, parts: binding.parts ?? [], follow });
  });
}

export function begin(config: Config, entry: Entry, given: unknown): Exchange {
  return {
    config,
    entry,
    input: readInput(entry, given, config.limits.depth),
    args: { params: [] },
    decision: "not_evaluated",
    controller: new AbortController(),
    clock: nothing,
    deadline: Number.POSITIVE_INFINITY,
    finish: nothing,
    last: { number: 0, status: 0, unsent: true },
  };
}

/** Does what comes before the policy. */
export function prepare(x: Exchange): void {
  const { blocked } = x.config.api;
  if (blocked) throw new TangramError("unsupported_requirement", blocked, x.entry.ref);
  x.args = x.config.guard?.validate(x) ?? (x.entry.raw?.check ?? validate)(x);
  x.config.extras?.addTo(x);
  x.config.hider?.check(x);
  x.entry.steps.idempotency?.chooseKey(x);
  for (const part of x.entry.parts) (part as Signer).configure?.(x);
}

/** Makes a call, hands a successful response to read, and audits the outcome. */
export async function run(x: Exchange, read: Reader): Promise<unknown> {
  const { config, entry } = x;
  if (config.dryRun) return config.dryRun.run(x);
  const recorders = [...(config.audit ?? []), ...(config.trace ?? []).map((tracer) => tracer.follow(x))];
  let failure: unknown;
  try {
    prepare(x);
    x.mark?.("policy");
    const [decision, decisive] = config.guard?.decideCall(x) ?? decideCall(x);
    x.decision = decision;
    return await withDeadline(x, async () => {
      if (x.decision !== "allow") await (config.guard?.refuseOrConfirm(x, decisive) ?? refuseOrConfirm(x, decisive));
      x.clock(true);
      return withRetries(x, () => attempt(x, read));
    });
  } catch (error) {
    failure = error;
    entry.steps.warnIfUncertain?.(x, error);
    throw error;
  } finally {
    if (!x.held) x.finish();
    for (const recorder of recorders) await recorder.record(x, failure);
  }
}

async function attempt(x: Exchange, read: Reader): Promise<unknown> {
  const { transport, limits, onResponse = [], checks = [] } = x.config;
  let response: Response | undefined;
  try {
    response = await (transport ? transport.send(callOf(x)) : sendHTTP(x));
  } catch (cause) {
    noteFailure(x, cause);
    throw transportError(x, cause);
  }
  if (!response) throw transportError(x, "the transport returned no response");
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
  x.mark?.("read");
  const result = await (x.config.hider?.read ?? x.config.reader ?? read)(x, response, read);
  for (const check of x.held || x.config.reader ? [] : checks) await check.run(x, response, result);
  return result;
}
