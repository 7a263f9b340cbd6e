// Bodies that hold files.

import type { Codec, Exchange } from "../core/call.js";
import { badArgument } from "../core/errors.js";
import { pageURL } from "../core/table.js";
import { holds, isFile, type Value } from "../core/value.js";

/** Streams a large request body, and refuses a gateway's file in a direct call. */
export const codecUpload: Codec = { name: "codec/upload", stream: streamUpload };

const held = /* @__PURE__ */ new WeakSet<Blob>();

/** Returns the upload that a gateway reads from the folder that it grants the caller. */
export function gatewayFile(path: string, type = ""): Blob {
  const file = Object.assign(new Blob([], { type }), { name: path });
  held.add(file);
  return file;
}

/** Reports whether a value was made by `gatewayFile`. */
export function isGatewayFile(value: Value): boolean {
  return isFile(value) && held.has(value);
}

/** Prepares a request whose body may hold files. */
function streamUpload(x: Exchange, init: RequestInit): RequestInit {
  if (holds(x.input, isGatewayFile)) throw badArgument("only a gateway can read a gatewayFile", x.entry.ref);
  return streamed(x, init);
}

/** The size above which a body is streamed. */
const large = 4_194_304;

/**
 * Makes a large body a stream, whose progress puts off the deadline. Node's fetch keeps all that it
 * has sent unless redirects are errors and there is no window. A browser streams a Blob by itself.
 */
export function streamed(x: Exchange, init: RequestInit): RequestInit {
  const file = init.body;
  if (!isFile(file) || file.size <= large || pageURL()) return init;
  const headers = new Headers(init.headers);
  headers.set("content-length", String(file.size));
  const body = slices(file, () => x.last.status || x.clock(true));
  return { ...init, headers, body, duplex: "half", redirect: "error", window: null } as RequestInit;
}

/** Reads by slices, since the stream of a Blob in Node 20 does not wait for its reader. */
function slices(file: Blob, progress: () => unknown): ReadableStream<Uint8Array> {
  const size = 262_144;
  let at = 0;
  return new ReadableStream({
    async pull(stream) {
      progress();
      stream.enqueue(new Uint8Array(await file.slice(at, at + size).arrayBuffer()));
      at += size;
      if (at >= file.size) stream.close();
    },
  });
}
