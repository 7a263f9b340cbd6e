// Results that are files, and bytes written as text.

import type { Codec, Exchange } from "../core/call.js";
import { transportError } from "../core/response.js";

/** Reads a result as a stream of bytes. */
export const codecBytes: Codec = { name: "codec/bytes", read: async (x, response) => download(x, response) };

/** Returns a body whose call lasts until it ends or is cancelled. Only the time spent waiting for it counts. */
export function download(x: Exchange, response: Response): ReadableStream<Uint8Array> {
  const reader = response.body?.getReader();
  const { signal } = x.controller;
  const cancel = (): void => {
    x.finish();
    reader?.cancel().catch(() => {});
  };
  signal.addEventListener("abort", cancel); // a transport's body may not heed it
  x.held = x.last.final = true;
  x.clock(false);
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    try {
      x.clock(true);
      const next = await reader?.read();
      x.clock(false);
      signal.throwIfAborted();
      if (next && !next.done) return stream.enqueue(next.value);
    } catch (cause) {
      x.finish();
      throw transportError(x, cause);
    }
    x.finish();
    stream.close();
  };
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}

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

/** Returns bytes as lower-case hexadecimal. */
export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
