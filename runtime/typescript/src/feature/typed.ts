// Makes a typed result agree with its type, where JSON alone does not. Generated code composes the refiners.
// A decimal is a number. The digits that it cannot hold stay on its object or array, from where they are sent back.

import { isJSONNumber } from "../codec/lookup.js";
import type { Policy, Refine } from "../core/call.js";
import type { CoreOptions } from "../core/client.js";
import { badArgument } from "../core/errors.js";
import { isRecord, parseExactly, parseJSON } from "../core/json.js";
import { exactNumber, NumberText, numberText } from "../core/number.js";
import type { Effect } from "../core/table.js";
import { digitsKey, isContainer, keptDigits, own, type Value } from "../core/value.js";
import type { LeanCoreOptions } from "./lean.js";

/** Reads an integer that was sent in quotes, as protobuf's JSON sends those of 64 bits. */
export const quotedInteger: Refine = (value) =>
  typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value) ? parseJSON(value) : value;

/** Refines the items of an array, or the members of a map. */
export function refineEach(refine: Refine, except: string[] = []): Refine {
  return (value) => {
    if (Array.isArray(value)) return value.map((item) => refine(item));
    for (const key of isRecord(value) ? Object.keys(value) : []) {
      if (!except.includes(key)) refineMember(value as Record<string, unknown>, key, refine);
    }
    return value;
  };
}

/** Refines the named properties of an object, and then the whole with rest. */
export function refineFields(fields: [name: string, refine: Refine][], rest?: Refine): Refine {
  return (value) => {
    if (!isRecord(value)) return value;
    for (const [name, refine] of fields) refineMember(value, name, refine);
    return rest ? rest(value) : value;
  };
}

function refineMember(record: Record<string, unknown>, key: string, refine: Refine): void {
  const member = record[key];
  if (typeof member !== "number" && member && Object.hasOwn(record, key)) record[key] = refine(member);
}

/** A choice of a union: its JSON type, and for an object the tags that pick it and the properties that it must have. */
interface Variant {
  type: "string" | "array" | "object" | "any";
  tags?: string[];
  required?: string[];
  refine?: Refine;
}

/** Refines a value as the one variant that it can be. Where it can be several, a string may be just that. */
export function refineUnion(tag: string, variants: Variant[]): Refine {
  return (value) => {
    const record = isRecord(value) ? value : undefined;
    const type = Array.isArray(value) ? "array" : record ? "object" : typeof value;
    const tagged = variants.filter(({ tags }) => tags?.includes(own(record, tag) as string));
    const fits = (v: Variant): boolean =>
      !v.tags &&
      (v.type === type || v.type === "any") &&
      (v.required ?? []).every((name) => own(record, name) !== undefined);
    const [only, other] = tagged.length > 0 ? tagged : variants.filter(fits);
    return only?.refine && !other ? only.refine(value) : value;
  };
}

/** Makes a refiner on first use, so that nothing is built at import and types can refer to each other. */
export function lazily(make: () => Refine): Refine {
  let refine: Refine | undefined;
  return (value, text) => {
    refine ??= make();
    return refine(value, text);
  };
}

/** A number that is sent with exactly the digits that it was made from. */
export type Decimal = NumberText;

/** Returns the number that text spells, such as "12345678901234567.891", for an input. */
export function decimal(text: string): Decimal {
  if (!isJSONNumber(text)) throw badArgument('a decimal is written like "-12.50"');
  return numberText(text);
}

/** Returns a decimal of a typed result with every digit that the server sent. */
export function digitsOf<T extends object>(holder: T, key: keyof T & (string | number)): string {
  const value = holder[key];
  if (typeof value !== "number" && typeof value !== "bigint") throw badArgument(`${key} is not a number`);
  return exactNumber(keptDigits(holder, key, value) ?? value);
}

/** Adds to a refiner that it keeps the digits which the numbers of a result have lost. */
export function withDigits(refine?: Refine): Refine {
  return (given, text = "") => {
    const value = refine ? refine(given) : given;
    if (/[\d.]{17}/.test(text)) keepDigits(value, parseExactly(text)); // a double holds any 15 digits
    return value;
  };
}

function keepDigits(plain: unknown, exact: Value): void {
  if (!isContainer(exact) || typeof plain !== "object" || plain === null) return;
  const kept = new Map<string, NumberText>();
  for (const [key, item] of exact.entries()) {
    const member = (plain as Record<string, unknown>)[key];
    if (!(item instanceof NumberText)) keepDigits(member, item);
    else if (typeof member === "number" && exactNumber(item) !== exactNumber(member)) kept.set(String(key), item);
  }
  if (kept.size > 0) Object.assign(plain, { [digitsKey]: kept });
}

/**
 * The options of a generated createCore. Without a table, a misspelt action in `deny` or in a rule would limit
 * nothing, so the compiler refuses a literal there that is no action's constant, preset or pattern with "*".
 */
export type CheckedCoreOptions<Denied extends string, Action> = CoreOptions &
  ({ table: object } | { policy?: (Policy & Limiting<readonly Deniable<Denied, Action>[]>) | undefined });

/** The same for a generated createLeanCore. */
export type CheckedLeanOptions<Denied extends string, Action> = LeanCoreOptions & {
  policy?: (LeanCoreOptions["policy"] & { deny?: readonly Deniable<Denied, Action>[] | undefined }) | undefined;
};

interface Limiting<Names> {
  deny?: Names | undefined;
  rules?: { readonly name: string; readonly actions?: Names } | undefined;
}

type Deniable<Name extends string, Action> = string extends Name
  ? Name
  : Name extends Action | `${"" | `${string}:`}effect:${Effect}` | `${string}*${string}`
    ? Name
    : never;
