// Reads a success that need not be what its label or the document says. docs/reference/call-table.md has the rules.

import { type Codec, type Entry, type Exchange, findPart, partOf } from "../core/call.js";
import { tryParseJSON } from "../core/json.js";
import { acceptJSON, contentTypeOf, readJSON, readOnlyJSON, readWhole } from "../core/response.js";
import { stepOf } from "../core/table.js";
import { decodeLeniently, decodeText, type Kind, kindOf } from "../core/text.js";
import { toBase64 } from "./bytes.js";

/** Reads a typed result that may come as something other than JSON. */
export const codecText: Codec = { name: "codec/text", read: readFitted };

/** The body of a success, before it is known whether its label is true. */
interface LabelledBody {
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
function readFitted(x: Exchange, response: Response): Promise<unknown> {
  const { result: declared, resultTypes: types, resultForm, mixed } = x.entry;
  if (mixed || !declared) return readResult(x, response);
  return (types && !types.includes("string") && !resultForm ? readOnlyJSON : readLoosely)(x, response);
}

async function readLoosely(x: Exchange, response: Response): Promise<unknown> {
  const { result: declared, resultTypes: types } = x.entry;
  const body = await readLabelled(x, response);
  if (declared === "text") return body ? fitText(x, body) : "";
  if (!body) return null;
  if (!types) return deliver(x, response, tryParse(x, body.text) ?? classify(x, body));
  const content = classify(x, body);
  if (!types.includes("string")) {
    return isJSON(content) ? deliver(x, response, content) : readJSON(x, response, bodyText(body));
  }
  if (!isJSON(content)) return typeof content === "string" ? content : toBase64(content);
  const result = deliver(x, response, content);
  return content.json === null || types.includes(jsonTypeOf(content.text)) ? result : content.text;
}

/** Takes the quotes off a JSON string, and leaves any other JSON as its text. */
function fitText(x: Exchange, body: LabelledBody): string {
  const content = body.label === "json" ? tryParse(x, body.text) : undefined;
  if (content && x.config.api.success) stepOf(x.entry, "testSuccess")(x, body.response, content.text, content.json);
  return typeof content?.json === "string" ? content.json : bodyText(body);
}

function bodyText({ text, bytes }: LabelledBody): string {
  return text ?? decodeLeniently(bytes);
}

function isJSON(content: Content): content is Extract<Content, { json: unknown }> {
  return typeof content === "object" && "json" in content;
}

function deliver(x: Exchange, response: Response, content: Content): unknown {
  return isJSON(content) ? acceptJSON(x, response, content.text, content.json) : content;
}

/** Returns null for an empty body. */
async function readLabelled(x: Exchange, response: Response): Promise<LabelledBody | null> {
  const bytes = await readWhole(x, response);
  const json = findPart<Codec>(x.entry, "codec/xml")?.translate?.(x, response, bytes, true);
  if (json) return { response, label: "json", bytes, text: json };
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

function classify(x: Exchange, body: LabelledBody): Content {
  const { label, bytes, text } = body;
  const { resultTypes, resultForm, mixed } = x.entry;
  if (label === "json") return classifyLabelledJSON(x, body);
  if (text === undefined) return bytes;
  const mislabelled = !mixed && resultTypes?.includes(jsonTypeOf(text)) && tryParse(x, text);
  if (mislabelled) return mislabelled;
  if (label === "binary") return bytes;
  const form = resultForm && partOf<Codec>(x.entry, "codec/form").decode?.(x, text);
  return form ? { json: form, text } : text;
}

/** Tells JSON from the text and bytes that servers give its label, and both from broken JSON. */
function classifyLabelledJSON(x: Exchange, body: LabelledBody): Content {
  const { result: declared, resultTypes: types } = x.entry;
  const { response, bytes } = body;
  const text = bodyText(body);
  const found = jsonTypeOf(text);
  const isText = (): boolean => decodeText(bytes, contentTypeOf(response), "text") !== undefined;
  if (declared === "binary") return (isText() && tryParse(x, text)) || bytes;
  const isBareString = types?.join() === "string" && (found === "number" || found === "boolean");
  const json = isBareString ? undefined : tryParse(x, text);
  if (json) return json;
  if (declared !== "text" && !types?.includes("string")) {
    const cutShort = /^(object|array|string)$/.test(found) && !isJSONLines(x, text);
    if (cutShort || (types && !isText())) readJSON(x, response, text); // throws, and says why
  }
  return isText() ? text : bytes;
}

function tryParse(x: Exchange, text: string | undefined): { json: unknown; text: string } | undefined {
  const json = tryParseJSON(text ?? "", x.config.limits.depth);
  return text === undefined || json === undefined ? undefined : { json, text };
}

function isJSONLines(x: Exchange, text: string): boolean {
  return text.split("\n").every((line) => !line.trim() || tryParse(x, line));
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
