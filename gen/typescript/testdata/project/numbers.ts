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
