/** Writes bytes in the standard alphabet, padded. */
export function toBase64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}

/** Reads either alphabet, padded or not, and skips line ends. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  const [, bare] = /^([\w+/-]*)=*$/.exec(text.replace(/[\r\n]/g, "")) ?? [];
  if (bare === undefined || bare.length % 4 === 1) return undefined;
  return Uint8Array.from(atob(bare.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
