// Parses XML into a tree. It reads no DTD, and knows only XML's own five entities.

import { charsetOf, decodeLeniently, decodeText } from "../core/text.js";
import { own } from "../core/value.js";
import { barredFromXML, foldXMLName, xmlInstance, xmlNamePattern } from "./xml-layout.js";

/** An element or an attribute. */
export interface XMLNode {
  /** As it is written. */
  name: string;
  /** Its local name in lower case. */
  folded: string;
  namespace: string;
  /** All that lies directly in it. */
  text: string;
  /** Attributes, then elements. */
  children: XMLNode[];
  attribute?: boolean;
  isNil?: boolean;
  /** A field has read it. */
  taken?: boolean;
}

export function newXMLNode(name = "", text = "", children: XMLNode[] = []): XMLNode {
  return { name, folded: foldXMLName(name), namespace: "", text, children };
}

/** Returns the root, or nothing for what is not markup. It throws a SyntaxError that says what is wrong. */
export function parseXML(
  body: Uint8Array,
  contentType: string,
  limits: { depth: number; responseBytes: number },
): XMLNode | undefined {
  const text = xmlAsText(body, contentType);
  const room = Math.max(Math.floor(limits.responseBytes / 32), 0x10000);
  return text === undefined ? undefined : new XMLParser(text, limits.depth, room).parse();
}

function malformedXML(fault: string): never {
  throw new SyntaxError(fault);
}

/** Goes by a byte-order mark, or else the label, or else the document's declaration. */
function xmlAsText(body: Uint8Array, contentType: string): string | undefined {
  const start = String.fromCharCode(...body.subarray(0, 256));
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)/.exec(start)?.[1]?.toLowerCase();
  let charset = charsetOf(contentType) || declared || "";
  if (declared && charset.startsWith("utf-16")) charset = "utf-8"; // or the declaration could not have been read
  if (start.startsWith("<\0")) charset = "utf-16le";
  if (start.startsWith("\0<")) charset = "utf-16be";
  const text = decodeText(body, `text/xml;charset=${charset}`, "text");
  if (!/^[ \t\r\n]*</.test(text ?? decodeLeniently(body))) return undefined;
  const isKnown = /^($|utf|iso-8859-1$|latin1|windows-1252|cp1252)/.test(charset) || /^[\xef\xfe\xff]/.test(start);
  if (!isKnown && body.some((byte) => byte > 0x7f)) malformedXML(`its charset ${charset} is not supported`);
  return text ?? malformedXML("it is not valid in its charset");
}

const xmlEntities = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

function resolveXMLReferences(text: string): string {
  return text.replace(/&(?:#(\d+);|#x([\da-fA-F]+);|(\w+);)?/g, (_, decimal, hex, name = "") => {
    if (!decimal && !hex) return own(xmlEntities, name) ?? malformedXML("it has an entity that XML does not define");
    const code = decimal ? Number(decimal) : Number.parseInt(hex, 16);
    const character = code > 0x10ffff ? "\0" : String.fromCodePoint(code);
    return barredFromXML(character) ? malformedXML("it refers to a character that XML cannot hold") : character;
  });
}

class XMLParser {
  readonly #text: string;
  readonly #depth: number;
  readonly #name = new RegExp(xmlNamePattern(":"), "y");
  readonly #document = newXMLNode();
  /** The elements that have not ended, each with the namespaces that it declares, by prefix. */
  readonly #open: [XMLNode, Map<string, string> | undefined][] = [];
  #room: number;
  #at = 0;

  constructor(text: string, depth: number, room: number) {
    this.#text = text.replace(/\r\n?/g, "\n");
    this.#depth = depth;
    this.#room = room;
  }

