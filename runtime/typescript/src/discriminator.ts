import { list } from "./errors.js";
import type { Keywords, Schema } from "./schema.js";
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
