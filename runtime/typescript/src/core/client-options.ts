// Checks the options that every core takes, and merges them into a config.

import { type Config, defaultLimits, type Options, type Policy, type Stages } from "./call.js";
import { badArgument } from "./errors.js";
import { give, theToken } from "./request-credentials.js";
import { type API, type Endpoint, parseEndpoint } from "./table.js";

/** A misspelt option, such as baseURL, would otherwise send a call to the real host. */
export const leanNames = "baseUrl token credentials policy timeout signal fetch";

/** Returns a config that has had no options. */
export function firstConfig(api: API, stages: Stages): Config {
  const [serverUrls, given, headers, jars] = [new Map(), new Map(), new Map(), new Map()];
  return { api, stages, level: 0, serverUrls, given, headers, jars, limits: defaultLimits };
}

export function withOptions(base: Config, options: Options | undefined): Config {
  if (!options) return base;
  const { baseUrl, token, credentials, policy, timeout, signal, fetch } = options;
  const c: Config = { ...base, level: base.level + 1 };
  checkNames(c, c.stages.apply ? "an option" : "an option of a lean core", options, c.stages.names);
  if (baseUrl !== undefined) c.baseUrl = endpoint("the base URL", baseUrl);
  if (token && typeof token !== "string") throw badArgument("the token must be a string");
  if (token || token === "") give(c, theToken, { value: token.trim() });
  if (credentials) c.credentials = credentials;
  if (policy) c.policy = checkedPolicy(c, policy);
  setLimit(c, "timeout", timeout ?? c.limits.timeout);
  if (signal) c.signal = c.signal ? AbortSignal.any([c.signal, signal]) : signal;
  if (fetch) c.fetch = fetch;
  c.stages.apply?.(c, options);
  return c;
}

export function checkNames(c: Config, what: string, record: object, names: string): void {
  for (const name of Object.keys(record)) {
    if (!` ${names} `.includes(` ${name} `))
      throw badArgument(
        `"${name}" is not ${what}${c.table?.didYouMean(name, names.split(" ")) || ` (there are: ${names})`}`,
      );
  }
}

export function endpoint(what: string, url: string | URL): Endpoint {
  const parsed = parseEndpoint(String(url));
  if (typeof parsed === "string") throw badArgument(`${what} ${parsed}`);
  return parsed;
}

export function setLimit(c: Config, name: string, limit: number): void {
  if (!(limit >= 0)) throw badArgument(`the limit ${name} must be a number that is not negative`);
  c.limits = { ...c.limits, [name]: limit };
}

function checkedPolicy(c: Config, policy: Policy): Policy {
  checkNames(c, "part of a policy", policy, c.stages.policyNames);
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
