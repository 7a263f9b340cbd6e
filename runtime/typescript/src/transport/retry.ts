// Repeats the attempts of a call that are safe to repeat, within its deadline.

import type { Attempt, Config, Exchange, Options, Retrier } from "../core/call.js";
import { APIError, badArgument } from "../core/errors.js";
import { accepting, isRepeatable, isUncertain, noteFailure } from "../core/send.js";

export const defaultRetries = 2;

/** The longest that a server can make a call wait, whatever the timeout. */
const maxRetryAfter = 120_000;

/** What repeats the calls of every core but a lean one. */
export const retrier: Retrier = { repeat: withRetries, noteFailure };

/** Returns a value for a lean core's option `retry`. It then retries as a client does. */
export function retrying(options: RetryOptions = {}): Pick<Config, "retrier" | keyof RetryOptions> {
  checkRetries(options);
  return { retrier, retries: options.retries, backoff: options.backoff };
}

type RetryOptions = Pick<Options, "retries" | "backoff">;

export function checkRetries({ retries = 0, backoff }: RetryOptions): void {
  if (!(retries >= 0) || (backoff && !(backoff.first > 0 && backoff.longest >= backoff.first))) {
    throw badArgument("retries must not be negative, and a backoff needs 0 < first <= longest");
  }
}

/** Makes attempts until one succeeds or none may follow. */
async function withRetries(x: Exchange, attempt: () => Promise<unknown>): Promise<unknown> {
  for (let retries = 0; ; ) {
    x.uncertain ||= isUncertain(x.last);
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

/** Asks for any type if the server cannot produce the declared ones. Some find that out only after they have acted. */
function acceptAnyType(x: Exchange): boolean {
  if (x.last.status !== 406 || x.last.final || x.config.headers.get("accept") || !isRepeatable(x.entry)) return false;
  x.config = accepting(x.config, "*/*");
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
