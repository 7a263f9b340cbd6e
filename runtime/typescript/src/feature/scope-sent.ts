// Lists what a call sends as a server may read it, for pins and rules to be held against.

import { formType } from "../codec/form.js";
import type { Entry, Exchange } from "../core/call.js";
import { PairList, pieces, plainText } from "../core/request-style.js";
import { fill, type Input, parseURL, type Serialization } from "../core/table.js";
import { essence, kindOf, unescapePath, verbatim } from "../core/text.js";
import { cached, fromParsed, isFile, isObject, itemsOf, membersOf, own, type Value } from "../core/value.js";

/** A top-level name and value of a request. */
export interface SentValue {
  in: string;
  name: string;
  value: Value;
  /** If it is known to be one. */
  input?: Input | undefined;
}

const foldedNames = /* @__PURE__ */ new Map<string, string>();
const maxFoldedNames = 4096;

function foldedName(name: string): string {
  const known = foldedNames.get(name);
  if (known !== undefined) return known;
  const folded = name
    .toUpperCase()
    .toLowerCase()
    .replace(/\0[\s\S]*|[-_. ]|\u0307/g, "") // the last is the dot that a dotted capital I leaves
    .split(/[[\]]/)
    .filter(Boolean)
    .join("[");
  if (foldedNames.size >= maxFoldedNames) foldedNames.clear();
  if (name.length < 100) foldedNames.set(name, folded);
  return folded;
}

/**
 * Reports whether a server may take one name for the other. Servers ignore letter case, read
 * projectId or project.id as project_id, make one value of owner, owner[], owner[x], [owner] and owner]x,
 * and end a name at a NUL.
 */
export function areTwins(one: string, other: string): boolean {
  if (one === other) return true;
  const a = foldedName(one);
  const b = foldedName(other);
  return a === b || (a[b.length] === "[" && a.startsWith(b)) || (b[a.length] === "[" && b.startsWith(a));
}

export function hasWire(input: Input, name: string): boolean {
  return input.wire === (input.in === "header" ? name.toLowerCase() : name);
}

/** Reports whether a server takes v as the value of an input. */
export function isValueOf(v: SentValue, input: Input): boolean {
  if (v.input) return v.input === input;
  return v.in === input.in && (input.in === "body" || hasWire(input, v.name));
}

export function isInputOf(v: SentValue, e: Entry): boolean {
  return e.inputs.some((input) => isValueOf(v, input));
}

/** Reports whether a server may take v for a name, which some of e's inputs have. */
export function mayBeNamed(v: SentValue, e: Entry, name: string, inputs: Input[]): boolean {
  for (const input of inputs) {
    if (isValueOf(v, input) || (input.wire !== name && areTwins(v.name, input.wire) && !isInputOf(v, e))) return true;
  }
  return areTwins(v.name, name);
}

/** Returns the inputs that have a name, as their own or on the wire. */
export function inputsNamed(e: Entry, name: string): Input[] {
  const isNamed = (input: Input): boolean => input.name === name || hasWire(input, name);
  return e.inputs.filter((input) => !/^(body|contentType|querystring)$/.test(input.in) && isNamed(input));
}

/** Returns all that a validated call sends, but for credentials and the path of a raw request. */
export function sentBy(x: Exchange): SentValue[] {
  const { entry: e, args, config } = x;
  let sent: SentValue[] = [];
  for (const [input, value] of args.params) addSentArgument(sent, input, value);
  for (const { input: name, value } of (e.adaptation?.defaults ?? []) as { input: string; value: unknown }[]) {
    const input = e.byName.get(name);
    if (input && !sent.some((v) => isValueOf(v, input))) addSentArgument(sent, input, fromParsed(value));
  }
  if (e.route.query.length > 1 || e.route.query[0]) {
    const fixed = fill(e.route.query, () => "\0");
    sent = sent.concat(fieldsIn("query", fixed).filter(({ value }) => e.raw || value !== "\0"));
  }
  if (config.extras) sent = withExtraQuery(sent, x);
  for (const name in e.headers) addSent(sent, { in: "header", name, value: e.headers[name] ?? "" }, {});
  for (const [name, value] of config.headers) addSent(sent, { in: "header", name, value }, {});
  if (args.body !== undefined) addSentBody(sent, e, args.body);
  return sent;
}

