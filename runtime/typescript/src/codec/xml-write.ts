// Turns a JSON value into XML.

import type { Exchange } from "../core/call.js";
import { isNumeric } from "../core/number.js";
import { refuseBody } from "../core/request-body.js";
import { plainText } from "../core/request-style.js";
import { isObject, type Path, type Value } from "../core/value.js";
import {
  barredFromXML,
  bestXMLVariant,
  decisiveScore,
  isInlineLayout,
  isTextLayout,
  type XMLLayout,
  xmlInstance,
  xmlNamePattern,
  xmlShapeOf,
} from "./xml-layout.js";

/** A value with the layout that it is written by, and its path in the body. */
interface XMLSlot {
  layout: XMLLayout;
  value: Value;
  path: Path;
}

function innerXMLSlot(holder: XMLSlot, layout: XMLLayout, value: Value, step: string | number): XMLSlot {
  return { layout, value, path: [...holder.path, step] };
}

/** The namespaces that an element's ancestors declare, by prefix. */
type XMLScope = Map<string, string>;

function escapeXML(text: string, marks = /[&<>\r]/g): string {
  const named: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot" };
  return text.replace(marks, (mark) => `&${named[mark] ?? `#${mark.charCodeAt(0)}`};`);
}

function xmlAttribute(name: string, text: string): string {
  return ` ${name}="${escapeXML(text, /[&<>"\t\n\r]/g)}"`;
}

/** Writes one document. */
export class XMLWriter {
  readonly #x: Exchange;
  readonly #declaredName = new RegExp(`^(?:(${xmlNamePattern()}):)?${xmlNamePattern()}$`);
  readonly #keyName = new RegExp(`^(?!xmlns$)(xml:)?${xmlNamePattern()}$`);

  constructor(x: Exchange) {
    this.#x = x;
  }

  /** Returns nothing for an envelope that is empty. */
  document(layout: XMLLayout, value: Value, charset: string): string {
    const whole = { layout, value, path: [] };
    const [root, second] = layout.envelope ? this.#slotsOf(whole) : [whole];
    if (second) this.#reject(second, "cannot stand beside the root of an XML document");
    return root ? `<?xml version="1.0" encoding="${charset}"?>${this.#element(root, new Map())}` : "";
  }

  #reject({ path }: XMLSlot, fault: string): never {
    return refuseBody(this.#x, fault, ...path);
  }

  /** Returns the members of an object in the order of its fields, and then those that no field declares. */
  #slotsOf(slot: XMLSlot): XMLSlot[] {
    const members = slot.value;
    if (!isObject(members)) return [];
    const { fields = [], others } = xmlShapeOf(this.#x, slot.layout);
    const declared = fields.flatMap((field) => {
      const { key = "" } = field;
      const value = members.get(key);
      if (value === undefined || (value === null && !field.nullable)) return [];
      const member = innerXMLSlot(slot, field, value, key);
      return isInlineLayout(field) ? this.#slotsOf(member) : [member];
    });
    const rest = [...members].filter(([key]) => !fields.some((field) => field.key === key));
    return declared.concat(rest.map(([key, value]) => this.#otherSlot(slot, others, key, value)));
  }

  /** Names a node by its key. Outside a map, "@name" and "#text" are what reading makes of attributes and text. */
  #otherSlot(holder: XMLSlot, others: XMLLayout | undefined, key: string, value: Value): XMLSlot {
    if (!others && key === "#text") return innerXMLSlot(holder, { node: "text" }, value, key);
    const isAttribute = !others && key.startsWith("@");
    const name = isAttribute ? key.slice(1) : key;
    const slot = innerXMLSlot(holder, isAttribute ? { name, node: "attribute" } : { ...others, name }, value, key);
    return this.#keyName.test(name) ? slot : this.#reject(slot, "has a key that is not an XML name");
  }

  /** Goes by the value's tag, then by its keys. */
  #variantOf({ layout, value }: XMLSlot): XMLLayout {
    if (!isObject(value)) return layout;
    const byField = ({ tags }: XMLLayout, { key = "" }: XMLLayout): number =>
      key === layout.tag && tags?.some((tag) => tag === value.get(key)) ? decisiveScore : +value.has(key);
    return bestXMLVariant(this.#x, layout, () => 0, byField);
  }

  #element(given: XMLSlot, outer: XMLScope): string {
    const slot = { ...given, layout: this.#variantOf(given) };
    const { value } = slot;
    const name = slot.layout.name ?? given.layout.name ?? "";
    const nil: XMLLayout = { name: "xsi:nil", namespace: xmlInstance, node: "attribute" };
    const slots = value === null ? [{ ...slot, layout: nil, value: true }] : this.#slotsOf(slot);
    const scope = new Map(outer);
    let start = name + this.#declare(slot, name, scope);
    for (const each of slots) {
      const { node, name: attribute = "" } = each.layout;
      if (node !== "attribute" || each.value === null) continue;
      start += this.#declare(each, attribute, scope) + xmlAttribute(attribute, this.#textOf(each));
    }
    if (isObject(value)) return `<${start}>${slots.map((each) => this.#content(each, scope)).join("")}</${name}>`;
    const inside = Array.isArray(value) ? this.#items(slot, value, name, scope) : escapeXML(this.#textOf(slot));
    return `<${start}>${inside}</${name}>`;
  }

  /** Checks a name, and declares its namespace unless that is in scope. */
  #declare(slot: XMLSlot, name: string, scope: XMLScope): string {
    const [, prefix = ""] =
      this.#declaredName.exec(name) ?? this.#reject(slot, "has no valid XML name; give its schema an xml.name");
    const { namespace } = slot.layout;
    if (!namespace || scope.get(prefix) === namespace || prefix === "xml") return "";
    scope.set(prefix, namespace);
    return xmlAttribute(prefix ? `xmlns:${prefix}` : "xmlns", namespace);
  }

  /** Writes a member of an object, unless it is an attribute. */
  #content(slot: XMLSlot, scope: XMLScope): string {
    const { layout, value } = slot;
    if (layout.node === "attribute") return "";
    if (isTextLayout(layout)) {
      const text = this.#textOf(slot);
      return layout.node === "cdata" && !/]]>|\r/.test(text) ? `<![CDATA[${text}]]>` : escapeXML(text);
    }
    const isBare = Array.isArray(value) && layout.node !== "element";
    return isBare ? this.#items(slot, value, layout.name ?? "", scope) : this.#element(slot, scope);
  }

  /** The items take the given name unless they have their own. */
  #items(list: XMLSlot, values: Value[], name: string, scope: XMLScope): string {
    const item = { name, ...list.layout.item };
    return values.map((value, i) => this.#element(innerXMLSlot(list, item, value, i), scope)).join("");
  }

  /** Returns a value as text, and a list as words. */
  #textOf(slot: XMLSlot): string {
    const { layout, value } = slot;
    if (isObject(value)) this.#reject(slot, "cannot be an object, because XML has it as text");
    if (Array.isArray(value))
      return value.map((item, i) => this.#wordOf(innerXMLSlot(slot, layout.item ?? {}, item, i))).join(" ");
    const barred = typeof value === "string" && barredFromXML(value);
    if (barred) this.#reject(slot, `holds ${barred}, which XML cannot`);
    return isNumeric(value) && layout.type !== "integer" && !/e/i.test(`${value}`) ? `${value}` : plainText(value);
  }

  #wordOf(slot: XMLSlot): string {
    const word = this.#textOf(slot);
    return /^[^ \t\r\n]+$/.test(word) ? word : this.#reject(slot, "must be one word, because XML has the list as text");
  }
}
