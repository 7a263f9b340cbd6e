// Reads and writes JSON, and finds values in it.

import { isUnsafe, longInteger, type NumberText, numberText } from "./number.js";
import { fileName, isFile, isObject, type Members, own, type Value } from "./value.js";

/** Reads JSON into plain values. An integer beyond 2^53 becomes a bigint. */
export function parseJSON(text: string, maxDepth = 4096): unknown {
  const value: unknown = JSON.parse(text);
  return mayBeRounded(value, maxDepth) ? withBigints(value, JSON.parse(quoteLongIntegers(text))) : value;
}

/** Takes text that is known to be JSON. */
function quoteLongIntegers(text: string): string {
  let inString = false;
  return text.replace(/\\.|"|-?\d[\d.e+-]*/gi, (token) => {
    if (token === '"') inString = !inString;
    const integer = !inString && longInteger(token);
    return integer ? `"${integer}"` : token;
  });
}

/** Replaces, in place, each number of a value for which its twin has a string. */
function withBigints(value: unknown, twin: unknown): unknown {
  if (typeof value === "number" && typeof twin === "string") return BigInt(twin);
  const [members, others] = [value, twin] as [Record<string, unknown>, Record<string, unknown>];
  if (value && typeof value === "object") {
    for (const key of Object.keys(value)) members[key] = withBigints(members[key], others[key]);
  }
  return value;
}

/** Like parseJSON, but returns undefined for what is not JSON or nests too deep. */
export function tryParseJSON(text: string, maxDepth?: number): unknown {
  try {
    return parseJSON(text, maxDepth);
  } catch {
    return undefined;
  }
}

/** Walks the whole value, and throws a RangeError if it nests too deep. This beats scanning the text. */
function mayBeRounded(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) {
    return isUnsafe(value);
  }
  if (depth < 1) throw new RangeError("too deep");
  let found = false;
  if (Array.isArray(value)) {
    for (const item of value) found = mayBeRounded(item, depth - 1) || found;
  } else {
    for (const key in value) {
      const member = (value as Record<string, unknown>)[key];
      if (typeof member !== "string") found = mayBeRounded(member, depth - 1) || found;
    }
  }
  return found;
}

/** Reads text that is known to be JSON, keeping the order of members and the spelling of numbers. */
export function parseExactly(text: string): Value {
  const token = /[[\]{}"]|[-+.\w]+/g;
  const string = (): string => {
    const start = token.lastIndex - 1;
    let end = start + 1;
    while (text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    token.lastIndex = end + 1;
    return JSON.parse(text.slice(start, end + 1));
  };
  const next = (): string => token.exec(text)?.[0] ?? "";
  const value = (first: string): Value => {
    if (first === "[") {
      const items: Value[] = [];
      for (let start = next(); start !== "]"; start = next()) items.push(value(start));
      return items;
    }
    if (first === "{") {
      const members: Members = new Map();
      while (next() !== "}") members.set(string(), value(next()));
      return members;
    }
    return first === '"' ? string() : scalar(first);
  };
  return value(next());
}

function scalar(text: string): Value {
  const value: number | boolean | null = JSON.parse(text);
  if (/^-?\d{16,}$/.test(text) && !Number.isSafeInteger(value)) return BigInt(text);
  return String(value) === text && !isUnsafe(value) ? value : numberText(text);
}

/**
 * Writes compact JSON, with a file as `{"file": name}`. Given a way to write numbers, it writes
 * the canonical form of RFC 8785.
 */
export function writeJSON(value: Value, canonical?: (number: number | bigint | NumberText) => string): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map((item) => writeJSON(item, canonical)).join()}]`;
  if (isObject(value)) {
    let text = "";
    for (const [key, item] of canonical ? [...value].sort(([a], [b]) => (a < b ? -1 : 1)) : value) {
      text += `${text && ","}${JSON.stringify(key)}:${writeJSON(item, canonical)}`;
    }
    return `{${text}}`;
  }
  if (isFile(value)) return JSON.stringify({ file: fileName(value) });
  return canonical && value !== null && typeof value !== "boolean" ? canonical(value) : String(value);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
}

/** Returns what a decoded result holds at a path of property names. */
export function resultAt(result: unknown, path: readonly string[]): unknown {
  return path.reduce((value, name) => (isRecord(value) ? own(value, name) : undefined), result);
}
