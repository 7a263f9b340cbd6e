// What makes a typed result agree with its type, where JSON alone does not. Generated code composes these.

import { parseJSON } from "./json.js";
import { isRecord } from "./lookup.js";
import { own } from "./value.js";

/** Returns a decoded value, which it may have changed in place. What is not of the declared kind passes through. */
export type Refine = (value: unknown, text?: string) => unknown;

/** Reads an integer that was sent in quotes, as protobuf's JSON sends those of 64 bits. */
export const quotedInteger: Refine = (value) =>
  typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value) ? parseJSON(value) : value;

/** Refines the items of an array, or the members of a map. */
export function refineEach(refine: Refine, except: string[] = []): Refine {
  return (value) => {
    if (Array.isArray(value)) return value.map((item) => refine(item));
    for (const key of isRecord(value) ? Object.keys(value) : []) {
      if (!except.includes(key)) refineMember(value as Record<string, unknown>, key, refine);
    }
    return value;
  };
}

/** Refines the named properties of an object, and then the whole with rest. */
export function refineFields(fields: [name: string, refine: Refine][], rest?: Refine): Refine {
  return (value) => {
    if (!isRecord(value)) return value;
    for (const [name, refine] of fields) refineMember(value, name, refine);
    return rest ? rest(value) : value;
  };
}

function refineMember(record: Record<string, unknown>, key: string, refine: Refine): void {
  const member = record[key];
  if (typeof member !== "number" && member && Object.hasOwn(record, key)) record[key] = refine(member);
}

/** A choice of a union: its JSON type, and for an object the tags that pick it and the properties that it must have. */
interface Variant {
  type: "string" | "array" | "object" | "any";
  tags?: string[];
  required?: string[];
  refine?: Refine;
}

/** Refines a value as the one variant that it can be. Where it can be several, a string may be just that. */
export function refineUnion(tag: string, variants: Variant[]): Refine {
  return (value) => {
    const record = isRecord(value) ? value : undefined;
    const type = Array.isArray(value) ? "array" : record ? "object" : typeof value;
    const tagged = variants.filter(({ tags }) => tags?.includes(own(record, tag) as string));
    const fits = (v: Variant): boolean =>
      !v.tags &&
      (v.type === type || v.type === "any") &&
      (v.required ?? []).every((name) => own(record, name) !== undefined);
    const [only, other] = tagged.length > 0 ? tagged : variants.filter(fits);
    return only?.refine && !other ? only.refine(value) : value;
  };
}

/** Makes a refiner on first use, so that nothing is built at import and types can refer to each other. */
export function lazily(make: () => Refine): Refine {
  let refine: Refine | undefined;
  return (value, text) => {
    refine ??= make();
    return refine(value, text);
  };
}
