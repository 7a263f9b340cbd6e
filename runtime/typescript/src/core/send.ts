// Repeats the attempts of a call, within its deadline.

import type { Attempt, Entry, Exchange } from "./call.js";
import { APIError, TangramError, TransportError } from "./errors.js";
import { transportError } from "./response.js";

export const defaultRetries = 2;

/** The longest that a server can make a call wait, whatever the timeout. */
const maxRetryAfter = 120_000;

/** Reports whether a failed attempt may have been acted on. */
function isUncertain({ unsent, status }: Attempt): boolean {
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

/** Makes attempts until one succeeds or none may follow. */
export async function withRetries(x: Exchange, attempt: () => Promise<unknown>): Promise<unknown> {
  for (let retries = 0; ; ) {
    x.controller.signal.throwIfAborted(); // an approval may come after the caller gave up
    x.uncertain ||= isUncertain(x.last);
    x.last = { number: x.last.number + 1, status: 0 };
    x.mark?.("send");
    try {
      return await attempt();
    } catch (error) {
      if (acceptAnyType(x)) continue;
      if (!(await awaitRetry(x, retries++, error))) throw error;
    }
  }
}

/** Waits for the next attempt, and reports whether there is to be one. */
async function awaitRetry(x: Exchange, retries: number, error: unknown): Promise<boolean> {
  const wait = backoff(x, retries);
  if (retries >= (x.config.retries ?? defaultRetries) || !mayRetry(x) || !hasTime(x, wait)) {
    const seconds = Math.ceil(askedWait(x.last) / 1000);
    if (seconds && isRateLimited(x.last) && error instanceof APIError)
      error.message += `; the rate limit is lifted in ${seconds} s`;
    return false;
  }
  x.mark?.("wait", error);
  await sleep(x, wait);
  return true;
}

export function isRetryable(status: number, statuses = ["408", "429", "500", "502", "503", "504"]): boolean {
  return status >= 400 && statuses.some((listed) => `${status}`.startsWith(listed.replace("XX", "")));
}

function mayRetry({ entry: e, last }: Exchange): boolean {
  const listed = (status: number): boolean => isRetryable(status, e.retry?.statuses);
  if (last.final || e.retry?.disabled) return false;
  if (isRateLimited(last)) return listed(429) || listed(last.status);
  if (!listed(last.status) && !(last.broken && last.status < 300)) return false;
  if (e.effect === "Stateless" || e.idempotencyHeader) return true;
  // DELETE is idempotent, but a second one could remove what was made after the first.
  return Boolean(e.idempotent) && (e.effect !== "Irreversible" || !isUncertain(last));
}

/** Reports whether a call may be sent again although the server has acted on it. */
export function isRepeatable({ effect, idempotent }: Entry): boolean {
  return effect === "Stateless" || (effect === "Reversible" && Boolean(idempotent));
}

/** Asks for any type if the server cannot produce the declared ones. Some find that out only after they have acted. */
function acceptAnyType(x: Exchange): boolean {
  const { headers } = x.config;
  if (x.last.status !== 406 || x.last.final || headers.get("accept") || !isRepeatable(x.entry)) return false;
  x.config = { ...x.config, headers: new Map(headers).set("accept", "*/*") };
  return true;
}

/** Returns how many milliseconds to wait: what the server asks for, or else more each time. */
function backoff({ config, entry: { retry }, last }: Exchange, retries: number): number {
  const asked = askedWait(last);
  if (asked >= 0) return asked > maxRetryAfter ? Number.POSITIVE_INFINITY : asked;
  const { first = retry?.initialMs ?? 500, longest = retry?.maxMs ?? 8000 } = config.backoff ?? {};
  return Math.min(first * 2 ** retries, longest) * (1 - Math.random() / 4);
}

export function hasTime(x: Exchange, wait: number): boolean {
  return !x.controller.signal.aborted && Date.now() + wait < x.deadline;
}

/** Never ends if the call is aborted, which has failed by then. */
export function sleep(x: Exchange, wait: number): Promise<void> {
  return new Promise((resolve) => {
    const { signal } = x.controller;
    const cancel = (): void => clearTimeout(timer);
    const timer = setTimeout(() => resolve(signal.removeEventListener("abort", cancel)), wait);
    signal.addEventListener("abort", cancel);
  });
}

/** Makes the error of a mutation say that the server may have acted. */
export function warnIfUncertain(x: Exchange, error: unknown): void {
  if (!(error instanceof TangramError) || error.mayHaveHappened || x.entry.effect === "Stateless") return;
  const answered = "status" in error && Number(error.status) < 300;
  if (answered || !(x.uncertain || isUncertain(x.last))) return;
  error.mayHaveHappened = true;
  error.message += "; it may have happened, so check before calling again";
}

/** Reports whether the server has refused an attempt for coming too soon, and so has not acted on it. */
function isRateLimited({ status, headers }: Attempt): boolean {
  return status === 429 || (status === 403 && Boolean(headers?.get("retry-after") || limitValue(headers, "r") === 0));
}

/** Returns how many milliseconds the server wants to be left alone, or NaN if it does not say. */
export function askedWait(last: Attempt): number {
  const { headers } = last;
  const text = headers?.get("retry-after") ?? "";
  const now = Date.parse(headers?.get("date") ?? "") || Date.now(); // the server's clock may differ from ours
  const asked = text.includes(":") ? Math.max(Date.parse(text) - now, 0) : Number(text || "none") * 1000;
  if (asked >= 0) return asked;
  const reset = limitValue(headers, "t"); // in seconds from now, or a Unix time in seconds or milliseconds
  const wait = reset > 1e12 ? reset - now : reset * 1000 - (reset > 1e9 ? now : 0);
  const isAnothers = limitValue(headers, "r") > 0;
  return wait > 0 && isRateLimited(last) && !isAnothers ? wait : Number.NaN;
}

/** Reads the count that remains (r) or the reset (t), from a header of its own or from RateLimit. It is NaN if absent. */
function limitValue(headers: Headers | undefined, short: "r" | "t"): number {
  const name = short === "r" ? "remaining" : "reset";
  const texts = ["ratelimit-", "x-ratelimit-", "x-rate-limit-"].map((prefix) => headers?.get(prefix + name));
  texts.push(new RegExp(`(?:^|[,;]) *(?:${name}|${short})=([^,;]*)`).exec(headers?.get("ratelimit") ?? "")?.[1]);
  return Number(texts.find((text) => text && Number(text) >= 0));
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
