// What walks and waits ask of a policy's hidden fields. It holds no search, so a bundle without `hide` has none.

import type { Config, Exchange, Hider, Reader } from "../core/call.js";
import { excerpt } from "../core/errors.js";
import { redactor } from "../core/request-credentials.js";

/** Stands in the place of a hidden field's value. */
export const hiddenMarker = "[hidden]";

/** Hides the fields in what a feature has read as the server sent it. */
export interface ResultHider extends Hider {
  readonly fields: readonly string[];
  /** The hider for untyped calls, whose results hold the marker whatever a field's type. */
  readonly untyped: ResultHider;
  /** Returns the syntax of a success, or refuses one that has none and is declared to hold a hidden field. */
  screen(x: Exchange, response: Response, start: string): string;
  /** Returns a result or an item without its hidden fields, and leaves the given one as it is. */
  inValue(x: Exchange, value: unknown): unknown;
  /** Returns the items of a hidden page, or refuses the page unless they are as many as count. */
  items(x: Exchange, response: Response, items: unknown[], count: number): unknown[];
  /** Reads a result without its hidden fields. One that is raw is not parsed. */
  readResult(x: Exchange, response: Response, read: Reader, isRaw: boolean): Promise<unknown>;
}

/** Returns the hider of a config whose policies hide something. */
export function hiderOf(config: Config): ResultHider | undefined {
  return config.hider as ResultHider | undefined;
}

/** Returns what a message may show of a body. */
export function quotedBody(x: Exchange, response: Response, text: string): string {
  return excerpt(redactor(x.config)(x.config.hider?.inError(x, response, text) ?? text));
}
