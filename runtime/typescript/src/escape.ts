/** A way to write text into some part of a request. */
export type Escaping = (text: string) => string;

export function utf8(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** Returns the UTF-8 bytes of text, one to a character, as fetch and btoa take them. */
export function byteString(text: string): string {
  return text.replace(/[\x80-\uffff]+/g, (run) => Array.from(utf8(run), (byte) => String.fromCharCode(byte)).join(""));
}

export function percent(text: string): string {
  return Array.from(utf8(text), (byte) => `%${byte.toString(16).toUpperCase().padStart(2, "0")}`).join("");
}

/** Percent-encodes all but letters, digits, "-._~" and the marks. A "%" among those keeps what is already encoded. */
export function encode(text: string, marks: string): string {
  return text.replace(/%[\da-fA-F]{2}|[^\w.~-]/gu, (found) => {
    if (found[0] !== "%") return marks.includes(found) ? found : percent(found);
    return found.length > 1 && marks.includes("%") ? found : `%25${found.slice(1)}`;
  });
}

export const verbatim: Escaping = (text) => text;
export const strictly: Escaping = (text) => encode(text, "");
/** Leaves out "&", "+" and "#", which would change the query's meaning. */
export const reservedQuery: Escaping = (text) => encode(text, "!$'()*,;=:@/?%");
export const literally: Escaping = (text) => encode(text, "!$&'()*+,;=:@/?[]%");
export const cookieOctets: Escaping = (text) => encode(text, "!#$%&'()*+/:<=>?@[]^`{|}");

export const controlFault = "must not hold a line break or another control character";

export function hasControl(text: string): boolean {
  return /[^ -~\x80-\uffff]/.test(text);
}
