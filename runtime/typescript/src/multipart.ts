import type { Body, Serialization } from "./binding.js";
import { concreteType, octetStream } from "./body.js";
import { type Failure, failure, InputError } from "./errors.js";
import { percent, utf8, verbatim } from "./escape.js";
import type { Exchange } from "./exchange.js";
import { bodyPath } from "./input.js";
import { checkSize } from "./render.js";
import { essence } from "./result.js";
import { PairList, plainText } from "./style.js";
import { fileName, holds, isContainer, isFile, isObject, itemsOf, membersOf, own, type Value } from "./value.js";

export interface FormPart {
  name: string;
  filename?: string;
  mediaType: string;
  content: string | Blob;
}

/**
 * Returns a multipart body and its media type. FormData would change line ends, and could not give
 * a part that is no file a type. A Blob knows its length and does not copy the files in it.
 */
export function renderMultipart(x: Exchange, spec: Body, value: Value, chosenType: string): [Blob, string] {
  const failures: Failure[] = [];
  for (const [name, field] of membersOf(value)) {
    if (itemsOf(field).some((item) => !isFile(item) && holds(item, isFile))) {
      failures.push(failure(bodyPath(x, [name]), "encoding", "cannot hold a file inside another value"));
    }
  }
  if (!isObject(value)) failures.push(failure(bodyPath(x, []), "type", "must be an object, to be sent as parts"));
  if (failures.length > 0) throw new InputError(x.entry.ref, failures);

  const boundary = crypto
    .getRandomValues(new Uint8Array(26))
    .reduce((text, byte) => text + (byte % 32).toString(32), "");
  const chunks = [
    ...formParts(spec, value).flatMap((part) => [`--${boundary}\r\n${head(part)}\r\n\r\n`, part.content, "\r\n"]),
    `--${boundary}--\r\n`,
  ];
  const buffered = chunks.reduce((size, chunk) => size + (isFile(chunk) ? 0 : utf8(chunk).length), 0);
  checkSize(x, "a body", buffered, x.config.limits.requestBytes);
  const declared = essence(chosenType || spec.contentType);
  const mediaType = concreteType(declared.startsWith("multipart/") ? declared : "", "multipart/form-data");
  return [new Blob(chunks), `${mediaType}; boundary=${boundary}`];
}

export function formParts(spec: Body, value: Value): FormPart[] {
  return [...membersOf(value)].flatMap(([name, field]) =>
    partsOf(name, field, own(spec.fields, name) ?? {}, spec.files?.includes(name) ?? false),
  );
}

function partsOf(name: string, field: Value, s: Serialization, isFileField: boolean): FormPart[] {
  const typed = (fallback: string): string => concreteType(s.contentType, fallback);
  if (s.style && !isFileField && field !== null && !holds(field, isFile)) {
    const styled = new PairList(true, verbatim, verbatim);
    styled.write(name, field, s);
    const mediaType = typed(s.style === "json" ? "application/json" : "");
    return styled.pairs.map(([key, content]) => ({ name: key, mediaType, content }));
  }
  return itemsOf(field).flatMap((item): FormPart | [] => {
    if (item === null) return [];
    if (isFile(item))
      return { name, filename: fileName(item) || name, mediaType: item.type || typed(octetStream), content: item };
    const content = plainText(item);
    if (isContainer(item)) return { name, mediaType: typed("application/json"), content };
    return isFileField
      ? { name, filename: name, mediaType: typed(octetStream), content }
      : { name, mediaType: typed(""), content };
  });
}

function head({ name, filename, mediaType }: FormPart): string {
  const disposition = `Content-Disposition: form-data; name=${quote(name)}${filename ? `; filename=${quote(filename)}` : ""}`;
  return mediaType ? `${disposition}\r\nContent-Type: ${mediaType}` : disposition;
}

/** Percent-encodes, as browsers do, what could end the quotes or the header. */
function quote(name: string): string {
  return `"${name.replace(/["\\]|[^ -~\x80-\uffff]/g, percent)}"`;
}
