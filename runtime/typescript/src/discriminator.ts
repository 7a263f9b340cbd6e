import { list } from "./errors.js";
import type { Keywords, Schema } from "./schema.js";
import type { Validator } from "./validate.js";
import { isObject, own, type Value } from "./value.js";

/** What a union needs whose alternatives a property tells apart. */
export const discriminator = { tagged, explain };

/** Returns the alternative that the discriminator picks for value, if it picks one. */
function tagged({ discriminator }: Keywords, alternatives: Schema[], value: Value): Schema {
  const tag = discriminator && isObject(value) && value.get(discriminator.property);
  return typeof tag === "string" ? alternatives[own(discriminator?.mapping, tag) ?? -1] : undefined;
}

/** Says what the property must be, if the union has one. */
function explain({ discriminator }: Keywords): string | undefined {
  if (!discriminator) return undefined;
  const tags = Object.keys(discriminator.mapping).map((tag) => JSON.stringify(tag));
  return `its ${discriminator.property} must be one of ${list(tags)}`;
}

/** Fills in the tag of the only alternative that a value without one can be, if that tag is its default. */
export function withDefaultTag(
  v: Validator,
  { discriminator }: Keywords,
  alternatives: Schema[],
  value: Value,
  prune: (s: Schema, value: Value) => Value,
): Value | undefined {
  if (!discriminator?.defaults || !isObject(value) || value.has(discriminator.property)) return undefined;
  const { property, mapping, defaults } = discriminator;
  const matches = Object.entries(mapping)
    .map(([tag, index]) => ({ tag, index, filled: prune(alternatives[index], new Map([[property, tag], ...value])) }))
    .filter(({ index, filled }) => v.passes(alternatives[index], filled));
  if (new Set(matches.map(({ index }) => index)).size > 1) return undefined;
  return matches.find(({ tag }) => defaults.includes(tag))?.filled;
}
