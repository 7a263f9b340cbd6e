// Records responses to a file, and plays them again.

import { fromBase64, toBase64 } from "../codec/bytes.js";
import { valueAt } from "../codec/lookup.js";
import type { Call, Exchange, Transport } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { parseExactly, tryParseJSON, writeJSON } from "../core/json.js";
import { exactNumber } from "../core/number.js";
import { exchangeOf } from "../core/policy.js";
import { redactor } from "../core/request-credentials.js";
import { readWhole } from "../core/response.js";
import { wholeBody } from "../core/schema-input.js";
import { httpTransport } from "../core/send-http.js";
import { cached, fromParsed, isObject, itemsOf, type Members, membersOf, toPlain, type Value } from "../core/value.js";

/** One call of the file, which every language's runtime reads and writes. */
interface Recorded {
  binding: string;
  input: Value;
  link?: string;
  status: number;
  headers?: Record<string, string>;
  body?: string;
  base64?: string;
}

/** Returns what identifies a call, without credentials. */
function identifyCall(call: Call): Pick<Recorded, "binding" | "input" | "link"> {
  const x = exchangeOf(call);
  const text = redactor(x.config)(writeJSON(x.config.extras?.shownIn(writableInput(x)) ?? writableInput(x)));
  const input = parseIfJSON(text); // a credential may be the digits of a number
  return { binding: x.entry.key, input, ...(call.link && { link: call.link }) };
}

function parseIfJSON(text: string): Value {
  return tryParseJSON(text) === undefined ? text : parseExactly(text);
}

/** Returns the input as the caller gave it, less its readOnly properties. */
function writableInput({ entry, input, args }: Exchange): Members {
  if (!entry.dropsReadOnly && !entry.readOnly) return input;
  const body = membersOf(args.body);
  const kept = (key: string, given: Value): Value | undefined => {
    const spec = entry.byName.get(key);
    if (spec?.in === "field") return body.get(spec.wire);
    if (spec) return (spec.in === "body" ? args.body : args.params.find(([each]) => each === spec)?.[1]) ?? given;
    return key === wholeBody && isObject(given) ? new Map([...body].filter(([name]) => given.has(name))) : undefined;
  };
  const members = [...input].map(([key, given]) => [key, kept(key, given)] as const);
  return new Map(members.filter((member): member is [string, Value] => member[1] !== undefined));
}

/** Ignores the order of members. */
function keyOf({ binding, input, link = "" }: ReturnType<typeof identifyCall>): string {
  return `${binding} ${writeJSON(input, exactNumber)} ${link}`.trim();
}

const droppedHeader =
  /auth|cookie|key|token|secret|password|session|signature|^(date|content-(length|encoding)|transfer-encoding|connection|keep-alive)$/;

/** A transport that sends calls over HTTP and keeps their responses, for `replay`. It holds each whole, so a stream must end. */
export class Recorder implements Transport {
  readonly #calls: Recorded[] = [];

  async send(call: Call): Promise<Response> {
    const response = await httpTransport.send(call);
    const x = exchangeOf(call);
    const bytes = (await readWhole(x, response)).slice();
    const redact = redactor(x.config);
    const headers: Record<string, string> = {};
    response.headers.forEach((value, name) => {
      if (!droppedHeader.test(name)) headers[name] = redact(value);
    });
    const entry: Recorded = { ...identifyCall(call), status: response.status, headers, ...recordedBody(bytes, redact) };
    // Only the last attempt of a call is kept.
    const retried = this.#calls.filter((e) => call.attempt > 1 && e.status >= 400 && keyOf(e) === keyOf(entry)).at(-1);
    if (retried) this.#calls[this.#calls.indexOf(retried)] = entry;
    else this.#calls.push(entry);
    return new Response(bytes.length > 0 ? bytes : null, response);
  }

  /** Returns the text of the file to save. */
  text(): string {
    return `${indented(fromParsed({ format: "1", calls: this.#calls }), "\n")}\n`;
  }
}

function recordedBody(bytes: Uint8Array, redact: (text: string) => string): Pick<Recorded, "body" | "base64"> {
  if (bytes.length === 0) return {};
  try {
    return { body: redact(new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes)) };
  } catch {
    return { base64: btoa(redact(atob(toBase64(bytes)))) };
  }
}

/** Writes JSON as `JSON.stringify` indents it, with every digit of an integer. */
function indented(value: Value, margin: string): string {
  const inner = `${margin}  `;
  const lines = Array.isArray(value)
    ? value.map((item) => indented(item, inner))
    : [...membersOf(value)].map(([key, item]) => `${JSON.stringify(key)}: ${indented(item, inner)}`);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return lines.length > 0 ? `${open}${inner}${lines.join(`,${inner}`)}${margin}${close}` : writeJSON(value);
}

/** Returns what answers calls from the text of a recording. */
export function player(recording: string): (call: Call) => Response {
  const file = parseIfJSON(recording.trim());
  if (valueAt(file, ["format"]) !== "1")
    throw badArgument('the text is not a recording of format "1"; record it again');
  const unused = new Map<string, Recorded[]>();
  for (const given of itemsOf(valueAt(file, ["calls"]) ?? [])) {
    const entry = { ...(toPlain(given) as Recorded), input: valueAt(given, ["input"]) };
    cached(unused, keyOf(entry), () => []).push(entry);
  }
  return (call) => {
    const wanted = identifyCall(call);
    const key = keyOf(wanted);
    const former = exchangeOf(call).config.api.formerly?.[wanted.binding] ?? wanted.binding;
    const entry = (unused.get(key) ?? unused.get(keyOf({ ...wanted, binding: former })))?.shift();
    if (!entry) throw badArgument(`the recording has no response left for ${key}; record it again`, call.action);
    exchangeOf(call).last.final = true;
    const { status, headers = {}, body, base64 } = entry;
    return new Response(body || base64 ? new Blob([body ?? "", fromBase64(base64 ?? "") ?? ""]) : null, {
      status,
      headers,
    });
  };
}
