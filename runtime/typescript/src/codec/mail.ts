// Writes and reads the messages of a mail connector.

import type { Codec, Exchange, Signer } from "../core/call.js";
import { type Failure, failure, InputError } from "../core/errors.js";
import { isRecord, resultAt } from "../core/json.js";
import { plainText } from "../core/request-style.js";
import { bodyPath } from "../core/schema-input.js";
import { controlFault, decodeText, essence, hasControl, strictly, utf8 } from "../core/text.js";
import { itemsOf, type Path, type Value } from "../core/value.js";
import { fromBase64, toBase64 } from "./bytes.js";
import { stringAt, valueAt, withValueAt } from "./lookup.js";

/** Replaces a body of readable fields by one that holds an encoded message. */
interface MailAdapter {
  target: string[];
  copy?: { from: string[]; to: string[] }[];
}

/** Adapts the requests and results of a connector that sends or reads mail. */
export const codecMail: Codec & Signer = {
  name: "codec/mail",
  prepare(x, r) {
    const adapter = x.entry.adaptation?.mail as MailAdapter | undefined;
    if (adapter && r.value !== undefined) r.value = writeMail(x, adapter, r.value);
  },
  decode(_, message) {
    addMailText(message);
    return message;
  },
};

type Check = (ok: unknown, fault: string, ...path: Path) => void;

/** Writes an RFC 5322 message. Nothing in it is random or dated, so a retry sends the same bytes. */
function writeMail(x: Exchange, { target, copy = [] }: MailAdapter, fields: Value): Value {
  const failures: Failure[] = [];
  const check: Check = (ok, fault, ...path) => {
    if (!ok) failures.push(failure(bodyPath(x, path), "encoding", fault));
  };
  const message = `${mailHeaders(fields, check)}MIME-Version: 1.0\r\n${mailBody(fields, check)}`;
  if (failures.length > 0) throw new InputError(x.entry.ref, failures);
  let body = withValueAt(null, target, toBase64(utf8(message)).replaceAll("+", "-").replaceAll("/", "_"));
  for (const { from, to } of copy) {
    const value = valueAt(fields, from);
    if (value !== null) body = withValueAt(body, to, value);
  }
  return body;
}

const headerNames = {
  from: "From",
  to: "To",
  cc: "Cc",
  bcc: "Bcc",
  replyTo: "Reply-To",
  subject: "Subject",
  inReplyTo: "In-Reply-To",
  references: "References",
};

function mailHeaders(fields: Value, check: Check): string {
  const lines = Object.entries(headerNames).map(([field, name]) => {
    const values = itemsOf(valueAt(fields, [field]))
      .map(plainText)
      .filter(Boolean);
    let value = values.join(" ");
    if (hasControl(value)) check(false, controlFault, field);
    else if (field === "subject") value = encodeWords(value);
    else if (field === "inReplyTo" || field === "references") value = value.split(" ").filter(Boolean).join("\r\n ");
    else {
      const boxes = values.map(mailbox);
      check(boxes.every(Boolean), "must have one address in each item, as a@b.example or Name <a@b.example>", field);
      value = boxes.join(",\r\n ");
    }
    return value && `${name}: ${value}\r\n`;
  });
  return lines.join("");
}

/** Returns "" unless text is one address, perhaps after a name. */
function mailbox(given: string): string {
  const text = given.trim();
  const at = text.endsWith(">") ? text.lastIndexOf("<") : -1;
  const address = at < 0 ? text : text.slice(at + 1, -1);
  const name = /[^ "]([\s\S]*[^ "])?/.exec(text.slice(0, Math.max(at, 0)))?.[0];
  if (!/^[^ "(),:;<>@[\\\]]+@[^ "(),:;<>@[\\\]]+$/.test(address)) return "";
  if (!name) return address;
  return `${isPlainWords(name) ? `"${name.replace(/["\\]/g, "\\$&")}"` : encodeWords(name)} <${address}>`;
}

