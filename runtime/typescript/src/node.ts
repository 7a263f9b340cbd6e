// What only Node can do: a private CA, a client certificate, a proxy and a Unix socket.

import { utf8 } from "./escape.js";
import { Gateway, type GatewayOptions } from "./gateway.js";
import type { Fetch } from "./http.js";
import { parseProxy, proxyFromEnv, proxyHeaders, tunnellingAgent } from "./node-proxy.js";
import { type Agent, type Incoming, loadModules, type Modules, type Outgoing } from "./node-types.js";
import { isPacked, unpack, webStream } from "./unpack.js";
import { cached } from "./value.js";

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
