// Finds a call's secrets, chooses among an operation's credentials, and keeps them out of errors.

import type { Candidate, Config, Draft, Exchange, Given, Options, RareSecrets } from "./call.js";
import { badArgument, list } from "./errors.js";
import { needlesOf, replaceNeedles } from "./errors-redact.js";
import { type Credential, type Scheme, stepOf } from "./table.js";
import { byteString, controlFault, encode, hasControl } from "./text.js";
import { isObject } from "./value.js";

/** The origins that are not a scheme's name. */
export const theToken = "the token";
const theBasic = "basic authentication";
export const theHeader = "the header ";

/** Stands for a credential that has not been fetched, or must not be shown. No encoding changes it. */
const mask = "TANGRAM0REDACTED";

export function isBasic(scheme: Scheme): boolean {
  return scheme.kind === "basic";
}

/** Adds the secrets of one set of options to a config that is being made, and refuses one that would never be sent. */
export function addSecrets(c: Config, { token, basicAuth, auth = [] }: Options, secrets: [string, string][]): void {
  const { name, schemes = [] } = c.api;
  const refuse = (fault: string): never => {
    throw badArgument(`${name} ${fault}: ${list(schemes.map((scheme) => scheme.name ?? "")) || "none"}`);
  };
  const checkToken = (isGiven: unknown): void => {
    if (isGiven && schemes.length > 0 && !schemes.some((each) => each.token)) {
      refuse("takes no single token: give a secret for one of its schemes");
    }
  };
  const add = (scheme: string, secret: Partial<Given>): void => {
    if (scheme && !schemeNamed(c, scheme).name)
      refuse("has no such security scheme as a secret was given for; its schemes are");
    checkToken(!scheme && (secret.value || secret.source));
    give(c, scheme || theToken, secret);
  };
  checkToken(token ? token.trim() : ""); // every core records it
  for (const [scheme, value] of secrets) add(scheme, { value });
  for (const source of [auth].flat()) add(source.scheme, { source });
  if (basicAuth?.user.includes(":")) throw badArgument("the user name for basic authentication cannot hold a colon");
  if (basicAuth) give(c, theBasic, { value: `${basicAuth.user}:${basicAuth.password}` });
}

/** Records a secret, or a header that may be one, at the config's level. */
export function give(c: Config, origin: string, secret?: Partial<Given>): void {
  c.given = new Map(c.given).set(origin, { origin, level: c.level, ...secret });
}

export function schemeNamed({ api }: Config, name: string): Scheme {
  return api.schemes?.find((scheme) => scheme.name === name) ?? {};
}

/** Returns a scheme's secret: the one given most directly, and of those the most specific. */
export function givenFor({ api, given, env }: Config, scheme: Scheme): Given | undefined {
  let found: Given | undefined;
  for (const origin of [scheme.name, isBasic(scheme) && theBasic, scheme.token && theToken]) {
    const each = origin ? given.get(origin) : undefined;
    if ((each?.value || each?.source) && each.level > (found?.level ?? -1)) found = each;
  }
  if (found || !env) return found;
  // A secret that was read from a file often keeps its line end.
  const read = (name: string): string => env[name]?.replace(/[\r\n]+$/, "") ?? "";
  const stem = isBasic(scheme) && (scheme.env ?? api.basicEnv);
  const pair = stem && `${read(`${stem}_USERNAME`)}:${read(`${stem}_PASSWORD`)}`;
  if (pair && pair !== ":") return { origin: stem, level: 0, value: pair };
  const origin = [scheme.env, scheme.token && api.tokenEnv, scheme.otherEnv].find((name) => name && read(name));
  return origin ? { origin, level: 0, value: read(origin) } : undefined;
}

/** Returns the secret that a call sends for a scheme, or a stand-in for one that it has not fetched or may not show. */
export function secretOf(config: Config, scheme: Scheme, given = givenFor(config, scheme)): string {
  if (!given) return "";
  return (!config.masked && (given.source ? config.fetched?.get(given.source) : given.value)) || mask;
}

/** Takes a secret without a colon for a user name, as APIs with keys expect. */
export function encodeBasic(secret: string): string {
  return btoa(byteString(secret.includes(":") ? secret : `${secret}:`));
}

/** The place of a secret that the API has no scheme for. */
export const authorization = { scheme: "", in: "header", wire: "Authorization" };

export function wireOf(place: Credential): string {
  return place.in === "header" ? place.wire.toLowerCase() : place.wire;
}

/** Returns the credentials that a call sends, one for each place. The list may be shared, and must not be changed. */
export function chooseCredentials(x: Exchange): readonly Candidate[] {
  return (x.entry.steps.weighSchemes ?? takeOnlyScheme)(x);
}

/** Chooses as `weighSchemes` does, for an operation that comes without that step. */
function takeOnlyScheme(x: Exchange): Candidate[] {
  const { config, entry } = x;
  const [scheme = {}] = config.api.schemes ?? [];
  const header = config.given.get(`${theHeader}authorization`);
  let chosen = header && { ...header, place: authorization, scheme };
  for (const each of [scheme, { kind: "basic" }]) {
    const given = givenFor(config, each);
    const place = (each === scheme && entry.security?.[0]?.[0]) || authorization;
    const other = header && given && header.level >= given.level ? header : chosen;
    if (each === scheme) refuseEmptyAbove(x, Math.max(given?.level ?? -1, header?.level ?? -1));
    if (given && beats(x, given, other, place)) chosen = { ...given, place, scheme: each };
  }
  return chosen ? [chosen] : [];
}

