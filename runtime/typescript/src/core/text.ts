// Escapes text for a request, and decodes the text of a response.

/** A way to write text into some part of a request. */
export type Escaping = (text: string) => string;

export function utf8(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** Returns the UTF-8 bytes of text, one to a character, as fetch and btoa take them. */
export function byteString(text: string): string {
  return text.replace(/[\x80-\uffff]+/g, (run) => Array.from(utf8(run), (byte) => String.fromCharCode(byte)).join(""));
}

export function percent(text: string): string {
  return Array.from(utf8(text), (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
}

/** Percent-encodes all but letters, digits, "-._~" and the marks. A "%" among those keeps what is already encoded. */
export function encode(text: string, marks: string): string {
  return text.replace(/%[\da-fA-F]{2}|[^\w.~-]/gu, (found) => {
    if (found[0] !== "%") return marks.includes(found) ? found : percent(found);
    return found.length > 1 && marks.includes("%") ? found : `%25${found.slice(1)}`;
  });
}

export const verbatim: Escaping = (text) => text;
export const strictly: Escaping = (text) => encode(text, "");
/** Leaves out "&", "+" and "#", which would change the query's meaning. */
export const reservedQuery: Escaping = (text) => encode(text, "!$'()*,;=:@/?%");
export const literally: Escaping = (text) => encode(text, "!$&'()*+,;=:@/?[]%");

export const controlFault = "must not hold a line break or another control character";

export function hasControl(text: string): boolean {
  return /[^ -~\x80-\uffff]/.test(text);
}

/** What a response's body holds. */
export type Kind = "json" | "text" | "binary";

/** Returns a media type without its parameters, in lower case. */
export function essence(contentType = ""): string {
  return contentType
    .replace(/;[\s\S]*/, "")
    .trim()
    .toLowerCase();
}

/** Returns the declared media type, unless that is a wildcard or a list. */
export function concreteType(declared: string | undefined, fallback: string): string {
  return !declared || /[*,]/.test(essence(declared)) ? fallback : declared;
}

export function charsetOf(contentType: string): string {
  return /charset=\s*"?([^\s";]*)/.exec(contentType.toLowerCase())?.[1] ?? "";
}

/** Returns the kind of a media type that is known to be JSON or text. */
export function kindOf(contentType = ""): Kind | undefined {
  const mediaType = essence(contentType);
  if (/[/+](x-)?(json|amz-json-1\.[01])$/.test(mediaType)) return "json";
  const known = /^text\/|[/+](x-)?(xml|yaml|javascript|www-form-urlencoded|ndjson|jsonl|jsonlines|json-seq)$/;
  const labelled = mediaType.includes("/vnd.") && !["", "binary"].includes(charsetOf(contentType));
  return known.test(mediaType) || labelled ? "text" : undefined;
}

let strictUTF8: { decode(bytes: Uint8Array): string } | undefined;

/**
 * Returns a body as text, or nothing if it is not text. A byte-order mark beats the label, and
 * JSON that is valid UTF-8 is taken as such.
 */
export function decodeText(body: Uint8Array, contentType: string, kind: Kind): string | undefined {
  const mark = ((body[0] ?? 0) << 8) | (body[1] ?? 0);
  let charset = mark === 0xefbb ? "" : charsetOf(contentType);
  if (mark === 0xfffe) charset = "utf-16le";
  if (mark === 0xfeff) charset = "utf-16be";
  if (/^utf-16([lb]e)?$/.test(charset)) return body.length % 2 ? undefined : new TextDecoder(charset).decode(body);
  const western = /^(iso-8859-1|latin1|windows-1252|cp1252)$/.test(charset);
  if (western && kind !== "json") return decodeWestern(body);
  try {
    strictUTF8 ??= new TextDecoder("utf-8", { fatal: true });
    return strictUTF8.decode(body);
  } catch {
    if (western) return decodeWestern(body);
    return kind === "json" ? decodeLeniently(body) : undefined;
  }
}

export function decodeLeniently(body: Uint8Array): string {
  return new TextDecoder().decode(body);
}

/** Reads Windows-1252, as browsers do for Latin-1 too. Some releases of Node get it wrong unless it is streamed. */
export function decodeWestern(body: Uint8Array): string {
  return new TextDecoder("windows-1252").decode(body, { stream: true });
}

/** Decodes each escape, also beside one that is broken or is not UTF-8. */
export function unescapePath(escaped: string): string {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const bytesOf = (run: string): Uint8Array =>
    Uint8Array.from(run.slice(1).split("%"), (hex) => Number.parseInt(hex, 16));
  return escaped.replace(/(%[\da-f]{2})+/gi, (run) => decoder.decode(bytesOf(run)));
}
