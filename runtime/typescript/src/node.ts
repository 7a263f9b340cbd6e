// What only Node can do: a private CA, a client certificate, a proxy and a Unix socket.

import type { Fetch } from "./core/call.js";
import { badArgument } from "./core/errors.js";
import { isLoopback, parseEndpoint, parseURL } from "./core/table.js";
import { byteString, utf8 } from "./core/text.js";
import { cached } from "./core/value.js";
import { Gateway, type GatewayOptions } from "./transport/gateway.js";
import { isPacked, unpack, webStream, type Zlib } from "./transport/unpack.js";

/** How `nodeFetch` connects. */
export interface NodeFetchOptions {
  /** Certificates in PEM to trust, besides Node's own. */
  ca?: string | Uint8Array | undefined;
  /** The client's certificate and its key, in PEM. */
  cert?: string | Uint8Array | undefined;
  key?: string | Uint8Array | undefined;
  /** The URL of a proxy for every request. */
  proxy?: string | undefined;
  /** Variables, such as `process.env`, whose HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply without `proxy`. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** A Unix socket that takes every request. */
  socketPath?: string | undefined;
}

/** Like `gateway` from the main module, but its address may also be unix:PATH. */
export function gateway(options: GatewayOptions = {}): Gateway {
  return new Gateway(options, (socketPath) => nodeFetch({ socketPath }));
}

/** Returns a value for the option `fetch`, which keeps connections of its own. It follows no redirect itself. */
export function nodeFetch(options: NodeFetchOptions = {}): Fetch {
  const { ca, cert, key, env, socketPath } = options;
  const fixedProxy = options.proxy ? parseProxy(options.proxy) : undefined;
  const agents = new Map<string, Agent>();
  let modules: Promise<Modules> | undefined;
  return async (url, { method = "GET", headers: given, body, signal }) => {
    modules ??= loadModules();
    const node = await modules;
    const to = new URL(url);
    const proxy = socketPath ? undefined : (fixedProxy ?? (env && proxyFromEnv(env, to)));
    const tunnelled = proxy && to.protocol === "https:";
    const first = proxy && !tunnelled ? new URL(proxy.origin) : to; // a proxy forwards plain http
    const http = first.protocol === "https:" ? node.https : node.http;
    const agent = cached(agents, `${to.protocol} ${proxy?.href}`, () => {
      const trust = ca ? { ca: [...node.tls.rootCertificates, ca] } : {};
      const settings = { keepAlive: true, timeout: idleTimeout, ...trust, cert, key };
      return tunnelled ? tunnellingAgent(node, proxy, settings, trust) : new http.Agent(settings);
    });
    const content = typeof body === "string" ? utf8(body) : body;
    const headers = headersOf(given, content);
    const forwarded = proxy &&
      first !== to && { path: to.href, headers: { ...headers, host: to.host, ...proxyHeaders(proxy) } };
    const request = http.request(first, {
      method,
      headers,
      agent,
      socketPath,
      signal: signal ?? undefined,
      ...forwarded,
    });
    return responseOf(node, method, await exchange(node, request, content));
  };
}

/** How long, in milliseconds, an idle connection is kept: less than servers keep theirs. */
const idleTimeout = 4000;

function headersOf(given: HeadersInit | undefined, content: unknown): Record<string, string> {
  const headers = new Headers(given);
  if (!headers.has("accept-encoding") && !headers.has("range")) headers.set("accept-encoding", "gzip");
  if (!headers.has("user-agent")) headers.set("user-agent", "node"); // as fetch does; some servers demand one
  if (content instanceof Blob) headers.set("content-length", String(content.size));
  if (content instanceof Uint8Array) headers.set("content-length", String(content.length));
  const record: Record<string, string> = Object.create(null);
  headers.forEach((value, name) => {
    record[name] = value;
  });
  return record;
}

function exchange(node: Modules, request: Outgoing, content: unknown): Promise<Incoming> {
  return new Promise((resolve, reject) => {
    request.on("error", reject).on("response", resolve);
    if (!content || content instanceof Uint8Array) request.end((content as Uint8Array | null) ?? undefined);
    else node.stream.pipeline(content instanceof Blob ? content.stream() : content, request, (e) => e && reject(e));
  });
}

