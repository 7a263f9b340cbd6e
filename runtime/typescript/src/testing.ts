import { writeJSON } from "./json.js";
import { actionMatches } from "./policy.js";
import type { Call, Transport } from "./transport.js";
import { toValue } from "./value.js";

type Handler = (call: Call) => Response | Promise<Response>;

/**
 * A transport for tests that answers calls with canned replies, and records them. Validation and
 * the policy still run. A call that has no reply fails.
 */
export class Fake implements Transport {
  /** The calls that reached the fake, in order. */
  readonly calls: Call[] = [];
  readonly #handlers: [action: string, answer: Handler][] = [];

  /**
   * Answers every call to action, which may be a pattern. A string is sent as text, bytes as they
   * are, and any other body as JSON. Of the replies that match a call, the last one set wins.
   */
  reply(action: string, status: number, body?: unknown): this {
    const [content, contentType] = encodeReply(body);
    return this.handle(action, () => new Response(content, { status, headers: { "content-type": contentType } }));
  }

  /** Like reply, for an answer that has headers, depends on the call or fails. */
  handle(action: string, answer: Handler): this {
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

function encodeReply(body: unknown): [content: string | Blob | null, contentType: string] {
  if (typeof body === "string" || body === undefined) return [body || null, "text/plain; charset=utf-8"];
  const value = toValue(body, 256, (path, _, message) => {
    throw new TypeError(`the reply at /${path.join("/")} ${message}`);
  });
  return value instanceof Blob
    ? [value, value.type || "application/octet-stream"]
    : [writeJSON(value), "application/json"];
}
