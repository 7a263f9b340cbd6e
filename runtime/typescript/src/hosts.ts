import type { Server } from "./binding.js";
import { badArgument } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { cached } from "./value.js";

/** A URL that paths are appended to. */
export interface Endpoint {
  /** With no slash at its end. */
  prefix: string;
  loopback: boolean;
  /** Whether credentials may go there without the program's say-so. */
  safe: boolean;
}

interface Browser {
  document?: { baseURI: string };
  location?: { href: string };
  importScripts?: unknown;
}

/** Returns the URL of the page or the worker, and nothing outside a browser. */
export function pageURL(): string | undefined {
  const scope = globalThis as Browser;
  return scope.importScripts ? scope.location?.href : scope.document?.baseURI;
}

export function parseURL(text: string, base?: string): URL | undefined {
  try {
    return new URL(text, base);
  } catch {
    return undefined;
  }
}

/** Returns the endpoint, or what is wrong. That never quotes the URL, which may hold a secret. */
export function parseEndpoint(text: string): Endpoint | string {
  const page = pageURL();
  const url = text ? parseURL(text, page) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    return "must be an http or https URL, such as https://api.example.com/v1";
  if (url.username || url.password) return "must not hold a user or a password: give them as credentials";
  if (url.search || url.hash) return "must not have a query or a fragment";
  const loopback = /^(localhost|127(\.\d+){3}|\[::(1|ffff:7f..:\w+)\])$/.test(url.hostname);
  const safe = loopback || url.protocol === "https:" || url.origin === parseURL(page ?? "")?.origin;
  return { prefix: url.origin + url.pathname.replace(/\/+$/, ""), loopback, safe };
}

const declared = /* @__PURE__ */ new WeakMap<Server, Endpoint | string>();

export function chooseEndpoint({ config, entry }: Exchange, hasSecrets: boolean): Endpoint {
  const server = entry.server ?? config.api.server ?? {};
  const host = server.host?.toLowerCase();
  const { baseUrl } = config;
  const override = config.serverUrls.get(host ?? "");
  if (override) return override;
  if (baseUrl && (!host || baseUrl.loopback)) return { ...baseUrl, prefix: baseUrl.prefix + (server.suffix ?? "") };
  const own = cached(declared, server, () => (server.placeholder ? "" : parseEndpoint(server.url || "/")));
  let reason = server.url ? `its server "${server.url}" is relative or a placeholder` : "the API names no server";
  if (typeof own !== "string") {
    if (own.safe || !hasSecrets) return own;
    reason = `credentials go to ${own.prefix} unencrypted only if it is given as one`;
  }
  const option = host ? `serverUrls: { "${host}": url }` : "baseUrl";
  throw badArgument(`a base URL is needed, because ${reason}; set one with the option ${option}`, entry.ref);
}
