import type { Auditor } from "./audit.js";
import { type Binding, describe } from "./binding.js";
import type { Exchange } from "./exchange.js";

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

/** A value for the option `trace`, from `traceTo`. */
export interface Tracer {
  follow(x: Exchange): Auditor;
}

function now(): number {
  return performance.timeOrigin + performance.now();
}

/** Returns a value for the option `trace` that gives receive the trace of each call, and of each page, when it ends. */
export function traceTo(receive: (trace: Trace) => unknown): Tracer {
  return {
    follow(x) {
      const start = now();
      const stages: TraceStage[] = [];
      let open = { name: "validate", start, of: x.last };
      const mark = (next: string, error?: unknown): void => {
        const { name, start: began, of } = open;
        open = { name: next, start: now(), of: x.last };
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
          await receive({ ...binding, start, duration: now() - start, stages: [...stages], error });
        },
      };
    },
  };
}
