// Reports each call when it ends: its outcome to an audit, and its stages to a trace.

import { hex } from "../codec/bytes.js";
import type { Auditor, Decision, Tracer } from "../core/call.js";
import { APIError, DecodeError, TangramError } from "../core/errors.js";
import { writeJSON } from "../core/json.js";
import { exactNumber, type Numeric } from "../core/number.js";
import { type Binding, describe, type Effect } from "../core/table.js";
import { utf8 } from "../core/text.js";
import type { Members } from "../core/value.js";

/** Records one call, with no argument, result or credential. JSON.stringify makes it a line in Tangram's format. */
export interface AuditEvent {
  action_id: string;
  arguments_hash: string;
  binding_id: string;
  decision: Decision;
  effect: Effect;
  /** Tangram's name for the kind of error; null on success or denial. */
  error_type: string | null;
  outcome: "success" | "denied" | "invalid_input" | "error";
  package_digest: string;
  principal_id: string;
  principal_kind: string;
  timestamp: string;
}

/**
 * Returns a value for the option `audit` that gives receive one event for each call, refused or
 * not. The call waits for it. Receive must not throw, since that cannot undo the call and would hide its outcome.
 */
export function auditTo(
  receive: (event: AuditEvent) => unknown,
  principal = { id: "local-user", kind: "local-user" },
): Auditor {
  return {
    async record({ config, entry, input, decision }, error) {
      const [outcome, errorClass] = outcomeOf(error, decision);
      await receive({
        action_id: entry.action,
        arguments_hash: await hashArguments(config.extras?.shownIn(input) ?? input),
        binding_id: entry.id,
        decision,
        effect: entry.effect,
        error_type: errorClass ? `tangram_app.errors.${errorClass}` : null,
        outcome,
        package_digest: config.api.digest,
        principal_id: principal.id,
        principal_kind: principal.kind,
        timestamp: new Date().toISOString().replace("Z", "000+00:00"),
      });
    },
  };
}

/** Returns the outcome of a call, and the class that Tangram raises for it. */
function outcomeOf(error: unknown, decision: Decision): [AuditEvent["outcome"], string?] {
  if (error === undefined) return ["success"];
  const code = error instanceof TangramError ? error.code : "";
  if (code === "policy_denied" || code === "confirmation_required") return ["denied"];
  if (code === "unsupported_requirement") return ["error", "UnsupportedRequirementError"];
  if (code === "invalid_input")
    return ["invalid_input", decision === "allow" ? "RequestRenderError" : "InputValidationError"];
  if (error instanceof APIError) return ["error", "HttpResponseError"];
  return ["error", error instanceof DecodeError && error.failures.length > 0 ? "OutputValidationError" : "DriverError"];
}

async function hashArguments(input: Members): Promise<string> {
  const sum = await crypto.subtle.digest("SHA-256", Uint8Array.from(utf8(writeJSON(input, hashedNumber))));
  return `sha256:${hex(new Uint8Array(sum))}`;
}

/** Writes a number as RFC 8785 does, but keeps every digit of an integer, or of one that no double can hold. */
function hashedNumber(n: Numeric): string {
  if (typeof n === "bigint") return String(n);
  return Number.isFinite(Number(n)) ? String(Number(n)) : exactNumber(n);
}

/** How a call went. It holds no argument, result or credential, beyond what its errors quote. */
export interface Trace extends Binding {
  /** In milliseconds since 1970, as every start is. */
  readonly start: number;
  readonly duration: number;
  readonly stages: readonly TraceStage[];
  readonly error: unknown;
}

/** One step of a call. */
export interface TraceStage {
  /** validate, policy, credentials, send, read or wait. */
  readonly name: string;
  /** From 1; 0 before the first. */
  readonly attempt: number;
  /** Of the attempt's response, once there is one. */
  readonly status: number;
  readonly start: number;
  readonly duration: number;
  readonly error: unknown;
}

function preciseNow(): number {
  return performance.timeOrigin + performance.now();
}

/** Returns a value for the option `trace` that gives receive the trace of each call, and of each page, when it ends. */
export function traceTo(receive: (trace: Trace) => unknown): Tracer {
  return {
    follow(x) {
      const start = preciseNow();
      const stages: TraceStage[] = [];
      let open = { name: "validate", start, of: x.last };
      const mark = (next: string, error?: unknown): void => {
        const { name, start: began, of } = open;
        open = { name: next, start: preciseNow(), of: x.last };
        if (name === "send" && next === "credentials" && !of.status) return; // nothing was sent yet
        stages.push({ name, attempt: of.number, status: of.status, start: began, duration: open.start - began, error });
      };
      const other = x.mark;
      x.mark = (next, error) => {
        other?.(next, error);
        mark(next, error);
      };
      return {
        async record(_, error) {
          mark("", error);
          const binding = describe(x.config.api, x.entry);
          await receive({ ...binding, start, duration: preciseNow() - start, stages: [...stages], error });
        },
      };
    },
  };
}
