// Holds results against their schemas, and against a program's own tests.

import type { Entry, Exchange, ResultCheck } from "../core/call.js";
import { type DecodeError, messageOf, summarize } from "../core/errors.js";
import { actionMatches } from "../core/policy.js";
import { redactor } from "../core/request-credentials.js";
import { decodeError } from "../core/response.js";
import { Validator } from "../core/schema.js";
import { describe, type Schema } from "../core/table.js";
import { fromParsed } from "../core/value.js";

/** Holds a successful JSON response against its schema. */
export function checkResponse(x: Exchange, response: Response, text: string, result: unknown): void {
  const v = new Validator(x.entry);
  v.response = true;
  v.validate(schemaOf(x.entry, response), fromParsed(result), []);
  if (v.failures.length === 0) return;
  const redact = redactor(x.config);
  const failures = v
    .report()
    .map(({ path, code, message }) => ({ path: redact(path), code, message: redact(message) }));
  const error = decodeError(x, response, text, `does not match its schema: ${summarize(failures)}`);
  throw withResult(Object.assign(error, { failures }), result);
}

/** The result is not redacted, so it stays out of what logging the error prints. */
function withResult(error: DecodeError, result: unknown): DecodeError {
  return Object.defineProperty(error, "result", { value: result, configurable: true });
}

/**
 * Returns a value for the option `checks`: a test that the results of the matching actions, or each
 * of their pages, must pass. If it throws or returns false, the call throws a DecodeError with the
 * code check_failed and the `result`.
 */
export function checkResult<Result = unknown>(
  action: string,
  test: (result: Result, response: { status: number; headers: Headers }) => unknown,
): ResultCheck {
  return {
    action,
    async run(x, response, result) {
      if (!actionMatches(action, describe(x.config.api, x.entry))) return;
      try {
        const { status, headers } = response;
        if ((await test(result as Result, { status, headers })) === false) throw new Error("it returned false");
      } catch (cause) {
        const error = decodeError(x, response, "", `fails a check: ${redactor(x.config)(messageOf(cause))}`);
        throw withResult(Object.assign(error, { code: "check_failed" }), result);
      }
    },
  };
}

function schemaOf({ responses = {} }: Entry, response: Response): Schema {
  return responses[[String(response.status), "2XX", "default"].find((key) => key in responses) ?? ""];
}
