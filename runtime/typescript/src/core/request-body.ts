// Turns a call's body into text or bytes, with the codec that its encoding names.

import { type Codec, type Draft, type Encoded, type Exchange, findPart, partOf } from "./call.js";
import { writeJSON } from "./json.js";
import { checkSize, invalid } from "./request.js";
import { plainText } from "./request-style.js";
import { bodyPath } from "./schema-input.js";
import type { Body } from "./table.js";
import { concreteType } from "./text.js";
import { holds, isFile, type Path, type Value } from "./value.js";

export const octetStream = "application/octet-stream";

/** Returns the body, and sets its Content-Type. */
export function renderBody(x: Exchange, r: Draft): string | Blob | null {
  const spec = x.entry.body;
  const { value } = r;
  if (!spec || value === undefined) return null;
  const chosen = x.config.headers.get("content-type") || r.contentType;
  const [body, contentType] = encodeBody(x, spec, value, chosen);
  r.headers.set("content-type", contentType);
  return body;
}

function encodeBody(x: Exchange, spec: Body, value: Value, chosenType: string): Encoded {
  const encodeBy = (name: string): Encoded => partOf<Required<Codec>>(x.entry, name).encode(x, spec, value, chosenType);
  if (isMultipart(spec, value)) return encodeBy("codec/multipart");
  if (isFile(value)) return [value, chosenType || value.type || concreteType(spec.contentType, octetStream)];
  if (holds(value, isFile)) refuseBody(x, `cannot hold a file, because it is sent as ${spec.contentType}`);
  const encodeText = findPart<Codec>(x.entry, "codec/charset")?.encode ?? encodeUTF8;
  const isPlain = spec.encoding === "json" || spec.encoding === "text" || spec.encoding === "binary";
  const [body, contentType] = isPlain ? encodeText(x, spec, value, chosenType) : encodeBy(`codec/${spec.encoding}`);
  const limit = x.config.limits.requestBytes;
  const most = isFile(body) ? body.size : body.length * 3; // a unit is at most three bytes
  if (most > limit) checkSize(x, "a body", new Blob([body]).size, limit);
  return [body, contentType];
}

function encodeUTF8(x: Exchange, spec: Body, value: Value, chosenType: string): Encoded {
  if (/charset=(?!"?utf-?8)/i.test(chosenType)) refuseBody(x, "needs the option contentType for its charset");
  const [text, fallback] = writeBody(value, spec);
  return [text, chosenType || concreteType(spec.contentType, fallback)];
}

/** Throws the error for a body, or a field of it, that cannot be encoded. */
export function refuseBody(x: Exchange, fault: string, ...path: Path): never {
  throw invalid(x, bodyPath(x, path), "encoding", fault);
}

/** A body that may be JSON or parts is sent as parts only if it holds a file. */
export function isMultipart(spec: Body, value: Value): boolean {
  return spec.encoding === "multipart" || Boolean(spec.orMultipart && holds(value, isFile));
}

/** Writes JSON, lines or text. Also returns the media type to send if the declared one is a wildcard. */
export function writeBody(value: Value, { encoding, lines }: Body): [text: string, mediaType: string] {
  if (encoding === "json") return [writeJSON(value), "application/json"];
  if (lines && Array.isArray(value)) return [value.map((item) => `${writeJSON(item)}\n`).join(""), octetStream];
  return [plainText(value), encoding === "text" ? "text/plain" : octetStream];
}
