// Finds hidden fields in text. No search needs a valid document, and all else is copied as it is.

import { hiddenMarker } from "../codec/hider.js";

/** The steps of a hidden field, in lower case. */
export type FieldPath = readonly string[];

type TextEdit = [start: number, end: number, replacement: string];

/** An edit that lies inside another is dropped. */
function applyEdits(text: string, edits: TextEdit[]): string {
  let [out, copied] = ["", 0];
  for (const [start, end, replacement] of edits.sort((a, b) => a[0] - b[0])) {
    if (start >= copied) [out, copied] = [out + text.slice(copied, start) + replacement, end];
  }
  return out + text.slice(copied);
}

/** Returns the text of the inside of a string, also of one that was cut off. */
function unescapeJSON(inside: string): string {
  try {
    return inside.includes("\\") ? JSON.parse(`"${inside}"`) : inside;
  } catch {
    return inside.replace(/\\(["\\])/g, "$1");
  }
}

/** Returns a pattern for a name, and for what may be that name with escapes. */
function spellingsOf(name: string): string {
  return name.replace(/[\s\S]/g, (c) => `(?:\\\\?\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}|\\\\u....)`);
}

/** Returns the place after the next quote that is not escaped. Here and below, one beyond the text says that it stops short. */
function stringEnd(text: string, from: number): number {
  for (let at = from; at < text.length; at += text[at] === "\\" ? 2 : 1) if (text[at] === '"') return at + 1;
  return text.length + 1;
}

/** Also skips what continues the data of an event on another line. */
function skipBlanks(text: string, from: number): number {
  for (let at = from; at < text.length; at++) {
    if (text.charAt(at) <= " ") continue;
    if (text.charAt(at - 1) >= " " || !"data:".startsWith(text.slice(at, at + 5))) return at;
    at += 4;
  }
  return text.length + 1;
}

/** Takes what follows a name. If that is a key's value, it hides it, or what rest leads to in it. */
function hideMember(text: string, at: number, rest: FieldPath, edits: TextEdit[]): number {
  const colon = skipBlanks(text, at);
  if (text[colon] !== ":") return colon;
  const start = skipBlanks(text, colon + 1);
  if (start >= text.length) return start;
  const end = valueEnd(text, start, rest, edits);
  if (rest.length === 0 && end > start) edits.push([start, end, `"${hiddenMarker}"`]);
  return end;
}

/** Reads a value, and follows rest into its own members and those of its items. */
function valueEnd(text: string, from: number, rest: FieldPath, edits: TextEdit[]): number {
  const isWord = !'"{['.includes(text.charAt(from));
  for (let [at, objects, lists] = [from, 0, 0]; at < text.length; ) {
    const [start, c] = [at, text.charAt(at++)];
    if (isWord) {
      if (",]} \t\r\n".includes(c)) return start;
      continue;
    }
    if (c === '"') {
      at = stringEnd(text, at);
      const isStep = objects === 1 && unescapeJSON(text.slice(start + 1, at - 1)).toLowerCase() === rest[0];
      if (isStep) hideMember(text, at, rest.slice(1), edits);
    }
    objects += Number(c === "{") - Number(c === "}");
    lists += Number(c === "[") - Number(c === "]");
    if (objects + lists === 0) return at;
  }
  return text.length + 1;
}

const markupTag =
  /<!\[CDATA\[[\s\S]*?(?:\]\]>|$)|<!--[\s\S]*?(?:-->|$)|<(\/?)(?:[^\s<>/:!?]+:)?([^\s<>/!?]+)((?:"[^"]*"|'[^']*'|[^<>"'])*)>/g;

/** Hides the fields at some paths. */
export class FieldSearch {
  readonly paths: readonly FieldPath[];
  readonly #key: RegExp;

  constructor(paths: readonly FieldPath[]) {
    this.paths = paths.filter(([first]) => first);
    this.#key = new RegExp(`"(${this.paths.map(([first = ""]) => spellingsOf(first)).join("|")})(\\\\*)(?=")`, "gi");
  }

  /** Hides the fields in all the JSON that a text holds: alone, in lines, in events or in prose. */
  inJSON(text: string): string {
    return this.inJSONPiece(text, true)[0];
  }

  /** Also returns the end of the text that must wait for the next piece. */
  inJSONPiece(text: string, last: boolean): [out: string, held: string] {
    const longestKey = 1024;
    const edits: TextEdit[] = [];
    let done = 0;
    for (const key of text.matchAll(this.#key)) {
      const before = edits.length;
      const [start, end] = this.#found(text, key, edits);
      if (end > text.length && !last && start >= done) {
        return [applyEdits(text.slice(0, start), edits.slice(0, before)), text.slice(start)];
      }
      done = Math.max(done, end);
    }
    const ends = last ? [text.length] : [..."},\n"].map((c) => text.lastIndexOf(c) + 1);
    done = Math.max(done, ...ends, text.length - longestKey);
    if (/[\ud800-\udbff]/.test(text.charAt(done - 1))) done++; // half a pair cannot be encoded
    return [applyEdits(text.slice(0, done), edits), text.slice(done)];
  }

  /** Takes a key, and returns the part of the text that it concerns. */
  #found(text: string, key: RegExpMatchArray, edits: TextEdit[]): [start: number, end: number] {
    const [whole, spelled = "", escapes] = key;
    let start = key.index ?? 0;
    if (escapes) {
      while (text[start - 1] === "\\") start--;
      return [start, this.#inString(text, start, edits)];
    }
    const paths = this.paths.filter(([first]) => first === unescapeJSON(spelled).toLowerCase());
    const ends = paths.map((path) => hideMember(text, start + whole.length + 1, path.slice(1), edits));
    return [start, Math.max(0, ...ends)];
  }

  /** Looks into JSON that is kept as text, from start to the end of its string. */
  #inString(text: string, start: number, edits: TextEdit[]): number {
    const end = stringEnd(text, start);
    const inside = unescapeJSON(text.slice(start, end - 1));
    const hidden = inside.length < end - 1 - start ? this.inJSON(inside) : inside;
    if (hidden !== inside) edits.push([start, end - 1, JSON.stringify(hidden).slice(1, -1)]);
    return end;
  }

  /**
   * Reports whether a path ends in the last of names, and has its other steps among those before.
   * XML and forms put wrappers and indexes between the steps.
   */
  #leadsTo(names: readonly string[]): boolean {
    return this.paths.some((path) => {
      const met = names.slice(0, -1).reduce((count, name) => count + Number(name === path[count]), 0);
      return met >= path.length - 1 && path.at(-1) === names.at(-1);
    });
  }

  /** Hides elements and attributes by their local names. */
  inXML(text: string): string {
    const [edits, names]: [TextEdit[], string[]] = [[], []];
    let hiding: [depth: number, edit: TextEdit] | undefined;
    for (const tag of text.matchAll(markupTag)) {
      const [whole, closes, name, attributes = ""] = tag;
      const [start, end] = [tag.index ?? 0, (tag.index ?? 0) + whole.length];
      if (closes) {
        if (hiding?.[0] === names.length) [hiding[1][1], hiding] = [start, undefined];
        names.pop();
      } else if (name) {
        names.push(name.toLowerCase());
        if (!hiding) edits.push([end - 1 - attributes.length, end - 1, this.#inAttributes(attributes, names)]);
        if (attributes.endsWith("/")) names.pop();
        else if (!hiding && this.#leadsTo(names)) {
          hiding = [names.length, [end, text.length, hiddenMarker]];
          edits.push(hiding[1]);
        }
      }
    }
    return applyEdits(text, edits);
  }

  /** All of a hidden element's attributes go, but its namespaces. */
  #inAttributes(attributes: string, names: readonly string[]): string {
    return attributes.replace(
      /((xmlns:)?([^\s=:]+)\s*=\s*)(["'])[\s\S]*?\4/g,
      (whole, start, declares, name, quote) => {
        const isHidden = this.#leadsTo(names) || this.#leadsTo([...names, name.toLowerCase()]);
        return isHidden && !declares && name !== "xmlns" ? start + quote + hiddenMarker + quote : whole;
      },
    );
  }

  /** Hides the fields of a form or of a URL's query, such as billing[address][city]. */
  inForm(text: string): string {
    return text.replace(/(^|[?&#])([^?&#=\s]+)=[^&#\s>]*/g, (whole, mark, name) => {
      const decoded = new URLSearchParams(`name=${name}`).get("name") ?? "";
      const names = decoded.toLowerCase().match(/[^[\].]+/g) ?? [];
      return names.some((_, i) => this.#leadsTo(names.slice(0, i + 1))) ? `${mark}${name}=${hiddenMarker}` : whole;
    });
  }
}
