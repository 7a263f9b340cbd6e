import type { Entry, Input } from "./binding.js";
import { type Escaping, encode, literally, verbatim } from "./escape.js";
import { expand, pieces } from "./style.js";
import type { Value } from "./value.js";

/** A path and a query. Each is escaped text at the even places, and variables between. */
export interface Template {
  path: string[];
  query: string[];
  /** The dot segments in its own text. */
  dots: number;
}

export function parseTemplate(text: string): Template {
  const [first = "", ...rest] = text.split("?");
  const path = first.replace(/^(?=[^/])/, "/");
  const parse = (part: string): string[] =>
    part.split(/\{([^}]*)\}/).map((piece, i) => (i % 2 ? piece : literally(piece)));
  return { path: parse(path), query: parse(rest.join("?")), dots: countDotSegments(path) };
}

/** Writes a template with the text that each variable has. */
export function fill(parts: string[], variable: (name: string) => string): string {
  return parts.reduce((text, part, i) => text + (i % 2 && part ? variable(part) : part), "");
}

/**
 * Counts the segments that a server may read as "." or "..". Some take a backslash for a slash,
 * and some ignore what follows a semicolon.
 */
export function countDotSegments(path: string): number {
  return path.includes(".") ? path.split(/[/\\]/).filter((segment) => /^\.\.?(;|$)/.test(segment)).length : 0;
}

/** Says how a path value could change the route, if it could. */
export function pathFault(input: Input, value: Value): string | undefined {
  const raw = pieces(value, false, verbatim);
  if (!raw.some(Boolean)) return "must not be empty";
  if (raw.some(countDotSegments)) return 'must not have "." or ".." as a path segment';
  return input.slash === "refuse" && /[/\\]/.test(raw.join()) ? "must not hold a slash or a backslash" : undefined;
}

export function pathText(e: Entry, input: Input, value: Value): string {
  const marks = (input.allowReserved ? "!$&'()*+,;=:@" : "") + (input.slash === "keep" ? "/" : "");
  const write: Escaping = (text) => encode(text, marks);
  return expand(e, input, value, write);
}
