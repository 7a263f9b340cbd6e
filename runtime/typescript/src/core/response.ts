// Reads a response as its result or its error.

import { type Codec, type Exchange, findPart, partOf } from "./call.js";
import { type Answer, APIError, DecodeError, excerpt, messageOf, TangramError, TransportError } from "./errors.js";
import { parseJSON, tryParseJSON } from "./json.js";
import { chooseEndpoint } from "./request.js";
import { redactor } from "./request-credentials.js";
import { parseURL, stepOf } from "./table.js";
import { decodeLeniently, decodeText, type Kind, kindOf } from "./text.js";

/** Lets go of a body that nobody will read. */
export function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

export function contentTypeOf(response: Response): string {
  return response.headers.get("content-type") ?? "";
}

/** Reads the body, and hands a failure to fault. If that returns, so does what was read. */
async function readBody(x: Exchange, response: Response, fault: (cause: unknown) => void): Promise<Uint8Array> {
  const limit = x.config.limits.responseBytes;
  const reader = response.body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
      const room = limit - size;
      if (next.value.length > room) {
        chunks.push(next.value.subarray(0, room));
        size = limit;
        throw new RangeError(`the response is over the limit of ${limit} bytes`);
      }
      chunks.push(next.value);
      size += next.value.length;
    }
  } catch (cause) {
    reader?.cancel().catch(() => {});
    fault(cause);
  }
  if (chunks.length === 1 && chunks[0]) return chunks[0];
  const body = new Uint8Array(size);
  let at = 0;
  for (const chunk of chunks) {
    body.set(chunk, at);
    at += chunk.length;
  }
  return body;
}

/** Reads a body that must arrive whole, within the limit. */
export function readWhole(x: Exchange, response: Response): Promise<Uint8Array> {
  return readBody(x, response, (cause) => {
    x.last.broken = !(cause instanceof RangeError);
    throw transportError(x, cause);
  });
}

/** Returns a body that should be JSON as text, whatever its label, or "" if it is empty. */
export async function readJSONText(x: Exchange, response: Response): Promise<string> {
  return jsonText(x, response, await readWhole(x, response));
}

function jsonText(x: Exchange, response: Response, body: Uint8Array): string {
  const contentType = contentTypeOf(response);
  const kind = kindOf(contentType) ?? "json";
  const text = textOfAnswer(x, response, body, kind, contentType);
  return kind === "json" && !/\S/.test(text) ? "" : text;
}

function textOfAnswer(x: Exchange, response: Response, body: Uint8Array, kind: Kind, contentType: string): string {
  const json = findPart<Codec>(x.entry, "codec/xml")?.translate?.(x, response, body);
  return json ?? decodeText(body, contentType, kind) ?? decodeLeniently(body);
}

/** Reads a typed result as it is declared. */
export function readDeclared(x: Exchange, response: Response): Promise<unknown> {
  const { readByCodec, readOnlyJSON } = x.entry.steps;
  return (readByCodec ?? readOnlyJSON)?.(x, response) ?? Promise.resolve(discard(response));
}

/** Does the work of readDeclared, unless the result is a JSON object, an array or nothing. */
export function readByCodec(x: Exchange, response: Response): Promise<unknown> {
  const { entry, config } = x;
  if (entry.result === "binary") return partOf<Required<Codec>>(entry, "codec/bytes").read(x, response);
  if (entry.result) return (findPart<Codec>(entry, "codec/text")?.read ?? stepOf(entry, "readOnlyJSON"))(x, response);
  if (!config.api.success) return Promise.resolve(discard(response));
  // It may say that the call failed.
  return partOf<Required<Codec>>(entry, "codec/text")
    .read(x, response)
    .then(() => {});
}

/** Reads JSON whatever its label, for a type that can hold nothing else. */
export async function readOnlyJSON(x: Exchange, response: Response): Promise<unknown> {
  const text = jsonText(x, response, await readWhole(x, response));
  return text ? readJSON(x, response, text, "; rawResponse returns any kind") : null;
}

export function readJSON(x: Exchange, response: Response, text: string, remedy = ""): unknown {
  const { depth } = x.config.limits;
  let result: unknown;
  try {
    result = parseJSON(text, depth);
  } catch (error) {
    const fault = error instanceof RangeError ? `nests deeper than the limit of ${depth}` : `is not JSON${remedy}`;
    throw decodeError(x, response, text, fault);
  }
  return acceptJSON(x, response, text, result);
}

