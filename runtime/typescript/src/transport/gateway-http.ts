// Speaks a gateway's protocol: its address, its token and its envelope.

import { stringAt } from "../codec/lookup.js";
import { type Config, defaultLimits, type Fetch } from "../core/call.js";
import { badArgument, type Failure } from "../core/errors.js";
import { resultAt, tryParseJSON } from "../core/json.js";
import { isLoopback, parseEndpoint } from "../core/table.js";
import { hasControl } from "../core/text.js";

/** The longest, in milliseconds, that one request asks a gateway to wait for something. */
export const longPoll = 25_000;

/** The error in a gateway's envelope. */
export class Refusal extends Error {
  declare code: string;
  declare approval?: string;
  declare failures?: Failure[];
  declare retryAfter?: number;
  declare mayHaveHappened?: boolean;
}

/** Sends requests to a gateway, with its token. */
export class GatewayHTTP {
  readonly #url: string;
  readonly #token: string;
  readonly #socket: Fetch | undefined;

  constructor(address: string, token: string, dial?: (path: string) => Fetch) {
    if (hasControl(token)) throw badArgument("the gateway's token is not on one line");
    const path = /^unix:([\s\S]+)/.exec(address)?.[1];
    if (path && !dial) throw badArgument('to reach a Unix socket, import gateway from the module "node"');
    this.#token = token;
    this.#socket = path ? dial?.(path) : undefined;
    this.#url = path ? "http://localhost" : prefixOf(address);
  }

  /** Follows no redirect and passes no middleware, either of which would see the token. */
  request(config: Config, path: string, init: RequestInit): Promise<Response> {
    const headers = new Headers(init.headers);
    headers.set("authorization", `Bearer ${this.#token}`);
    return (this.#socket ?? config.fetch ?? fetch)(this.#url + path, { redirect: "manual", ...init, headers });
  }

  /** Returns an envelope's data, which the gateway may hold back for wait. */
  async ask(config: Config, path: string, init: RequestInit = {}, wait = 0): Promise<unknown> {
    const { timeout } = config.limits;
    const timed = timeout > 0 && wait + timeout < 2 ** 31 && AbortSignal.timeout(Math.ceil(wait + timeout));
    const signal = AbortSignal.any([config.signal, timed].filter((each) => each instanceof AbortSignal));
    return readEnvelope(await this.request(config, path, { ...init, signal }));
  }

  get(config: Config, path: string, query: Record<string, string>, wait = 0): Promise<unknown> {
    const search = new URLSearchParams({ ...query, ...(wait > 0 && { wait: (wait / 1000).toFixed(3) }) });
    return this.ask(config, `${path}?${search}`, {}, wait);
  }
}

function prefixOf(address: string): string {
  const bare = /^[^/]+:\d+$/.test(address);
  let endpoint = bare || /^https?:\/\//i.test(address) ? parseEndpoint(bare ? `http://${address}` : address) : "";
  if (bare && typeof endpoint !== "string" && !isLoopback(endpoint)) endpoint = parseEndpoint(`https://${address}`);
  if (typeof endpoint !== "string") return endpoint.prefix;
  throw badArgument("the gateway's address must be unix:PATH, HOST:PORT or an http or https URL");
}

/** Returns an envelope's data, or throws its refusal. */
export async function readEnvelope(response: Response): Promise<unknown> {
  const envelope = tryParseJSON(await readText(response));
  if (stringAt(envelope, "error", "code")) throw Object.assign(new Refusal(), resultAt(envelope, ["error"]));
  if (resultAt(envelope, ["ok"]) !== true) throw notAGateway(response);
  return resultAt(envelope, ["data"]);
}

/** Returns the error for an answer that no gateway would give. */
export function notAGateway({ status }: Response): Error {
  return new Error(`HTTP ${status} from the gateway's address is not a gateway's answer`);
}

async function readText({ body }: Response): Promise<string> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) {
    text += next.value;
    if (text.length > defaultLimits.responseBytes) await reader?.cancel();
  }
  return text;
}
