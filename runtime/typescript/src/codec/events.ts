// Reads server-sent events and JSON lines.

import type { Codec, Exchange } from "../core/call.js";
import { maxExcerpt } from "../core/errors.js";
import { resultAt, tryParseJSON } from "../core/json.js";
import { answerError, contentTypeOf, decodeError, showsDetails } from "../core/response.js";
import { essence, kindOf } from "../core/text.js";
import { quotedBody } from "./hider.js";
import { isSet, testPage, testSuccess } from "./success.js";

interface StreamSpec {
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

/** Reads a stream of server-sent events or of JSON lines. */
export const codecEvents: Codec = {
  name: "codec/events",
  items: (x, response, body) => streamItems(x, response, linesOf(body, x.config.limits.eventBytes)),
};

/** A server-sent event, or a JSON line as its data. */
interface StreamEvent {
  event?: string;
  id?: string;
  retry?: number;
  data: string;
  /** It is all of an answer that is no stream. */
  whole?: boolean;
}

type Lines = ReturnType<typeof linesOf>;

async function* streamItems(x: Exchange, response: Response, lines: Lines): AsyncGenerator<unknown> {
  const { data: form = "json", sentinel, errorEvent }: StreamSpec = x.entry.stream ?? {};
  const yieldsEvents = form === "event" || form === "jsonEvent";
  for await (const { whole: isWhole, ...e } of eventsOf(x, response, lines)) {
    x.controller.signal.throwIfAborted();
    if (sentinel && e.data.trim() === sentinel) return;
    if (e.event && e.event === (yieldsEvents ? errorEvent : "error")) throw streamError(x, response, e);
    for (const test of isWhole ? [testSuccess, testPage] : []) test(x, response, e.data, parseData(x, e));
    if (form === "event") yield e;
    else if (form === "jsonEvent") yield refined(x, { ...e, data: parseData(x, e, e.data) });
    else if (form === "text") yield e.data;
    else if (e.data.trim()) yield jsonItem(x, response, e); // an empty one is a keep-alive
  }
}

function eventsOf(x: Exchange, response: Response, lines: Lines): AsyncGenerator<StreamEvent> {
  const { eventBytes } = x.config.limits;
  const label = contentTypeOf(response);
  const isSSE = (x.entry.stream as StreamSpec).kind === "sse";
  const labelled = essence(label) === "text/event-stream";
  if (labelled || (isSSE && kindOf(label) !== "json"))
    return serverSent(checkedLines(x, response, lines, labelled), eventBytes);
  return isSSE ? wholeAnswer(lines, eventBytes) : jsonLines(lines);
}

/** Returns an event's data decoded, or fallback if it is not JSON. */
function parseData(x: Exchange, e: StreamEvent, fallback?: unknown): unknown {
  const data = tryParseJSON(e.data, x.config.limits.depth);
  return data === undefined ? fallback : data;
}

function jsonItem(x: Exchange, response: Response, e: StreamEvent): unknown {
  const { errorKey, errorAlone, unwrap }: StreamSpec = x.entry.stream ?? {};
  const data = parseData(x, e);
  if (data === undefined)
    throw decodeError(x, response, e.data, "has an item that cannot be read as the declared JSON");
  const fails = errorKey && isSet(resultAt(data, [errorKey]));
  if (fails && (!errorAlone || Object.keys(data as object).length === 1)) throw streamError(x, response, e);
  const inner = unwrap ? resultAt(data, [unwrap]) : undefined;
  return inner === undefined ? refined(x, data, e.data) : refined(x, inner);
}

function refined(x: Exchange, item: unknown, text?: string): unknown {
  return x.entry.steps.refineEvent?.(item, text) ?? item;
}

function streamError(x: Exchange, response: Response, e: StreamEvent): Error {
  return answerError(x, response, e.data, `HTTP ${response.status}, but the stream reported an error`);
}

/** Refuses a body whose first line is no part of an event. By the standard alone it would be an empty stream. */
async function* checkedLines(x: Exchange, response: Response, lines: Lines, labelled: boolean): Lines {
  let seen = false;
  for await (const batch of lines) {
    const first: string | undefined = seen ? undefined : batch.find(([line]) => line.trim())?.[0].trim();
    if (first && !/^(:|(data|event|id|retry)(:|$))/.test(first) && (!labelled || /^[<{[]/.test(first))) {
      const text = await startOf(batch, lines);
      const quote = showsDetails(x) ? `: ${quotedBody(x, response, text)}` : "";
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

async function* jsonLines(lines: Lines): AsyncGenerator<StreamEvent> {
  for await (const batch of lines) {
    for (const [line] of batch) {
      const data = line.replaceAll("\x1e", "").trim(); // application/json-seq starts a line with 0x1e
      if (data) yield { data };
    }
  }
}

/** Reads the one JSON value of a server that chose not to stream. */
async function* wholeAnswer(lines: Lines, limit: number): AsyncGenerator<StreamEvent> {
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

/** Follows the HTML standard, except that it keeps a last event that lacks its blank line, and an error without data. */
async function* serverSent(lines: Lines, limit: number): AsyncGenerator<StreamEvent> {
  let fields: { event?: string; retry?: number } = {};
  let data: string[] = [];
  let size = 0;
  let id = "";
  const event = (): StreamEvent => ({ ...fields, ...(id && { id }), data: data.join("\n") });
  const isEvent = (): boolean => data.length > 0 || fields.event === "error";
  for await (const batch of lines) {
    for (const [line, bytes] of batch) {
      const [, name, value = ""] = /^([^:]*):? ?([\s\S]*)/.exec(line) ?? [];
      if (line === "") {
        if (isEvent()) yield event();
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
  if (isEvent()) yield event();
}

/** Splits a body into lines. It splits bytes, not characters, so a character may arrive in pieces. */
async function* linesOf(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  limit: number,
): AsyncGenerator<[text: string, bytes: number][]> {
  const decoder = new TextDecoder(); // drops a byte-order mark at the start
  let line = "";
  let size = 0;
  let afterCR = false; // so a line feed that comes next ends no line
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const chunk = next.value;
    const lines: [string, number][] = [];
    let start = 0;
    for (let at = 0; at < chunk.length && size + at - start <= limit; at++) {
      const byte = chunk[at];
      if (byte === lineFeed && afterCR) {
        start = at + 1;
      } else if (byte === lineFeed || byte === carriageReturn) {
        line += decoder.decode(chunk.subarray(start, at + 1), { stream: true });
        lines.push([line.slice(0, -1), size + at - start]);
        [line, size, start] = ["", 0, at + 1];
      }
      afterCR = byte === carriageReturn;
    }
    yield lines;
    size += chunk.length - start;
    if (size > limit) throw tooLong(limit);
    line += decoder.decode(chunk.subarray(start), { stream: true });
  }
  if (size > 0) yield [[line + decoder.decode(), size]]; // the last line needs no line end
}

const lineFeed = 10;
const carriageReturn = 13;

function tooLong(limit: number): Error {
  return new Error(`an event is over the limit of ${limit} bytes`);
}
