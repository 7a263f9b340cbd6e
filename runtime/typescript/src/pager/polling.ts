// Waits for the work that a call has started. Each request has its own timeout, retries and audit event.

import { codecBytes } from "../codec/bytes.js";
import { hiderOf, quotedBody } from "../codec/hider.js";
import { testSuccess } from "../codec/success.js";
import { codecText } from "../codec/text.js";
import { anyValues } from "../codec/values.js";
import type { Config, Draft, Entry, Exchange, Reader } from "../core/call.js";
import { begin, beginPiece, run } from "../core/client.js";
import { badArgument, excerpt, PolicyError, TangramError, TransportError } from "../core/errors.js";
import { parseExactly, tryParseJSON, writeJSON } from "../core/json.js";
import { overlapOf } from "../core/policy.js";
import { chooseEndpoint, renderURL } from "../core/request.js";
import { isSecretHeader, redactor } from "../core/request-credentials.js";
import { plainText } from "../core/request-style.js";
import {
  answerError,
  contentTypeOf,
  decodeError,
  discard,
  readByCodec,
  readDeclared,
  readWhole,
  showsDetails,
  transportError,
} from "../core/response.js";
import { withDeadline } from "../core/send.js";
import { followRedirects, leaveOrigin } from "../core/send-http.js";
import { countDotSegments, parseURL } from "../core/table.js";
import { decodeLeniently, decodeText, essence, kindOf, strictly } from "../core/text.js";
import { isContainer, isFile, type Members, membersOf, type Value } from "../core/value.js";
import { askedWait, sleep } from "../transport/retry.js";
import { strictFetch } from "../transport/unpack.js";
import { onBaseOrigin } from "./link.js";

/** Waits for a long-running operation. */
export const pagerPolling = { name: "pager/polling", wait: startAndWait, invoke: invokeAndWait };

/** What a generated function that waits calls. */
async function invokeAndWait<Result>(...start: Parameters<typeof beginPiece>): Promise<Result> {
  return startAndWait(beginPiece(...start), readDeclared) as Promise<Result>;
}

/** A binding's "polling" in the call table. */
interface Polling extends Pick<Entry, "result" | "accept" | "resultTypes" | "responses"> {
  always?: boolean;
  started?: string[];
  atOnce?: boolean;
  monitors: Monitor[];
  success?: string[];
  failure?: string[];
  running?: string[];
  error?: string[];
  errorFails?: boolean;
  intervalMs?: number;
  timeoutMs?: number;
}

interface Monitor extends PollLink {
  eager?: boolean;
  states?: string[][];
  byCode?: boolean;
  results?: PollLink[];
  resultPath?: string[];
  apart?: boolean;
}

interface PollLink {
  url?: string[];
  own?: boolean;
  template?: string;
  values?: string[][];
}

/** The state of a wait. */
interface Waiting {
  readonly first: Exchange;
  readonly spec: Polling;
  /** Takes the result. */
  readonly read: Reader;
  /** What links are made of. */
  readonly known: Members;
  /** While it is fetching, the work has succeeded and its result is at the target. */
  progress: "starting" | "running" | "fetching" | "over";
  monitor: Monitor;
  /** A link as the server wrote it, and what it is relative to. */
  target: { link: string; from?: string | undefined; own?: boolean | undefined };
  state: string;
  /** By the last Retry-After. */
  asked: number;
  /** Of the last poll, before any redirect. */
  sentPath?: string;
}

/** An answer that may tell of the work. Its response can still be read. */
interface WorkStatus {
  x: Exchange;
  response: Response;
  text: string;
  /** Null unless it is JSON. */
  value: Value;
}

const defaultWaitTimeout = 1_800_000;
const firstPollWait = 500;
const longestPollWait = 15_000;
const declarePolling = "; declare how it is polled with x-tangram-polling, in the document or an overlay";

