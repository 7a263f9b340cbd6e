// Sends calls through a gateway.

import { valuesByName } from "../codec/form.js";
import { stringAt } from "../codec/lookup.js";
import { isGatewayFile, streamed } from "../codec/upload.js";
import type { Call, Config, Decision, Draft, Exchange, Fetch, Limits, Transport } from "../core/call.js";
import { type Core, configOf } from "../core/client.js";
import { badArgument, InputError, messageOf, PolicyError, TangramError, TransportError } from "../core/errors.js";
import { writeJSON } from "../core/json.js";
import { exchangeOf } from "../core/policy.js";
import { invalid, keyHeader, newKey } from "../core/request.js";
import { isMultipart, renderBody } from "../core/request-body.js";
import { isSecretHeader, theHeader } from "../core/request-credentials.js";
import { transportError } from "../core/response.js";
import { unescapePath } from "../core/text.js";
import { fileName, fromParsed, type Value } from "../core/value.js";
import { GatewayHTTP, longPoll, notAGateway, Refusal, readEnvelope } from "./gateway-http.js";
import { defaultRetries, hasTime, sleep } from "./retry.js";

/** Which gateway to use, and how to wait for its approvals. */
export interface GatewayOptions {
  /** Such as HOST:PORT, https://HOST or unix:PATH. By default, the variable TANGRAM_GATEWAY. */
  address?: string | undefined;
  /** By default, the variable TANGRAM_GATEWAY_TOKEN. */
  token?: string | undefined;
  /** Needed only if the token has several connections to this API. */
  connection?: string | undefined;
  /** How many milliseconds a call that needs approval waits for it. The timeout does not count them. */
  approvalWait?: number | undefined;
  /** Is given the id that the operator must approve, before a call waits. */
  onApproval?: ((id: string) => unknown) | undefined;
}

/**
 * Returns the transport that sends calls through a gateway, and never directly. A client without a
 * policy of its own defers to the gateway's. For a Unix socket, use `gateway` from the module "node".
 */
export function gateway(options: GatewayOptions = {}): Gateway {
  return new Gateway(options);
}

/** The transport to a gateway. */
export class Gateway implements Transport {
  readonly hasPolicy = true;
  readonly http: GatewayHTTP;
  readonly #options: GatewayOptions;

  /** Use gateway. */
  constructor(options: GatewayOptions, dial?: (path: string) => Fetch) {
    const env = (globalThis as { process?: { env?: Record<string, string> } }).process?.env ?? {};
    const address = (options.address ?? env["TANGRAM_GATEWAY"])?.trim();
    const token = (options.token ?? env["TANGRAM_GATEWAY_TOKEN"])?.trim();
    if (!address || !token) {
      throw badArgument(
        "TANGRAM_GATEWAY and TANGRAM_GATEWAY_TOKEN must both be set; run the program with `tangram-gateway exec`",
      );
    }
    this.http = new GatewayHTTP(address, token, dial);
    this.#options = { ...options };
  }

  get connection(): string | undefined {
    return this.#options.connection;
  }

  /** Refuses a credential among the latest options. The gateway beats earlier ones. */
  checkOptions(config: Config): void {
    for (const { origin, level, value, source } of config.given.values()) {
      const isSecret = origin.startsWith(theHeader) ? isSecretHeader(origin.slice(theHeader.length)) : value || source;
      if (isSecret && level === config.level) {
        throw badArgument(`a gateway calls with its own credentials, so ${origin} would not be sent; leave it out`);
      }
    }
  }

