import type { Entry, Input } from "./binding.js";
import type { Exchange } from "./exchange.js";
import { plainText } from "./style.js";

/** What an operation that declares an idempotency header needs. */
export const idempotency = { isKey, chooseKey, addKey };

export const keyHeader = "idempotency-key";

function isKey(e: Entry, input: Input): boolean {
  return input.in === "header" && input.wire === e.idempotencyHeader?.toLowerCase();
}

/** Settles the key that every attempt of the call sends. */
function chooseKey(x: Exchange): void {
  const name = x.entry.idempotencyHeader?.toLowerCase();
  if (!name) return;
  const { headers } = x.config;
  const given = x.args.params.find(([input]) => isKey(x.entry, input))?.[1] ?? null;
  x.key ||= headers.get(name) || headers.get(keyHeader) || plainText(given) || newKey();
}

function addKey({ key, entry }: Exchange, headers: Map<string, string>): void {
  if (!key || !entry.idempotencyHeader) return;
  headers.delete(keyHeader);
  headers.set(entry.idempotencyHeader.toLowerCase(), key);
}

/** Returns a random UUID, the form that some servers insist on. A page without https has no randomUUID. */
export function newKey(): string {
  const random = crypto.getRandomValues(new Uint8Array(36));
  return "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (kind, at: number) => {
    const byte = random[at] ?? 0;
    return (kind === "x" ? byte % 16 : 8 + (byte % 4)).toString(16);
  });
}
