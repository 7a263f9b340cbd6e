// Bodies in another charset than UTF-8.

import type { Codec } from "../core/call.js";
import { refuseBody, writeBody } from "../core/request-body.js";
import { charsetOf, concreteType, decodeWestern, kindOf } from "../core/text.js";

/** Writes text in the charset that its media type names. */
export const codecCharset: Codec = {
  name: "codec/charset",
  transcode: inCharset,
  encode(x, spec, value, chosenType) {
    const [text, fallback] = writeBody(value, spec);
    const contentType = chosenType || concreteType(spec.contentType, fallback);
    return [inCharset(text, contentType, (fault) => refuseBody(x, fault)), contentType];
  },
};

/** Throws the error for a text that cannot be sent. */
type Refuse = (fault: string) => never;

/** Returns text in the charset that contentType names: as it is for UTF-8, and else as bytes. */
export function inCharset(text: string, contentType: string, refuse: Refuse): string | Blob {
  const charset = charsetOf(contentType);
  if (/^(utf-?8|binary|)$/.test(charset)) return text;
  if (/^utf-16([lb]e)?$/.test(charset)) return inUTF16(charset === "utf-16" ? `\ufeff${text}` : text, charset);
  const alphabet = alphabetOf(charset);
  if (!alphabet) {
    // JSON is UTF-8 by definition.
    if (kindOf(contentType) === "json") return text;
    return refuse(`cannot be written in the charset ${charset}: give its bytes as a file`);
  }
  const byteOf = (character: string): number => {
    const code = character.codePointAt(0) ?? 0;
    const byte = code < 0x80 ? code : alphabet.indexOf(character);
    const name = (): string => code.toString(16).toUpperCase().padStart(4, "0");
    return byte >= 0 ? byte : refuse(`holds U+${name()}, which the charset ${charset} lacks`);
  };
  return new Blob([Uint8Array.from(text, byteOf)]);
}

function inUTF16(text: string, charset: string): Blob {
  const bytes = new DataView(new ArrayBuffer(2 * text.length));
  for (let i = 0; i < text.length; i++) bytes.setUint16(2 * i, text.charCodeAt(i), charset === "utf-16le");
  return new Blob([bytes]);
}

/** Returns the characters of a charset that has one for each byte, in the order of their bytes. */
function alphabetOf(charset: string): string | undefined {
  const bytes = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  if (/^(us-)?ascii$/.test(charset)) return String.fromCharCode(...bytes.subarray(0, 128));
  if (/^(iso-8859-1|latin1)$/.test(charset)) return String.fromCharCode(...bytes);
  return /^(windows-|cp)1252$/.test(charset) ? decodeWestern(bytes) : undefined;
}
