import { type Binding, describe } from "./binding.js";
import { badArgument } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { sendHTTP } from "./http.js";
import type { Config } from "./options.js";
import { isSecretHeader, redactor } from "./redact.js";
import { toPlain } from "./value.js";

/**
 * Carries a call that has passed validation and the policy, and returns the answer whatever its
 * status. A TangramError that it throws reaches the caller unchanged, and any other as a TransportError.
 */
export interface Transport {
  send(call: Call): Promise<Response>;
  /** Set where the far side has a policy, as a gateway has. A client with none of its own defers to it. */
  readonly hasPolicy?: boolean;
  /** For the runtime's own transports: refuses an option that would have no effect. */
  checkOptions?(config: Config): void;
}

/** A binding with its validated input. It holds no credential. */
export interface Call extends Binding {
  /** A copy of the input as the caller gave it, with any extras under `$query` and `$body`. */
  readonly input: Record<string, unknown>;
  /** The headers that the program set with options, other than credentials. */
  readonly headers: Record<string, string>;
  /** From 1; 0 while it awaits confirmation. */
  readonly attempt: number;
  /** The next-page link that the call fetches in place of its own URL, or "". Credentials are removed. */
  readonly link: string;
  /** Aborted when the call is, or when its time is up. */
  readonly signal: AbortSignal;
}

const exchanges = /* @__PURE__ */ new WeakMap<Call, Exchange>();

export function callOf(x: Exchange): Call {
  const headers = new Map([...x.config.headers].filter(([name]) => !isSecretHeader(name)));
  x.entry.features.idempotency?.addKey(x, headers);
  const call: Call = {
    ...describe(x.config.api, x.entry),
    input: toPlain(x.config.extras?.shownIn(x.input) ?? x.input) as Call["input"],
    headers: Object.fromEntries(headers),
    attempt: x.last.number,
    link: x.link ? redactor(x.config)(x.link.text) : "",
    signal: x.controller.signal,
  };
  exchanges.set(call, x);
  return call;
}

export function exchangeOf(call: Call): Exchange {
  const x = exchanges.get(call);
  if (!x) throw badArgument("a Call must come from a client");
  return x;
}

/** The default transport, for another to wrap. It renders a call, adds credentials and sends it. */
export const httpTransport: Transport = {
  async send(call) {
    return sendHTTP(exchangeOf(call));
  },
};
