// The way out through a gateway, where only what the operator has granted as a route may pass.

import { isMultipart, renderBody } from "./body.js";
import { PolicyError } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { queryOf, splitQuery } from "./extras.js";
import { unescapePath } from "./overlap.js";
import { type Draft, invalid } from "./render.js";

/** Returns the gateway's path for a call. */
export function routeOf({ entry }: Exchange): string {
  return entry.raw ? "/v1/request" : "/v1/invoke";
}

/** Refuses to send an action otherwise than its document describes it. */
export function refuseExtras(x: Exchange): void {
  if (x.entry.raw || (!x.config.extras && x.config.validate !== false)) return;
  x.decision = "deny";
  const reason = "a gateway sends an action only as its document describes it";
  throw new PolicyError(
    "policy_denied",
    x.entry.ref,
    reason,
    "send it with request, which the operator can grant with --raw",
  );
}

/** Returns the members of POST /v1/request that describe a request which the document lacks. */
export function rawInvocation(x: Exchange): object {
  const { method, path, template = path } = x.entry;
  if (/%2F/i.test(path))
    throw invalid(x, ["path"], "encoding", "cannot hold an escaped slash, to pass through a gateway");
  const [, fields] = splitQuery(x.config.extras?.inURL(x, template) ?? template);
  const query = queryOf(new URLSearchParams(`&${fields.join("&")}`));
  return { method, path: unescapePath(path), query: query.size > 0 ? query : undefined, ...bodyOf(x) };
}

function bodyOf(x: Exchange): object {
  const [spec, value] = [x.entry.body, x.args.body];
  if (!spec || value === undefined) return {};
  const draft = { value, headers: new Map(), contentType: "" } as Draft;
  const body = isMultipart(spec, value) ? null : renderBody(x, draft);
  if (typeof body !== "string")
    throw invalid(x, ["body"], "encoding", "must be text, and no file or parts, to pass through a gateway");
  return { body, contentType: draft.headers.get("content-type") };
}
