import type { Exchange } from "./exchange.js";
import { isRecord, resultAt } from "./lookup.js";

export interface AgentView {
  dropKeys?: string[];
  textKeys?: string[];
  textField?: string;
  dropEmpty?: boolean;
  mapKeys?: string[];
}

/** Returns a result as an agent is to see it, if the client asks for that. */
export function viewed({ entry, config }: Exchange, result: unknown): unknown {
  const view = config.agentView && entry.adaptation?.view;
  return view ? trim(view, result, false) : result;
}

/** Keeps every key of a map, because those are the user's own names. */
function trim(view: AgentView, value: unknown, isMap: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => trim(view, item, false));
  if (!isRecord(value)) return value;
  const members = Object.entries(value).flatMap(([key, given]) => {
    const kept = isMap ? trim(view, given, false) : member(view, key, given);
    return !isMap && (view.dropKeys?.includes(key) || (view.dropEmpty && isEmpty(kept))) ? [] : [[key, kept]];
  });
  return Object.fromEntries(members);
}

function member(view: AgentView, key: string, value: unknown): unknown {
  if (Array.isArray(value) && view.textKeys?.includes(key)) {
    const texts = value.map((item) => resultAt(item, [view.textField ?? ""]));
    if (texts.every((text) => typeof text === "string")) return texts.join("");
  }
  return trim(view, value, view.mapKeys?.includes(key) ?? false);
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}
