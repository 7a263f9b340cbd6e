// Types an APIError's body by its status, from what the document declares. Only the guard is code.

import { APIError } from "../core/errors.js";

type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
type AsNumber<Text> = Text extends `${infer N extends number}` ? N : never;

/** The statuses that a key such as 404 or "4XX" stands for. They are literals, so that comparing one narrows. */
type StatusesOf<Key> = Key extends `${infer First}XX` ? AsNumber<`${First}${Digit}${Digit}`> : Extract<Key, number>;

/** The statuses of a call that has succeeded. */
export type SuccessStatus = StatusesOf<"2XX">;

/** A success is among them, since its body may say that the call failed. */
type AnyStatus = StatusesOf<"2XX" | "3XX" | "4XX" | "5XX">;

/** An exact status beats a range, and a range beats the default. */
type StatusesLeft<Key, Keys> = Key extends number
  ? Key
  : Key extends "default"
    ? Exclude<AnyStatus, StatusesOf<Keys>>
    : Exclude<StatusesOf<Key>, Keys>;

/**
 * A declared body, or what may come in its place: nothing, or text such as a proxy's page. Text has
 * none of an object's properties, so `body?.message` reads one safely.
 */
type DeclaredBody<Body> =
  | Body
  | null
  | (Body extends readonly unknown[]
      ? string
      : Body extends object
        ? string & { [Key in keyof Body]?: never }
        : string);

/** An APIError that has one of some statuses. */
export interface StatusError<Status extends number, Body> extends APIError {
  readonly status: Status;
  readonly body: Body;
}

type ByStatus<Bodies> = Bodies extends unknown
  ?
      | { [Key in keyof Bodies]: StatusError<StatusesLeft<Key, keyof Bodies>, DeclaredBody<Bodies[Key]>> }[keyof Bodies]
      | ("default" extends keyof Bodies ? never : StatusError<StatusesLeft<"default", keyof Bodies>, unknown>)
  : never;

/** The APIErrors of an action, as a union that narrows by `status`. All holds each action's bodies by status. */
export type DeclaredError<All, Action> = Action extends keyof All ? ByStatus<All[Action]> : APIError;

/** What a generated isAPIError calls. */
export function isErrorOf(error: unknown, action: string): boolean {
  return error instanceof APIError && error.action === action;
}