/** Starts the work once, and hands the response that holds its result to read. */
async function startAndWait(x: Exchange, read: Reader): Promise<unknown> {
  const w = newWaiting(x, read);
  let result = await run(x, (_, response) => readFirstAnswer(w, response));
  try {
    if (w.progress === "running") result = await pollToTheEnd(w);
    return w.progress === "fetching" ? await run(nextPoll(w, x.config.limits.timeout), w.read) : result;
  } catch (error) {
    if (error instanceof TangramError && w.progress === "running") {
      error.message += `; the operation was started, and may still be running: look at ${shownTarget(w)}`;
      error.mayHaveHappened = x.entry.effect !== "Stateless";
    } else if (error instanceof TangramError && w.progress === "fetching") {
      error.message += `; the operation has succeeded, and its result is at ${shownTarget(w)}`;
    }
    throw error;
  }
}

/** Refuses a wait that could not be seen through, before the work starts. */
function checkWait({ config, entry }: Exchange): void {
  const { waitTimeout = 1, pollInterval = 1, policy, api } = config;
  if (!(waitTimeout > 0 && pollInterval > 0)) throw badArgument("waitTimeout and pollInterval must be positive");
  if (config.transport?.hasPolicy) {
    const reason = "a gateway does not poll; make the plain call, and then call the action that gives its status";
    throw new TangramError("unsupported_requirement", `not started: ${reason}`, entry.ref);
  }
  if (!config.table && (config.guard || (policy ? policy.deny?.length : api.denies))) {
    const reason =
      "to hold its polls against a deny, a pin or a rule, use createClient, or a core with the option table";
    throw badArgument(`not started: ${reason}`, entry.ref);
  }
}

/** Also makes x read any result as that of the work, and keeps the program's reader and checks for that. */
function newWaiting(x: Exchange, given: Reader): Waiting {
  checkWait(x);
  const { reader, checks = [], ...config } = x.config;
  const { polling, mixed, resultForm, failure, paging, steps, ...entry } = x.entry;
  const spec = polling as Polling;
  x.config = config;
  x.walks = true;
  x.entry = {
    ...entry,
    result: spec.result,
    resultTypes: spec.resultTypes,
    responses: spec.responses,
    steps: {
      ...steps,
      anyValues,
      followRedirects,
      leaveOrigin,
      readByCodec,
      strictFetch,
      refineResult: given === readDeclared ? steps.refineWaited : undefined,
    },
    parts: [...entry.parts, codecBytes, codecText],
  } as Entry;
  const read: Reader = async (last, response) => {
    const [hider, own] = [hiderOf(config), reader ?? given];
    const value = await (hider?.readResult(last, response, own, Boolean(reader)) ?? own(last, response));
    for (const check of last.held || reader ? [] : checks) await check.run(last, response, value);
    return value;
  };
  const known = new Map<string, Value>([["input", x.input]]);
  return { first: x, spec, read, known, progress: "starting", monitor: {}, target: { link: "" }, state: "", asked: 0 };
}

/** Leaves a file unread, since it is the result and may be of any size. */
async function readWorkStatus(x: Exchange, response: Response): Promise<WorkStatus> {
  const contentType = contentTypeOf(response);
  const isXML = essence(contentType).endsWith("xml") && x.entry.result !== "binary";
  if (kindOf(contentType) !== "json" && !isXML && !["", "text/plain", "text/html"].includes(essence(contentType))) {
    return { x, response, text: "", value: null };
  }
  const raw = await readWhole(x, response);
  const text = decodeText(raw, contentType, "json") ?? decodeLeniently(raw);
  const parsed = tryParseJSON(text, x.config.limits.depth);
  testSuccess(x, response, text, parsed);
  const again = new Response(raw.length > 0 ? (raw as Uint8Array<ArrayBuffer>) : null, response);
  return { x, response: again, text, value: parsed === undefined ? null : parseExactly(text) };
}

/** Returns what may be the state of an answer without JSON's properties: its only word, or an element's. */
function stateInText({ text, value }: WorkStatus): string {
  if (value !== null && typeof value !== "string") return "";
  const match = /^\s*"?(\w[\w -]{0,19})"?\s*$|<(?:\w+:)?(?:status|state)>\s*(\w[\w -]{0,19})\s*</i.exec(text);
  return match?.[1] ?? match?.[2] ?? "";
}