  /** Repeats a call only after a refusal, of which the upstream has seen nothing. */
  async send(call: Call): Promise<Response> {
    const x = exchangeOf(call);
    refuseExtras(x);
    let { approval } = x.config;
    let mayWait = Boolean(this.#options.approvalWait);
    for (let throttled = 0; ; ) {
      try {
        return await this.#invoke(x, approval);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        x.last.unsent = true;
        const wait = (error.retryAfter ?? 0) * 1000;
        const mayRetry = throttled < (x.config.retries ?? defaultRetries) && wait <= 120_000 && hasTime(x, wait);
        if (error.approval && mayWait) {
          [approval, mayWait] = [error.approval, false];
          await this.#awaitDecision(x, approval);
        } else if (error.code === "rate_limited" && mayRetry) {
          throttled++;
          await sleep(x, wait);
        } else throw typedError(x, error);
      }
    }
  }

  /** Makes a dry run, in which the gateway renders. The stricter decision wins. */
  async preview(x: Exchange, own: Decision): Promise<{ decision: Decision }> {
    refuseExtras(x);
    const [text] = this.#invocation(x, { dryRun: true });
    const init = { method: "POST", headers: { "content-type": "application/json" }, body: text };
    const p = (await this.http.ask(x.config, gatewayPath(x), init).catch((error: unknown) => {
      throw typedError(x, error);
    })) as { decision: Decision };
    return own === "deny" || p.decision === "allow" ? { ...p, decision: own } : p;
  }

  async #invoke(x: Exchange, approval: string | undefined): Promise<Response> {
    const [body, contentType] = encodeInvocation(...this.#invocation(x, { approval }));
    const init = { method: "POST", headers: { "content-type": contentType }, body, signal: x.controller.signal };
    init.signal.throwIfAborted();
    x.last.unsent = false;
    const response = await this.http.request(x.config, gatewayPath(x), streamed(x, init));
    if (!response.headers.get("tangram-upstream")) {
      await readEnvelope(response);
      throw notAGateway(response);
    }
    x.last.final = true; // the gateway has made the retries
    return response;
  }

  /** Returns the body of the request to the gateway, and the files that go with it. */
  #invocation(x: Exchange, more: object): [text: string, uploads: Blob[]] {
    const { config, entry: e, input, key, link } = x;
    const uploads: Blob[] = [];
    const describeFile = (file: Blob): Value => {
      const upload = isGatewayFile(file) ? undefined : uploads.push(file) - 1;
      return fromParsed({ file: fileName(file), contentType: file.type || undefined, upload });
    };
    const keys = [keyHeader, e.idempotencyHeader?.toLowerCase()];
    const headers = new Map([...config.headers].filter(([name]) => !keys.includes(name) && !isSecretHeader(name)));
    const { name: api, digest } = config.api;
    const client = { api, digest, method: e.method, path: e.path, effect: e.effect, inputs: [...e.byName.keys()] };
    const invocation = {
      connection: this.connection,
      ...(e.raw ? rawInvocation(x) : { action: e.key, input: replaceFiles(input, describeFile), client }),
      headers: headers.size > 0 ? headers : undefined,
      idempotencyKey: e.effect === "Stateless" ? undefined : (key ?? config.headers.get(keyHeader)),
      cursor: link?.text,
      pins: config.guard?.linkPins(),
      raw: true,
      ...more,
    };
    return [writeJSON(fromParsed(invocation)), uploads];
  }

  /** Returns once the approval is no longer pending, or time is up. Sending again tells which. */
  async #awaitDecision(x: Exchange, id: string): Promise<void> {
    const { approvalWait = 0, onApproval } = this.#options;
    const path = `/v1/approvals/${encodeURIComponent(id)}`;
    x.clock(false);
    try {
      await onApproval?.(id);
      for (const end = Date.now() + approvalWait; Date.now() < end; ) {
        const answer = await this.http.get(x.config, path, {}, Math.min(end - Date.now(), longPoll));
        if (stringAt(answer, "state") !== "pending") break;
      }
    } catch (error) {
      throw typedError(x, error);
    }
    x.clock(true);
  }
}

function encodeInvocation(request: string, uploads: Blob[]): [body: string | Blob, contentType: string] {
  if (uploads.length === 0) return [request, "application/json"];
  const boundary = newKey();
  const part = (disposition: string, mediaType: string, content: string | Blob): (string | Blob)[] => [
    `--${boundary}\r\nContent-Disposition: form-data; ${disposition}\r\nContent-Type: ${mediaType}\r\n\r\n`,
    content,
    "\r\n",
  ];
  const files = uploads.flatMap((file) => part('name="upload"; filename="upload"', "application/octet-stream", file));
  const chunks = [...part('name="request"', "application/json", request), ...files, `--${boundary}--\r\n`];
  return [new Blob(chunks), `multipart/form-data; boundary=${boundary}`];
}

/** Gives a refusal the type that the same fault has in a direct call. */
function typedError(x: Exchange, refusal: unknown): TangramError {
  if (!(refusal instanceof Refusal)) return transportError(x, refusal);
  const { code, message, approval, failures = [], mayHaveHappened = false } = refusal;
  const { ref } = x.entry;
  let error = new TangramError(code, message, ref);
  if (code === "invalid_input") error = new InputError(ref, failures);
  if (code === "upstream_failed") error = new TransportError(ref, message);
  if (code === "policy_denied" || code === "confirmation_required") {
    x.decision = code === "policy_denied" ? "deny" : code;
    error = Object.assign(new PolicyError(code, ref, message), approval && { approval });
  }
  let remedy = approval ? "; send it again with the option approval, or wait with the gateway's approvalWait" : "";
  if (x.entry.raw && code === "policy_denied") remedy ||= "; a raw request needs a grant with --raw 'METHOD /path'";
  return Object.assign(error, { message: `${ref}: ${message}${remedy}`, mayHaveHappened });
}

/** Returns a copy of value with each file replaced. */
function replaceFiles(value: Value, replace: (file: Blob) => Value): Value {
  if (value instanceof Blob) return replace(value);
  if (Array.isArray(value)) return value.map((item) => replaceFiles(item, replace));
  return value instanceof Map ? new Map([...value].map(([key, item]) => [key, replaceFiles(item, replace)])) : value;
}

