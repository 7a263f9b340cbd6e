import type { Entry } from "./binding.js";
import { TangramError } from "./errors.js";
import { sendHTTP } from "./http.js";
import { type Arguments, readInput, validate } from "./input.js";
import { headerBytes } from "./limits.js";
import type { Config } from "./options.js";
import { type Decision, decide, grantOf, seekApproval } from "./policy.js";
import { apiError, discard, transportError } from "./response.js";
import { callOf } from "./transport.js";
import type { Members } from "./value.js";

/** The state of one call. */
export interface Exchange {
  readonly config: Config;
  readonly entry: Entry;
  /** As the caller gave it. */
  readonly input: Members;
  /** What validation made of the input. */
  args: Arguments;
  decision: Decision;
  readonly controller: AbortController;
  /** Stops watching the clock and the caller's signal. A download takes it over. */
  finish: () => void;
  /** Why a redirect was not followed. */
  note: string;
}

type Reader = (x: Exchange, response: Response) => Promise<unknown>;

/** Makes a call, hands a successful response to read, and audits the outcome. */
export async function run(config: Config, entry: Entry, given: unknown, read: Reader): Promise<unknown> {
  const x: Exchange = {
    config,
    entry,
    input: readInput(entry, given, config.limits.depth),
    args: { params: [] },
    decision: "not_evaluated",
    controller: new AbortController(),
    finish: () => {},
    note: "",
  };
  let failure: unknown;
  try {
    if (config.api.blocked) throw new TangramError("unsupported_requirement", config.api.blocked, entry.ref);
    x.args = validate(x);
    const grant = grantOf(config, entry);
    x.decision = decide(grant, entry);
    return await abortably(x, async (startClock) => {
      if (x.decision !== "allow") await seekApproval(x, grant);
      startClock();
      return read(x, await send(x));
    });
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    x.finish();
    for (const auditor of config.auditors) await auditor.record(x, failure);
  }
}

/** A longer delay makes a timer fire at once. */
const longestTimer = 0x7fffffff;

/** Gives up on work when the caller's signal or the clock says so, even if a transport or a callback heeds neither. */
function abortably<T>(x: Exchange, work: (startClock: () => void) => Promise<T>): Promise<T> {
  const { signal, limits } = x.config;
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = (reason: unknown): void => {
      reject(transportError(x, reason));
      x.controller.abort(reason);
    };
    const abort = (): void => stop(signal?.reason);
    const timeOut = (): void => stop(new DOMException(`timed out after ${limits.timeout} ms`, "TimeoutError"));
    x.finish = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    };
    if (signal?.aborted && x.decision !== "deny") return abort();
    signal?.addEventListener("abort", abort);
    work(() => {
      x.controller.signal.throwIfAborted(); // an approval may come after the caller gave up
      if (limits.timeout > 0 && limits.timeout <= longestTimer) timer = setTimeout(timeOut, limits.timeout);
    }).then(resolve, reject);
  });
}

/** Returns a successful response, and turns any other into an error. */
async function send(x: Exchange): Promise<Response> {
  const { transport, limits, observers } = x.config;
  let response: Response | undefined;
  try {
    response = await (transport ? transport.send(callOf(x)) : sendHTTP(x));
    if (!response) throw new Error("the transport returned no response");
    if (headerBytes(response.headers) > limits.headerBytes) {
      throw new Error(`the response's headers are over the limit of ${limits.headerBytes} bytes`);
    }
  } catch (cause) {
    if (response) discard(response);
    throw transportError(x, cause);
  }
  for (const observe of observers) observe({ status: response.status, headers: response.headers });
  if (response.status < 200 || response.status > 299) throw await apiError(x, response);
  return response;
}