function memberAt(value: Value, path: string[]): Value {
  return path.reduce<Value>((holder, name) => membersOf(holder).get(name) ?? null, value);
}

function scalarAt(root: Value, path: string[]): string {
  const value = path.length > 0 ? memberAt(root, path) : null;
  return value === null || isContainer(value) || isFile(value) ? "" : plainText(value);
}

function stateIs({ spec, state }: Waiting, kind: "success" | "failure" | "running"): boolean {
  return spec[kind]?.includes(state.toLowerCase().replace(/[-_ ]/g, "")) ?? false;
}

/** Keeps an answer's body and headers for links, under two of their roots. */
function noteStatus(w: Waiting, { x, response, value }: WorkStatus, body: string, header: string): void {
  const headers: Members = new Map();
  response.headers.forEach((text, name) => {
    headers.set(name, text);
  });
  w.known.set(body, value).set(header, headers);
  w.asked = askedWait(x.last) || 0;
}

async function readFirstAnswer(w: Waiting, response: Response): Promise<unknown> {
  const { first, spec } = w;
  first.last.final = true; // the work has started, whatever becomes of this answer
  const status = await readWorkStatus(first, response);
  w.state = scalarAt(status.value, spec.started ?? []);
  noteStatus(w, status, "response", "header");
  if (stateIs(w, "failure")) throw workFailed(w, status);
  const done = !w.state || (spec.atOnce && stateIs(w, "success"));
  const goesOn = spec.always || [202, 303].includes(response.status) || !done;
  const monitor = spec.monitors.find((each) => (goesOn || each.eager) && aimAt(w, each, first));
  if (monitor) {
    w.progress = "running";
    w.monitor = monitor;
    return discard(status.response);
  }
  const fault = "does not say where to follow the operation, which may still be running";
  if (goesOn) throw puzzlingStatus(status, fault + declarePolling);
  w.progress = "over";
  return w.read(first, status.response);
}

/** Makes a link the target, and reports whether all that it needs is known. Last is the latest call. */
function aimAt(w: Waiting, { url, own, template = "", values = [] }: PollLink, last: Exchange): boolean {
  const link = url ? scalarAt(w.known, url) : own ? "." : fillPollLink(w, template, values);
  if (link) w.target = { link, own, from: url?.[0]?.startsWith("status") ? last.url : w.first.url };
  return link !== "";
}

/** Returns "" if a value is missing, or could lead out of the template's path. */
function fillPollLink({ first, known }: Waiting, template: string, paths: string[][]): string {
  const values = paths.map((path) => scalarAt(known, path));
  if (values.some((value) => !value || countDotSegments(value) > 0)) return "";
  const filled = template.replace(/\{(\d+)\}/g, (_, i: string) => strictly(values[Number(i)] ?? ""));
  try {
    return new URL(chooseEndpoint(first, false).prefix).pathname.replace(/\/$/, "") + filled;
  } catch {
    return filled; // another transport may need no base URL
  }
}

/** Asks until the work has ended, for the last time at the deadline. */
async function pollToTheEnd(w: Waiting): Promise<unknown> {
  const { config } = w.first;
  const timeout = config.waitTimeout ?? w.spec.timeoutMs ?? defaultWaitTimeout;
  const interval = config.pollInterval ?? w.spec.intervalMs;
  const end = Date.now() + timeout;
  for (let pause = interval ?? firstPollWait; ; pause = interval ?? Math.min(pause * 1.5, longestPollWait)) {
    const left = end - Date.now();
    if (left <= 0 || w.asked > left) throw waitTimedOut(w, timeout);
    const idle = nextPoll(w, 0);
    await withDeadline(idle, () => sleep(idle, Math.min(Math.max(pause, w.asked), left, 1e9))).finally(idle.finish);
    const most = Math.max(end - Date.now(), 1000);
    const poll = nextPoll(w, Math.min(config.limits.timeout || most, most));
    const result = await run(poll, (x, response) => readPoll(w, x, response));
    if (w.progress !== "running") return result;
  }
}