/** Returns the result that decoded JSON gives, unless it shows a failure or fails the check. */
export function acceptJSON(x: Exchange, response: Response, text: string, result: unknown): unknown {
  x.entry.steps.testSuccess?.(x, response, text, result);
  x.entry.steps.testPage?.(x, response, text, result);
  x.config.stages.finishJSON?.(x, response, text, result);
  return x.entry.steps.refineResult?.(result, text) ?? result;
}

export function transportError(x: Exchange, cause: unknown): TangramError {
  if (cause instanceof TangramError) return cause;
  const inner = (cause as Error | undefined)?.cause; // fetch says only "fetch failed"
  const told = inner
    ? `${messageOf(cause)}: ${messageOf(inner) || (inner as { code?: string }).code}`
    : messageOf(cause);
  const message = redactor(x.config)(told);
  return new TransportError(x.entry.ref, message, message === told ? cause : undefined);
}

/** Returns the copy of a response that an error may hold, and its text. */
function redacted(x: Exchange, response: Response, given: string): [Answer, string] {
  const redact = redactor(x.config);
  const headers = new Headers();
  response.headers.forEach((value, name) => {
    headers.append(name, redact(value));
  });
  const text = redact(x.config.hider?.inError(x, response, given) ?? given);
  const json = tryParseJSON(text, x.config.limits.depth);
  return [{ status: response.status, headers, body: json === undefined ? text || null : json }, text];
}

export function decodeError(x: Exchange, response: Response, text: string, fault: string): DecodeError {
  const message = `the call succeeded with status ${response.status}, but the response ${fault}`;
  return new DecodeError(x.entry.ref, message, redacted(x, response, text)[0]);
}

export async function apiError(x: Exchange, response: Response): Promise<APIError> {
  const { status, statusText } = response;
  const body = await readBody(x, response, () => {}); // the status matters more than a body cut short
  const text = textOfAnswer(x, response, body, "json", contentTypeOf(response));
  if (status !== 404 || !x.url || x.note || !showsDetails(x))
    return answerError(x, response, text, `HTTP ${status} ${statusText}`);
  const [request, hint] = explainNotFound(x, x.url);
  const error = answerError(x, response, text, `HTTP 404 Not Found${request}`);
  error.message += hint;
  return error;
}

/** Reports whether the message of an error may say more of an answer than its status. */
export function showsDetails({ config }: Exchange): boolean {
  return config.errorBodies ?? config.api.origin !== "manifest";
}

/** Returns the error whose message starts with headline. */
export function answerError(x: Exchange, response: Response, body: string, headline: string): APIError {
  const [answer, text] = redacted(x, response, body);
  const quote = showsDetails(x) && /^[24]/.test(`${response.status}`);
  const detail = x.note || (quote ? excerpt(text) : "");
  const line = excerpt(redactor(x.config)(headline));
  return new APIError(x.entry.ref, detail ? `${line}: ${detail}` : line, answer);
}

/** Names the request that a 404 answers, without its query or any path that may hold a credential. */
function explainNotFound(x: Exchange, sent: string): [request: string, hint: string] {
  const { entry } = x;
  const { origin, pathname } = new URL(sent);
  const base = `${chooseEndpoint(x, false).prefix}/`;
  const isSecret = entry.adaptation?.variables || entry.security?.flat().some((c) => c.in === "path");
  let address = isSecret ? base + entry.path.slice(1) : origin + pathname;
  if (!base.startsWith(`${origin}/`)) address = origin; // a redirect's path may be signed
  return [` for ${entry.method} ${address}`, entry.steps.hintAtBasePath?.(x, base) ?? ""];
}

/** Says so if the base URL, which ends in a slash, lacks the path of the document's server. */
export function hintAtBasePath({ config }: Exchange, base: string): string {
  const path = parseURL(config.api.server?.url ?? "/", new URL(base).origin)?.pathname.replace(/\/+$/, "") ?? "";
  const lacks = base === `${config.baseUrl?.prefix}/` && !path.includes("%7B") && !base.includes(`${path}/`);
  return lacks ? `; the base URL lacks ${path}, the path of the document's server` : "";
}
