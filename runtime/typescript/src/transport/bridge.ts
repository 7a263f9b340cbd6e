// Sends the calls of a Tangram app's component to its host.

import type { Transport } from "../core/call.js";
import { badArgument, PolicyError, TangramError } from "../core/errors.js";
import { writeJSON } from "../core/json.js";
import { toValue } from "../core/value.js";

interface Bridge {
  performAction(ref: { resourceType: string; action: string; operationId: string }, input: object): Promise<unknown>;
}

/**
 * The transport for a Tangram app's own component, which has no network. It hands each call to
 * `window.tangram`, whose host asks the user where that is needed, so the client can `allowAll()`.
 */
export const bridgeTransport: Transport = {
  async send({ action, operationId, input }) {
    const { tangram } = globalThis as { tangram?: Bridge };
    if (!tangram) throw badArgument("there is no window.tangram; bridgeTransport works only in an app's component");
    const dot = action.lastIndexOf(".");
    const ref = { resourceType: action.slice(0, dot), action: action.slice(dot + 1), operationId };
    let result: unknown;
    try {
      result = await tangram.performAction(ref, input);
    } catch (error) {
      const { code, status, message } = error as Error & { code?: string; status?: number };
      if (status) return new Response(null, { status });
      if (code === "confirmation_required") throw new PolicyError(code, action, message);
      throw code ? new TangramError(code, message, action) : error;
    }
    if (result === null || result === undefined) return new Response(null, { status: 204 });
    const value = toValue(result, 256, (_path, _code, message) => {
      throw new TypeError(`the result ${message}`);
    });
    return new Response(writeJSON(value), { headers: { "content-type": "application/json" } });
  },
};
