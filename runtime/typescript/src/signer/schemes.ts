// Chooses among the credentials of an operation, whatever schemes its API has.

import type { Candidate, Config, Entry, Exchange, Given } from "../core/call.js";
import {
  authorization,
  beats,
  givenFor,
  isBasic,
  refuseEmptyAbove,
  schemeNamed,
  theHeader,
  wireOf,
} from "../core/request-credentials.js";
import { type Credential, stepOf } from "../core/table.js";
import { cached } from "../core/value.js";

/** A config's `given` is replaced whenever a secret or a header is, so it stands for all that a choice depends on. */
const choices = /* @__PURE__ */ new WeakMap<Config["given"], WeakMap<Entry, Candidate[]>>();

/** Returns every credential of the most direct level that the operation takes, what it needs beside them, and the modifiers. */
export function weighSchemes(x: Exchange): readonly Candidate[] {
  if (x.config.env) return weighAfresh(x); // variables may change between calls
  const known = cached(choices, x.config.given, () => new WeakMap());
  return cached(known, x.entry, () => weighAfresh(x));
}

function weighAfresh(x: Exchange): Candidate[] {
  const { config, entry } = x;
  const { schemes = [] } = config.api;
  const { security = [] } = entry;
  const found = security.map((alternative) => alternative.flatMap((place) => candidatesFor(x, place)));
  const token = schemes.length > 0 ? [] : candidatesFor(x, { ...authorization, prefix: "Bearer " }, { token: true });
  const best = found.length > 1 ? stepOf(entry, "bestAlternative")(found, security) : (found[0] ?? token);
  const listed = token.concat(...found);
  const top = topLevel(listed);
  refuseEmptyAbove(x, top);
  const unasked = entry.steps.unlistedCandidates?.(x, top) ?? [];
  const basic = schemes.some(isBasic) ? [] : candidatesFor(x, authorization, { kind: "basic" });
  const takesEnv = Math.max(top, topLevel(unasked)) <= 0 && !entry.server?.host;
  const rest = listed.filter((o) => o.scheme.modifier || o.level === top);
  return onePerPlace(x, [best, [...rest, ...basic.filter((o) => o.value && (o.level || takesEnv))], unasked]);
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
export function topLevel(found: readonly Candidate[]): number {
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
      if (group < 2 ? beats(x, o, other, o.place) : o.level > (other?.level ?? -1)) chosen.set(key, o);
    }
  }
  return [...chosen.values()];
}
