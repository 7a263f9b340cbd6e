// Many frameworks let a request name another method than its own, which would take it past the policy.

import { formType } from "../codec/form.js";
import { isRecord } from "../core/json.js";
import { essence } from "../core/text.js";
import { membersOf, type Value } from "../core/value.js";

/** What an error says of an input that names another method. */
export const overrideFault = "would override the request's method; send that method itself";

/** Reports whether a server may read a query parameter or a field as _method. PHP turns a dot into "_". */
export function isOverrideName(name: string): boolean {
  const [bare = ""] = name.trim().split("[");
  return /^([._]|\$http)method$/i.test(bare) || isOverrideHeader(bare);
}

/** Reports whether servers take a header of this name for the method. */
export function isOverrideHeader(name: string): boolean {
  return /^x-(http-method|http-method-override|method-override)$/i.test(name.replaceAll("_", "-"));
}

/** Returns the decoded name of a query's or a form's name=value. */
export function fieldName(field: string): string {
  let first = "";
  new URLSearchParams(`&${field}`).forEach((_, name) => {
    first ||= name;
  });
  return first;
}

/** Looks at the names in a query or a form. */
export function overridesInForm(text: string): boolean {
  return text.split(/[&;]/).map(fieldName).some(isOverrideName);
}

/** Looks at the top-level names of a body, which may be text that is encoded already. */
export function overridesInBody(body: Value, mediaType: string): boolean {
  if (typeof body !== "string") return [...membersOf(body).keys()].some(isOverrideName);
  if (essence(mediaType) === formType) return overridesInForm(body);
  if (essence(mediaType).startsWith("multipart/")) return /_method/i.test(body);
  try {
    const parsed: unknown = JSON.parse(body); // at any depth, unlike parseJSON
    return isRecord(parsed) && Object.keys(parsed).some(isOverrideName);
  } catch {
    return false; // what is not JSON has no names
  }
}