function waitTimedOut({ first, state }: Waiting, timeout: number): TransportError {
  const last = state && `, and the last state was ${JSON.stringify(excerpt(redactor(first.config)(state)))}`;
  const message = `timed out: no end within ${timeout / 1000} s (waitTimeout sets how long to wait)${last}`;
  return new TransportError(first.entry.ref, message, new DOMException(message, "TimeoutError"));
}

async function readPoll(w: Waiting, x: Exchange, response: Response): Promise<unknown> {
  const status = await readWorkStatus(x, response);
  const { url = [], states = [], byCode } = w.monitor;
  const accepted = response.status === 202;
  const bare = (path = ""): string => path.replace(/\/+$/, "");
  const reached = x.url && parseURL(response.redirected ? response.url : x.url); // a browser follows redirects itself
  const moved = Boolean(reached && bare(reached.pathname) !== bare(w.sentPath));
  w.state = states.map((path) => scalarAt(status.value, path)).find(Boolean) ?? "";
  if (!w.state && byCode && !moved) {
    w.state = stateInText(status);
    if (!stateIs(w, "running") && !stateIs(w, "failure")) w.state = "";
  }
  noteStatus(w, status, "status", "statusHeader");
  if (stateIs(w, "failure")) throw workFailed(w, status);
  if (stateIs(w, "success") && !(accepted && byCode)) return workSucceeded(w, status, moved);
  if (accepted || stateIs(w, "running") || (w.state && !w.spec.running)) {
    if (accepted && url[0] === "header") aimAt(w, { url: ["statusHeader", ...url.slice(1)] }, x); // it may have moved
    return discard(status.response);
  }
  const fault = statusFault(w, status, moved);
  if (fault) throw puzzlingStatus(status, fault);
  w.state = "";
  return workSucceeded(w, status, moved);
}

/** Says why an answer without a known state is not the result itself, if it is not. */
function statusFault({ spec, monitor, state }: Waiting, { x, response, value }: WorkStatus, moved: boolean): string {
  const isPage = value === null && essence(contentTypeOf(response)) === "text/html";
  if (isPage && spec.result !== "text" && spec.result !== "binary") return "is a web page";
  if (moved || (!state && monitor.byCode)) return "";
  if (state) return `has the unknown state ${JSON.stringify(excerpt(redactor(x.config)(state)))}${declarePolling}`;
  return `has no state at ${monitor.states?.[0]?.join(".")}`;
}

/** Delivers the result, or aims at it. Moved means that a redirect has led away from the monitor. */
async function workSucceeded(w: Waiting, status: WorkStatus, moved: boolean): Promise<unknown> {
  const { x, response } = status;
  const { results = [], resultPath, apart } = w.monitor;
  if (w.spec.errorFails && w.state && workError(w, status)) throw workFailed(w, status);
  if (results.some((link) => aimAt(w, link, x))) {
    w.progress = "fetching";
    return discard(response);
  }
  w.progress = "over";
  if (moved && !w.state) return w.read(x, response);
  const result = resultPath && memberAt(status.value, resultPath);
  if ((apart && w.state) || result === null) {
    throw puzzlingStatus(status, "says that the operation has succeeded, and lacks its result");
  }
  if (result === undefined) return w.read(x, response);
  const headers = new Headers(response.headers);
  headers.set("content-type", "application/json");
  headers.delete("content-length");
  return w.read(x, new Response(writeJSON(result), { status: response.status, headers }));
}

/** Returns the server's error as JSON, or "". */
function workError({ spec }: Waiting, { value }: WorkStatus): string {
  const text = writeJSON(spec.error ? memberAt(value, spec.error) : null);
  return ["null", "false", "0", '""', "[]", "{}"].includes(text) ? "" : text;
}

function workFailed(w: Waiting, status: WorkStatus): TangramError {
  const { x, response, text } = status;
  w.progress = "over";
  const note = showsDetails(x) ? quotedBody(x, response, x.config.hider ? text : workError(w, status)) : "";
  return answerError({ ...x, note }, response, text, `the operation failed, in the state ${JSON.stringify(w.state)}`);
}

function puzzlingStatus({ x, response, text }: WorkStatus, fault: string): TangramError {
  discard(response);
  return decodeError(x, response, text, fault);
}

