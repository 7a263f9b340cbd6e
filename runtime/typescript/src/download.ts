import type { Exchange } from "./exchange.js";
import { transportError } from "./response.js";

/** Returns a body whose call lasts until it ends or is cancelled. */
export function download(x: Exchange, response: Response): ReadableStream<Uint8Array> {
  const reader = response.body?.getReader();
  const { finish } = x;
  x.finish = () => {};
  return new ReadableStream({
    async pull(stream) {
      const next = await reader?.read().catch((cause: unknown) => {
        finish();
        throw transportError(x, cause);
      });
      if (next && !next.done) return stream.enqueue(next.value);
      finish();
      stream.close();
    },
    cancel(reason) {
      finish();
      return reader?.cancel(reason);
    },
  });
}
