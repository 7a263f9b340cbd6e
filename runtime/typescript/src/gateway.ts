import { theHeader } from "./credentials.js";
import type { Preview } from "./dryrun.js";
import { badArgument, InputError, PolicyError, TangramError, TransportError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { GatewayLine, longPoll, notAGateway, Refusal, readEnvelope } from "./gateway-http.js";
import { rawInvocation, refuseExtras, routeOf } from "./gateway-raw.js";
import type { Fetch } from "./http.js";
import { keyHeader, newKey } from "./idempotency.js";
import { writeJSON } from "./json.js";
import { replaceFiles, stringAt } from "./lookup.js";
import type { Config } from "./options.js";
import type { Decision } from "./policy.js";
import { isSecretHeader } from "./redact.js";
import { transportError } from "./response.js";
import { defaultRetries, hasTime, sleep } from "./retry.js";
import { type Call, exchangeOf, type Transport } from "./transport.js";
import { isGatewayFile, streamed } from "./upload.js";
import { fromParsed } from "./validate.js";
import { fileName, type Value } from "./value.js";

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
  readonly line: GatewayLine;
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
    this.line = new GatewayLine(address, token, dial);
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
  async preview(x: Exchange, own: Decision): Promise<Preview> {
    refuseExtras(x);
    const [text] = this.#invocation(x, { dryRun: true });
    const init = { method: "POST", headers: { "content-type": "application/json" }, body: text };
    const p = (await this.line.ask(x.config, routeOf(x), init).catch((error: unknown) => {
      throw typedError(x, error);
    })) as Preview;
    return own === "deny" || p.decision === "allow" ? { ...p, decision: own } : p;
  }

  async #invoke(x: Exchange, approval: string | undefined): Promise<Response> {
    const [body, contentType] = encode(...this.#invocation(x, { approval }));
    const init = { method: "POST", headers: { "content-type": contentType }, body, signal: x.controller.signal };
    init.signal.throwIfAborted();
    x.last.unsent = false;
    const response = await this.line.request(x.config, routeOf(x), streamed(x, init));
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
        const answer = await this.line.get(x.config, path, {}, Math.min(end - Date.now(), longPoll));
        if (stringAt(answer, "state") !== "pending") break;
      }
    } catch (error) {
      throw typedError(x, error);
    }
    x.clock(true);
  }
}

function encode(request: string, uploads: Blob[]): [body: string | Blob, contentType: string] {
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
