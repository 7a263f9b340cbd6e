// Makes the keys under which TanStack Query caches reads. They are plain JSON, and hold no credential.

import { hiderOf } from "../codec/hider.js";
import type { Config } from "../core/call.js";
import { type Core, configOf } from "../core/client.js";
import { badArgument } from "../core/errors.js";
import { NumberText } from "../core/number.js";
import { newKey } from "../core/request.js";
import { givenFor } from "../core/request-credentials.js";
import { cached, isFile } from "../core/value.js";
import { fingerprint } from "./paging.js";
import { scopesOf } from "./scope-guard.js";

/** The names of an API, a resource and a method. */
export type MethodKey = readonly [api: string, resource: string, method: string];

/** The key of one read. Each prefix of it finds a group of reads, whoever made them. */
export type ReadKey = readonly [...MethodKey, params: object, view: object];

const scopes = /* @__PURE__ */ new WeakMap<Core, string>();

/**
 * Returns a copy of a client whose reads are cached under a name, such as a user's id, in place of its URL and
 * credentials. Clients with the same name share entries: on a server and in a browser, or as a token is renewed.
 */
export function withScope<Client extends Core>(client: Client, scope: string): Client {
  if (typeof scope !== "string" || !scope) throw badArgument("a scope must be a name, such as the user's id");
  const copy = client.with({});
  scopes.set(copy, scope);
  return copy;
}

/** Returns the key of a read. Secrets names the parameters that must not appear in it. */
export function readKey(core: Core, method: MethodKey, params: object, secrets: string[], infinite?: true): ReadKey {
  const entries = Object.entries(keyParams(params));
  const [shown, hidden] = [false, true].map((want) => entries.filter(([name]) => secrets.includes(name) === want));
  const config = configOf(core);
  const scope = scopes.get(core);
  const client = scope ? { scope } : { url: config.baseUrl?.prefix, as: standIn(identityOf(config)) };
  const pins = scopesOf(config).flatMap(({ pinned = [] }) => [...pinned]); // they stand for parameters
  const hides = hiderOf(config)?.fields;
  const view = {
    hides,
    ...client,
    pins: pins.length > 0 ? Object.fromEntries(pins) : undefined,
    secrets: standIn(hidden?.sort() ?? []),
    infinite,
  };
  return [...method, Object.fromEntries(shown ?? []), keyParams(view)];
}

/** Returns parameters as JSON. An integer is the same as a number and as a bigint. */
export function keyParams(params: object): object {
  return JSON.parse(JSON.stringify(params, (_, value) => keyValue(value)));
}

function keyValue(value: unknown): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}n`;
  if (typeof value === "number" && !Number.isFinite(value)) return String(value);
  if (value instanceof NumberText) return value.text;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return isFile(value) || ArrayBuffer.isView(value) || value instanceof ArrayBuffer ? objectId(value) : value;
}

/** Returns all that may change whose data a server sends. Functions may add credentials, so they count too. */
function identityOf(config: Config): unknown[] {
  const { api, headers, settings = [], serverUrls, extras, transport, fetch, middleware = [], credentials } = config;
  const given = [{ token: true }, { kind: "basic" }, ...(api.schemes ?? [])].map((scheme) => givenFor(config, scheme));
  const secrets = given.flatMap((each, i) => (each ? [[i, each.source ? objectId(each.source) : each.value]] : []));
  const code = [transport, fetch, ...middleware].flatMap((each) => (each ? objectId(each) : []));
  const cookies = credentials === "omit" ? [credentials] : [];
  return [
    ...secrets,
    ...code,
    ...cookies,
    ...headers,
    ...settings,
    ...serverUrls,
    ...(extras?.shownIn(new Map()) ?? []),
  ];
}

const objectIds = /* @__PURE__ */ new WeakMap<object, string>();

function objectId(object: object): string {
  return cached(objectIds, object, newKey);
}

const standIns = /* @__PURE__ */ new Map<string, string>();

/** A server meets a new token with each user. Forgetting one only costs a read. */
const maxStandIns = 10_000;

/** Returns a random name for some values. Unlike a hash, it lets nobody who sees a key test a guess at a password. */
function standIn(values: unknown[]): string | undefined {
  if (values.length === 0) return undefined;
  if (standIns.size > maxStandIns) standIns.delete(standIns.keys().next().value ?? "");
  return cached(standIns, fingerprint(JSON.stringify(keyParams(values))), newKey);
}
