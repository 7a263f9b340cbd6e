import { download } from "./download.js";
import { type Exchange, run } from "./exchange.js";
import { parseJSON } from "./json.js";
import { linesOf, tooLong } from "./lines.js";
import { inputWith } from "./lookup.js";
import { withOptions } from "./options.js";
import { answerError, contentTypeOf, decodeError, transportError } from "./response.js";
import { essence, kindOf } from "./result.js";

export interface StreamSpec {
  kind?: "sse" | "jsonl";
  accept?: string;
  when?: string[];
  data?: "json" | "text" | "event" | "jsonEvent";
  sentinel?: string;
}

/** A server-sent event, or a JSON line as its data. */
interface Event {
  event?: string;
  id?: string;
  retry?: number;
  data: string;
}

type Lines = ReturnType<typeof linesOf>;

/** Makes one call that lasts as long as its stream. It is not retried once it has an answer. */
export async function* walkEvents(x: Exchange): AsyncGenerator<unknown> {
  const { when, accept } = x.entry.stream ?? {};
  if (when) x.input = inputWith(x, when, true);
  if (accept && !x.config.headers.get("accept")) x.config = withOptions(x.config, { accept });
  const opened = deferred<[Response, ReadableStream<Uint8Array>]>();
  const ended = deferred<void>();
  const call = run(x, (_, response) => {
    opened.resolve([response, download(x, response)]);
    return ended.promise;
  });
  const [response, body] = await Promise.race([opened.promise, call as Promise<never>]);
  const reader = body.getReader();
  try {
    yield* itemsOf(x, response, linesOf(reader, x.config.limits.eventBytes));
  } catch (error) {
    ended.reject(transportError(x, error));
  } finally {
    reader.cancel().catch(() => {});
    ended.resolve();
    await call; // audits the outcome, and throws a failure
  }
}

function deferred<T>(): { promise: Promise<T>; resolve(value: T): void; reject(error: unknown): void } {
  let settlers!: { resolve(value: T): void; reject(error: unknown): void };
  const promise = new Promise<T>((resolve, reject) => {
    settlers = { resolve, reject };
  });
  return { promise, ...settlers };
}

async function* itemsOf(x: Exchange, response: Response, lines: Lines): AsyncGenerator<unknown> {
  const { kind, data: form = "json", sentinel } = x.entry.stream ?? {};
  const { eventBytes, depth } = x.config.limits;
  const label = contentTypeOf(response);
  let split = kind === "sse" ? whole : jsonLines;
  if (essence(label) === "text/event-stream" || (kind === "sse" && kindOf(label) !== "json")) split = serverSent;
  for await (const e of split(lines, eventBytes)) {
    x.controller.signal.throwIfAborted();
    if (sentinel && e.data.trim() === sentinel) return;
    const parse = (fallback: () => unknown): unknown => {
      try {
        const item = parseJSON(e.data, depth);
        return x.entry.features.refineEvent?.(item, e.data) ?? item;
      } catch {
        return fallback();
      }
    };
    const unreadable = (): never => {
      throw decodeError(x, response, e.data, "has an item that cannot be read as the declared JSON");
    };
    if (form === "event") yield e;
    else if (form === "jsonEvent") yield { ...e, data: parse(() => e.data) };
    else if (e.event === "error")
      throw answerError(x, response, e.data, `HTTP ${response.status}, but the stream reported an error`);
    else if (form === "text") yield e.data;
    else if (e.data.trim()) yield parse(unreadable); // an empty one is a keep-alive
  }
}

async function* jsonLines(lines: Lines, _limit: number): AsyncGenerator<Event> {
  for await (const batch of lines) {
    for (const [line] of batch) {
      const data = line.replaceAll("\x1e", "").trim(); // application/json-seq starts a line with 0x1e
      if (data) yield { data };
    }
  }
}

/** Reads the one JSON value of a server that chose not to stream. */
async function* whole(lines: Lines, limit: number): AsyncGenerator<Event> {
  const texts: string[] = [];
  let size = -1;
  for await (const batch of lines) {
    for (const [line, bytes] of batch) {
      texts.push(line);
      size += bytes + 1;
    }
    if (size > limit) throw tooLong(limit);
  }
  if (size > 0) yield { data: texts.join("\n") };
}

/** Follows the HTML standard, except that it keeps a last event that lacks its blank line. */
async function* serverSent(lines: Lines, limit: number): AsyncGenerator<Event> {
  let fields: { event?: string; retry?: number } = {};
  let data: string[] = [];
  let size = 0;
  let id = "";
  const event = (): Event => ({ ...fields, ...(id && { id }), data: data.join("\n") });
  for await (const batch of lines) {
    for (const [line, bytes] of batch) {
      const [, name, value = ""] = /^([^:]*):? ?(.*)/s.exec(line) ?? [];
      if (line === "") {
        if (data.length > 0) yield event();
        [fields, data, size] = [{}, [], 0];
      } else if (name === "data") {
        data.push(value);
        size += bytes - (line.length - value.length) + 1;
        if (size > limit) throw tooLong(limit);
      } else if (name === "event" && value) fields.event = value;
      else if (name === "event") delete fields.event;
      else if (name === "id" && !value.includes("\0")) id = value;
      else if (name === "retry" && /^\d+$/.test(value)) fields.retry = Number(value);
    }
  }
  if (data.length > 0) yield event();
}
