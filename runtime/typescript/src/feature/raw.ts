// Sends a request that the document lacks.

import { formType, valuesByName } from "../codec/form.js";
import { readResult } from "../codec/text.js";
import type { Arguments, CallTable, Config, Entry, Exchange, Options, Query } from "../core/call.js";
import { newEntry, noCode } from "../core/call.js";
import { begin, type Core, configOf, run } from "../core/client.js";
import { withOptions } from "../core/client-options.js";
import { badArgument, excerpt } from "../core/errors.js";
import { decide, grantOf } from "../core/policy.js";
import { chooseEndpoint, invalid } from "../core/request.js";
import { wholeBody } from "../core/schema-input.js";
import { isRead } from "../core/send-http.js";
import { countDotSegments, type Effect, type Grant, type RawEntry } from "../core/table.js";
import { controlFault, essence, hasControl, kindOf, literally, unescapePath } from "../core/text.js";
import { isFile, type Value } from "../core/value.js";
import * as everyStep from "../steps.js";
import {
  isMediaType,
  joinQuery,
  mediaTypeFault,
  queryFields,
  queryOf,
  sentAs,
  splitQuery,
  withBodyCodecs,
} from "./extras.js";
import { isOverrideHeader, overrideFault, overridesInBody, overridesInForm } from "./override.js";
import { isMethod, namesRequest, reachedBy } from "./routes.js";

/** A request that the API's document lacks. */
export interface RawRequest {
  /** By default, GET. */
  method?: string | undefined;
  /** Below the base URL, from its first slash. It may have escapes and a ?query. */
  path: string;
  /** More of the query. */
  query?: Query | undefined;
  /** A string, bytes or a Blob is sent as it is. Any other value is a form, parts or JSON, to suit `contentType`. */
  body?: unknown;
  /** By default, what suits the body. */
  contentType?: string | undefined;
}

/**
 * Sends a request that the document lacks, with the client's base URL, credentials, retries, limits
 * and audit. The result is as that of `call`.
 *
 * The policy applies. A request that a server may route to a declared action is decided as that action,
 * and as the strictest if there are several. Any other GET or HEAD is a read. The rest are Irreversible,
 * and need a pattern such as "POST /admin/*" that allows and confirms them.
 */
export async function request(client: Core, given: RawRequest, options?: Options): Promise<unknown> {
  return run(beginRequest(client, given, options), readResult);
}

function beginRequest(client: Core, given: RawRequest, options?: Options): Exchange {
  const { method: verb, path: start, query, body: content, contentType, ...unknown } = given;
  if (typeof start !== "string" || Object.keys(unknown).length > 0) {
    throw badArgument("a request is an object with a path, and perhaps a method, a query, a body and a contentType");
  }
  let config = withOptions(configOf(client), options);
  if (contentType) config = withOptions(config, { contentType });
  if (!config.table) throw badArgument("request needs createClient, or a core with the option table");
  const method = (verb || "GET").toUpperCase();
  const [path, fields] = splitQuery(start);
  const target = joinQuery(path, [...fields, ...queryFields(queryOf(query))]);
  const [taken, grant] = matchAction(config, config.table, method, literally(path));
  const [body, ownType] = plainBody(content);
  const x = begin(withGrant(config, grant), rawEntry(config.table, taken, method, target), {
    method,
    path: target,
    body,
  });
  const value = x.input.get(wholeBody);
  const mediaType = config.extras?.contentType || config.headers.get("content-type") || ownType;
  if (value !== undefined) x.entry.body = sentAs(undefined, mediaType, value);
  return x;
}

/** Turns the platform's forms into values, and returns their media types. */
function plainBody(body: unknown): [body: unknown, mediaType: string] {
  if (body instanceof URLSearchParams) return [String(body), formType];
  return body instanceof FormData ? [valuesByName(body), "multipart/form-data"] : [body ?? undefined, ""];
}

/** What a request takes from the action that it is decided as. */
type ActionFields = Pick<RawEntry, "id" | "action" | "ref" | "operationId" | "effect"> &
  Pick<RawEntry, "idempotent" | "confirm" | "privileges" | "retry" | "idempotencyHeader">;

