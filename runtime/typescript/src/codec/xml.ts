// Bodies and answers in XML, by the layouts in the call table.

import type { Codec, Encoded, Exchange } from "../core/call.js";
import { excerpt } from "../core/errors.js";
import { isRecord, tryParseJSON, writeJSON } from "../core/json.js";
import { refuseBody } from "../core/request-body.js";
import { answerError, contentTypeOf, decodeError } from "../core/response.js";
import type { Body } from "../core/table.js";
import { charsetOf, concreteType, decodeLeniently } from "../core/text.js";
import type { Value } from "../core/value.js";
import { inCharset } from "./charset.js";
import { type XMLLayout, xmlShapeOf } from "./xml-layout.js";
import { parseXML } from "./xml-parse.js";
import { XMLReader } from "./xml-read.js";
import { XMLWriter } from "./xml-write.js";

/** Writes and reads XML. */
export const codecXml: Codec = { name: "codec/xml", encode: renderXML, translate: translateXML };

/** A binding's `xml` in the call table. */
interface XMLSpec {
  body?: XMLLayout;
  responses?: Record<string, XMLLayout | null>;
  failures?: string[];
}

function xmlSpecOf(x: Exchange): XMLSpec {
  return (x.entry as { xml?: XMLSpec }).xml ?? {};
}

function renderXML(x: Exchange, spec: Body, value: Value, chosenType: string): Encoded {
  const contentType = chosenType || concreteType(spec.contentType, "application/xml");
  const charset = charsetOf(contentType).toUpperCase() || "UTF-8";
  const isWritten = typeof value === "string"; // only without validation
  const text = isWritten ? value : new XMLWriter(x).document(xmlSpecOf(x).body ?? {}, value, charset);
  return [inCharset(text, contentType, (fault) => refuseBody(x, fault)), contentType];
}

/** The body of an error that cannot be read stays text, since its status matters more. */
function translateXML(x: Exchange, response: Response, body: Uint8Array, loose = false): string | undefined {
  const { responses = {}, failures = [] } = xmlSpecOf(x);
  const { status, ok } = response;
  const family = Math.floor(status / 100);
  const keys = [status, `${family}XX`, "default", `${family}00`]; // the last for a 201 where 200 is declared
  const layout = keys.map((key) => responses[key]).find((found) => found !== undefined);
  const contentType = contentTypeOf(response);
  if (!layout || (x.entry.mixed && !/xml/i.test(contentType))) return undefined;
  const refuse = (fault: string): undefined => {
    if (ok) throw decodeError(x, response, decodeLeniently(body), fault);
    return undefined;
  };
  try {
    const root = parseXML(body, contentType, x.config.limits);
    if (!root) return loose || x.entry.mixed || !isStrayJSON(x, body, layout) ? undefined : refuse(strayJSON);
    if (ok && failures.includes(root.folded))
      throw answerError(
        x,
        response,
        decodeLeniently(body),
        `HTTP ${status}, but the response says that the call failed`,
      );
    const value = new XMLReader(x).readRoot(root, layout);
    if (value === undefined) return refuse(`is <${excerpt(root.name)}>, which holds nothing of the declared result`);
    return writeJSON(value);
  } catch (error) {
    if (error instanceof SyntaxError) return refuse(`cannot be read as XML: ${excerpt(error.message)}`);
    throw error;
  }
}

const strayJSON = "is JSON that holds nothing of the declared XML; take the raw response, or make an untyped call";

/** Reports whether a body is a JSON object of which the declared type would hold nothing. */
function isStrayJSON(x: Exchange, body: Uint8Array, layout: XMLLayout): boolean {
  const value = tryParseJSON(decodeLeniently(body), x.config.limits.depth);
  const keys = isRecord(value) ? Object.keys(value) : [];
  const fits = (each: XMLLayout): boolean => {
    const { fields = [], others } = xmlShapeOf(x, each);
    if (each.variants) return each.variants.some(fits);
    return fields.length === 0 || Boolean(others) || fields.some(({ key = "" }) => keys.includes(key));
  };
  return keys.length > 0 && !fits(layout);
}
