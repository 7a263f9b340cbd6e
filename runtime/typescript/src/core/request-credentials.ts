// Finds a call's secrets, chooses among an operation's credentials, and keeps them out of errors.

import type { Candidate, Config, Draft, Exchange, Given, Options, RareSecrets } from "./call.js";
import { badArgument, list } from "./errors.js";
import { needlesOf, replaceNeedles } from "./errors-redact.js";
import { type Credential, type Scheme, stepOf } from "./table.js";
import { byteString, controlFault, encode, hasControl } from "./text.js";
import { isObject } from "./value.js";

/** The origins that are not a scheme's name. */
const theToken = "the token";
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
  const add = (scheme: string, secret: Partial<Given>): void => {
    if (scheme && !schemeNamed(c, scheme).name)
      refuse("has no such security scheme as a secret was given for; its schemes are");
    if (!scheme && (secret.value || secret.source) && schemes.length > 0 && !schemes.some((each) => each.token)) {
      refuse("takes no single token: give a secret for one of its schemes");
    }
    give(c, scheme || theToken, secret);
  };
  if (token || (token === "" && (c.level > 1 || !c.given.get(theToken)?.source))) add("", { value: token.trim() });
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
const authorization = { scheme: "", in: "header", wire: "Authorization" };

function wireOf(place: Credential): string {
  return place.in === "header" ? place.wire.toLowerCase() : place.wire;
}

function headerAt({ config, entry }: Exchange, place: Credential): Given | undefined {
  return place.in === "header"
    ? config.given.get(theHeader + wireOf(place))
    : entry.steps.cookie?.headerAt(config, place);
}

/** Returns what the caller has for a place, if anything. */
function candidatesFor(x: Exchange, place: Credential, scheme = schemeNamed(x.config, place.scheme)): Candidate[] {
  const [given, header] = [givenFor(x.config, scheme), headerAt(x, place)];
  const best = header && header.level > (given?.level ?? 0) ? header : given;
  return best ? [{ ...best, place, scheme }] : [];
}

/** Returns the level of the most direct candidate that says who the caller is, or -1. */
export function topLevel(found: Candidate[]): number {
  return Math.max(-1, ...found.map((o) => (o.scheme.modifier ? -1 : o.level)));
}

function inURL(o: Candidate): boolean {
  return o.place.in === "query";
}

/** Chooses the most direct alternative, then a complete one, then the one with most secrets, then with fewest in the URL. */
export function bestAlternative(alternatives: Candidate[][], security: Credential[][]): Candidate[] {
  const ranks = alternatives.map((found, i) => {
    const secrets = new Set(found.map((o) => o.origin)).size;
    const isComplete = found.length === security[i]?.length;
    const order = [topLevel(found) + 1, Number(isComplete), secrets, -found.filter(inURL).length];
    return order.reduce((sum, each) => sum * 1000 + each);
  });
  return alternatives[ranks.indexOf(Math.max(...ranks))] ?? [];
}

/** Returns every credential of the most direct level that the operation takes, what it needs beside them, and the modifiers. */
export function chooseCredentials(x: Exchange): Candidate[] {
  const { config, entry } = x;
  const { schemes = [] } = config.api;
  const { security = [] } = entry;
  const found = security.map((alternative) => alternative.flatMap((place) => candidatesFor(x, place)));
  const token = schemes.length > 0 ? [] : candidatesFor(x, { ...authorization, prefix: "Bearer " }, { token: true });
  const best = found.length > 1 ? stepOf(entry, "bestAlternative")(found, security) : (found[0] ?? token);
  const listed = token.concat(...found);
  const top = topLevel(listed);
  const isEmptyAbove = (o: Given): boolean => o.value === "" && o.level > Math.max(top, 1);
  const empty = top >= 0 && config.level > 1 && [...config.given.values()].find(isEmptyAbove);
  if (empty) throw badArgument(`not sent: ${empty.origin} is empty, so it would be sent as another user`, entry.ref);
  const unasked = entry.steps.unlistedCandidates?.(x, top) ?? [];
  const basic = schemes.some(isBasic) ? [] : candidatesFor(x, authorization, { kind: "basic" });
  const takesEnv = Math.max(top, topLevel(unasked)) <= 0 && !entry.server?.host;
  const rest = listed.filter((o) => o.scheme.modifier || o.level === top);
  return onePerPlace(x, [best, [...rest, ...basic.filter((o) => o.value && (o.level || takesEnv))], unasked]);
}

/**
 * Keeps one candidate for each place. Only those of the first group may send a secret twice, and never
 * in the query. The operation has not asked for those of the last, so they cannot clash.
 */
function onePerPlace(x: Exchange, groups: [Candidate[], Candidate[], Candidate[]]): Candidate[] {
  const chosen = new Map<string, Candidate>();
  for (const [group, found] of groups.entries()) {
    for (const o of found.sort((a, b) => Number(inURL(a)) - Number(inURL(b)))) {
      if ((group > 0 || inURL(o)) && [...chosen.values()].some(({ origin }) => origin === o.origin)) continue;
      const key = `${o.place.in} ${wireOf(o.place)}`;
      const header = headerAt(x, o.place);
      const other = header && header.origin !== o.origin && header.level >= o.level ? header : chosen.get(key);
      if (!other || o.level > other.level) chosen.set(key, o);
      else if (
        group < 2 &&
        o.level &&
        o.level === other.level &&
        o.origin !== other.origin &&
        (o.source || o.value !== other.value)
      ) {
        const fault = `${other.origin} and ${o.origin} were given together, and ${o.place.wire} holds only one`;
        throw badArgument(`not sent: ${fault}; leave one out`, x.entry.ref);
      }
    }
  }
  return [...chosen.values()];
}

export function addCredentials(x: Exchange, r: Draft): void {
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

/** Returns what removes a call's credentials from a text, in every form in which they could come back. */
export function redactor(config: Config): (text: string) => string {
  const secrets = [{ token: true }, { kind: "basic" }, ...(config.api.schemes ?? [])].flatMap((scheme) => {
    const secret = secretOf(config, scheme);
    return secret && isBasic(scheme) ? basicSecrets(secret) : secret.trim();
  });
  secrets.push(...(config.hidden ?? []));
  for (const [name, value] of config.headers) {
    if (isCredentialHeader(config, name)) secrets.push(value);
  }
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
