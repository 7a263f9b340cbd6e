// Compares and writes numbers with every digit.

export type Numeric = number | bigint | NumberText;

/** A number from JSON text that a double would not write back as it was spelled. */
export class NumberText {
  readonly text: string;
  readonly isInteger: boolean;

  /** Use numberText. The class does no arithmetic, since every bundle holds it. */
  constructor(text: string, isInteger: boolean) {
    this.text = text;
    this.isInteger = isInteger;
  }

  toString(): string {
    return this.text;
  }
}

export function numberText(text: string): NumberText {
  return new NumberText(text, toDecimal(text).exp >= 0);
}

/** Returns the integer beyond 2^53 that JSON text spells. One with ".0" after it counts if a double would round it. */
export function longInteger(text: string): bigint | undefined {
  const [, whole = "", zeros] = /^(-?\d{16,})(\.0+)?$/.exec(text) ?? [];
  const n = Number(whole);
  const isExact =
    zeros &&
    n
      .toExponential()
      .replace(/\.|e.*/g, "")
      .padEnd(whole.length, "0") === whole;
  return isUnsafe(n) && !isExact ? BigInt(whole) : undefined;
}

/**
 * An exact number: digits times ten to the power exp, with no zero at either end of the digits.
 * No operation costs more than the length of the text, however large the exponent.
 */
interface ExactNumber {
  sign: number;
  digits: string;
  exp: number;
}

/** The most zeros that writing a number out in full may add. */
const maxZeros = 400;

function toDecimal(n: Numeric | string): ExactNumber {
  const [, minus, whole = "", fraction = "", exp = 0] = /^(-?)(\d*)\.?(\d*)(?:e(.+))?/i.exec(String(n)) ?? [];
  const text = (whole + fraction).replace(/^0+/, "");
  let end = text.length;
  while (text[end - 1] === "0") end--;
  if (end === 0) return { sign: 0, digits: "", exp: 0 };
  return { sign: minus ? -1 : 1, digits: text.slice(0, end), exp: Number(exp) - fraction.length + text.length - end };
}

export function isInteger(n: unknown): boolean {
  return Number.isInteger(n) || typeof n === "bigint" || (n instanceof NumberText && n.isInteger);
}

/** Returns a number with the sign of a - b. */
export function compare(a: Numeric, b: Numeric): number {
  const rough = Number(a) - Number(b);
  if (rough || (typeof a === "number" && typeof b === "number")) return rough;
  const [x, y] = [toDecimal(a), toDecimal(b)];
  const magnitudes = x.digits.length + x.exp - y.digits.length - y.exp;
  return x.sign - y.sign || x.sign * (magnitudes || Number(x.digits > y.digits) - Number(x.digits < y.digits));
}

export function isMultiple(n: Numeric, of: Numeric): boolean {
  const [d, divisor] = [toDecimal(n), toDecimal(of)];
  if (!d.sign || !divisor.sign) return true;
  // Further tens cannot help once they cover the divisor's twos and fives.
  const shift = Math.min(d.exp - divisor.exp, 4 * divisor.digits.length);
  return shift >= 0 && !(BigInt(d.digits + "0".repeat(shift)) % BigInt(divisor.digits));
}

/** Writes equal numbers alike, without an exponent where it can: 1.0 is 1, and 1e-3 is 0.001. */
export function exactNumber(n: Numeric): string {
  if (Number.isSafeInteger(n)) return String(n);
  const { sign, digits, exp } = toDecimal(n);
  const minus = sign < 0 ? "-" : "";
  const point = digits.length + exp;
  if (!sign) return "0";
  if (exp > maxZeros || point < -maxZeros) return `${minus}${digits}e${exp}`;
  if (exp >= 0) return minus + digits + "0".repeat(exp);
  if (point > 0) return `${minus}${digits.slice(0, point)}.${digits.slice(point)}`;
  return `${minus}0.${"0".repeat(-point)}${digits}`;
}

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === "number" || typeof value === "bigint" || value instanceof NumberText;
}

/** Reports whether value is a number so large that it may be a rounded integer. */
export function isUnsafe(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}
