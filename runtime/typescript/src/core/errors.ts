// The errors that a call throws, and the pieces of their messages.

import { utf8 } from "./text.js";
import type { Path } from "./value.js";

/** The codes that this runtime gives its errors. The set is open: a transport may add others. */
export type ErrorCode =
  | "invalid_arguments"
  | "graph_invalid"
  | "unknown_binding"
  | "ambiguous_action"
  | "invalid_input"
  | "policy_denied"
  | "confirmation_required"
  | "unsupported_requirement"
  | "upstream_failed"
  | "credential_failed"
  | "check_failed"
  | "dry_run"
  | "invalid_signature"
  | "duplicate_delivery"
  | "internal_error"
  | (string & {});

/** One fault in a value. Its message never quotes the value. */
export interface Failure {
  /** Such as `$.items[0]` or `$["odd key"]`. */
  readonly path: string;
  /** The schema keyword, or "encoding" or "limit". */
  readonly code: string;
  readonly message: string;
}

/** The base of every error that a call throws. Its message holds no credential. */
export class TangramError extends Error {
  override name = "TangramError";
  readonly code: ErrorCode;
  /** Resource.Action, if the call got as far as a binding. */
  readonly action: string | undefined;
  /** Whether the server may have acted on a mutation that failed. */
  mayHaveHappened = false;

  constructor(code: ErrorCode, message: string, action?: string, cause?: unknown) {
    super(action ? `${action}: ${message}` : message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.action = action;
  }
}

/** A refusal by the policy. Nothing was sent. */
export class PolicyError extends TangramError {
  override name = "PolicyError";
  readonly reason: string;
  /** From a gateway: the id to send as the option `approval`, once the operator has approved it. */
  declare approval?: string;

  constructor(code: ErrorCode, action: string, reason: string, remedy?: string, cause?: unknown) {
    super(code, `not sent: ${reason}${remedy ? `; ${remedy}` : ""}`, action, cause);
    this.reason = reason;
  }
}

/** All that is wrong with an input. Nothing was sent. */
export class InputError extends TangramError {
  override name = "InputError";
  readonly failures: readonly Failure[];

  constructor(action: string, failures: readonly Failure[]) {
    super("invalid_input", `invalid input: ${summarize(failures)}`, action);
    this.failures = failures;
  }
}

/** What an error keeps of a response. Credentials that the response echoes are removed. */
export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: unknown;
}

class AnswerError extends TangramError implements Answer {
  readonly status: number;
  readonly headers: Headers;
  /** The decoded JSON, else the text, or null for an empty body. */
  readonly body: unknown;

  constructor(action: string, message: string, answer: Answer) {
    super("upstream_failed", message, action);
    this.status = answer.status;
    this.headers = answer.headers;
    this.body = answer.body;
  }
}

/** A response whose status is not 2xx, or whose body says that the call failed. */
export class APIError extends AnswerError {
  override name = "APIError";
  readonly requestId: string | undefined = requestId(this.headers);
}

/** A successful response that could not be read as declared, or failed a check. The call has happened. */
export class DecodeError extends AnswerError {
  override name = "DecodeError";
  failures: readonly Failure[] = [];
  /** What the call would have returned, if only the check failed. */
  declare result?: unknown;
}

/** A call that failed on the way, timed out, was aborted or went over a limit. The server may have acted on it. */
export class TransportError extends TangramError {
  override name = "TransportError";

  constructor(action: string, message: string, cause?: unknown) {
    super("upstream_failed", message, action, cause);
  }
}

/** Finds X-Request-Id, Request-Id, X-Amzn-Requestid and their like. The shortest name wins. */
function requestId(headers: Headers): string | undefined {
  let best = "";
  headers.forEach((_, name) => {
    if (/request-?id$/.test(name) && (!best || name.length < best.length)) best = name;
  });
  return headers.get(best || "x-correlation-id") ?? undefined;
}

export function badArgument(message: string, action?: string): TangramError {
  return new TangramError("invalid_arguments", message, action);
}

export function damaged(fault: string): TangramError {
  const remedy = "generate the client and its runtime again, with one version of tangram-gen";
  return new TangramError("graph_invalid", `the call table cannot be read: ${fault}; ${remedy}`);
}

export function messageOf(thrown: unknown): string {
  return (thrown as Error | undefined)?.message ?? String(thrown);
}

export function failure(path: Path, code: string, message: string): Failure {
  return { path: formatPath(path), code, message };
}

export function formatPath(path: Path): string {
  const steps = path.map((step) => (/^[a-z_]\w*$/i.test(String(step)) ? `.${step}` : `[${JSON.stringify(step)}]`));
  return `$${steps.join("")}`;
}

/** Bounds the lists in a message. */
export const maxListed = 20;

export function list(items: readonly string[], separator = ", "): string {
  const more = items.length - maxListed;
  return (more > 0 ? [...items.slice(0, maxListed), `and ${more} more`] : items).join(separator);
}

export function summarize(failures: readonly Failure[]): string {
  const texts = failures.map((f) => `${f.path} ${f.message}`);
  return list(texts, "; ");
}

/** How many bytes of an error's body its message quotes. */
export const maxExcerpt = 2048;

/** Cuts a text short and puts it on one line, with nothing that a terminal would obey. */
export function excerpt(text: string): string {
  const bytes = utf8(text.trim().slice(0, maxExcerpt + 1));
  const cut = new TextDecoder().decode(bytes.subarray(0, maxExcerpt), { stream: true }); // drops half a character
  return cut.replace(/\p{Cc}/gu, " ") + (bytes.length > maxExcerpt ? "…" : "");
}
