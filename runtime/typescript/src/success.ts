import type { Exchange } from "./exchange.js";
import { writeJSON } from "./json.js";
import { resultAt } from "./lookup.js";
import { exactNumber } from "./number.js";
import { answerError } from "./response.js";
import { fromParsed } from "./validate.js";

/** Tells a failure from a success where both have a 2xx status. */
export interface SuccessTest {
  path?: string[];
  equals?: unknown;
}

export function testSuccess(x: Exchange, response: Response, text: string, result: unknown): void {
  const { path = [], equals = null } = x.config.api.success ?? {};
  const found = resultAt(result, path);
  const canonical = (value: unknown): string => writeJSON(fromParsed(value), exactNumber);
  if (found === undefined || found === equals || canonical(found) === canonical(equals)) return;
  throw answerError(x, response, text, `HTTP ${response.status}, but the response says that the call failed`);
}
