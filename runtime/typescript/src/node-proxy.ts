import { badArgument } from "./errors.js";
import { byteString } from "./escape.js";
import { parseEndpoint, parseURL } from "./hosts.js";
import type { Agent, Incoming, Modules, Socket } from "./node-types.js";

export function parseProxy(text: string): URL {
  const url = parseURL(text.includes("://") ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw badArgument("a proxy must be an http or https URL");
  return url;
}

/** Returns the proxy that the variables name for a URL. Loopback never has one. */
export function proxyFromEnv(env: Readonly<Record<string, string | undefined>>, to: URL): URL | undefined {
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
  return !text || exempt || (typeof site !== "string" && site.loopback) ? undefined : parseProxy(text);
}

export function proxyHeaders({ username, password }: URL): Record<string, string> {
  const pair = decodeURIComponent(`${username}:${password}`);
  return pair === ":" ? {} : { "proxy-authorization": `Basic ${btoa(byteString(pair))}` };
}

/** How long, in milliseconds, a proxy may take to open a tunnel. */
const tunnelTimeout = 30_000;

/** Returns an agent whose TLS connections go through tunnels of a proxy. Trust is the CA that both are checked by. */
export function tunnellingAgent(node: Modules, proxy: URL, settings: object, trust: object): Agent {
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
