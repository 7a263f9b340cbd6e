// Finds secrets in a text however JSON, URLs, HTML or base64 spell them. The text is searched
// as it is, and again each time that a layer of escapes has been decoded.

import { byteString, strictly } from "./text.js";

type Span = [start: number, end: number];

/** Such as a URL in HTML in JSON. */
const maxLayers = 3;
/** A shorter stretch of base64 turns up by chance. */
const minBase64 = 8;

const escapes =
  /\\(?:u([\da-f]{4})|(["'\\/])|[nr])|%([\da-f]{2})|&(?:#x([\da-f]{1,8})|#(\d{1,9})|([a-z]{2,6}));|[\r\n]/gi;
/** HTML's names for the marks of ASCII. */
const entities =
  " excl! quot\" num# dollar$ percnt% amp& apos' lpar( rpar) ast* plus+ comma, period. sol/ colon: semi; lt< equals= gt> " +
  "quest? commat@ lsqb[ lbrack[ bsol\\ rsqb] rbrack] Hat^ lowbar_ grave` lcub{ lbrace{ vert| verbar| rcub} rbrace} ";

/** A line end stands for nothing, since it may wrap base64. */
function decodeEscape(whole: string, ...[unit, mark, byte, hex, decimal, name]: (string | undefined)[]): string {
  if (name) return RegExp(` ${name}([^a-z]) `).exec(entities)?.[1] ?? whole;
  const code = decimal ? Number(decimal) : Number.parseInt(unit ?? byte ?? hex ?? "", 16);
  return code > 0x10ffff ? whole : code >= 0 ? String.fromCodePoint(code) : (mark ?? "");
}

/** Returns the texts to look for in the place of a secret. */
export function needlesOf(secret: string, minLength: number): string[] {
  if (secret.length < minLength) return [];
  const bytes = byteString(secret);
  const needles = [secret, bytes, secret.replaceAll(" ", "+"), bytes.replaceAll(" ", "+")];
  // Decoding also changes a secret that looks escaped itself.
  for (let layer = 0, text = secret; layer < maxLayers; layer++) {
    text = text.replace(escapes, decodeEscape);
    needles.push(text);
  }
  for (const inner of [bytes, strictly(secret), bytes.replaceAll("/", "\\/")]) {
    for (const shift of [0, 1, 2]) {
      // The characters that the secret alone decides, at each alignment.
      const stretch = btoa("\0".repeat(shift) + inner).slice(
        Math.ceil((shift * 4) / 3),
        ((shift + inner.length) * 4) / 3,
      );
      if (stretch.length >= minBase64) needles.push(stretch, stretch.replaceAll("+", "-").replaceAll("/", "_"));
    }
  }
  return needles.filter((needle) => needle.length >= minLength);
}

/** Returns text with "[redacted]" for each needle that it spells. */
export function replaceNeedles(text: string, needles: Set<string>): string {
  let [result, done] = ["", 0];
  for (const [start, end] of findSpans(text, needles, maxLayers).sort(([a], [b]) => a - b)) {
    if (start >= done) result += `${text.slice(done, start)}[redacted]`;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

function findSpans(text: string, needles: Set<string>, layers: number): Span[] {
  const decoded = layers > 0 ? text.replace(escapes, decodeEscape) : text;
  const spans = decoded === text ? [] : beforeDecoding(text, findSpans(decoded, needles, layers - 1));
  for (const needle of needles) {
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) {
      spans.push([at, at + needle.length]);
    }
  }
  return spans;
}

/** Moves spans from the decoded text to text. */
function beforeDecoding(text: string, spans: Span[]): Span[] {
  const sources: Span[] = []; // of each character of the decoded text
  for (const match of spans.length > 0 ? text.matchAll(RegExp(`${escapes.source}|([^])`, "gi")) : []) {
    const [whole, ...groups] = match;
    const size = groups.pop() ? 1 : decodeEscape(whole, ...groups).length;
    for (let i = 0; i < size; i++) sources.push([match.index, match.index + whole.length]);
  }
  return spans.map(([start, end]) => [sources[start]?.[0] ?? 0, sources[end - 1]?.[1] ?? 0]);
}
