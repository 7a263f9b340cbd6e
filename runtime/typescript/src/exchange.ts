import type { API, Entry } from "./binding.js";
import { TangramError } from "./errors.js";
import { sendHTTP } from "./http.js";
import { type Arguments, readInput, validate } from "./input.js";
import { headerBytes } from "./limits.js";
import type { Config } from "./options.js";
import { type Decision, decideCall, seekApproval } from "./policy.js";
import { isRead } from "./redirect.js";
import type { Draft } from "./render.js";
import { apiError, discard, transportError } from "./response.js";
import { type Attempt, noteFailure, persist } from "./retry.js";
import { callOf } from "./transport.js";
import type { Members } from "./value.js";

/** The state of one call. */
export interface Exchange {
  /** Replaced, never changed, as the call gains secrets. */
  config: Config;
  entry: Entry;
  /** As the caller gave it. */
  input: Members;
  /** What validation made of the input. */
  args: Arguments;
  decision: Decision;
  readonly controller: AbortController;
  /** Starts the timeout afresh, or pauses it. */
  clock: (running: boolean) => void;
  /** When the timeout ends, as `Date.now` counts. */
  deadline: number;
  /** Stops watching the clock and the caller's signal. */
  finish: () => void;
  /** Set by a download or a stream, which is not checked and calls finish itself. */
  held?: boolean;
  last: Attempt;
  /** Whether an earlier attempt may have been acted on. */
  uncertain?: boolean;
  /** For the operation's idempotency header. */
  key?: string;
  /** The next-page link that replaces the URL. */
  link?: { text: string; render: (x: Exchange, r: Draft) => string };
  /** For a walk by a core, whose API goes without them. */
  pageNames?: API["pageNames"];
  /** Where the last request went. */
  url?: string;
  /** Why a redirect was not followed. */
  note?: string;
  /** Tells a trace that a stage starts, and with what error the last one ended. */
  mark?: (stage: string, error?: unknown) => void;
}

export type Reader = (x: Exchange, response: Response) => Promise<unknown>;

const nothing = (): void => {};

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
  x.args = (x.entry.raw?.check ?? validate)(x);
  x.config.extras?.addTo(x);
  x.entry.features.idempotency?.chooseKey(x);
  x.entry.features.addEnvOAuth?.(x);
}

/** Makes a call, hands a successful response to read, and audits the outcome. */
export async function run(x: Exchange, read: Reader): Promise<unknown> {
  const { config, entry } = x;
  if (config.dryRun) return config.dryRun.rehearse(x);
  const recorders = [...(config.audit ?? []), ...(config.trace ?? []).map((tracer) => tracer.follow(x))];
  let failure: unknown;
  try {
    prepare(x);
    x.mark?.("policy");
    const [decision, decisive] = x.decision === "allow" ? [x.decision, entry] : decideCall(x); // a later page is allowed already
    x.decision = decision;
    return await abortably(x, async () => {
      if (x.decision !== "allow") await seekApproval(x, decisive);
      x.clock(true);
      return persist(x, () => attempt(x, read));
    });
  } catch (error) {
    failure = error;
    entry.features.warnIfUncertain?.(x, error);
    throw error;
  } finally {
    if (!x.held) x.finish();
    for (const recorder of recorders) await recorder.record(x, failure);
  }
}

/** A longer delay makes a timer fire at once. */
const longestTimer = 0x7fffffff;

/** Gives up on work when the caller's signal or the clock says so, even if a transport or a callback heeds neither. */
function abortably<T>(x: Exchange, work: () => Promise<T>): Promise<T> {
  const { signal, limits } = x.config;
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = (reason: unknown): void => {
      x.finish();
      reject(transportError(x, reason));
      x.controller.abort(reason);
    };
    const abort = (): void => stop(signal?.reason);
    const timeOut = (): void => stop(new DOMException(`timed out after ${limits.timeout} ms`, "TimeoutError"));
    x.clock = (running) => {
      clearTimeout(timer);
      if (!running || !limits.timeout || limits.timeout > longestTimer) return;
      timer = setTimeout(timeOut, limits.timeout);
      x.deadline = Date.now() + limits.timeout;
    };
    x.finish = () => {
      clearTimeout(timer);
      x.clock = nothing;
      signal?.removeEventListener("abort", abort);
    };
    if (signal?.aborted && x.decision !== "deny") return abort();
    signal?.addEventListener("abort", abort);
    work().then(resolve, reject);
  });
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
  if (status === 303 && !isRead(x.entry.method) && x.entry.redirects?.includes(status)) {
    discard(response); // the write is done, and its body only points to the Location
    response = new Response(null, { status, headers });
  } else if (status < 200 || status > 299) throw await apiError(x, response);
  x.mark?.("read");
  const result = await (x.config.reader ?? read)(x, response);
  for (const check of x.held || x.config.reader ? [] : checks) await check.run(x, response, result);
  return result;
}
