import { type Binding, describe } from "./binding.js";
import { badArgument } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { sendHTTP } from "./http.js";
import { isSecretHeader } from "./redact.js";
import { toPlain } from "./value.js";

/**
 * Carries a call that has passed validation and the policy, and returns the answer whatever its
 * status. A TangramError that it throws reaches the caller unchanged, and any other as a TransportError.
 */
export interface Transport {
  send(call: Call): Promise<Response>;
}

/** A binding with its validated input. It holds no credential. */
export interface Call extends Binding {
  /** A copy of the input as the caller gave it. */
  readonly input: Record<string, unknown>;
  /** The headers that the program set with options, other than credentials. */
  readonly headers: Record<string, string>;
  /** Aborted when the call is, or when its time is up. */
  readonly signal: AbortSignal;
}

const exchanges = /* @__PURE__ */ new WeakMap<Call, Exchange>();

export function callOf(x: Exchange): Call {
  const call: Call = {
    ...describe(x.config.api, x.entry),
    input: toPlain(x.input) as Call["input"],
    headers: Object.fromEntries([...x.config.headers].filter(([name]) => !isSecretHeader(name))),
    signal: x.controller.signal,
  };
  exchanges.set(call, x);
  return call;
}

/** The default transport, for another to wrap. It renders a call, adds credentials and sends it. */
export const httpTransport: Transport = {
  async send(call) {
    const x = exchanges.get(call);
    if (!x) throw badArgument("a Call must come from a client");
    return sendHTTP(x);
  },
};
