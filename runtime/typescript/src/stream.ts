import { download } from "./download.js";
import { badArgument } from "./errors.js";
import { type Exchange, run } from "./exchange.js";
import { parseJSON } from "./json.js";
import { linesOf, tooLong } from "./lines.js";
import { inputWith, resultAt } from "./lookup.js";
import { withOptions } from "./options.js";
import { redactor } from "./redact.js";
import {
  answerError,
  contentTypeOf,
  decodeError,
  excerpt,
  maxExcerpt,
  showsDetails,
  transportError,
} from "./response.js";
import { essence, kindOf } from "./result.js";
import { saysSomething, testSuccess } from "./success.js";

export interface StreamSpec {
  kind?: "sse" | "jsonl";
  accept?: string;
  when?: string[];
  data?: "json" | "text" | "event" | "jsonEvent";
  sentinel?: string;
  unwrap?: string;
  errorEvent?: string;
  errorKey?: string;
  errorAlone?: boolean;
}

/** A server-sent event, or a JSON line as its data. */
interface Event {
  event?: string;
  id?: string;
  retry?: number;
  data: string;
  /** It is all of an answer that is no stream. */
  whole?: boolean;
}

type Lines = ReturnType<typeof linesOf>;

/** Makes one call that lasts as long as its stream. It is not retried once it has an answer. */
export async function* walkEvents(x: Exchange): AsyncGenerator<unknown> {
  if (x.config.reader) throw badArgument("a raw response is that of a plain call, not of a stream", x.entry.ref);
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
  const { data: form = "json", sentinel, errorEvent } = x.entry.stream ?? {};
  const yieldsEvents = form === "event" || form === "jsonEvent";
  for await (const { whole: isWhole, ...e } of eventsOf(x, response, lines)) {
    x.controller.signal.throwIfAborted();
    if (sentinel && e.data.trim() === sentinel) return;
    if (e.event && e.event === (yieldsEvents ? errorEvent : "error")) throw streamError(x, response, e);
    if (isWhole) testSuccess(x, response, e.data, parseData(x, e));
    if (form === "event") yield e;
    else if (form === "jsonEvent") yield refined(x, { ...e, data: parseData(x, e, e.data) });
    else if (form === "text") yield e.data;
    else if (e.data.trim()) yield jsonItem(x, response, e); // an empty one is a keep-alive
  }
}

function eventsOf(x: Exchange, response: Response, lines: Lines): AsyncGenerator<Event> {
  const { eventBytes } = x.config.limits;
  const label = contentTypeOf(response);
  const isSSE = x.entry.stream?.kind === "sse";
  const labelled = essence(label) === "text/event-stream";
  if (labelled || (isSSE && kindOf(label) !== "json"))
    return serverSent(vetted(x, response, lines, labelled), eventBytes);
  return isSSE ? whole(lines, eventBytes) : jsonLines(lines);
}

/** Returns an event's data decoded, or fallback if it is not JSON. */
function parseData(x: Exchange, e: Event, fallback?: unknown): unknown {
  try {
    return parseJSON(e.data, x.config.limits.depth);
  } catch {
    return fallback;
  }
}

function jsonItem(x: Exchange, response: Response, e: Event): unknown {
  const { errorKey, errorAlone, unwrap } = x.entry.stream ?? {};
  const data = parseData(x, e);
  if (data === undefined)
    throw decodeError(x, response, e.data, "has an item that cannot be read as the declared JSON");
  const fails = errorKey && saysSomething(resultAt(data, [errorKey]));
  if (fails && (!errorAlone || Object.keys(data as object).length === 1)) throw streamError(x, response, e);
  const inner = unwrap ? resultAt(data, [unwrap]) : undefined;
  return inner === undefined ? refined(x, data, e.data) : refined(x, inner);
}

function refined(x: Exchange, item: unknown, text?: string): unknown {
  return x.entry.features.refineEvent?.(item, text) ?? item;
}

function streamError(x: Exchange, response: Response, e: Event): Error {
  return answerError(x, response, e.data, `HTTP ${response.status}, but the stream reported an error`);
}

/** Refuses a body whose first line is no part of an event. By the standard alone it would be an empty stream. */
async function* vetted(x: Exchange, response: Response, lines: Lines, labelled: boolean): Lines {
  let seen = false;
  for await (const batch of lines) {
    const first: string | undefined = seen ? undefined : batch.find(([line]) => line.trim())?.[0].trim();
    if (first && !/^(:|(data|event|id|retry)(:|$))/.test(first) && (!labelled || first.startsWith("<"))) {
      const text = await startOf(batch, lines);
      const quote = showsDetails(x) ? `: ${excerpt(redactor(x.config)(text))}` : "";
      throw decodeError(x, response, text, `is not a stream of events${quote}`);
    }
    seen ||= Boolean(first);
    yield batch;
  }
}

/** Returns enough of a body to quote it, from a batch of its lines on. */
async function startOf(batch: [string, number][], rest: Lines): Promise<string> {
  const join = (lines: [string, number][]): string => lines.map(([line]) => `${line}\n`).join("");
  let text = join(batch);
  while (text.length < maxExcerpt) {
    const next = await rest.next().catch(() => undefined);
    if (!next || next.done) break;
    text += join(next.value);
  }
  return text;
}

async function* jsonLines(lines: Lines): AsyncGenerator<Event> {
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
  if (size > 0) yield { data: texts.join("\n"), whole: true };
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
