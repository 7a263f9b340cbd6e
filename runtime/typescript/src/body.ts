import { type Body, type Entry, feature } from "./binding.js";
import type { Exchange } from "./exchange.js";
import { bodyPath } from "./input.js";
import { writeJSON } from "./json.js";
import { checkSize, type Draft, invalid } from "./render.js";
import { essence } from "./result.js";
import { plainText } from "./style.js";
import { holds, isFile, type Value } from "./value.js";

export const octetStream = "application/octet-stream";

/** Returns the body, and sets its Content-Type. */
export function renderBody(x: Exchange, r: Draft): string | Blob | null {
  const spec = x.entry.body;
  const { value } = r;
  if (!spec || value === undefined) return null;
  const chosen = x.config.headers.get("content-type") || r.contentType;
  if (isMultipart(spec, value)) {
    const [parts, mediaType] = feature(x.entry, "renderMultipart")(x, spec, value, chosen);
    r.headers.set("content-type", mediaType);
    return parts;
  }
  if (isFile(value)) {
    r.headers.set("content-type", chosen || value.type || concreteType(spec.contentType, octetStream));
    return value;
  }
  const refuse = (fault: string): never => {
    throw invalid(x, bodyPath(x, []), "encoding", fault);
  };
  if (holds(value, isFile)) refuse(`cannot hold a file, because it is sent as ${spec.contentType}`);
  const [text, fallback] = encodeBody(x.entry, value, spec);
  const contentType = chosen || concreteType(spec.contentType, fallback);
  const { inCharset } = x.entry.features;
  const isASCII = spec.encoding === "form";
  if (!isASCII && !inCharset && /charset=(?!"?utf-?8)/i.test(chosen))
    refuse("needs the option contentType for its charset");
  const body = isASCII || !inCharset ? text : inCharset(text, contentType, refuse);
  const limit = x.config.limits.requestBytes;
  if (text.length * 3 > limit) checkSize(x, "a body", new Blob([body]).size, limit); // a unit is at most three bytes
  r.headers.set("content-type", contentType);
  return body;
}

/** A body that may be JSON or parts is sent as parts only if it holds a file. */
export function isMultipart(spec: Body, value: Value): boolean {
  return spec.encoding === "multipart" || Boolean(spec.orMultipart && holds(value, isFile));
}

/** Also returns the media type to send if the declared one is a wildcard. */
function encodeBody(e: Entry, value: Value, { encoding, fields, lines }: Body): [text: string, mediaType: string] {
  if (encoding === "json") return [writeJSON(value), "application/json"];
  if (encoding === "form") return [feature(e, "renderForm")(value, fields), "application/x-www-form-urlencoded"];
  if (lines && Array.isArray(value)) return [value.map((item) => `${writeJSON(item)}\n`).join(""), octetStream];
  return [plainText(value), encoding === "text" ? "text/plain" : octetStream];
}

/** Returns the declared media type, unless that is a wildcard or a list. */
export function concreteType(declared: string | undefined, fallback: string): string {
  return !declared || /[*,]/.test(essence(declared)) ? fallback : declared;
}