  parse(): XMLNode {
    const barred = barredFromXML(this.#text);
    if (barred) malformedXML(`it holds ${barred}`);
    while (this.#match(/[ \t\n]+|<!DOCTYPE[^[>]*>/y) || this.#skipRemark());
    while (this.#at < this.#text.length) this.#next();
    if (this.#open.length > 0) malformedXML("it is cut short");
    const [root, second] = this.#document.children;
    return root && !second ? root : malformedXML("it must have one root");
  }

  #match(pattern: RegExp): string {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0] ?? "";
    this.#at += found.length;
    return found;
  }

  #skip(start: string): boolean {
    const found = this.#text.startsWith(start, this.#at);
    if (found) this.#at += start.length;
    return found;
  }

  /** Returns what comes before the end, and passes both. */
  #until(end: string): string {
    const [from, to] = [this.#at, this.#text.indexOf(end, this.#at)];
    this.#at = to + end.length;
    return to < 0 ? malformedXML("it is cut short") : this.#text.slice(from, to);
  }

  /** Passes a comment or a processing instruction. */
  #skipRemark(): boolean {
    const end = this.#skip("<!--") ? "-->" : this.#skip("<?") ? "?>" : "";
    this.#until(end);
    return end !== "";
  }

  #next(): void {
    const top = this.#open.at(-1)?.[0];
    const text = this.#match(/[^<]+/y);
    if (text.includes("]]>")) malformedXML("it has ]]> in text");
    if (top) top.text += resolveXMLReferences(text);
    else if (/[^ \t\n]/.test(text)) malformedXML("it has text outside its root");
    if (this.#at === this.#text.length || this.#skipRemark()) return;
    if (top && this.#skip("<![CDATA[")) {
      top.text += this.#until("]]>");
    } else if (this.#skip("<!")) {
      malformedXML("it has a DTD, which is refused");
    } else if (this.#skip("</")) {
      if (this.#match(this.#name) !== top?.name || !this.#match(/[ \t\n]*>/y))
        malformedXML("an end tag does not match its start");
      this.#open.pop();
    } else {
      this.#at++;
      this.#start(top ?? this.#document);
    }
  }

  #start(parent: XMLNode): void {
    const element = newXMLNode(this.#match(this.#name) || malformedXML("an element has no name"));
    const attributes = this.#attributes();
    const end = this.#match(/\/?>/y) || malformedXML("a start tag does not end");
    this.#room -= 1 + attributes.size;
    if (this.#room < 0) malformedXML("it has more elements than the limit on a response's size allows");
    if (this.#open.length >= this.#depth) malformedXML(`it nests deeper than the limit of ${this.#depth}`);
    const declared = [...attributes].filter(([name]) => /^xmlns(:|$)/.test(name));
    this.#open.push([element, declared[0] && new Map(declared.map(([name, uri]) => [name.slice(6), uri]))]);
    element.namespace = this.#namespaceOf(element.name);
    for (const [name] of declared) attributes.delete(name);
    for (const [name, value] of attributes) {
      const namespace = name.includes(":") ? this.#namespaceOf(name) : "";
      if (namespace === xmlInstance && foldXMLName(name) === "nil") element.isNil = value === "true" || value === "1";
      else element.children.push({ ...newXMLNode(name, value), namespace, attribute: true });
    }
    parent.children.push(element);
    if (end === "/>") this.#open.pop();
  }

  #attributes(): Map<string, string> {
    const attributes = new Map<string, string>();
    while (this.#match(/[ \t\n]+/y)) {
      const name = this.#match(this.#name);
      if (!name) break;
      const quote = this.#match(/[ \t\n]*=[ \t\n]*["']/y).at(-1) ?? malformedXML("an attribute has no quoted value");
      const value = this.#until(quote);
      if (value.includes("<")) malformedXML("an attribute holds <");
      if (attributes.has(name)) malformedXML("an element has an attribute twice");
      attributes.set(name, resolveXMLReferences(value.replace(/[\t\n]/g, " ")));
    }
    return attributes;
  }

  /** A prefix that nothing declares has no namespace, unless it is xsi. */
  #namespaceOf(name: string): string {
    const prefix = name.slice(0, Math.max(name.indexOf(":"), 0));
    const undeclared = prefix === "xsi" ? xmlInstance : "";
    return this.#open.reduce((outer, [, namespaces]) => namespaces?.get(prefix) ?? outer, undeclared);
  }
}
