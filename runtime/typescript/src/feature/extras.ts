// A program's ways around a document that is wrong about a request. They come after validation, so no schema sees them.

import { download } from "../codec/bytes.js";
import { codecCharset } from "../codec/charset.js";
import { codecForm, formType, valuesByName } from "../codec/form.js";
import { codecMultipart } from "../codec/multipart.js";
import { codecUpload } from "../codec/upload.js";
import type { Config, Exchange, Extras, Options, Part, Query } from "../core/call.js";
import { withSteps } from "../core/call.js";
import { badArgument, formatPath } from "../core/errors.js";
import { checkSize, invalid } from "../core/request.js";
import { renderBody } from "../core/request-body.js";
import { isSecretHeader } from "../core/request-credentials.js";
import { plainText } from "../core/request-style.js";
import { discard } from "../core/response.js";
import { bodyPath } from "../core/schema-input.js";
import { isRead } from "../core/send-http.js";
import type { Body } from "../core/table.js";
import { essence, hasControl, strictly } from "../core/text.js";
import { holds, isFile, isObject, itemsOf, type Members, membersOf, toValue, type Value } from "../core/value.js";
import { fieldName, isOverrideName, overrideFault } from "./override.js";

/** What the options `extraQuery`, `extraBody` and `contentType` add to calls. */
class ExtraValues implements Extras {
  readonly #query: Map<string, string[]>;
  readonly #fields: Members;
  readonly contentType: string;

  constructor(earlier: ExtraValues | undefined, { extraQuery, extraBody, contentType }: Options, depth: number) {
    const [query, fields] = [queryOf(extraQuery), membersGiven("extraBody", extraBody, depth)];
    for (const name of [...query.keys(), ...fields.keys()]) {
      if (!name) throw badArgument("an extra query parameter or body field needs a name");
      if (isOverrideName(name)) throw badArgument(`${JSON.stringify(name)} ${overrideFault}`);
    }
    if (contentType && !isMediaType(contentType)) throw badArgument(`the content type ${mediaTypeFault}`);
    this.#query = new Map([...(earlier ? earlier.#query : []), ...query]);
    this.#fields = new Map([...(earlier ? earlier.#fields : []), ...fields]);
    this.contentType = contentType || earlier?.contentType || "";
  }

