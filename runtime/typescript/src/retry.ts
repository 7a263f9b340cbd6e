import type { Entry } from "./binding.js";
import { APIError, TangramError, TransportError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { askedWait, isRateLimited } from "./ratelimit.js";

export interface RetrySpec {
  disabled?: boolean;
  statuses?: string[];
  initialMs?: number;
  maxMs?: number;
}

/** What is known of one sending. */
export interface Attempt {
  number: number;
  /** 0 without a response. */
  status: number;
  headers?: Headers;
  /** Asking again would not help. */
  final?: boolean;
  /** The server cannot have seen it. */
  unsent?: boolean;
  /** The connection failed in a way that may pass. */
  broken?: boolean;
  /** Its first request was answered with a redirect. */
  redirected?: boolean;
}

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
export function mayPass(error: unknown): boolean {
  return !/CERT|SSL|TLS|VERIFY|NOTFOUND/.test(networkCode(error));
}

/** Sorts a failure to get a response. */
export function noteFailure({ last, url }: Exchange, error: unknown): void {
  if (error instanceof TangramError) {
    last.unsent ||= !(error instanceof TransportError); // such an error says what happened
  } else {
    const code = networkCode(error);
    last.broken = Boolean(url || code) && mayPass(error); // the bugs of a transport are not retried
    last.unsent ||= !last.redirected && /CERT|VERIFY|NOTFOUND|REFUSED|EAI_|CONNECT_TIMEOUT/.test(code);
  }
}

/** Makes attempts until one succeeds or none may follow. */
export async function persist(x: Exchange, attempt: () => Promise<unknown>): Promise<unknown> {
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

export function isPassing(status: number, statuses = ["408", "429", "500", "502", "503", "504"]): boolean {
  return status >= 400 && statuses.some((listed) => `${status}`.startsWith(listed.replace("XX", "")));
}

function mayRetry({ entry: e, last }: Exchange): boolean {
  const listed = (status: number): boolean => isPassing(status, e.retry?.statuses);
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