function addSentArgument(sent: SentValue[], input: Input, value: Value): void {
  addSent(sent, { in: input.in, name: input.wire, value, input }, input);
  if (input.in !== "querystring") return;
  addSentMembers(sent, "query", value);
  if (typeof value === "string") sent.push(...fieldsIn("query", value));
}

function addSentMembers(sent: SentValue[], place: string, object: Value): void {
  if (isObject(object)) for (const [name, value] of object) sent.push({ in: place, name, value });
}

const listSeparators: Record<string, string> = { spaceDelimited: " ", pipeDelimited: "|", tabDelimited: "\t" };

/** Adds a value, and what else a server may find in it when it is written in a style. */
function addSent(sent: SentValue[], v: SentValue, s: Serialization): void {
  const { value } = v;
  sent.push(v);
  if (v.in === "querystring" || s.style === "json" || (s.style === "deepObject" && !s.allowReserved)) return;
  if (v.in === "header" && v.name.toLowerCase() === "cookie") sent.push(...fieldsIn("cookie", plainText(value)));
  else if (v.in === "header" && typeof value === "string" && /^ | $/.test(value))
    sent.push({ ...v, value: value.trim() });
  else if (v.in === "cookie" && typeof value === "string" && value.includes("%")) {
    sent.push({ ...v, value: unescapePath(value) }); // it is sent as it is
  } else if (s.allowReserved && v.in !== "path" && /[;%]/.test(plainText(value))) {
    const written = new PairList();
    written.write(v.name, value, s);
    sent.push(...fieldsIn(v.in, written.join("", "&")));
  } else if (Array.isArray(value) && s.style && (!s.explode || v.in === "path" || v.in === "header")) {
    const separator = own(listSeparators, s.style) ?? ",";
    const splits = value.some((item) => typeof item === "string" && item.includes(separator));
    if (splits) sent.push({ ...v, value: value.map(plainText).join(separator).split(separator) });
  } else if (s.explode && v.in !== "header" && (v.in !== "path" || s.style === "matrix"))
    addSentMembers(sent, v.in, value);
}

/** Returns those of an escaped query or a Cookie header. Some servers split a query at ";", and some do not. */
export function fieldsIn(place: string, text: string): SentValue[] {
  const fields = text.split(/[&;]/).concat(place !== "cookie" && text.includes(";") ? text.split("&") : []);
  return fields.flatMap((field) => {
    const [name, ...value] = (place === "cookie" ? field : field.replaceAll("+", " ")).split("=");
    return name ? { in: place, name: unescapePath(name).trim(), value: unescapePath(value.join("=")) } : [];
  });
}

/** Replaces parameters as the option extraQuery does. An object that loses a member counts as not sent. */
export function withExtraQuery(sent: SentValue[], { config }: Exchange): SentValue[] {
  const extra = [...membersOf(config.extras?.shownIn(new Map()).get("$query"))];
  const isReplaced = (v: SentValue, name: string): boolean => {
    const inPieces = (isObject(v.value) || Array.isArray(v.value)) && name.startsWith(`${v.name}[`);
    return v.name === name || inPieces || (membersOf(v.value).get(name) ?? null) !== null;
  };
  return sent
    .filter((v) => v.in !== "query" || !extra.some(([name]) => isReplaced(v, name)))
    .concat(extra.flatMap(([name, values]) => itemsOf(values).map((value) => ({ in: "query", name, value }))));
}

function addSentBody(sent: SentValue[], { body: spec }: Entry, body: Value): void {
  sent.push({ in: "body", name: "", value: body });
  for (const [name, value] of membersOf(body)) {
    const v = { in: "field", name, value };
    if (spec?.encoding === "xml" && name.startsWith("@")) sent.push({ in: "", name: name.slice(1), value }); // a twin
    if (spec?.encoding === "json") sent.push(v);
    else if (Array.isArray(value) && value.length === 0)
      sent.push({ ...v, value: null }); // a form cannot tell them apart
    else addSent(sent, v, own(spec?.fields, name) ?? {});
  }
}

/** Reports whether a server may find fields in the call's body that sentBy does not, if it takes the request for action. */
export function hidesFields({ entry, args, config }: Exchange, action: Entry): boolean {
  const { body } = args;
  if (body === undefined || body === "" || !entry.body) return false;
  const chosen = args.params.find(([input]) => input.in === "contentType")?.[1] ?? null;
  const label = config.headers.get("content-type") || plainText(chosen) || (isFile(body) && body.type);
  const { encoding, contentType = "" } = entry.body;
  const written = !isFile(body) && (encoding === "json" || isObject(body)) && encoding;
  const declared = action.body?.encoding ?? "";
  const read = encodingLabelled(label || contentType) || (/^(json|form|multipart)$/.test(declared) && declared);
  return Boolean(read) && (read !== written || otherCharset.test(label || contentType));
}