function isPlainWords(text: string): boolean {
  return /^[ -~]{0,900}$/.test(text) && !text.includes("=?");
}

/** Writes what is not plain as RFC 2047 words, each of whole characters within 39 bytes. */
function encodeWords(text: string): string {
  if (isPlainWords(text)) return text;
  const bytes = utf8(text);
  const words: string[] = [];
  for (let start = 0, end = 39; start < bytes.length; start = end, end += 39) {
    while ((bytes[end] ?? 0) >> 6 === 2) end--;
    words.push(`=?UTF-8?B?${toBase64(bytes.subarray(start, end))}?=`);
  }
  return words.join("\r\n ");
}

function textAt(fields: Value, name: string): string {
  const value = valueAt(fields, [name]);
  return typeof value === "string" ? value : "";
}

function mailBody(fields: Value, check: Check): string {
  const text = (field: string, subtype: string): string =>
    mimePart(`text/${subtype}; charset=UTF-8`, utf8(textAt(fields, field).replace(/\r?\n/g, "\r\n")));
  const plain = text("text", "plain");
  const body = textAt(fields, "html") ? mimeMultipart("alternative", [plain, text("html", "html")]) : plain;
  const given = valueAt(fields, ["attachments"]);
  const files = Array.isArray(given) ? given.map((each, i) => attachment(each, i, check)) : [];
  return files.length > 0 ? mimeMultipart("mixed", [body, ...files]) : body;
}

function attachment(given: Value, i: number, check: Check): string {
  const name = textAt(given, "filename");
  const contentType = textAt(given, "contentType") || "application/octet-stream";
  const data = fromBase64(textAt(given, "contentBase64"));
  check(!hasControl(name), controlFault, "attachments", i, "filename");
  check(isPlainWords(contentType), "must be a media type", "attachments", i, "contentType");
  check(data, "must be base64", "attachments", i, "contentBase64");
  const parameter =
    isPlainWords(name) && !/["\\]/.test(name) ? `filename="${name}"` : `filename*=UTF-8''${strictly(name)}`;
  return `Content-Disposition: attachment; ${parameter}\r\n${mimePart(contentType, data ?? new Uint8Array())}`;
}

function mimePart(contentType: string, data: Uint8Array): string {
  const lines = toBase64(data).replace(/.{1,76}/g, "$&\r\n");
  return `Content-Type: ${contentType}\r\nContent-Transfer-Encoding: base64\r\n\r\n${lines}`;
}

/** Needs no random boundary, since no line of a header or of base64 starts with "--". */
function mimeMultipart(subtype: string, parts: string[]): string {
  const boundary = `=_${subtype}`;
  const body = parts.map((each) => `--${boundary}\r\n${each}`).join("");
  return `Content-Type: multipart/${subtype}; boundary="${boundary}"\r\n\r\n${body}--${boundary}--\r\n`;
}

/** Gives a message the text and the HTML of its payload, under "decoded". */
function addMailText(message: unknown): void {
  if (!isRecord(message)) return;
  for (const [name, mediaType] of Object.entries({ text: "text/plain", html: "text/html" })) {
    const texts = textsOf(message["payload"], mediaType);
    if (texts.length === 0) continue;
    message["decoded"] = { ...(isRecord(message["decoded"]) && message["decoded"]), [name]: texts.join("\n") };
  }
}

function textsOf(payload: unknown, mediaType: string): string[] {
  if (stringAt(payload, "filename")) return [];
  const data = essence(stringAt(payload, "mimeType")) === mediaType && fromBase64(stringAt(payload, "body", "data"));
  const text = data && decodeText(data, "charset=latin1", "json"); // UTF-8 if it is valid, else Windows-1252
  const children = resultAt(payload, ["parts"]);
  return [
    ...(text ? [text] : []),
    ...(Array.isArray(children) ? children.flatMap((child) => textsOf(child, mediaType)) : []),
  ];
}
