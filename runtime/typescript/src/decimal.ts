// Decimals are numbers, as JavaScript has no other type for them. The digits that a number cannot
// hold stay on the object or the array that has it, from where they are sent back.

import { badArgument } from "./errors.js";
import { isJSONNumber, parseExactly } from "./json.js";
import { exactNumber } from "./number.js";
import type { Refine } from "./refine.js";
import { digitsKey, isContainer, keptDigits, Spelled, type Value } from "./value.js";

/** A number that is sent with exactly the digits that it was made from. */
export type Decimal = Spelled;

/** Returns the number that text spells, such as "12345678901234567.891", for an input. */
export function decimal(text: string): Decimal {
  if (!isJSONNumber(text)) throw badArgument('a decimal is written like "-12.50"');
  return new Spelled(text);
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
  const kept = new Map<string, Spelled>();
  for (const [key, item] of exact.entries()) {
    const member = (plain as Record<string, unknown>)[key];
    if (!(item instanceof Spelled)) keepDigits(member, item);
    else if (typeof member === "number" && exactNumber(item) !== exactNumber(member)) kept.set(String(key), item);
  }
  if (kept.size > 0) Object.assign(plain, { [digitsKey]: kept });
}