/** Matches a label that may make a server read ASCII as other text, as UTF-7 does. */
const otherCharset = /charset(?!="?(utf-?8|us-ascii|iso-8859-\d+|windows-125\d)"?\s*(;|$))/i;

/** Returns the encoding of a media type in which servers look for fields, or "". */
function encodingLabelled(label: string): string {
  if (label === "application/json" || kindOf(label) === "json") return "json";
  const mediaType = essence(label);
  if (mediaType === formType) return "form";
  return mediaType.startsWith("multipart/") ? "multipart" : "";
}

/**
 * Returns the values as a server reads them that routes an escaped path to e. If the path cannot
 * be read so, they have no path values, which no pin or rule that needs one accepts.
 */
export function routedTo(x: Exchange, e: Entry, sent: SentValue[], escaped: string): SentValue[] {
  const read = sent.filter((v) => v.in !== "path").map((v): SentValue => ({ ...v, input: undefined }));
  const route = cached(routeExpressions, e, () => routeExpression(e, (e.server ?? x.config.api.server)?.url));
  const once = unescapePath(escaped);
  const match = route.exec(escaped) ?? route.exec(once) ?? route.exec(unescapePath(once));
  const names = e.route.path.filter((part, i) => i % 2 && part);
  for (const [i, text] of match?.slice(1).entries() ?? []) {
    read.push({ in: "path", name: names[i] ?? "", value: match?.input === escaped ? unescapePath(text) : text });
  }
  return read;
}

const routeExpressions = /* @__PURE__ */ new WeakMap<Entry, RegExp>();

/** Matches the entry's path, below any end of its server's, and captures its variables. */
function routeExpression({ route, inputs }: Entry, server = ""): RegExp {
  const literal = (text: string): string => text.replace(/[^\w/%-]/g, "\\$&");
  const segments = parseURL(server, "http://localhost")?.pathname.match(/[^/]+/g) ?? [];
  const start = [...segments].reduce((text, segment) => `(?:${text}/${literal(segment)})?`, "");
  const last = route.path.at(-1);
  const parts = route.path.map((part, i) => {
    if (i % 2 === 0) return literal(i === route.path.length - 1 ? part.replace(/\/$/, "") : part);
    return part && (inputs.some((input) => input.slash === "keep" && input.wire === part) ? "([^]+)" : "([^/]+)");
  });
  return RegExp(`^${start}${parts.join("")}${last ? "(?:[.;][^/]*)?" : ""}/?$`, "i");
}

/** Returns the text that a server may see in a path: a proxy may decode it again. */
function decodedTwice(text: string): string {
  return (text.includes("%") ? unescapePath(unescapePath(text)) : text).replaceAll("\\", "/");
}

/** Reports whether a server may find a ".." segment in text. */
export function climbs(text: string): boolean {
  return decodedTwice(text)
    .split("/")
    .some((segment) => bareSegment(segment) === "..");
}

/** Returns a segment without the parameters and blanks that some servers drop. */
function bareSegment(segment: string): string {
  return segment.replace(/;[\s\S]*/, "").trim();
}

/** Says how a path value could put something else in the place of one of the inputs, if it could. */
export function movesPlace(sent: SentValue[], e: Entry, inputs: Input[]): string | undefined {
  for (const { in: place, name, value } of sent) {
    if (place !== "path" || typeof value === "number" || (typeof value === "string" && !/[./\\%; ]/.test(value)))
      continue;
    const precedes = inputs.some((input) => input.in === "path" && placeOf(e, name) < placeOf(e, input.wire));
    for (const text of pieces(value, false, verbatim)) {
      if (climbs(text)) return `${name} must not have ".." as a path segment`;
      if (precedes && decodedTwice(text).includes("/")) return `${name} must not hold a slash`;
      if (precedes && /^\.?$/.test(bareSegment(decodedTwice(text)))) {
        return `${name} must not be a segment that a server may drop`;
      }
    }
  }
  return undefined;
}

/** Returns the position of a variable in the path, or one after all if it is in the path's query. */
function placeOf({ route: { path } }: Entry, variable: string): number {
  const at = path.findIndex((part, i) => i % 2 && part === variable);
  return at < 0 ? path.length : at;
}
