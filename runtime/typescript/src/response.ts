import { type Entry, feature } from "./binding.js";
import { type Answer, APIError, DecodeError, messageOf, TangramError, TransportError } from "./errors.js";
import { utf8 } from "./escape.js";
import type { Exchange } from "./exchange.js";
import { parseJSON } from "./json.js";
import { explainNotFound } from "./notfound.js";
import { redactor } from "./redact.js";
import { decodeLeniently, decodeText, type Kind, kindOf } from "./result.js";
import type { Schema } from "./schema.js";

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

/** Returns the body, as text unless it is binary or empty, and its kind. */
export async function readContent(
  x: Exchange,
  response: Response,
  fallback: Kind,
): Promise<[string | Uint8Array | null, Kind]> {
  const body = await readWhole(x, response);
  const contentType = contentTypeOf(response);
  const kind = kindOf(contentType) ?? fallback;
  const content = (kind === "binary" ? undefined : decodeText(body, contentType, kind)) ?? body;
  const empty = content.length === 0 || (kind === "json" && typeof content === "string" && !/\S/.test(content));
  return [empty ? null : content, kind];
}

export function asText(content: string | Uint8Array): string {
  return typeof content === "string" ? content : decodeLeniently(content);
}

/** Reads a typed result as it is declared. */
export async function readDeclared(x: Exchange, response: Response): Promise<unknown> {
  const { entry, config } = x;
  if (!entry.result)
    return config.api.success ? void (await feature(entry, "readResult")(x, response)) : discard(response);
  if (entry.result === "binary") return feature(entry, "download")(x, response);
  return (entry.features.readFitted ?? readOnlyJSON)(x, response);
}

/** Reads JSON whatever its label, for a type that can hold nothing else. */
export async function readOnlyJSON(x: Exchange, response: Response): Promise<unknown> {
  const [content] = await readContent(x, response, "json");
  return content === null ? null : readJSON(x, response, asText(content), "; rawResponse returns any kind");
}

export function schemaOf({ responses = {} }: Entry, response: Response): Schema {
  return responses[[String(response.status), "2XX", "default"].find((key) => key in responses) ?? ""];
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
  if (x.entry.adaptation?.mailText) feature(x.entry, "mail").addText(result);
  if (x.config.api.success || x.entry.failure) feature(x.entry, "testSuccess")(x, response, text, result);
  if (x.config.checkResponses) feature(x.entry, "checkResponse")(x, response, text, result);
  return x.entry.features.refineResult?.(result, text) ?? result;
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
  const text = redact(given);
  let body: unknown;
  try {
    body = parseJSON(text, x.config.limits.depth);
  } catch {
    body = text || null;
  }
  return [{ status: response.status, headers, body }, text];
}

export function decodeError(x: Exchange, response: Response, text: string, fault: string): DecodeError {
  const message = `the call succeeded with status ${response.status}, but the response ${fault}`;
  return new DecodeError(x.entry.ref, message, redacted(x, response, text)[0]);
}

export async function apiError(x: Exchange, response: Response): Promise<APIError> {
  const { status, statusText } = response;
  const body = await readBody(x, response, () => {}); // the status matters more than a body cut short
  const text = asText(decodeText(body, contentTypeOf(response), "json") ?? body);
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

/** How many bytes of an error's body its message quotes. */
export const maxExcerpt = 2048;

/** Cuts a text short and puts it on one line, with nothing that a terminal would obey. */
export function excerpt(text: string): string {
  const bytes = utf8(text.trim().slice(0, maxExcerpt + 1));
  const cut = new TextDecoder().decode(bytes.subarray(0, maxExcerpt), { stream: true }); // drops half a character
  return cut.replace(/\p{Cc}/gu, " ") + (bytes.length > maxExcerpt ? "…" : "");
}
