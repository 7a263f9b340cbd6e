// Matches a schema's pattern in linear time. RegExp backtracks, so a few kilobytes can hold it for minutes. Here a
// pattern becomes an automaton whose states are sets of places in it, each worked out when a text first leads there.

import { damaged, messageOf } from "./errors.js";
import { cached } from "./value.js";

/** Reads one character if it has a test. Otherwise it leads on at once, where its assertion holds. */
interface Place {
  next: number[];
  test?: RegExp;
  assertion?: string;
}

/** Adds the places of a part of a pattern, given the one after it, and returns the first. */
type Fragment = (after: number) => number;

interface MatchState {
  places: number[];
  /** Stands for the last character: "a" in a word, else " ", or "" at the start. */
  before: string;
  /** By the next character, which is "" at the end. True is a match. */
  steps: Map<string, MatchState | true>;
}

interface Automaton {
  /** A match ends at the first. */
  places: Place[];
  first: number;
  states: Map<string, MatchState>;
  /** How many places and steps the states hold. */
  kept: number;
}

const maxKept = 50_000;
const automata = /* @__PURE__ */ new Map<string, Automaton>();

/** Reports whether a pattern of the call table finds a match in text. */
export function matches(pattern: string, text: string): boolean {
  const a = cached(automata, pattern, () => compilePattern(pattern));
  let state = stateAt(a, [], "");
  for (const character of text) {
    const next = state.steps.get(character) ?? advance(a, state, character);
    if (next === true) return true;
    state = next;
  }
  return (state.steps.get("") ?? advance(a, state, "")) === true;
}

function stateAt(a: Automaton, places: number[], before: string): MatchState {
  return cached(a.states, before + places.join(), () => ({ places, before, steps: new Map() }));
}

function advance(a: Automaton, { places, before, steps }: MatchState, character: string): MatchState | true {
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

function compilePattern(pattern: string): Automaton {
  try {
    RegExp(pattern, "u");
  } catch (error) {
    throw damaged(messageOf(error));
  }
  const tokens = pattern.match(/\((?:\?:)?|\[(?:\\.|[^\]\\])*\]|\\x..|\\.|(?:[*+?]|\{[\d,]+\})\??|[\s\S]/gu) ?? [];
  const places: Place[] = [{ next: [] }];
  return { places, first: parseAlternatives([...tokens].reverse(), places)(0), states: new Map(), kept: 0 };
}

/** Takes tokens off the end of the list, up to one that closes a group. */
function parseAlternatives(tokens: string[], places: Place[]): Fragment {
  let branch: Fragment[] = [];
  const branches = [branch];
  for (let token = tokens.pop(); token && token !== ")"; token = tokens.pop()) {
    if (token === "|") {
      branch = [];
      branches.push(branch);
    } else if (/^[*+?{]/.test(token)) branch.push(parseRepeat(branch.pop() as Fragment, token, places));
    else branch.push(token[0] === "(" ? parseAlternatives(tokens, places) : parseAtom(token, places));
  }
  return (after) => places.push({ next: branches.map((parts) => parts.reduceRight((at, p) => p(at), after)) }) - 1;
}

function parseAtom(token: string, places: Place[]): Fragment {
  const kind = /^(\^|\$|\\b)$/.test(token) ? { assertion: token } : { test: RegExp(token, "u") };
  return (after) => places.push({ next: [after], ...kind }) - 1;
}

function parseRepeat(part: Fragment, token: string, places: Place[]): Fragment {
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
