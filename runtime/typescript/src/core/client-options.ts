// Checks options and merges them into a config.

import type { CallTable, Config, Limits, Listed, Options, Policy, PolicyPart, Texts } from "./call.js";
import { defaultLimits } from "./call.js";
import { badArgument } from "./errors.js";
import { addSecrets, give, theHeader } from "./request-credentials.js";
import { type API, type Endpoint, parseEndpoint } from "./table.js";
import { controlFault, hasControl } from "./text.js";

/** A misspelt option, such as baseURL, would otherwise send a call to the real host. */
const optionNames =
  "baseUrl serverUrls token basicAuth secrets env credentials policy timeout signal limits headers accept waitTimeout " +
  "pollInterval idempotencyKey transport fetch allowRedirect onResponse audit errorBodies checkResponses auth settings " +
  "retries backoff approval middleware trace dryRun checks agentView validate extraQuery extraBody contentType wayOut reader";

export function newConfig(api: API, table: CallTable | undefined, options: Options | undefined): Config {
  const maps = { serverUrls: new Map(), given: new Map(), headers: new Map(), jars: new Map() };
  return withOptions({ api, table, level: 0, ...maps, limits: defaultLimits }, options);
}

export function withOptions(base: Config, options: Options | undefined): Config {
  if (!options) return base;
  const { baseUrl, serverUrls, secrets, settings, headers, limits, policy, ...plain } = options;
  const { timeout, accept, idempotencyKey, signal, retries = 0, backoff } = plain;
  checkNames(base, "an option", options, optionNames);
  const c: Config = { ...base, level: base.level + 1 };
  for (const [name, value] of entriesGiven<unknown>(plain)) {
    const addsUp = /^(onResponse|audit|trace|auth|middleware|checks)$/.test(name);
    Object.assign(c, { [name]: addsUp ? [c[name as Listed] ?? [], value].flat() : value });
  }
  if (!(retries >= 0) || (backoff && !(backoff.first > 0 && backoff.longest >= backoff.first))) {
    throw badArgument("retries must not be negative, and a backoff needs 0 < first <= longest");
  }
  if (baseUrl !== undefined) c.baseUrl = endpoint("the base URL", baseUrl);
  if (serverUrls) c.serverUrls = withServerUrls(c, serverUrls);
  if (headers || accept || idempotencyKey) {
    c.headers = withHeaders(c, [
      ...entriesGiven(headers),
      ...entriesGiven({ accept, "idempotency-key": idempotencyKey }),
    ]);
  }
  if (limits || timeout !== undefined) c.limits = withLimits(c, limits, timeout);
  if (policy) c.policy = checkedPolicy(c, policy);
  if (signal && base.signal) c.signal = AbortSignal.any([base.signal, signal]);
  if (settings) c.settings = new Map([...(c.settings ?? []), ...entriesGiven(settings)]);
  if (plain.extraQuery || plain.extraBody || plain.contentType) {
    const addExtras = c.wayOut ?? c.table?.wayOut;
    if (!addExtras) throw badArgument("extras need createClient, or a core with the option wayOut");
    addExtras(c, options);
  }
  c.table?.checkOptions(c, options);
  if (c.checkResponses && !c.table)
    throw badArgument("checkResponses needs createClient, or a core with the option table");
  addSecrets(c, options, entriesGiven(secrets));
  c.transport?.checkOptions?.(c);
  return c;
}

/** Returns the members that have a value. It reads a Headers or a Map too, where Object.entries would find nothing. */
function entriesGiven<T>(record: Readonly<Record<string, T | undefined>> = {}): [string, T][] {
  const members =
    Symbol.iterator in record ? [...(record as unknown as Iterable<[string, T]>)] : Object.entries(record);
  return members.filter((member): member is [string, T] => member[1] !== undefined && member[1] !== null);
}

function checkNames(c: Config, what: string, record: object, names: string): void {
  for (const name of Object.keys(record)) {
    if (!` ${names} `.includes(` ${name} `))
      throw badArgument(
        `"${name}" is not ${what}${c.table?.didYouMean(name, names.split(" ")) || ` (there are: ${names})`}`,
      );
  }
}

function endpoint(what: string, url: string | URL): Endpoint {
  const parsed = parseEndpoint(String(url));
  if (typeof parsed === "string") throw badArgument(`${what} ${parsed}`);
  return parsed;
}

function withServerUrls(c: Config, urls: Texts): Map<string, Endpoint> {
  const merged = new Map(c.serverUrls);
  for (const [host, url] of entriesGiven(urls)) {
    merged.set(host.toLowerCase(), endpoint(`the URL for ${host}`, url));
  }
  return merged;
}

function withHeaders(c: Config, headers: [string, string][]): Map<string, string> {
  const framing =
    /^(host|(proxy-)?connection|content-length|keep-alive|proxy-authorization|te|trailer|transfer-encoding|upgrade)$/i;
  const merged = new Map(c.headers);
  for (const [name, value] of headers) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw badArgument("a header name may hold only letters, digits and !#$%&'*+-.^_`|~");
    if (framing.test(name)) throw badArgument(`the header ${name} belongs to the connection and cannot be set`);
    if (hasControl(value)) throw badArgument(`the value of the header ${name} ${controlFault}`);
    merged.set(name.toLowerCase(), String(value));
    give(c, theHeader + name.toLowerCase()); // it may be a credential
  }
  return merged;
}

function withLimits(c: Config, limits: Partial<Limits> = {}, timeout?: number): Limits {
  checkNames(c, "a limit", limits, Object.keys(defaultLimits).join(" "));
  const changed = [...entriesGiven(limits).filter(([, limit]) => limit !== 0), ...entriesGiven({ timeout })];
  for (const [name, limit] of changed) {
    if (!(limit >= 0)) throw badArgument(`the limit ${name} must be a number that is not negative`);
  }
  return { ...c.limits, ...Object.fromEntries(changed) };
}

function checkedPolicy(c: Config, policy: Policy): Policy {
  checkNames(c, "part of a policy", policy, "allow confirmed deny confirm pin unpinned rules hide");
  const { pin, unpinned, rules, hide } = policy;
  for (const part of [(pin ?? unpinned) && (c.pins ?? c.table?.pins ?? {}), rules, hide] as PolicyPart<"">[]) {
    if (part && !part.addPolicy) {
      throw badArgument("pin needs createClient, or a core with the option table; rules and hide need their functions");
    }
    part?.addPolicy(c, policy);
  }
  const copy = (patterns: readonly string[] = []): string[] => {
    if (!Array.isArray(patterns) || patterns.some((pattern) => typeof pattern !== "string")) {
      throw badArgument("a policy's allow, confirmed and deny must be arrays of actions");
    }
    return [...patterns];
  };
  return {
    allow: copy(policy.allow),
    confirmed: copy(policy.confirmed),
    deny: copy(policy.deny),
    confirm: policy.confirm,
  };
}
