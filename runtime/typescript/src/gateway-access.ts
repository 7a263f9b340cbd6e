import { type Core, configOf } from "./core.js";
import { badArgument, messageOf, TangramError, TransportError } from "./errors.js";
import { Gateway } from "./gateway.js";
import { longPoll, Refusal } from "./gateway-http.js";
import type { Limits } from "./limits.js";
import type { Decision } from "./policy.js";

/** What a gateway lets a client do. */
export interface GatewayAccess {
  subject: string;
  /** When the token does. */
  expiresAt: string;
  /** The lower of the client's and the gateway's. */
  limits: Limits;
  /** Of the files of one call. */
  uploadBytes: number;
  connection: string;
  /** Such as "60/minute"; empty without a limit. */
  rate: string;
  /** Of the actions that are not denied. */
  decisions: Record<string, Decision>;
}

interface Bootstrap {
  subject: string;
  expiresAt: string;
  limits: Record<string, number>;
  connections: { name: string; rate?: string; actions?: Record<string, Decision> }[];
}

/** Asks a client's gateway what the token may do with this API, and under which limits. */
export async function gatewayAccess(client: Core): Promise<GatewayAccess> {
  const { subject, expiresAt, limits: theirs, connections } = (await ask(client, "/v1/bootstrap")) as Bootstrap;
  const [connection, other] = connections;
  if (!connection || other) throw new TransportError("", "the gateway did not describe one connection");
  const lower = Object.entries(client.limits).map(([name, own]) => {
    const limit = theirs[name === "timeout" ? "timeoutMs" : name];
    return [name, Math.min(own || (limit ?? 0), limit || own)];
  });
  const { name, rate = "", actions = {} } = connection;
  const uploadBytes = theirs["uploadBytes"] ?? 0;
  const limits = Object.fromEntries(lower);
  return { subject, expiresAt, limits, uploadBytes, connection: name, rate, decisions: actions };
}

/** A webhook delivery that a gateway has verified and stored. */
export interface GatewayEvent<Payload = unknown> {
  /** Reading from it gives the events after this one. */
  cursor: string;
  type: string;
  /** Its name in the API, which is a key of Webhooks if its payload has a type; absent if the API declares none that fits. */
  webhook?: string;
  receivedAt: string;
  payload: Payload;
  /** An earlier delivery had the same body, and the sender signs no id, so it may be a replay. */
  repeat?: boolean;
}

/** Yields this API's events after cursor, or from the oldest, and then waits for more until the client's signal aborts. */
export async function* gatewayEvents<Payload = unknown>(client: Core, from = ""): AsyncIterable<GatewayEvent<Payload>> {
  for (let cursor = from; ; ) {
    const page = (await ask(client, "/v1/events", { cursor }, longPoll)) as {
      events?: GatewayEvent<Payload>[];
      cursor?: string;
    };
    yield* page.events ?? [];
    cursor = page.cursor ?? cursor;
  }
}

/** Reads a route that is about the client's connection. */
async function ask(client: Core, path: string, query: Record<string, string> = {}, wait = 0): Promise<unknown> {
  const config = configOf(client);
  const { transport, api } = config;
  if (!(transport instanceof Gateway)) throw badArgument("the client has no gateway; give it transport: gateway()");
  const about = { connection: transport.connection ?? "", api: api.name, digest: api.digest };
  try {
    return await transport.line.get(config, path, { ...query, ...about }, wait);
  } catch (error) {
    throw error instanceof Refusal
      ? new TangramError(error.code, error.message)
      : new TransportError("", messageOf(error), error);
  }
}
