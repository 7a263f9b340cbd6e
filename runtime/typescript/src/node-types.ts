// The little that the runtime uses of Node's modules, declared here so that it compiles without @types/node.

interface Emitter {
  on(event: string, listener: (...args: never[]) => void): this;
  destroy(error?: unknown): void;
}

export type Socket = Emitter;

export interface Readable extends Emitter, AsyncIterable<Uint8Array> {}

export interface Incoming extends Readable {
  statusCode: number;
  statusMessage: string;
  rawHeaders: string[];
  resume(): void;
}

export interface Outgoing extends Emitter {
  end(body?: Uint8Array): void;
}

export interface Agent {
  createConnection(options: { host: string; port: number }, done: (error: unknown, socket?: Socket) => void): void;
}

export interface HTTP {
  Agent: new (options: object) => Agent;
  request(url: URL, options: object): Outgoing;
}

export interface Modules {
  http: HTTP;
  https: HTTP;
  tls: { connect(options: object): Socket; rootCertificates: string[] };
  zlib: Record<"createGunzip" | "createInflate" | "createInflateRaw" | "createBrotliDecompress", () => Readable>;
  stream: { pipeline(from: unknown, to: unknown, done: (error?: unknown) => void): void };
}

/** The name is computed, so that neither the compiler nor a bundler looks for the module. */
export async function loadModules(): Promise<Modules> {
  const names = ["http", "https", "tls", "zlib", "stream"];
  const load = async (name: string): Promise<[string, unknown]> => {
    const specifier = `node:${name}`;
    return [name, await import(specifier)];
  };
  return Object.fromEntries(await Promise.all(names.map(load))) as unknown as Modules;
}
