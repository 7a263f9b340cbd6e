// Answers calls in tests.

import type { Call, Transport } from "../core/call.js";
import { badArgument, DecodeError, summarize } from "../core/errors.js";
import { parseJSON, writeJSON } from "../core/json.js";
import { actionMatches, exchangeOf } from "../core/policy.js";
import { stepOf } from "../core/table.js";
import { toValue } from "../core/value.js";
import { player } from "./recorder.js";

type FakeHandler = (call: Call) => Response | Promise<Response>;

/**
 * A transport for tests that answers calls with canned replies, and records them. Validation and
 * the policy still run. A call that has no reply fails.
 */
export class Fake implements Transport {
  /** The calls that reached the fake, in order. */
  readonly calls: Call[] = [];
  readonly #handlers: [action: string, answer: FakeHandler][] = [];
  #strict = false;

  /**
   * Answers every call to action, which may be a pattern. A string is sent as text, bytes as they
   * are, and any other body as JSON. Of the replies that match a call, the last one set wins. It is
   * not retried.
   *
   * A success may leave fields out and use new enum values, but the call fails if it has a value of
   * the wrong type. To test how such a response is taken, use `handle`.
   */
  reply(action: string, status: number, body?: unknown): this {
    const [content, contentType] = encodeReply(body);
    return this.handle(action, (call) => {
      const response = new Response(content, { status, headers: { "content-type": contentType } });
      if (response.ok && contentType === "application/json" && typeof content === "string") {
        this.#check(call, response, content);
      }
      exchangeOf(call).last.final = true;
      return response;
    });
  }

  /** Holds the successes given to `reply` against all of their schemas. A core needs the option `table` for that. */
  strict(): this {
    this.#strict = true;
    return this;
  }

  #check(call: Call, response: Response, text: string): void {
    const x = exchangeOf(call);
    const entry = x.config.table?.entry(x.entry.key);
    if (!entry && this.#strict) throw badArgument("a strict fake needs a core with the option table", call.action);
    try {
      if (entry) stepOf(entry, "checkResponse")({ ...x, entry }, response, text, parseJSON(text));
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      const faults = error.failures.filter(({ code }) => this.#strict || code === "type");
      if (faults.length === 0) return;
      throw badArgument(`the fake's reply does not match the schema: ${summarize(faults)}`, call.action);
    }
  }

  /** Like reply, for an answer that has headers, depends on the call or fails. */
  handle(action: string, answer: FakeHandler): this {
    this.#handlers.unshift([action, answer]);
    return this;
  }

  async send(call: Call): Promise<Response> {
    this.calls.push(call);
    const handler = this.#handlers.find(([action]) => actionMatches(action, call));
    if (!handler)
      throw new Error(`the fake has no reply; set one with reply(${JSON.stringify(call.action)}, status, body)`);
    return handler[1](call);
  }
}

/**
 * Returns a fake that answers from the text of a recording. A call gets the first unused response to
 * the same binding, input and link, and fails if there is none.
 */
export function replay(recording: string): Fake {
  return new Fake().handle("*", player(recording));
}

function encodeReply(body: unknown): [content: string | Blob | null, contentType: string] {
  if (typeof body === "string" || body === undefined) return [body || null, "text/plain; charset=utf-8"];
  const value = toValue(body, 256, (path, _, message) => {
    throw new TypeError(`the reply at /${path.join("/")} ${message}`);
  });
  return value instanceof Blob
    ? [value, value.type || "application/octet-stream"]
    : [writeJSON(value), "application/json"];
}
