import type { Exchange } from "./exchange.js";
import { transportError } from "./response.js";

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
