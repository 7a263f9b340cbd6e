// RegExp backtracks, so a few kilobytes can hold it for minutes. Here a pattern becomes an automaton whose
// states are sets of places in it, each worked out when a text first leads there, and the cost is linear.

import { damaged, messageOf } from "./errors.js";
import type { Keywords } from "./schema.js";
import type { Validator } from "./validate.js";
import { cached } from "./value.js";

export function checkPattern(v: Validator, s: Keywords, text: string): boolean {
  if (!s.pattern || matches(s.pattern, text)) return true;
  return v.fail("pattern", () => `must match the pattern ${s.patternSource ?? s.pattern}`);
}

/** Reads one character if it has a test. Otherwise it leads on at once, where its assertion holds. */
interface Place {
  next: number[];
  test?: RegExp;
  assertion?: string;
}

/** Adds the places of a part of a pattern, given the one after it, and returns the first. */
type Part = (after: number) => number;

interface State {
  places: number[];
  /** Stands for the last character: "a" in a word, else " ", or "" at the start. */
  before: string;
  /** By the next character, which is "" at the end. True is a match. */
  steps: Map<string, State | true>;
}

interface Automaton {
  /** A match ends at the first. */
  places: Place[];
  first: number;
  states: Map<string, State>;
  /** How many places and steps the states hold. */
  kept: number;
}

const maxKept = 50_000;
const automata = /* @__PURE__ */ new Map<string, Automaton>();

/** Reports whether a pattern of the call table finds a match in text. */
export function matches(pattern: string, text: string): boolean {
  const a = cached(automata, pattern, () => compile(pattern));
  let state = stateAt(a, [], "");
  for (const character of text) {
    const next = state.steps.get(character) ?? step(a, state, character);
    if (next === true) return true;
    state = next;
  }
  return (state.steps.get("") ?? step(a, state, "")) === true;
}

function stateAt(a: Automaton, places: number[], before: string): State {
  return cached(a.states, before + places.join(), () => ({ places, before, steps: new Map() }));
}

function step(a: Automaton, { places, before, steps }: State, character: string): State | true {
  const after = character && (/\w/.test(character) ? "a" : " ");
  const failing = [before && "^", after && "$", (before === "a") === (after === "a") && "\\b"];
  const [seen, reached] = [new Set([a.first, ...places]), new Set<number>()];
  for (const at of seen) {
    const { next, test, assertion } = a.places[at] as Place;
    if (test ? test.test(character) : !failing.includes(assertion ?? "none")) {
      for (const each of next) (test ? reached : seen).add(each);
    }
  }
  a.kept += 1 + reached.size;
  if (a.kept > maxKept) [a.kept, a.states] = [0, new Map()];
  const state = seen.has(0) || stateAt(a, [...reached].sort(), after);
  steps.set(character, state);
  return state;
}

function compile(pattern: string): Automaton {
  try {
    RegExp(pattern, "u");
  } catch (error) {
    throw damaged(messageOf(error));
  }
  const tokens = pattern.match(/\((?:\?:)?|\[(?:\\.|[^\]\\])*\]|\\x..|\\.|(?:[*+?]|\{[\d,]+\})\??|./gsu) ?? [];
  const places: Place[] = [{ next: [] }];
  return { places, first: alternatives([...tokens].reverse(), places)(0), states: new Map(), kept: 0 };
}

/** Takes tokens off the end of the list, up to one that closes a group. */
function alternatives(tokens: string[], places: Place[]): Part {
  let branch: Part[] = [];
  const branches = [branch];
  for (let token = tokens.pop(); token && token !== ")"; token = tokens.pop()) {
    if (token === "|") {
      branch = [];
      branches.push(branch);
    } else if (/^[*+?{]/.test(token)) branch.push(repeat(branch.pop() as Part, token, places));
    else branch.push(token[0] === "(" ? alternatives(tokens, places) : atom(token, places));
  }
  return (after) => places.push({ next: branches.map((parts) => parts.reduceRight((at, p) => p(at), after)) }) - 1;
}

function atom(token: string, places: Place[]): Part {
  const kind = /^(\^|\$|\\b)$/.test(token) ? { assertion: token } : { test: RegExp(token, "u") };
  return (after) => places.push({ next: [after], ...kind }) - 1;
}

function repeat(part: Part, token: string, places: Place[]): Part {
  const count = { "*": "0,", "+": "1,", "?": "0,1" }[token.charAt(0)] ?? token.replace(/[{}?]/g, "");
  const [least = "", most = least] = count.split(",");
  return (after) => {
    let rest = after;
    if (!most) {
      const next = [after];
      rest = places.push({ next }) - 1;
      next.push(part(rest));
    }
    for (let round = Number(most); round > Number(least); round--)
      rest = places.push({ next: [part(rest), after] }) - 1;
    for (let round = 0; round < Number(least); round++) rest = part(rest);
    return rest;
  };
}
