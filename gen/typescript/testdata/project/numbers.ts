// Compiled strictly; numbers.test.mjs runs it.
import { type Client, decimal } from "./ledger/index.js";

export async function sendBack(client: Client): Promise<void> {
  const account = await client.accounts.get({ id: 1 });
  const { id: _, ...fields } = account;
  await client.accounts.update({ id: account.id, ...fields, mass: 6e23 });
}

export function sendExactly(client: Client): Promise<unknown> {
  return client.accounts.update({ id: 1, balance: decimal("0.10000000000000000001") });
}

export function remove(client: Client): Promise<unknown> {
  const parent = { id: 2, code: null, parent: { id: 3, totals: { old: null } } };
  return client.accounts.patch({ path_id: 1, body_id: 1, code: null, parent });
}

/** The resource keeps the name `request`, and a tier that the document lacks is admitted. */
export async function count(client: Client): Promise<number | string | Uint8Array | undefined> {
  const answer = await client.request.count({ tier: "trial" });
  return typeof answer === "string" || answer instanceof Uint8Array ? answer : answer.count;
}