/** Returns the action that the policy takes a request for, and what it says of that. */
function matchAction(config: Config, table: CallTable, method: string, path: string): [ActionFields, Grant] {
  const denied = config.policy?.deny?.some((pattern) => namesRequest(pattern, table.api.name, method, path));
  const grantFor = (e: Entry): Grant => ({ ...grantOf(config, e), ...(denied && { deny: true }) });
  const effects: Effect[] = ["Stateless", "Reversible", "Irreversible"];
  const strictness = (e: Entry): number =>
    effects.length * ["allow", "confirmation_required", "deny"].indexOf(decide(grantFor(e), e)) +
    effects.indexOf(e.effect);
  const [strictest] = reachedBy(table, method, path, config.baseUrl).sort((a, b) => strictness(b) - strictness(a));
  if (strictest) {
    const { id, action, ref, operationId, effect, idempotent, confirm, privileges, retry, idempotencyHeader } =
      strictest;
    const taken = { id, action, ref, operationId, effect, idempotent, confirm, privileges, retry, idempotencyHeader };
    return [taken as ActionFields, grantFor(strictest)];
  }
  // Only its route names it in a policy. Its ids leave out the path, which may hold arguments.
  const route = { method, path: unescapePath(path) };
  const id = `${table.api.package}#(raw).${method}`;
  const effect = isRead(method) ? "Stateless" : "Irreversible";
  const idempotent = isRead(method) || method === "PUT" || method === "DELETE";
  const ref = excerpt(`${method} ${route.path}`);
  return [
    { id, action: id, ref, operationId: "", effect, idempotent },
    grantFor(newEntry("", { ...route, effect }, noCode)),
  ];
}

/** Returns a config whose policy says of any call what grant does. */
function withGrant(config: Config, { allow, confirmed, deny }: Grant): Config {
  const all = (granted?: boolean): string[] => (granted ? ["*"] : []);
  return { ...config, policy: { ...config.policy, allow: all(allow), confirmed: all(confirmed), deny: all(deny) } };
}

function rawEntry({ api, parts }: CallTable, taken: ActionFields, method: string, target: string): Entry {
  const template = literally(target);
  const inputs = [{ name: wholeBody, in: "body" }];
  const [path] = splitQuery(template);
  const piece = { ...taken, method, path, template, inputs, accept: "application/json, */*", security: api.security };
  const code = { ...noCode, steps: everyStep, parts: withBodyCodecs(parts) };
  return { ...newEntry(taken.ref, piece, code), raw: { check: checkRawRequest, leavesBase } };
}

/** Takes the place of validation. It refuses what a server could read as another request than the policy has decided. */
function checkRawRequest(x: Exchange): Arguments {
  const { method, path, body: spec } = x.entry;
  const body = x.input.get(wholeBody);
  const refuse = (fault: string | undefined, ...place: string[]): void => {
    if (fault) throw invalid(x, place, "encoding", fault);
  };
  if (!isMethod(method) || /^(CONNECT|TRACE)$/.test(method))
    refuse("must be an HTTP method other than CONNECT and TRACE", "method");
  refuse(targetFault(x.input.get("path") as string, unescapePath(path)), "path");
  if ([...x.config.headers.keys()].some(isOverrideHeader)) refuse(`has a header that ${overrideFault}`);
  if (body === undefined) return { params: [] };
  const labels = [spec?.contentType, x.config.headers.get("content-type"), isFile(body) ? body.type : ""];
  for (const label of labels) refuse(bodyFault(method, body, label ?? ""), wholeBody);
  return { params: [], body };
}

function targetFault(target: string, decoded: string): string | undefined {
  const [path, fields] = splitQuery(target);
  if (!path.startsWith("/") || /\/\/|\\/.test(path) || target.includes("#")) {
    return 'must be a path below the base URL: it starts with a slash, and has no "//", backslash or "#"';
  }
  if (hasControl(target) || hasControl(decoded)) return controlFault;
  // A proxy may decode it once more.
  if (countDotSegments(decoded) || countDotSegments(unescapePath(decoded)))
    return 'must not have "." or ".." as a path segment';
  return fields.some(overridesInForm) ? `has a query that ${overrideFault}` : undefined;
}

/** Holds a body against a media type that it may be labelled with. */
function bodyFault(method: string, body: Value, label: string): string | undefined {
  const mediaType = essence(label);
  if (label && !isMediaType(label)) return `has a content type that ${mediaTypeFault}`;
  if (overridesInBody(body, label)) return `has a field that ${overrideFault}`;
  const hasFields = mediaType === formType || mediaType.startsWith("multipart/") || kindOf(label) === "json";
  if (!isFile(body) || !hasFields || method !== "POST") return undefined;
  return `cannot be streamed as ${mediaType}, since its fields must be checked; give it as a value or as text`;
}

/** Reports whether a redirect leads out of the base URL's path. */
function leavesBase(x: Exchange, to: URL): boolean {
  const base = new URL(`${chooseEndpoint(x, false).prefix}/`);
  return !`${to.pathname}/`.startsWith(base.pathname) || countDotSegments(unescapePath(to.pathname)) > 0;
}
