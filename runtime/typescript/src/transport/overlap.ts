// Finds the other actions that a path may reach, as /notes/{id} reaches /notes/export.

import { type Decision, type Entry, type Exchange, newEntry, noCode, type Overlap } from "../core/call.js";
import { decide, glob, grantOf } from "../core/policy.js";
import { chooseEndpoint } from "../core/request.js";
import { valuesFor } from "../core/schema-input.js";
import { fill } from "../core/table.js";
import { unescapePath } from "../core/text.js";
import { cached } from "../core/value.js";

/** What holds a call against the other actions that its path may reach. */
export const overlap: Overlap = { matched: matchedOverlaps, strictest, forbiddenAt };

function strictest(x: Exchange, anyPath: boolean, own: [Decision, Entry]): [Decision, Entry] {
  let verdict = own;
  for (const other of matchedOverlaps(x, anyPath)) {
    const its = decide(grantOf(x.config, other), other);
    if (its !== "allow" && its !== verdict[0] && verdict[0] !== "deny") verdict = [its, other];
  }
  return verdict;
}

/** Splits a path as the most lenient server does: in lower case, decoded, without ";" parameters, blanks or dots. */
export function segmentsOf(text: string): string[] {
  const segments: string[] = [];
  for (const piece of text.split("/")) {
    const segment = unescapePath(unescapePath(piece))
      .replace(/;[\s\S]*/, "")
      .trim()
      .toLowerCase();
    if (segment === "..") segments.pop();
    else if (segment && segment !== ".") segments.push(segment);
  }
  return segments;
}

/**
 * Returns the segments that servers may see in a path. They differ in whether they decode it
 * before they split it, and some take /export.json for /export.
 */
export function readingsOf(escaped: string): string[][] {
  const once = unescapePath(escaped);
  return [...new Set([escaped, once, unescapePath(once).replaceAll("\\", "/")])].flatMap((text) => {
    const segments = segmentsOf(text);
    const last = segments.at(-1) ?? "";
    const dot = last.lastIndexOf(".");
    return dot > 0 ? [segments, [...segments.slice(0, -1), last.slice(0, dot)]] : [segments];
  });
}

/** Returns the entry's path with "*" for each variable, and "**" for one that keeps slashes. */
export function patternOf(e: Entry): string {
  return e.route.path.reduce((pattern, part, i) => {
    if (i % 2 === 0) return pattern + part;
    if (e.inputs.some((input) => input.slash === "keep" && input.wire === part)) return `${pattern}**`;
    return pattern.endsWith("*") ? pattern : `${pattern}*`;
  }, "");
}

export function matchSegments(pattern: string[], segments: string[]): boolean {
  for (const [i, wanted] of pattern.entries()) {
    const segment = segments[i];
    if (segment === undefined) return false;
    if (wanted.includes("**")) return glob(pattern.slice(i).join("/"), segments.slice(i).join("/"));
    if (!glob(wanted, segment)) return false;
  }
  return pattern.length === segments.length;
}

/** Reports whether some reading of a path is one of a binding's, put after base. */
export function fits(e: Entry, readings: string[][], base = ""): boolean {
  const pattern = segmentsOf(base + patternOf(e));
  return readings.some((segments) => matchSegments(pattern, segments));
}

const outlined = /* @__PURE__ */ new WeakMap<Entry, Entry[]>();

/** Returns those of a binding's own overlaps that a path fits. A core without a table has their outlines. */
export function listedOverlaps({ config: { table }, entry }: Exchange, escaped: string): Entry[] {
  const readings = readingsOf(escaped);
  const parse = (): Entry[] => (entry.steps.outlines ?? []).map((json) => newEntry("", json, noCode));
  const all = table ? (entry.overlaps ?? []).map((key) => table.entry(key)) : cached(outlined, entry, parse);
  return all.filter((e) => fits(e, readings));
}

/** Returns the other bindings whose paths a call's arguments spell: among its overlaps, or else among all. */
function matchedOverlaps(x: Exchange, anyPath: boolean): Entry[] {
  const escaped = spelledPath(x);
  return anyPath && x.config.table ? x.config.table.spelled(x, escaped) : listedOverlaps(x, escaped);
}

/** Returns the escaped path that a call's arguments make. */
export function spelledPath({ config, entry, args }: Exchange): string {
  return fill(entry.route.path, (name) => {
    const given = args.params.find(([input]) => input.in === "path" && input.wire === name);
    return given ? valuesFor(config, entry).inPath(entry, ...given) : "\0"; // a credential or a setting fills it
  });
}

/** Returns an action that a link or a redirect leads to, and that the policy does not simply allow. */
function forbiddenAt(x: Exchange, method: string, to: URL): string | undefined {
  const { config, entry } = x;
  const base = new URL(chooseEndpoint(x, false).prefix);
  const stays = x.url && to.pathname === new URL(x.url, base).pathname && method === entry.method;
  if (to.origin !== base.origin || stays) return undefined;
  const escaped = pathBelow(base.pathname.replace(/\/$/, ""), to.pathname);
  const found = config.table?.linked(x, method, to, base) ?? (escaped ? listedOverlaps(x, escaped) : []);
  return found.find((e) => decide(grantOf(config, e), e) !== "allow")?.ref;
}

/** Returns what follows base in an escaped path, however that spells it. */
export function pathBelow(base: string, escaped: string): string | false {
  if (escaped.startsWith(`${base}/`)) return escaped.slice(base.length);
  const [prefix, segments] = [segmentsOf(base), segmentsOf(unescapePath(escaped))];
  return prefix.every((each, i) => each === segments[i]) && `/${segments.slice(prefix.length).join("/")}`;
}
