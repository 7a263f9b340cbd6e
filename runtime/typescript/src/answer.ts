// Reads a success that need not be what its label or the document says. docs/reference/call-table.md has the rules.

import { toBase64 } from "./base64.js";
import { type Entry, feature } from "./binding.js";
import type { Exchange } from "./exchange.js";
import { parseJSON } from "./json.js";
import { acceptJSON, contentTypeOf, readJSON, readOnlyJSON, readWhole } from "./response.js";
import { decodeLeniently, decodeText, type Kind, kindOf } from "./result.js";

/** The body of a success, before it is known whether its label is true. */
interface Body {
  response: Response;
  label: Kind;
  bytes: Uint8Array;
  /** Missing if the bytes are not text. Under the label of JSON, those that are not UTF-8 are replaced. */
  text: string | undefined;
}

/** What a body turns out to hold. */
type Content = { json: unknown; text: string } | string | Uint8Array;

/** Reads the result of an untyped call: the decoded JSON, the text, the bytes, or null for an empty body. */
export async function readResult(x: Exchange, response: Response): Promise<unknown> {
  const body = await readLabelled(x, response);
  return body && deliver(x, response, classify(x, body));
}

/** Reads a typed result whose type can hold more than the declared JSON. */
export async function readFitted(x: Exchange, response: Response): Promise<unknown> {
  const { result: declared, resultTypes: types, resultForm, mixed } = x.entry;
  if (mixed) return readResult(x, response);
  if (types && !types.includes("string") && !resultForm) return readOnlyJSON(x, response);
  const body = await readLabelled(x, response);
  if (declared === "text") return body ? fitText(x, body) : "";
  if (!body) return null;
  if (!types) return deliver(x, response, parsed(x, body.text) ?? classify(x, body));
  const content = classify(x, body);
  if (!types.includes("string")) {
    return isJSON(content) ? deliver(x, response, content) : readJSON(x, response, textOf(body));
  }
  if (!isJSON(content)) return typeof content === "string" ? content : toBase64(content);
  const result = deliver(x, response, content);
  return content.json === null || types.includes(jsonTypeOf(content.text)) ? result : content.text;
}

/** Takes the quotes off a JSON string, and leaves any other JSON as its text. */
function fitText(x: Exchange, body: Body): string {
  const content = body.label === "json" ? parsed(x, body.text) : undefined;
  if (content && x.config.api.success) feature(x.entry, "testSuccess")(x, body.response, content.text, content.json);
  return typeof content?.json === "string" ? content.json : textOf(body);
}

function textOf({ text, bytes }: Body): string {
  return text ?? decodeLeniently(bytes);
}

function isJSON(content: Content): content is Extract<Content, { json: unknown }> {
  return typeof content === "object" && "json" in content;
}

function deliver(x: Exchange, response: Response, content: Content): unknown {
  return isJSON(content) ? acceptJSON(x, response, content.text, content.json) : content;
}

/** Returns null for an empty body. */
async function readLabelled(x: Exchange, response: Response): Promise<Body | null> {
  const bytes = await readWhole(x, response);
  const contentType = contentTypeOf(response);
  const label = kindOf(contentType) ?? fallbackKind(x.entry, contentType);
  const isFile = label === "binary" && x.entry.result !== "json";
  const text = isFile ? undefined : decodeText(bytes, contentType, label);
  const blank = label === "json" ? text !== undefined && !/\S/.test(text) : label === "text" && text === "";
  return bytes.length === 0 || blank ? null : { response, label, bytes, text };
}

/** Returns the kind of a body whose label is missing or unknown. */
function fallbackKind({ result }: Entry, contentType: string): Kind {
  return contentType && result !== "text" ? "binary" : (result ?? "text");
}

function classify(x: Exchange, body: Body): Content {
  const { label, bytes, text } = body;
  const { resultTypes, resultForm, mixed } = x.entry;
  if (label === "json") return classifyLabelledJSON(x, body);
  if (text === undefined) return bytes;
  const mislabelled = !mixed && resultTypes?.includes(jsonTypeOf(text)) && parsed(x, text);
  if (mislabelled) return mislabelled;
  if (label === "binary") return bytes;
  const form = resultForm && feature(x.entry, "parseForm")(text, resultForm);
  return form ? { json: form, text } : text;
}

/** Tells JSON from the text and bytes that servers give its label, and both from broken JSON. */
function classifyLabelledJSON(x: Exchange, body: Body): Content {
  const { result: declared, resultTypes: types } = x.entry;
  const { response, bytes } = body;
  const text = textOf(body);
  const found = jsonTypeOf(text);
  const isText = (): boolean => decodeText(bytes, contentTypeOf(response), "text") !== undefined;
  if (declared === "binary") return (isText() && parsed(x, text)) || bytes;
  const isBareString = types?.join() === "string" && (found === "number" || found === "boolean");
  const json = isBareString ? undefined : parsed(x, text);
  if (json) return json;
  if (declared !== "text" && !types?.includes("string")) {
    const cutShort = /^(object|array|string)$/.test(found) && !isJSONLines(x, text);
    if (cutShort || (types && !isText())) readJSON(x, response, text); // throws, and says why
  }
  return isText() ? text : bytes;
}

function parsed(x: Exchange, text: string | undefined): { json: unknown; text: string } | undefined {
  try {
    return text === undefined ? undefined : { json: parseJSON(text, x.config.limits.depth), text };
  } catch {
    return undefined;
  }
}

function isJSONLines(x: Exchange, text: string): boolean {
  return text.split("\n").every((line) => !line.trim() || parsed(x, line));
}

/** Returns the type that text has if it is JSON, or "" for null and for what cannot be JSON. */
function jsonTypeOf(text: string): string {
  const first = /\S/.exec(text)?.[0] ?? "";
  if (first === "{") return "object";
  if (first === "[") return "array";
  if (first === '"') return "string";
  if (first === "t" || first === "f") return "boolean";
  return /[-\d]/.test(first) ? "number" : "";
}