  /** The values of the parameters that are named as credentials are. */
  get secrets(): string[] {
    return [...this.#query].flatMap(([name, values]) => (isSecretHeader(name.toLowerCase()) ? values : []));
  }

  /** Changes the validated arguments of a call. */
  addTo(x: Exchange): void {
    if (!x.entry.raw) this.#protectQuery(x);
    const { entry } = x;
    let { body } = x.args;
    const addsFields = this.#fields.size > 0 && (entry.body || !isRead(entry.method));
    if (addsFields) {
      if (!isObject(body ?? new Map()))
        throw invalid(x, bodyPath(x, []), "type", "must be an object, to take more fields");
      body = new Map([...membersOf(body), ...this.#fields]);
    }
    if (body === undefined || !(addsFields || this.contentType)) return;
    const spec = entry.body && !this.contentType ? entry.body : sentAs(entry.body, this.contentType, body);
    x.entry = { ...withSteps(entry, { renderBody }), parts: withBodyCodecs(entry.parts), body: spec };
    x.args = { ...x.args, body };
  }

  /** Some APIs route by the query in an operation's own path. */
  #protectQuery({ entry }: Exchange): void {
    const names = [...this.#query.keys()].map((name) => name.toLowerCase());
    for (const field of splitQuery(entry.template ?? entry.path)[1]) {
      const name = fieldName(field);
      if (field.includes("{") || !names.includes(name.toLowerCase())) continue;
      throw badArgument(
        `the query parameter ${name} says which operation is called, and cannot be replaced`,
        entry.ref,
      );
    }
  }

  /** Refuses an extra that replaces what a walk sets, since each page would be the same. */
  protectPaging({ entry }: Exchange): void {
    for (const [first = "", second] of [entry.paging?.input ?? [], entry.paging?.back ?? []]) {
      const input = entry.byName.get(first);
      if (!input) continue;
      const name = (input.in === "body" && second) || input.wire;
      if (!(input.in === "body" || input.in === "field" ? this.#fields : this.#query).has(name)) continue;
      throw badArgument(
        `a walk sets ${name} for each page; give its first value as an input, not as an extra`,
        entry.ref,
      );
    }
  }

  /** Returns a rendered URL with the extra parameters. A next-page link keeps those that it has. */
  inURL(x: Exchange, url: string): string {
    if (this.#query.size === 0) return url;
    const [start, given] = splitQuery(url);
    const kept = x.link ? given : given.filter((field) => !this.#query.has(fieldName(field)));
    const missing = [...this.#query].filter(([name]) => !kept.map(fieldName).includes(name));
    const changed = joinQuery(start, [...kept, ...queryFields(missing)]);
    checkSize(x, "a URL", changed.length, x.config.limits.urlBytes);
    return changed;
  }

  /** Adds them to an input as "$query" and "$body", so that whoever confirms, records or audits a call sees them. */
  shownIn(input: Members): Members {
    const shown = new Map(input);
    if (this.#query.size > 0) shown.set("$query", this.#query);
    if (this.#fields.size > 0) shown.set("$body", this.#fields);
    return shown;
  }
}

/** A value for a core's option `wayOut`. It brings the code of `extraQuery`, `extraBody` and `contentType`. */
export function wayOut(config: Config, options: Options): void {
  const extras = new ExtraValues(config.extras as ExtraValues | undefined, options, config.limits.depth);
  config.extras = extras;
  config.hidden = [...(config.hidden ?? []), ...extras.secrets];
}

/**
 * Returns the successful response of a call, unread, in place of its result. Read its body to the end,
 * or cancel it; the timeout bounds each wait for it. Any other status is an APIError as usual.
 *
 * @example const response = await rawResponse((options) => client.orders.get({ id }, options));
 */
export async function rawResponse(call: (options: Options) => Promise<unknown>): Promise<Response> {
  let raw: Response | undefined;
  const reader = async (x: Exchange, response: Response): Promise<null> => {
    const { status, statusText, headers, body } = response;
    raw = new Response(body && download(x, response), { status, statusText, headers });
    return null;
  };
  const result = await call({ reader });
  if (raw && (result ?? null) === null) return raw;
  if (raw) discard(raw);
  throw badArgument("rawResponse needs a function that gives its options to one plain call, and returns that call");
}

function membersGiven(option: string, given: object | undefined, depth: number): Members {
  const value = toValue(given ?? {}, depth, (path, _, message) => {
    throw badArgument(`${formatPath(path).replace("$", option)} ${message}`);
  });
  if (!isObject(value)) throw badArgument(`${option} must be an object`);
  return value;
}

/** Returns the texts of each parameter. */
export function queryOf(given: Query | undefined): Map<string, string[]> {
  if (given instanceof URLSearchParams) return valuesByName(given);
  const query = new Map<string, string[]>();
  for (const [name, value] of membersGiven("the query", given, 2)) {
    const items = itemsOf(value).filter((item) => item !== null);
    query.set(name, items.map(plainText));
  }
  return query;
}

/** Returns an escaped `name=value` for each value of a query. */
export function queryFields(query: Iterable<[string, string[]]>): string[] {
  return [...query].flatMap(([name, values]) => values.map((value) => `${strictly(name)}=${strictly(value)}`));
}

/** Returns what comes before a URL's query, and the query's fields. */
export function splitQuery(url: string): [start: string, fields: string[]] {
  const [start = "", ...rest] = url.split("?");
  return [start, rest.join("?").split("&").filter(Boolean)];
}

/** Appends fields from `queryFields` to a URL that has no query. */
export function joinQuery(start: string, fields: string[]): string {
  return fields.length > 0 ? `${start}?${fields.join("&")}` : start;
}

/** What an error says of a value that `isMediaType` refuses. */
export const mediaTypeFault = "is not a media type, such as application/json";

/** Reports whether text is a media type that a header can carry. */
export function isMediaType(text: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+\/[\w!#$%&'*+.^`|~-]+$/.test(essence(text)) && !hasControl(text);
}

/** Adds to parts the codecs of every media type that a program can choose. */
export function withBodyCodecs(parts: readonly Part[]): Part[] {
  return [...parts, codecCharset, codecForm, codecMultipart, codecUpload];
}

/** Returns a copy of spec for sending body as mediaType, which may be empty. */
export function sentAs(spec: Body | undefined, mediaType: string, body: Value): Body {
  const encoding = encodingFor(essence(mediaType), body);
  const staysXML = encoding === "json" && spec?.encoding === "xml" && essence(mediaType).endsWith("xml");
  return { ...spec, contentType: mediaType, encoding: staysXML ? "xml" : encoding, orMultipart: false };
}

function encodingFor(mediaType: string, body: Value): string {
  if (isFile(body)) return "binary";
  if (typeof body === "string") return "text";
  if (mediaType === formType) return "form";
  return mediaType.startsWith("multipart/") || (!mediaType && holds(body, isFile)) ? "multipart" : "json";
}
