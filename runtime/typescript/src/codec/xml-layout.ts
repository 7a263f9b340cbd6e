// The layouts of XML in the call table.

import type { Exchange } from "../core/call.js";

/** The place of one value in XML. An empty one is that of a value without a schema. */
export interface XMLLayout {
  key?: string;
  name?: string;
  namespace?: string;
  node?: "element" | "attribute" | "text" | "cdata" | "none";
  named?: boolean;
  envelope?: boolean;
  required?: boolean;
  nullable?: boolean;
  type?: string;
  item?: XMLLayout;
  shape?: string;
  fields?: XMLLayout[];
  others?: XMLLayout;
  variants?: XMLLayout[];
  tag?: string;
  tags?: string[];
}

export const xmlInstance = "http://www.w3.org/2001/XMLSchema-instance";

/** The score of a variant's name or tag, which outweighs any number of fields. */
export const decisiveScore = 0x100000;

const xmlNameStart =
  "A-Z_a-z\\xc0-\\xd6\\xd8-\\xf6\\xf8-\\u02ff\\u0370-\\u037d\\u037f-\\u1fff\\u2070-\\u218f\\u2c00-\\u2fef\\u3001-\\ud7ff";

/** Returns the pattern of a name, which may also hold the given characters anywhere. */
export function xmlNamePattern(more = ""): string {
  return `[${more}${xmlNameStart}][${more}${xmlNameStart}0-9.\\xb7\\u0300-\\u036f-]*`;
}

/** Returns the first character that XML cannot hold, as U+0000. */
export function barredFromXML(text: string): string | undefined {
  const found = /[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u.exec(text)?.[0];
  return found && `U+${found.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

export function localXMLName(name = ""): string {
  return name.slice(name.indexOf(":") + 1);
}

export function foldXMLName(name = ""): string {
  return localXMLName(name).toLowerCase();
}

export function isTextLayout({ node }: XMLLayout): boolean {
  return node === "text" || node === "cdata";
}

export function isInlineLayout({ node, shape }: XMLLayout): boolean {
  return node === "none" && Boolean(shape);
}

/** Returns the layout that has the given one's fields. */
export function xmlShapeOf(x: Exchange, layout: XMLLayout): XMLLayout {
  return layout.shape ? (x.entry.follow(layout.shape) as unknown as XMLLayout) : layout;
}

export function xmlFieldsOf(x: Exchange, layout: XMLLayout): XMLLayout[] {
  return xmlShapeOf(x, layout).fields ?? [];
}

/** Returns the first variant with the highest score, which is the sum of its own and those of its fields. */
export function bestXMLVariant(
  x: Exchange,
  layout: XMLLayout,
  ofVariant: (variant: XMLLayout) => number,
  ofField: (variant: XMLLayout, field: XMLLayout) => number,
): XMLLayout {
  const { variants = [] } = layout;
  const scores = variants.map((v) => xmlFieldsOf(x, v).reduce((sum, field) => sum + ofField(v, field), ofVariant(v)));
  return variants[scores.indexOf(Math.max(...scores))] ?? layout;
}
