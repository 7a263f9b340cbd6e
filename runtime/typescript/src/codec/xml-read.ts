// Turns parsed XML into JSON values. "XML" in the call table's reference has the rules.

import type { Exchange } from "../core/call.js";
import { numberText } from "../core/number.js";
import { cached, type Members, type Value } from "../core/value.js";
import {
  bestXMLVariant,
  decisiveScore,
  foldXMLName,
  isInlineLayout,
  isTextLayout,
  localXMLName,
  type XMLLayout,
  xmlFieldsOf,
  xmlInstance,
  xmlShapeOf,
} from "./xml-layout.js";
import { newXMLNode, type XMLNode } from "./xml-parse.js";

/** Reads one document. What does not fit its layout is read as if it had none. */
export class XMLReader {
  readonly #x: Exchange;
  readonly #names = new Map<XMLLayout, string[]>();

  constructor(x: Exchange) {
    this.#x = x;
  }

  /** Returns the document's value, or nothing if the document is not what the layout describes. */
  readRoot(root: XMLNode, declared: XMLLayout): Value | undefined {
    const layout = this.#variantFor(root, declared);
    const fields = xmlFieldsOf(this.#x, layout);
    const isCalled = root.folded === foldXMLName(layout.name);
    const asField = fields.some((field) => !field.item && this.#isCalled(root, field));
    if (root.folded === "html" && !isCalled) return undefined;
    if (layout.item) return this.#readRootList(root, layout, layout.item);
    const isIt = fields.length === 0 || this.#holdsField(root, layout) || (isCalled && layout.named);
    if (isIt && !(asField && layout.envelope)) return this.#read(root, layout);
    if (asField && (!isCalled || hasXMLText(root))) return this.#read(newXMLNode("", "", [root]), layout);
    const inner = this.#unwrap(root, layout);
    const isEmpty = !layout.named && xmlElements(root).length === 0 && !hasXMLText(root);
    return inner || isCalled || isEmpty ? this.#read(inner ?? root, layout) : undefined;
  }

  #readRootList(root: XMLNode, layout: XMLLayout, item: XMLLayout): Value | undefined {
    const isItem = this.#isCalled(root, item) && root.folded !== foldXMLName(layout.name);
    if (isItem && !this.#isWrapper(root, item)) return [this.#read(root, item)];
    const [only, second] = xmlElements(root);
    const wrapper = only && !second && !this.#isCalled(only, item) && this.#isWrapper(only, item) ? only : root;
    return hasXMLText(wrapper) ? undefined : this.#read(wrapper, layout);
  }

  /** Finds the one element inside an envelope that the layout describes, and gives it the elements beside it. */
  #unwrap(envelope: XMLNode, layout: XMLLayout): XMLNode | undefined {
    const found: XMLNode[] = [];
    const beside: XMLNode[] = [];
    for (const child of xmlElements(envelope)) {
      const isIt = this.#holdsField(child, layout) || (this.#isCalled(child, layout) && !hasXMLText(child));
      const inner = isIt ? child : this.#unwrap(child, layout);
      (inner ? found : beside).push(inner ?? child);
    }
    const [inner, second] = found;
    return inner && !second ? { ...inner, children: inner.children.concat(beside) } : undefined;
  }

  #isCalled(node: XMLNode, layout: XMLLayout): boolean {
    return cached(this.#names, layout, () => xmlNamesOf(layout)).includes(node.folded);
  }

  /** Reports whether a node has anything that the layout, or a variant of it, declares. */
  #holdsField(node: XMLNode, layout: XMLLayout): boolean {
    const holds = (field: XMLLayout): boolean =>
      (isTextLayout(field) && hasXMLText(node)) ||
      (isInlineLayout(field) && this.#holdsField(node, field)) ||
      node.children.some((child) => this.#isCalled(child, field));
    return (
      layout.variants?.some((variant) => this.#holdsField(node, variant)) || xmlFieldsOf(this.#x, layout).some(holds)
    );
  }

  /** Goes by the element's name, then by its tag, then by its fields. */
  #variantFor(node: XMLNode, layout: XMLLayout): XMLLayout {
    if (!layout.variants || (layout.type && node.children.length === 0)) return layout;
    const byName = (variant: XMLLayout): number => (this.#isCalled(node, variant) ? 2 * decisiveScore : 0);
    return bestXMLVariant(this.#x, layout, byName, (variant, field) => {
      const child = node.children.find((each) => this.#isCalled(each, field));
      return child && field.key === layout.tag && variant.tags?.includes(child.text.trim()) ? decisiveScore : +!!child;
    });
  }

  #read(node: XMLNode, declared: XMLLayout): Value {
    const layout = this.#variantFor(node, declared);
    const { item, type } = layout;
    if (node.isNil) return null;
    if (item && (node.attribute || isTextLayout(layout)))
      return (node.text.match(/\S+/g) ?? []).map((word) => xmlScalar(word, item.type));
    if (item && !hasXMLText(node)) return xmlElements(node).map((element) => this.#read(element, item));
    if (layout.shape || type === "object") return this.#readObject(node, xmlShapeOf(this.#x, layout));
    const isObject = node.children.some((child) => !child.attribute || (!type && child.namespace !== xmlInstance));
    return isObject ? this.#readObject(node, {}) : xmlScalar(node.text, type);
  }

  #readObject(node: XMLNode, shape: XMLLayout): Members {
    const { fields = [], others } = shape;
    const members = this.#readFields(node, fields);
    const isDeclared = (key: string): boolean => fields.some((field) => field.key === key);
    const rest = new Map<string, XMLNode[]>();
    for (const child of node.children) {
      if (child.taken || (child.attribute && (others || child.namespace === xmlInstance))) continue;
      let [key, value] = this.#entryOf(child, others);
      while (isDeclared(key)) key = `#${key}`;
      cached(rest, key, () => []).push(value);
    }
    for (const [key, nodes] of rest) members.set(key, this.#readField(nodes, others ?? {}));
    if (hasXMLText(node) && !this.#takesText(fields) && !isDeclared("#text")) members.set("#text", node.text);
    return members;
  }

  #takesText(fields: XMLLayout[]): boolean {
    return fields.some((f) => isTextLayout(f) || (isInlineLayout(f) && this.#takesText(xmlFieldsOf(this.#x, f))));
  }

  /** Returns the key and the value of a node that no field has taken. A map's entry may hold both as elements. */
  #entryOf(node: XMLNode, others: XMLLayout | undefined): [string, XMLNode] {
    if (node.attribute) return [`@${node.name}`, node];
    const pair = others && !this.#holdsField(node, others) ? xmlElements(node) : [];
    const key = pair.find(({ folded }) => folded === "key" || folded === "name");
    const value = pair.find(({ folded }) => folded === "value");
    return pair.length === 2 && key && value ? [key.text, value] : [node.name, node];
  }

  #readFields(node: XMLNode, fields: XMLLayout[]): Members {
    const found = this.#shareOut(node, fields);
    const members: Members = new Map();
    for (const field of fields) {
      const { key = "", required } = field;
      const keepsSpaces = (): unknown => field.type === "string" && node.text && xmlElements(node).length === 0;
      if (isInlineLayout(field)) {
        if (this.#holdsField(node, field)) members.set(key, this.#readFields(node, xmlFieldsOf(this.#x, field)));
      } else if (isTextLayout(field) && (hasXMLText(node) || required || keepsSpaces())) {
        members.set(key, this.#read(newXMLNode("", node.text), field));
      } else if (found.has(field) || (required && field.item)) {
        members.set(key, this.#readField(found.get(field) ?? [], field, node));
      } else if (required) members.set(key, null);
    }
    return members;
  }

  /** Gives each field the nodes with its exact name. Then those that have none take any that are called alike. */
  #shareOut(parent: XMLNode, fields: XMLLayout[]): Map<XMLLayout, XMLNode[]> {
    const found = new Map<XMLLayout, XMLNode[]>();
    for (const exact of [true, false]) {
      for (const field of fields.filter((f) => !found.has(f) && !isTextLayout(f) && !isInlineLayout(f))) {
        for (const node of parent.children) {
          if (node.taken || !this.#isCalled(node, field) || (exact && !isExactXMLNode(node, field, parent))) continue;
          node.taken = true;
          cached(found, field, () => []).push(node);
        }
      }
    }
    return found;
  }

  /** Returns the value of all the nodes that a field has. Several are a list, even where none is declared. */
  #readField(nodes: XMLNode[], field: XMLLayout, parent?: XMLNode): Value {
    const { item } = field;
    if (field.others && field.node === "none") {
      const entries = nodes.map(({ name, text, children }) => newXMLNode(name, text, children));
      return this.#readObject(newXMLNode("", "", entries), field);
    }
    const only = nodes.length === 1 && nodes[0];
    if (only && (!item || only.attribute || (only.isNil && field.node === "element"))) return this.#read(only, field);
    if (!item) return nodes.map((node) => this.#read(node, field));
    return nodes
      .flatMap((node) => (this.#wraps(node, field, item, Boolean(only)) ? this.#itemsIn(node, item, parent) : [node]))
      .map((node) => this.#read(node, item));
  }

  /** Tells the wrapper of a list from an item. Documents often fail to say that there is one. */
  #wraps(node: XMLNode, list: XMLLayout, item: XMLLayout, alone: boolean): boolean {
    const isOwn = !list.name || node.folded === foldXMLName(list.name) || node.folded === list.key?.toLowerCase();
    if (list.node === "none" || !isOwn || hasXMLText(node) || node.isNil) return false;
    if (list.node === "element") return alone || !this.#holdsField(node, item);
    return node.children.length > 0 ? this.#isWrapper(node, item) || this.#holdsOnlyItems(node, item) : alone;
  }

  /** Finds a wrapper that would pass for an item, because a list in the item calls its own items the same. */
  #holdsOnlyItems(node: XMLNode, item: XMLLayout): boolean {
    const name = foldXMLName(item.name);
    const elements = xmlElements(node);
    if (node.folded === name || elements.some((e) => e.folded !== name)) return false;
    return elements.some((e) => this.#holdsField(e, item));
  }

  /** Reports whether a node holds elements, and cannot itself be the item. */
  #isWrapper(node: XMLNode, item: XMLLayout): boolean {
    const isScalar = Boolean(item.type) && item.type !== "object";
    const isItem = (e: XMLNode): boolean =>
      isScalar || (!item.item && this.#isCalled(e, item)) || this.#holdsField(e, item);
    return !this.#holdsField(node, item) && xmlElements(node).some(isItem);
  }

  /** Returns the items in a wrapper, and hands what else it holds to the parent, if there is one. */
  #itemsIn(wrapper: XMLNode, item: XMLLayout, parent: XMLNode | undefined): XMLNode[] {
    const items: XMLNode[] = [];
    const named = xmlElements(wrapper).some((element) => this.#isCalled(element, item));
    for (const element of xmlElements(wrapper)) {
      const mayStray = !this.#isCalled(element, item) && (named || (item.shape && hasXMLText(element)));
      (parent && mayStray && !this.#holdsField(element, item) ? parent.children : items).push(element);
    }
    return items;
  }
}

function xmlElements(node: XMLNode): XMLNode[] {
  return node.children.filter((child) => !child.attribute);
}

/** Reports whether a node has more text than indentation. */
function hasXMLText(node: XMLNode): boolean {
  return /[^ \t\r\n]/.test(node.text);
}

/** Returns the local names, in lower case, under which a value may come. */
function xmlNamesOf({ name, key = "", node, item, variants = [] }: XMLLayout): string[] {
  const names = [foldXMLName(name), key.toLowerCase(), ...variants.map((variant) => foldXMLName(variant.name))];
  return item && node !== "attribute" ? names.concat(xmlNamesOf(item)) : names;
}

/** Reports whether a node has the very name, namespace and kind that the layout gives. */
function isExactXMLNode(node: XMLNode, layout: XMLLayout, parent: XMLNode): boolean {
  const { namespace = "", item, variants = [] } = layout;
  const inNamespace =
    node.namespace === namespace || (!namespace && !node.attribute && node.namespace === parent.namespace);
  const isKind = Boolean(node.attribute) === (layout.node === "attribute");
  if (inNamespace && isKind && localXMLName(node.name) === localXMLName(layout.name)) return true;
  const others = item && layout.node !== "element" && layout.node !== "attribute" ? [item] : variants;
  return others.some((other) => isExactXMLNode(node, other, parent));
}

/** Reads text by XML Schema's spellings. Text that is not of its declared type stays a string. */
function xmlScalar(text: string, declared = "string"): Value {
  if (declared === "string") return text;
  const word = text.trim();
  if (!word || declared === "token") return word || null;
  if (declared === "boolean") return /^(true|false|1|0)$/i.test(word) ? /^[t1]/i.test(word) : text;
  const match = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.|(\.\d+))?(e[+-]?\d+)?$/i.exec(word);
  const [, sign = "", whole = "", fraction = "", exponent = ""] = match ?? [];
  return match ? numberText(sign + (whole.replace(/^0+/, "") || "0") + fraction + exponent) : text;
}