/** Returns the target without a user, a credential of ours, or what looks like the server's own. */
function shownTarget({ first, target: { link, from, own } }: Waiting): string {
  if (first.config.hider && !own) return "the URL that the server gave"; // it may be made of hidden fields
  const whole = (own && from) || (parseURL(link, from)?.href ?? link);
  const hide = (field: string, mark: string, name: string): string =>
    isSecretHeader(name.toLowerCase()) || name === "sig" ? `${mark}${name}=[redacted]` : field;
  const bare = whole.replace(/#.*/, "").replace(/\/\/[^/?]*@/, "//");
  return excerpt(redactor(first.config)(bare.replace(/([?&])([^=&]*)[^&]*/g, hide)));
}

/** Returns a GET of the target. It is a read under the name of the action, which the policy has allowed. */
function nextPoll(w: Waiting, timeout: number): Exchange {
  const { config: given, entry: start, input } = w.first;
  const { body, headers, idempotencyHeader = "", retry, ...rest } = start;
  const startsOnly = (name: string): boolean =>
    /^(if-|content-|prefer$|idempotency-key$)/.test(name) || name === idempotencyHeader.toLowerCase();
  const inputs = start.inputs.filter(
    (each) => !/^(field|body|contentType)$/.test(each.in) && !(each.in === "header" && startsOnly(each.wire)),
  );
  const entry: Entry = {
    ...rest,
    method: "GET",
    effect: "Stateless",
    accept: ((w.progress === "fetching" || w.monitor.byCode) && w.spec.accept) || "application/json",
    inputs,
    route: { path: [""], query: [""], dots: 0 }, // or the policy would take a GET of the same path for this action
  };
  const config: Config = {
    ...given,
    limits: { ...given.limits, timeout },
    headers: new Map([...given.headers].filter(([name]) => !startsOnly(name))),
  };
  const x = begin(config, entry, {});
  x.input = new Map([...input].filter(([name]) => inputs.some((each) => each.name === name)));
  x.decision = "allow";
  x.walks = true;
  // Without its URL, the error of a 404 does not name a path that may be made of hidden fields.
  const forgetURL = ({ status }: { status: number }): void => void (status === 404 && delete x.url);
  if (config.hider) config.onResponse = [...(config.onResponse ?? []), forgetURL];
  x.link = { text: w.target.link, render: (poll, r) => renderPoll(w, poll, r) };
  return x;
}

/** Returns the URL of the target, which may not leave the origin or lead to what the policy denies. */
function renderPoll(w: Waiting, x: Exchange, r: Draft): string {
  const { prefix } = chooseEndpoint(x, r.hasSecrets);
  const to = w.target.own ? new URL(renderURL({ ...x, entry: w.first.entry }, r)) : resolvePoll(w, x, r, prefix);
  w.sentPath = to.pathname;
  const path = to.pathname.replace(new URL(prefix).pathname.replace(/\/$/, ""), "");
  const { policy, table, api } = x.config;
  const isListed = policy?.deny?.some((pattern) => table?.namesRequest(pattern, api.name, "GET", path));
  const denied = overlapOf(x)?.forbiddenAt({ ...x, url: "" }, "GET", to) ?? (isListed && "a path");
  if (!denied) return to.href;
  const reason = `the operation's link leads to ${denied}, which the policy does not allow`;
  throw new PolicyError("policy_denied", x.entry.ref, reason);
}

function resolvePoll({ target }: Waiting, x: Exchange, r: Draft, prefix: string): URL {
  const refuse = (fault: string): never => {
    throw transportError(x, `the operation's link ${fault}`);
  };
  const given = parseURL(target.link, target.from ?? prefix);
  if (!given || given.username || given.password || given.href.length > x.config.limits.urlBytes) {
    return refuse("is not a usable URL");
  }
  const to = onBaseOrigin(x, given, prefix) ?? refuse("was not followed, because it leads to another origin");
  to.hash = "";
  if (r.redirectQuery) to.search = r.redirectQuery(to.search.slice(1), false);
  return to;
}
