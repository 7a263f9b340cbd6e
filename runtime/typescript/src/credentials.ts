import { type Credential, type Entry, feature, type Scheme } from "./binding.js";
import { badArgument, list } from "./errors.js";
import { byteString, controlFault, encode, hasControl } from "./escape.js";
import type { Exchange } from "./exchange.js";
import type { Config } from "./options.js";
import type { Draft } from "./render.js";
import { isObject } from "./value.js";

export function isBasic(scheme: Scheme): boolean {
  return scheme.kind === "basic";
}

/** Refuses a secret that would never be sent. */
export function checkSecrets({ api: { name, schemes = [] }, secrets, token, basicAuth, auth = [] }: Config): void {
  const names = (): string => list(schemes.map((scheme) => scheme.name ?? "")) || "none";
  for (const key of [...secrets.keys(), ...auth.map((source) => source.scheme)]) {
    if (key && !schemes.some((scheme) => scheme.name === key)) {
      throw badArgument(`${name} has no such security scheme as a secret was given for; its schemes are: ${names()}`);
    }
  }
  if (
    (token || auth.some((source) => !source.scheme)) &&
    schemes.length > 0 &&
    !schemes.some((scheme) => scheme.token)
  ) {
    throw badArgument(`${name} takes no single token: give a secret for one of its schemes: ${names()}`);
  }
  if (basicAuth?.user.includes(":")) throw badArgument("the user name for basic authentication cannot hold a colon");
}

/** Returns a scheme's secret. Options beat the environment, and in each the more specific wins. */
export function secretOf({ api, secrets, basicAuth, token, env }: Config, scheme: Scheme): string {
  const basic = isBasic(scheme);
  const given =
    secrets.get(scheme.name ?? "") ||
    (basic && basicAuth && `${basicAuth.user}:${basicAuth.password}`) ||
    (scheme.token && token);
  if (given || !env) return given || "";
  // A secret that was read from a file often keeps its line end.
  const read = (name = ""): string => env[name]?.replace(/[\r\n]+$/, "") ?? "";
  const pair = basic ? `${read(`${scheme.env}_USERNAME`)}:${read(`${scheme.env}_PASSWORD`)}` : ":";
  if (pair !== ":") return pair;
  return read(scheme.env) || (scheme.token && read(api.tokenEnv)) || read(scheme.otherEnv);
}

/** Takes a secret without a colon for a user name, as APIs with keys expect. */
export function encodeBasic(secret: string): string {
  return btoa(byteString(secret.includes(":") ? secret : `${secret}:`));
}

export function addCredentials(x: Exchange, r: Draft): void {
  const { config } = x;
  const schemes = config.api.schemes ?? [];
  const undeclared = undeclaredAuthorization(config, schemes);
  if (undeclared) r.headers.set("authorization", admit(x, r, "token", undeclared));
  if (x.entry.security) feature(x.entry, "addSecurity")(x, r);
}

export function schemeNamed({ api }: Config, name: string): Scheme {
  return api.schemes?.find((scheme) => scheme.name === name) ?? {};
}

/** Returns the first of a binding's alternatives that is complete, else the first that has any value. */
export function chooseCredentials(config: Config, { security = [] }: Entry): Credential[] {
  const isSet = (c: Credential): boolean => secretOf(config, schemeNamed(config, c.scheme)) !== "";
  const started = security.filter((alternative) => alternative.some(isSet));
  return started.find((alternative) => alternative.every(isSet)) ?? started[0] ?? [];
}

export function addSecurity(x: Exchange, r: Draft): void {
  const { config } = x;
  const placed = new Set<string>();
  for (const c of chooseCredentials(config, x.entry)) {
    const wire = c.in === "header" ? c.wire.toLowerCase() : c.wire;
    const place = `${c.in} ${wire}`;
    const scheme = schemeNamed(config, c.scheme);
    const secret = secretOf(config, scheme);
    if (!secret || placed.has(place)) continue;
    placed.add(place);
    const prefix = c.prefix || (isBasic(scheme) ? "Basic " : "");
    const value = isBasic(scheme) ? encodeBasic(secret) : secret.trim();
    addCredential(x, r, { ...c, wire }, value.startsWith(prefix) ? value : prefix + value);
  }
}

/** Returns the header for a secret that the API has no scheme for. */
function undeclaredAuthorization(config: Config, schemes: Scheme[]): string {
  if (config.basicAuth && !schemes.some(isBasic)) return `Basic ${encodeBasic(secretOf(config, { kind: "basic" }))}`;
  const token = schemes.length === 0 ? secretOf(config, { token: true }) : "";
  return token && `Bearer ${token}`;
}

/** Returns a credential that may be sent, and notes that the request has one. */
function admit(x: Exchange, r: Draft, scheme: string, value: string): string {
  if (hasControl(value)) throw badArgument(`the credential ${scheme} ${controlFault}`, x.entry.ref);
  r.hasSecrets = true;
  return value;
}

function addCredential(x: Exchange, r: Draft, { scheme, in: place, wire }: Credential, secret: string): void {
  const value = admit(x, r, scheme, secret);
  if (place === "header") r.headers.set(wire, value);
  if (place === "query" || place === "cookie") feature(x.entry, place).addSecret(r, wire, value);
  if (place === "path") r.variables.set(wire, encode(value, ":"));
  if (place === "field" && x.entry.body && (r.value === undefined || isObject(r.value))) {
    r.value = new Map([...(r.value ?? [])].filter(([key]) => key !== wire)).set(wire, value);
  }
}
