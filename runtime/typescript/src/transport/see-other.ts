// Takes a write that is answered with "303 See Other" as done, where its operation declares that.

import type { Exchange } from "../core/call.js";
import { discard } from "../core/response.js";
import { isRead } from "../core/send-http.js";

/** Returns such an answer without its body, which only points to the Location. */
export function acceptSeeOther({ entry }: Exchange, response: Response): Response | undefined {
  const { status, headers } = response;
  if (status !== 303 || isRead(entry.method) || !entry.redirects?.includes(status)) return undefined;
  discard(response);
  return new Response(null, { status, headers });
}
