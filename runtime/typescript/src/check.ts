import { summarize } from "./errors.js";
import type { Exchange } from "./exchange.js";
import { redactor } from "./redact.js";
import { decodeError, schemaOf } from "./response.js";
import { fromParsed, Validator } from "./validate.js";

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
  // The result is not redacted, so it stays out of what logging the error prints.
  throw Object.defineProperty(Object.assign(error, { failures }), "result", { value: result });
}
