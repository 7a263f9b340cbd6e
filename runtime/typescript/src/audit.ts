import { hex } from "./base64.js";
import type { Effect } from "./binding.js";
import { APIError, DecodeError, TangramError } from "./errors.js";
import { utf8 } from "./escape.js";
import type { Exchange } from "./exchange.js";
import { writeJSON } from "./json.js";
import { exactNumber } from "./number.js";
import type { Decision } from "./policy.js";
import type { Members, Numeric } from "./value.js";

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

/** A value for the option `audit`, from `auditTo`. */
export interface Auditor {
  record(x: Exchange, error: unknown): Promise<void>;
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
      const [outcome, errorClass] = classify(error, decision);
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
function classify(error: unknown, decision: Decision): [AuditEvent["outcome"], string?] {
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
