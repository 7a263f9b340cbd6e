// Finds the credentials that go with an operation although it does not list their schemes.

import type { Candidate, Exchange } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { givenFor } from "../core/request-credentials.js";
import type { Credential } from "../core/table.js";
import { topLevel } from "./schemes.js";

/**
 * Returns what is sent even where the operation does not list it, since documents often leave
 * that out: what options gave, and the environment's modifiers beside another credential.
 * Top is the level of the most direct credential that the operation does list.
 */
export function unlistedCandidates({ config, entry: { security, server, ref } }: Exchange, top: number): Candidate[] {
  const schemes = server?.host ? [] : (config.api.schemes ?? []); // another host gets only what it asks for
  const usual = schemes.flatMap((scheme): Candidate | [] => {
    const given = scheme.in && !security?.flat().some((c) => c.scheme === scheme.name) && givenFor(config, scheme);
    // A function may get its token by calling this very operation.
    if (!given || !(security ? given.level || scheme.modifier : given.level && (!given.source || given.source.forget)))
      return [];
    return { ...given, scheme, place: { ...scheme, scheme: scheme.name } as Credential };
  });
  const given = topLevel(usual);
  if (top >= 0 && given > top) {
    const origin = usual.find((o) => o.level === given && !o.scheme.modifier)?.origin;
    const fault = `it does not take ${origin}, and a credential that was given less directly may be another user's`;
    throw badArgument(`not sent: ${fault}; give one that it takes together with it`, ref);
  }
  return usual.filter((o) => o.scheme.modifier || (top < 0 && o.level === given));
}