/** Returns the gateway's path for a call. */
function gatewayPath({ entry }: Exchange): string {
  return entry.raw ? "/v1/request" : "/v1/invoke";
}

/** Refuses to send an action otherwise than its document describes it. */
function refuseExtras(x: Exchange): void {
  if (x.entry.raw || (!x.config.extras && x.config.validate !== false)) return;
  x.decision = "deny";
  const reason = "a gateway sends an action only as its document describes it";
  throw new PolicyError(
    "policy_denied",
    x.entry.ref,
    reason,
    "send it with request, which the operator can grant with --raw",
  );
}

/** Returns the members of POST /v1/request that describe a request which the document lacks. */
function rawInvocation(x: Exchange): object {
  const { method, path, template = path } = x.entry;
  if (/%2F/i.test(path))
    throw invalid(x, ["path"], "encoding", "cannot hold an escaped slash, to pass through a gateway");
  const url = x.config.extras?.inURL(x, template) ?? template;
  const query = valuesByName(new URLSearchParams(url.replace(/^[^?]*\??/, "&")));
  return { method, path: unescapePath(path), query: query.size > 0 ? query : undefined, ...bodyOf(x) };
}

function bodyOf(x: Exchange): object {
  const [spec, value] = [x.entry.body, x.args.body];
  if (!spec || value === undefined) return {};
  const draft = { value, headers: new Map(), contentType: "" } as Draft;
  const body = isMultipart(spec, value) ? null : renderBody(x, draft);
  if (typeof body !== "string")
    throw invalid(x, ["body"], "encoding", "must be text, and no file or parts, to pass through a gateway");
  return { body, contentType: draft.headers.get("content-type") };
}

/** What a gateway lets a client do. */
export interface GatewayAccess {
  subject: string;
  /** When the token does. */
  expiresAt: string;
  /** The lower of the client's and the gateway's. */
  limits: Limits;
  /** Of the files of one call. */
  uploadBytes: number;
  connection: string;
  /** Such as "60/minute"; empty without a limit. */
  rate: string;
  /** Of the actions that are not denied. */
  decisions: Record<string, Decision>;
}

interface Bootstrap {
  subject: string;
  expiresAt: string;
  limits: Record<string, number>;
  connections: { name: string; rate?: string; actions?: Record<string, Decision> }[];
}

/** Asks a client's gateway what the token may do with this API, and under which limits. */
export async function gatewayAccess(client: Core): Promise<GatewayAccess> {
  const { subject, expiresAt, limits: theirs, connections } = (await askGateway(client, "/v1/bootstrap")) as Bootstrap;
  const [connection, other] = connections;
  if (!connection || other) throw new TransportError("", "the gateway did not describe one connection");
  const lower = Object.entries(client.limits).map(([name, own]) => {
    const limit = theirs[name === "timeout" ? "timeoutMs" : name];
    return [name, Math.min(own || (limit ?? 0), limit || own)];
  });
  const { name, rate = "", actions = {} } = connection;
  const uploadBytes = theirs["uploadBytes"] ?? 0;
  const limits = Object.fromEntries(lower);
  return { subject, expiresAt, limits, uploadBytes, connection: name, rate, decisions: actions };
}

/** A webhook delivery that a gateway has verified and stored. */
export interface GatewayEvent<Payload = unknown> {
  /** Reading from it gives the events after this one. */
  cursor: string;
  type: string;
  /** Its name in the API, which is a key of Webhooks if its payload has a type; absent if the API declares none that fits. */
  webhook?: string;
  receivedAt: string;
  payload: Payload;
  /** An earlier delivery had the same body, and the sender signs no id, so it may be a replay. */
  repeat?: boolean;
}

/** Yields this API's events after cursor, or from the oldest, and then waits for more until the client's signal aborts. */
export async function* gatewayEvents<Payload = unknown>(client: Core, from = ""): AsyncIterable<GatewayEvent<Payload>> {
  for (let cursor = from; ; ) {
    const page = (await askGateway(client, "/v1/events", { cursor }, longPoll)) as {
      events?: GatewayEvent<Payload>[];
      cursor?: string;
    };
    yield* page.events ?? [];
    cursor = page.cursor ?? cursor;
  }
}

/** Reads a route that is about the client's connection. */
async function askGateway(client: Core, path: string, query: Record<string, string> = {}, wait = 0): Promise<unknown> {
  const config = configOf(client);
  const { transport, api } = config;
  if (!(transport instanceof Gateway)) throw badArgument("the client has no gateway; give it transport: gateway()");
  const about = { connection: transport.connection ?? "", api: api.name, digest: api.digest };
  try {
    return await transport.http.get(config, path, { ...query, ...about }, wait);
  } catch (error) {
    throw error instanceof Refusal
      ? new TangramError(error.code, error.message)
      : new TransportError("", messageOf(error), error);
  }
}
