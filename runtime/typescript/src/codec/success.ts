// Tells a failure from a success where both have a 2xx status.

import type { Entry, Exchange } from "../core/call.js";
import { resultAt, writeJSON } from "../core/json.js";
import { exactNumber } from "../core/number.js";
import { answerError } from "../core/response.js";
import type { API } from "../core/table.js";
import { fromParsed } from "../core/value.js";

/** Throws if a result says that the call failed, by the API's own test. */
export function testSuccess(x: Exchange, response: Response, text: string, result: unknown): void {
  if (failsTest(x.config.api.success, result)) throw failedAnswer(x, response, text);
}

/** Throws if a page has no items, and says that the call failed. */
export function testPage(x: Exchange, response: Response, text: string, result: unknown): void {
  if (isFailedPage(x.entry, result)) throw failedAnswer(x, response, text);
}

function failedAnswer(x: Exchange, response: Response, text: string): Error {
  return answerError(x, response, text, `HTTP ${response.status}, but the response says that the call failed`);
}

function failsTest(test: API["success"], result: unknown): boolean {
  if (!test) return false;
  const { path = [], equals = null } = test;
  const found = resultAt(result, path);
  const canonical = (value: unknown): string => writeJSON(fromParsed(value), exactNumber);
  return found !== undefined && found !== equals && canonical(found) !== canonical(equals);
}

function isFailedPage({ failure, paging }: Entry, result: unknown): boolean {
  if (!failure || !paging) return false;
  const items = resultAt(result, paging.items ?? []);
  if (Array.isArray(items) && items.length > 0) return false;
  const { flags = [], errors = [] } = failure;
  const member = (name: string): unknown => resultAt(result, [name]);
  return flags.map(member).includes(false) || errors.map(member).some(isSet);
}

/** Reports whether a value is more than what servers put where there is no error. */
export function isSet(value: unknown): boolean {
  return Boolean(value) && (typeof value !== "object" || Object.keys(value as object).length > 0);
}