/** Reports whether a secret takes a place from another. It refuses two that were given together. */
export function beats(x: Exchange, o: Given, other: Given | undefined, place: Credential): boolean {
  if (o.level && o.level === other?.level && o.origin !== other.origin && (o.source || o.value !== other.value)) {
    const fault = `${other.origin} and ${o.origin} were given together, and ${place.wire} holds only one`;
    throw badArgument(`not sent: ${fault}; leave one out`, x.entry.ref);
  }
  return !other || o.level > other.level;
}

/** Refuses a call if an empty secret was given more directly than the one at the level top, which would take its place. */
export function refuseEmptyAbove({ config, entry }: Exchange, top: number): void {
  for (const { value, level, origin } of config.given.values()) {
    if (value === "" && top >= 0 && level > Math.max(top, 1)) {
      throw badArgument(`not sent: ${origin} is empty, so it would be sent as another user`, entry.ref);
    }
  }
}

export function addCredentials(x: Exchange, r: Draft): void {
  r.leaks = Boolean(x.config.api.connector);
  for (const name of x.config.headers.keys()) {
    r.hasSecrets ||= isSecretHeader(name);
    r.leaks ||= name !== "authorization" && isCredentialHeader(x.config, name);
  }
  for (const o of chooseCredentials(x)) {
    r.hasSecrets = true;
    if (!o.value && !o.source) continue;
    const secret = secretOf(x.config, o.scheme, o);
    const prefix = o.place.prefix || (isBasic(o.scheme) ? "Basic " : "");
    const value = isBasic(o.scheme) ? encodeBasic(secret) : secret.trim();
    const hasPrefix = value.startsWith(prefix) || (o.scheme.kind === "key" && value.includes(" "));
    if (o.scheme.signer) stepOf(x.entry, "signing").add(x, r, o.scheme, secret.trim());
    else if (hasControl(value))
      throw badArgument(`the credential ${o.place.scheme || "token"} ${controlFault}`, x.entry.ref);
    else addCredential(x, r, o.place.in, wireOf(o.place), hasPrefix ? value : prefix + value);
  }
}

function addCredential(x: Exchange, r: Draft, place: string, wire: string, value: string): void {
  if (place === "header") {
    r.headers.set(wire, value);
    r.overriddenHeaders.push(wire);
    r.leaks ||= wire !== "authorization";
  } else if (place === "query" || place === "cookie") stepOf(x.entry, place).addSecret(r, wire, value, x);
  else stepOf(x.entry, "rareSecrets").add(x, r, place, wire, value);
}

/** Handles the credentials that go in the path, or in a field of the body. */
export const rareSecrets: RareSecrets = {
  add(x, r, place, wire, value) {
    if (place === "path") r.variables.set(wire, encode(value, ":"));
    if (place === "field" && x.entry.body && (r.value === undefined || isObject(r.value))) {
      r.value = new Map([...(r.value ?? [])].filter(([key]) => key !== wire)).set(wire, value);
    }
  },
  explainMissing({ entry }, variable) {
    const needed = entry.security?.flat().find((c) => c.in === "path" && c.wire === variable)?.scheme;
    if (needed !== undefined)
      throw badArgument(`its path needs the credential ${needed}; set it with the option secrets`, entry.ref);
  },
};

/** Guesses whether a header that the program set holds a credential. */
export function isSecretHeader(name: string): boolean {
  return !name.includes("idempotency") && /auth|cookie|key|token|secret|password|session|signature/.test(name);
}

/** Like isSecretHeader, but also knows the headers of the API's schemes. */
export function isCredentialHeader({ api }: Config, name: string): boolean {
  return isSecretHeader(name) || Boolean(api.schemes?.some((s) => !s.modifier && s.wire?.toLowerCase() === name));
}

/** A shorter secret is not looked for in a text, which it would only garble. */
const minSecret = 4;

/** Returns the secrets that options and variables give. */
export function secretsOf(config: Config): string[] {
  const secrets = [{ token: true }, { kind: "basic" }, ...(config.api.schemes ?? [])].flatMap((scheme) => {
    const secret = secretOf(config, scheme);
    return secret && isBasic(scheme) ? basicSecrets(secret) : secret.trim();
  });
  for (const [name, value] of config.headers) {
    if (isCredentialHeader(config, name)) secrets.push(value);
  }
  return secrets;
}

/** Returns what removes a call's credentials from a text, in every form in which they could come back. */
export function redactor(config: Config): (text: string) => string {
  const secrets = [...config.stages.secretsOf(config), ...(config.hidden ?? [])];
  const bare = secrets.map((secret) => secret.slice(secret.indexOf(" ") + 1)); // without a prefix such as "Bearer"
  const needles = new Set([...secrets, ...bare].flatMap((secret) => needlesOf(secret, minSecret)));
  return (text) => (needles.size > 0 ? replaceNeedles(text, needles) : text);
}

export function basicSecrets(secret: string): string[] {
  const [user = ""] = secret.split(":");
  const password = secret.slice(user.length + 1);
  const userIsKey = (password.length < minSecret || user.length >= 20) && !user.includes("@");
  return [encodeBasic(secret), password, userIsKey ? user : ""];
}
