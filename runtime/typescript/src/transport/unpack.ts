// Node's fetch takes a compressed body that stops short for a whole one. So it is kept from seeing
// the Content-Encoding, and the body is unpacked here, where that is an error.

/** The little that unpacking uses of Node's modules, declared here so that it compiles without @types/node. */
export interface Zlib {
  zlib: Record<
    "createGunzip" | "createInflate" | "createInflateRaw" | "createBrotliDecompress",
    () => AsyncIterable<Uint8Array>
  >;
  stream: { pipeline(from: unknown, to: unknown, done: (error?: unknown) => void): void };
}

/** What fetch in Node hands a response to. The first method is that of Node 24 and before. */
interface FetchHandler {
  onHeaders?(status: number, raw: unknown[], ...rest: unknown[]): unknown;
  onResponseStart?(controller: { rawHeaders?: unknown }, status: number, headers: object, ...rest: unknown[]): unknown;
}

interface Dispatcher {
  readonly isMockActive?: boolean | undefined;
  dispatch(options: object, handler: FetchHandler): unknown;
}

interface Globals {
  process?: { getBuiltinModule?(name: string): unknown };
  [dispatcher: symbol]: Dispatcher | undefined;
}

const coding = "content-encoding";
const hiddenCoding = "tangram-encoding";

/** The global fetch, except that in Node 20.16 and later a compressed body that stops short fails. */
export async function strictFetch(url: string, init: RequestInit & { dispatcher?: Dispatcher }): Promise<Response> {
  const load = (globalThis as unknown as Globals).process?.getBuiltinModule;
  if (!load) return fetch(url, init);
  const response = await fetch(url, Object.assign({}, init, { dispatcher: new HidingDispatcher(init.dispatcher) }));
  const name = response.headers.get(hiddenCoding);
  if (name === null) return response;
  const { status, statusText, body } = response;
  const headers = new Headers(response.headers);
  headers.delete(hiddenCoding);
  headers.set(coding, name);
  const node = { zlib: load("node:zlib"), stream: load("node:stream") } as Zlib;
  return new Response(body && status !== 206 ? unpack(node, name, body) : body, { status, statusText, headers });
}

const globalDispatchers = {
  1: /* @__PURE__ */ Symbol.for("undici.globalDispatcher.1"),
  2: /* @__PURE__ */ Symbol.for("undici.globalDispatcher.2"),
};

/** Stands before the dispatcher that fetch would use, such as the program's proxy. */
class HidingDispatcher implements Dispatcher {
  readonly #given: Dispatcher | undefined;

  constructor(given: Dispatcher | undefined) {
    this.#given = given;
  }

  #standard(version: 1 | 2): Dispatcher | undefined {
    return this.#given ?? (globalThis as unknown as Globals)[globalDispatchers[version]];
  }

  get isMockActive(): boolean | undefined {
    return (this.#standard(2) ?? this.#standard(1))?.isMockActive;
  }

  dispatch(options: object, handler: FetchHandler): unknown {
    const { onHeaders, onResponseStart } = handler;
    if (onHeaders) {
      handler.onHeaders = (status, raw, ...rest) => onHeaders.call(handler, status, hideCoding(raw), ...rest);
      return this.#standard(1)?.dispatch(options, handler);
    }
    handler.onResponseStart = (controller, status, headers, ...rest) => {
      if (Array.isArray(controller.rawHeaders)) controller.rawHeaders = hideCoding(controller.rawHeaders);
      const hidden = Object.fromEntries(Object.entries(headers).map(hideCoding));
      return onResponseStart?.call(handler, controller, status, hidden, ...rest);
    };
    return (this.#standard(2) ?? this.#standard(1))?.dispatch(options, handler);
  }
}

/** Renames the header in a list of names and values, which are strings or buffers, if `unpack` knows its coding. */
function hideCoding<T extends unknown[]>(raw: T): T {
  const hides = (name: unknown, i: number): boolean =>
    (name as string).length === coding.length && `${name}`.toLowerCase() === coding && isPacked(`${raw[i + 1]}`);
  return raw.map((item, i) => (i % 2 === 0 && hides(item, i) ? hiddenCoding : item)) as T;
}

/** Reports whether `unpack` reads a Content-Encoding. */
export function isPacked(name: string): boolean {
  return /^((x-)?gzip|deflate|br)$/i.test(name);
}

/** Returns a body without its compression. It unpacks no more than is read. */
export function unpack(node: Zlib, name: string, packed: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = packed.getReader();
  async function* input(first: Uint8Array): AsyncGenerator<Uint8Array> {
    yield first;
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  }
  async function* output(): AsyncGenerator<Uint8Array> {
    const { value: first } = await reader.read();
    if (!first) return;
    const unpacker = node.zlib[unpackerOf(name.toLowerCase(), first)]();
    node.stream.pipeline(input(first), unpacker, (error) => error && reader.cancel().catch(() => {}));
    yield* unpacker;
  }
  return webStream(output(), () => reader.cancel());
}

/** Some servers send deflate without the zlib header, whose first byte names method 8. */
function unpackerOf(name: string, start: Uint8Array): keyof Zlib["zlib"] {
  if (name === "deflate") return (start[0] ?? 0) % 16 === 8 ? "createInflate" : "createInflateRaw";
  return name === "br" ? "createBrotliDecompress" : "createGunzip";
}

/** Returns the chunks of a stream of Node's as plain bytes. */
export function webStream(source: AsyncIterable<Uint8Array>, cancel: () => void): ReadableStream<Uint8Array> {
  const chunks = source[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const next = await chunks.next();
      if (next.done) stream.close();
      else stream.enqueue(new Uint8Array(next.value.buffer, next.value.byteOffset, next.value.length));
    },
    cancel,
  });
}
