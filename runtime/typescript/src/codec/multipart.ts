// Bodies in parts.

import { type Codec, type Encoded, type Exchange, findPart } from "../core/call.js";
import { writeJSON } from "../core/json.js";
import { checkSize, invalid } from "../core/request.js";
import { octetStream, refuseBody } from "../core/request-body.js";
import { joinInner, PairList, plainText } from "../core/request-style.js";
import { bodyPath } from "../core/schema-input.js";
import type { Body, Serialization } from "../core/table.js";
import { concreteType, essence, kindOf, percent, utf8, verbatim } from "../core/text.js";
import { fileName, holds, isContainer, isFile, isObject, itemsOf, membersOf, own, type Value } from "../core/value.js";

/** Writes multipart bodies. */
export const codecMultipart: Codec = { name: "codec/multipart", encode: renderMultipart };

interface FormPart {
  name: string;
  filename?: string;
  mediaType: string;
  content: string | Blob;
}

/**
 * Returns a multipart body and its media type. FormData would change line ends, and could not give
 * a part that is no file a type. A Blob knows its length and does not copy the files in it.
 */
function renderMultipart(x: Exchange, spec: Body, value: Value, chosenType: string): Encoded {
  if (!isObject(value)) throw invalid(x, bodyPath(x, []), "type", "must be an object, to be sent as parts");
  const boundary = crypto
    .getRandomValues(new Uint8Array(26))
    .reduce((text, byte) => text + (byte % 32).toString(32), "");
  const parts = formParts(spec, value).map((part) => ({ ...part, content: contentOf(x, part) }));
  const chunks = [
    ...parts.flatMap((part) => [`--${boundary}\r\n${partHead(part)}\r\n\r\n`, part.content, "\r\n"]),
    `--${boundary}--\r\n`,
  ];
  const buffered = chunks.reduce((size, chunk) => size + (isFile(chunk) ? 0 : utf8(chunk).length), 0);
  checkSize(x, "a body", buffered, x.config.limits.requestBytes);
  const declared = essence(chosenType || spec.contentType);
  const mediaType = concreteType(declared.startsWith("multipart/") ? declared : "", "multipart/form-data");
  return [new Blob(chunks), `${mediaType}; boundary=${boundary}`];
}

/** Returns a part's content, with a text in the charset that its type names. */
function contentOf(x: Exchange, { name, filename, mediaType, content }: FormPart): string | Blob {
  if (isFile(content) || filename || kindOf(mediaType) === "json") return content;
  const charset = findPart<Codec>(x.entry, "codec/charset");
  return charset?.transcode?.(content, mediaType, (fault) => refuseBody(x, fault, name)) ?? content;
}

/** Returns the parts of a multipart body, in the order of the value's members. */
export function formParts(spec: Body, value: Value): FormPart[] {
  // Beside JSON, text for a file is what a read gave for it, such as its URL, and not its content.
  const files = spec.orMultipart ? [] : (spec.files ?? []);
  return [...membersOf(value)].flatMap(([name, field]) =>
    partsOf(name, field, own(spec.fields, name) ?? {}, files.includes(name)),
  );
}

function partsOf(name: string, field: Value, s: Serialization, isFileField: boolean): FormPart[] {
  const typed = (fallback: string): string => concreteType(s.contentType, fallback);
  if (s.style && !isFileField && field !== null && !holds(field, isFile)) {
    const styled = new PairList(true, verbatim, verbatim);
    styled.write(name, joinInner(field, s.itemDelimiters), s);
    const mediaType = typed(s.style === "json" ? "application/json" : "");
    return styled.pairs.map(([key, content]) => ({ name: key, mediaType, content }));
  }
  if (itemsOf(field).some((item) => isContainer(item) && holds(item, isFile))) return nestedParts(name, field);
  return itemsOf(field).flatMap((item): FormPart | [] => {
    if (item === null) return [];
    if (isFile(item)) return filePart(name, item, typed(octetStream));
    const content = plainText(item);
    if (isFileField && !isContainer(item)) return { name, filename: name, mediaType: typed(octetStream), content };
    if (!isContainer(item) && kindOf(s.contentType) !== "json") return { name, mediaType: typed(""), content };
    return { name, mediaType: typed("application/json"), content: writeJSON(item) };
  });
}

/** Gives each value in an object a part of its own, named as in the deepObject style. */
function nestedParts(name: string, value: Value): FormPart[] {
  if (isFile(value)) return [filePart(name, value, octetStream)];
  if (!isContainer(value)) return [{ name, mediaType: "", content: plainText(value) }];
  if (Array.isArray(value) && value.length === 0) return nestedParts(name, null);
  return [...value.entries()].flatMap(([step, item]) => nestedParts(`${name}[${step}]`, item));
}

function filePart(name: string, file: Blob, fallbackType: string): FormPart {
  return { name, filename: fileName(file) || name, mediaType: file.type || fallbackType, content: file };
}

function partHead({ name, filename, mediaType }: FormPart): string {
  const disposition = `Content-Disposition: form-data; name=${quoteName(name)}${filename ? `; filename=${quoteName(filename)}` : ""}`;
  return mediaType ? `${disposition}\r\nContent-Type: ${mediaType}` : disposition;
}

/** Percent-encodes, as browsers do, what could end the quotes or the header. */
function quoteName(name: string): string {
  return `"${name.replace(/["\\]|[^ -~\x80-\uffff]/g, percent)}"`;
}
