// Holds a call to its deadline, and tells what became of an attempt that failed.

import type { Attempt, Config, Entry, Exchange } from "./call.js";
import { TangramError, TransportError } from "./errors.js";
import { transportError } from "./response.js";

/** Reports whether a failed attempt may have been acted on. */
export function isUncertain({ unsent, status }: Attempt): boolean {
  return !unsent && (status < 300 || status >= 500);
}

/** Returns the code that Node gives a failure of the network. A browser gives none. */
function networkCode(error: unknown): string {
  const { cause, code } = Object(error);
  const found = cause?.code ?? code;
  return typeof found === "string" ? found : "";
}

/** Reports whether waiting could fix the failure of a request. */
export function isTransient(error: unknown): boolean {
  return !/CERT|SSL|TLS|VERIFY|NOTFOUND/.test(networkCode(error));
}

/** Sorts a failure to get a response. */
export function noteFailure({ last, url }: Exchange, error: unknown): void {
  if (error instanceof TangramError) {
    last.unsent ||= !(error instanceof TransportError); // such an error says what happened
  } else {
    const code = networkCode(error);
    last.broken = Boolean(url || code) && isTransient(error); // the bugs of a transport are not retried
    last.unsent ||= !last.redirected && /CERT|VERIFY|NOTFOUND|REFUSED|EAI_|CONNECT_TIMEOUT/.test(code);
  }
}

/** Reports whether a call may be sent again although the server has acted on it. */
export function isRepeatable({ effect, idempotent }: Entry): boolean {
  return effect === "Stateless" || (effect === "Reversible" && Boolean(idempotent));
}

/** Returns a copy of a config that asks for a media type. */
export function accepting(config: Config, mediaType: string): Config {
  return { ...config, headers: new Map(config.headers).set("accept", mediaType) };
}

/** What a mutation needs to tell whether it may have happened. */
export const uncertainty = { noteFailure, warn: warnIfUncertain };

/** Makes the error of a mutation say that the server may have acted. */
function warnIfUncertain(x: Exchange, error: unknown): void {
  if (!(error instanceof TangramError) || error.mayHaveHappened || x.entry.effect === "Stateless") return;
  const answered = "status" in error && Number(error.status) < 300;
  if (answered || !(x.uncertain || isUncertain(x.last))) return;
  error.mayHaveHappened = true;
  error.message += "; it may have happened, so check before calling again";
}

export const nothing = (): void => {};

/** A longer delay makes a timer fire at once. */
const longestTimer = 0x7fffffff;

/** Gives up on work when the caller's signal or the clock says so, even if a transport or a callback heeds neither. */
export function withDeadline<T>(x: Exchange, work: () => Promise<T>): Promise<T> {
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
