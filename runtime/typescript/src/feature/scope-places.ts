// Holds a link that matches no route to the pinned places of the routes that it begins as.

import type { CallTable, Entry, Exchange } from "../core/call.js";
import { fill } from "../core/table.js";
import { unescapePath } from "../core/text.js";
import { matchSegments, patternOf, readingsOf, segmentsOf } from "../transport/overlap.js";
import type { ScopedAPI } from "./scope-table.js";

/** A pin that a variable of a path takes. */
export interface PinnedPlace {
  text: string;
  /** Says that it has another value. */
  fault: string;
}

type PinAt = (e: Entry, variable: string) => PinnedPlace | undefined;

/** Says which pin has another value in the beginning of an escaped path below the base URL, if any. */
export function beginningFault({ config, entry }: Exchange, path: string, pinAt: PinAt): string | undefined {
  const routes = config.table ? mayBegin(config.table, path) : [entry];
  for (const segments of placeReadings(path)) {
    for (const e of routes) {
      const stray = strayPlace(e, segments, e.id === entry.id, pinAt);
      if (stray && !routes.some((other) => spellsOut(other, segments.slice(0, stray.at + 1)))) return stray.fault;
    }
  }
  return undefined;
}

/** Reports whether a path has a variable of another read, of which a core without the table cannot tell if it is pinned. */
export function beginsAsUnknown({ config, entry }: Exchange, path: string): boolean {
  if (config.table) return false;
  const [own, readings] = [segmentsOf((entry.server?.suffix ?? "") + patternOf(entry)), readingsOf(path)];
  return ((config.api as ScopedAPI).readPaths ?? []).map(segmentsOf).some((pattern) =>
    pattern.some((place, at) => {
      const start = pattern.slice(0, at + 1);
      if (!place.includes("*") || start.every((each) => each.includes("*"))) return false;
      const isOwn = start.every((each, i) => each === own[i]);
      return !isOwn && readings.some((segments) => matchSegments(start, segments.slice(0, at + 1)));
    }),
  );
}

/** Returns the bindings whose first word a path has, which spares parsing the rest. A connector may change the path. */
function mayBegin(table: CallTable, path: string): Entry[] {
  const text = unescapePath(unescapePath(unescapePath(path))).toLowerCase();
  return table.routes
    .filter(([, route]) => table.api.connector || text.includes(/\/([^/{?#%]*)/.exec(route.toLowerCase())?.[1] ?? ""))
    .map(([key]) => table.entry(key));
}

/** Returns the segments that a strict server and lenient ones see in a path, in their own letter case. */
function placeReadings(escaped: string): string[][] {
  const split = (text: string): string[] => text.split("/").map((piece) => unescapePath(piece));
  const bare = (text: string): string[] => split(text).map((piece) => piece.replace(/;[\s\S]*/, "").trim());
  const decoded = unescapePath(unescapePath(escaped)).replaceAll("\\", "/");
  return [split(escaped), bare(escaped), bare(decoded)].map((all) => all.filter((each) => each && each !== "."));
}

/** Returns the segments of a route below the base URL, with "{name}" for a variable. */
function placesOf(e: Entry): string[] {
  const route = unescapePath(fill(e.route.path, (name) => `{${name}}`));
  return ((e.server?.suffix ?? "") + route).split("/").filter(Boolean);
}

/** Returns the variables of a place and their values, if a segment fits it. A literal ending is optional. */
function valuesAt(place: string, segment: string | undefined): [variable: string, value: string][] | undefined {
  if (segment === undefined) return undefined;
  if (!place.includes("{")) return place.toLowerCase() === segment.toLowerCase() ? [] : undefined;
  const parts = place.split(/\{([^}]*)\}/);
  const pieces = parts.map((part, i) => (i % 2 ? "([\\s\\S]+?)" : `(?:${part.replace(/\W/g, "\\$&")})`));
  const values = new RegExp(`^${pieces.join("")}?$`, "i").exec(segment)?.slice(1);
  return values?.map((value, i) => [parts[2 * i + 1] ?? "", value]);
}

/** Reports whether a route begins with the segments, and has the last as a literal. */
function spellsOut(e: Entry, segments: string[]): boolean {
  const places = placesOf(e).slice(0, segments.length);
  const endsInLiteral = places[segments.length - 1]?.includes("{") === false;
  return endsInLiteral && places.every((place, i) => valuesAt(place, segments[i]));
}

interface Stray {
  fault: string;
  at: number;
}

/**
 * Returns the first pin that has another value in segments that begin as a route does, and where.
 * Any path begins as a route that starts with variables, so a literal must come first unless it is the call's own.
 */
function strayPlace(e: Entry, segments: string[], isOwn: boolean, pinAt: PinAt): Stray | undefined {
  const mount = segmentsOf(e.server?.suffix ?? "").length;
  let [at, anchored] = [0, isOwn];
  let stray: Stray | undefined;
  for (const [i, place] of placesOf(e).entries()) {
    const values = valuesAt(place, segments[at]);
    if (!values) break;
    let width = 1;
    for (const [variable, value] of values) {
      const pin = pinAt(e, variable);
      if (!pin) continue;
      const span = pin.text.split("/").length; // a value with slashes may span segments
      if (span > 1 && segments.slice(at, at + span).join("/") === pin.text) width = span;
      else if (value !== pin.text) stray ??= { fault: pin.fault, at };
      if (anchored && stray) return stray;
    }
    anchored ||= values.length === 0 && i >= mount;
    at += width;
  }
  return undefined;
}