function responseOf(node: Modules, method: string, incoming: Incoming): Response {
  const { statusCode: status, rawHeaders } = incoming;
  const headers = new Headers();
  for (let i = 0; i < rawHeaders.length; i += 2) headers.append(rawHeaders[i] ?? "", rawHeaders[i + 1] ?? "");
  const init = { status, statusText: incoming.statusMessage, headers };
  if (method === "HEAD" || [204, 205, 304].includes(status) || headers.get("content-length") === "0") {
    incoming.resume();
    return new Response(null, init);
  }
  const coding = headers.get("content-encoding") ?? "";
  const body = webStream(incoming, () => incoming.destroy());
  return new Response(status !== 206 && isPacked(coding) ? unpack(node, coding, body) : body, init);
}

function parseProxy(text: string): URL {
  const url = parseURL(text.includes("://") ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw badArgument("a proxy must be an http or https URL");
  return url;
}

/** Returns the proxy that the variables name for a URL. Loopback never has one. */
function proxyFromEnv(env: Readonly<Record<string, string | undefined>>, to: URL): URL | undefined {
  const read = (name: string): string => env[name.toUpperCase()] || env[name] || "";
  const text = read(`${to.protocol.slice(0, -1)}_proxy`);
  const site = parseEndpoint(to.origin);
  const port = to.port || (to.protocol === "https:" ? "443" : "80");
  const exempts = (entry: string): boolean => {
    const suffix = `.${entry.replace(/^\*?\./, "")}`;
    return entry === "*" || [`.${to.hostname}`, `.${to.hostname}:${port}`].some((name) => name.endsWith(suffix));
  };
  const exempt = read("no_proxy")
    .toLowerCase()
    .split(/[,\s]+/)
    .filter(Boolean)
    .some(exempts);
  return !text || exempt || (typeof site !== "string" && isLoopback(site)) ? undefined : parseProxy(text);
}

function proxyHeaders({ username, password }: URL): Record<string, string> {
  const pair = decodeURIComponent(`${username}:${password}`);
  return pair === ":" ? {} : { "proxy-authorization": `Basic ${btoa(byteString(pair))}` };
}

/** How long, in milliseconds, a proxy may take to open a tunnel. */
const tunnelTimeout = 30_000;

/** Returns an agent whose TLS connections go through tunnels of a proxy. Trust is the CA that both are checked by. */
function tunnellingAgent(node: Modules, proxy: URL, settings: object, trust: object): Agent {
  const agent = new node.https.Agent(settings);
  agent.createConnection = (options, done) => {
    const path = `${options.host.includes(":") ? `[${options.host}]` : options.host}:${options.port}`;
    const headers = { host: path, ...proxyHeaders(proxy) };
    const request = (proxy.protocol === "https:" ? node.https : node.http).request(new URL(proxy.origin), {
      ...trust,
      method: "CONNECT",
      path,
      headers,
      agent: false,
      signal: AbortSignal.timeout(tunnelTimeout),
    });
    request.on("error", done).on("connect", ({ statusCode }: Incoming, socket: Socket) => {
      if (statusCode === 200) return done(null, node.tls.connect({ ...options, socket }));
      socket.destroy();
      done(Object.assign(new Error(`the proxy answered HTTP ${statusCode}`), { code: "ECONNREFUSED" }));
    });
    request.end();
  };
  return agent;
}

// What follows is the little that this file uses of Node's modules, so that it compiles without @types/node.
interface Emitter {
  on(event: string, listener: (...args: never[]) => void): this;
  destroy(error?: unknown): void;
}

type Socket = Emitter;

interface Readable extends Emitter, AsyncIterable<Uint8Array> {}

interface Incoming extends Readable {
  statusCode: number;
  statusMessage: string;
  rawHeaders: string[];
  resume(): void;
}

interface Outgoing extends Emitter {
  end(body?: Uint8Array): void;
}

interface Agent {
  createConnection(options: { host: string; port: number }, done: (error: unknown, socket?: Socket) => void): void;
}

interface HTTP {
  Agent: new (options: object) => Agent;
  request(url: URL, options: object): Outgoing;
}

interface Modules extends Zlib {
  http: HTTP;
  https: HTTP;
  tls: { connect(options: object): Socket; rootCertificates: string[] };
}

/** The name is computed, so that neither the compiler nor a bundler looks for the module. */
async function loadModules(): Promise<Modules> {
  const names = ["http", "https", "tls", "zlib", "stream"];
  const load = async (name: string): Promise<[string, unknown]> => {
    const specifier = `node:${name}`;
    return [name, await import(/* webpackIgnore: true */ /* @vite-ignore */ specifier)];
  };
  return Object.fromEntries(await Promise.all(names.map(load))) as unknown as Modules;
}
