// Choosing among an operation's credentials, and adding them to a request.

import { type Credential, feature, type Scheme } from "./binding.js";
import { encodeBasic, type Given, givenFor, isBasic, schemeNamed, secretOf, theHeader } from "./credentials.js";
import { badArgument } from "./errors.js";
import { controlFault, encode, hasControl } from "./escape.js";
import type { Exchange } from "./exchange.js";
import type { Config } from "./options.js";
import type { Draft } from "./render.js";
import { isObject } from "./value.js";

/** A secret that a request could send, with its place. One without a value or a source is a header that the program has set. */
export interface Offer extends Given {
  place: Credential;
  scheme: Scheme;
}

/** The place of a secret that the API has no scheme for. */
const authorization = { scheme: "", in: "header", wire: "Authorization" };

function wireOf(place: Credential): string {
  return place.in === "header" ? place.wire.toLowerCase() : place.wire;
}

function headerAt(config: Config, place: Credential): Given | undefined {
  return place.in === "header" ? config.given.get(theHeader + wireOf(place)) : undefined;
}

/** Returns what the caller has for a place, if anything. */
function offer(config: Config, place: Credential, scheme = schemeNamed(config, place.scheme)): Offer[] {
  const [given, header] = [givenFor(config, scheme), headerAt(config, place)];
  const best = header && header.level > (given?.level ?? 0) ? header : given;
  return best ? [{ ...best, place, scheme }] : [];
}

/** Returns the level of the most direct offer that says who the caller is, or -1. */
function topLevel(offers: Offer[]): number {
  return Math.max(-1, ...offers.map((o) => (o.scheme.modifier ? -1 : o.level)));
}

function inURL(o: Offer): boolean {
  return o.place.in === "query";
}

/** Orders alternatives: the most direct, then a complete one, then the one with most secrets, then with fewest in the URL. */
function rank(offers: Offer[], wanted: number): number {
  const secrets = new Set(offers.map((o) => o.origin)).size;
  const order = [topLevel(offers) + 1, Number(offers.length === wanted), secrets, -offers.filter(inURL).length];
  return order.reduce((sum, each) => sum * 1000 + each);
}

/**
 * Returns what is sent even where the operation does not list it, since documents often leave
 * that out: what options gave, and the environment's modifiers beside another credential.
 */
function usualOffers({ config, entry: { security, server } }: Exchange): Offer[] {
  const schemes = server?.host ? [] : (config.api.schemes ?? []); // another host gets only what it asks for
  return schemes.flatMap((scheme) => {
    const given = scheme.in && !security?.flat().some((c) => c.scheme === scheme.name) && givenFor(config, scheme);
    // A function may get its token by calling this very operation.
    if (!given || !(security ? given.level || scheme.modifier : given.level && (!given.source || given.source.forget)))
      return [];
    return { ...given, scheme, place: { ...scheme, scheme: scheme.name } as Credential };
  });
}

/** Returns every credential of the most direct level that the operation takes, what it needs beside them, and the modifiers. */
export function chooseCredentials(x: Exchange): Offer[] {
  const { config, entry } = x;
  const { schemes = [] } = config.api;
  let best = schemes.length > 0 ? [] : offer(config, { ...authorization, prefix: "Bearer " }, { token: true });
  const listed = [...best];
  let bestRank = 0;
  for (const alternative of entry.security ?? []) {
    const offers = alternative.flatMap((place) => offer(config, place));
    listed.push(...offers);
    if (rank(offers, alternative.length) > bestRank) [best, bestRank] = [offers, rank(offers, alternative.length)];
  }
  const usual = usualOffers(x);
  const [top, given] = [topLevel(listed), topLevel(usual)];
  if (top >= 0 && given > top) {
    const origin = usual.find((o) => o.level === given && !o.scheme.modifier)?.origin;
    const fault = `it does not take ${origin}, and a credential that was given less directly may be another user's`;
    throw badArgument(`not sent: ${fault}; give one that it takes together with it`, entry.ref);
  }
  const basic = schemes.some(isBasic) ? [] : offer(config, authorization, { kind: "basic" });
  const takesEnv = Math.max(top, given) <= 0 && !entry.server?.host;
  const rest = listed.filter((o) => o.scheme.modifier || o.level === top);
  const unasked = usual.filter((o) => o.scheme.modifier || (top < 0 && o.level === given));
  return gather(x, [best, [...rest, ...basic.filter((o) => o.value && (o.level || takesEnv))], unasked]);
}

/**
 * Keeps one offer for each place. Only those of the first group may send a secret twice, and never
 * in the query. The operation has not asked for those of the last, so they cannot clash.
 */
function gather({ config, entry }: Exchange, groups: [Offer[], Offer[], Offer[]]): Offer[] {
  const chosen = new Map<string, Offer>();
  for (const [group, offers] of groups.entries()) {
    for (const o of offers.sort((a, b) => Number(inURL(a)) - Number(inURL(b)))) {
      if ((group > 0 || inURL(o)) && [...chosen.values()].some(({ origin }) => origin === o.origin)) continue;
      const key = `${o.place.in} ${wireOf(o.place)}`;
      const header = headerAt(config, o.place);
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
        throw badArgument(`not sent: ${fault}; leave one out`, entry.ref);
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
    if (hasControl(value))
      throw badArgument(`the credential ${o.place.scheme || "token"} ${controlFault}`, x.entry.ref);
    const hasPrefix = value.startsWith(prefix) || (o.scheme.kind === "key" && value.includes(" "));
    addCredential(x, r, o.place.in, wireOf(o.place), hasPrefix ? value : prefix + value);
  }
}

function addCredential(x: Exchange, r: Draft, place: string, wire: string, value: string): void {
  if (place === "header") {
    r.headers.set(wire, value);
    r.beatenHeaders = [...(r.beatenHeaders ?? []), wire];
  }
  if (place === "query" || place === "cookie") feature(x.entry, place).addSecret(r, wire, value);
  if (place === "path") r.variables.set(wire, encode(value, ":"));
  if (place === "field" && x.entry.body && (r.value === undefined || isObject(r.value))) {
    r.value = new Map([...(r.value ?? [])].filter(([key]) => key !== wire)).set(wire, value);
  }
}
