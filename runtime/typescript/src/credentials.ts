// The secrets that options and the environment give, and which of them fills a scheme.

import type { Scheme } from "./binding.js";
import { badArgument, list } from "./errors.js";
import { byteString } from "./escape.js";
import type { Config, Options } from "./options.js";
import type { CredentialSource } from "./sources.js";

/** A credential's value, or the source that gives it. */
export interface Given {
  /** The option or the variable that gave it. */
  origin: string;
  /** 0 for the environment, 1 for a client, and one more for each derived client and for a call. */
  level: number;
  value?: string;
  source?: CredentialSource;
}

/** The origins that are not a scheme's name. */
export const theToken = "the token";
export const theBasic = "basic authentication";
export const theHeader = "the header ";

/** Stands for a credential that has not been fetched, or must not be shown. No encoding changes it. */
export const mask = "TANGRAM0REDACTED";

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
  if (token || (token === "" && !c.given.get(theToken)?.source)) add("", { value: token.trim() });
  for (const [scheme, value] of secrets) add(scheme, { value });
  for (const source of [auth].flat()) add(source.scheme, { source });
  if (basicAuth?.user.includes(":")) throw badArgument("the user name for basic authentication cannot hold a colon");
  if (basicAuth) give(c, theBasic, { value: `${basicAuth.user}:${basicAuth.password}` });
}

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
