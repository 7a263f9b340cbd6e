// What the compiler accepts of clients with and without pins.
import { createClient } from "./pinned/index.js";
import { issuesListQuery } from "./pinned/query.js";
import { createCore, rules } from "./plain/core.js";

const client = createClient();

export function calls(): unknown[] {
  return [
    client.repos.get(),
    client.files.get({ name: "a" }),
    issuesListQuery(client, { state: "open" }),
    // @ts-expect-error: it is pinned
    client.files.get({ name: "a", owner: "rival" }),
    // @ts-expect-error: it is pinned
    issuesListQuery(client, { owner: "rival" }),
    // @ts-expect-error: a rule needs the amount
    client.refunds.create({ note: "a" }),
  ];
}

const inputs = { amount: { maximum: 50 } };

createCore({ policy: { deny: ["effect:Irreversible", "teams:effect:Reversible", "Repos.Get"] } });
createCore({
  policy: { deny: ["Repos.Get"], rules: rules([{ actions: ["Refunds.Create", "effect:Reversible"], inputs }]) },
});
// @ts-expect-error: there is no such effect
createCore({ policy: { deny: ["effect:Reversable"] } });
// @ts-expect-error: there is no such action
createCore({ policy: { rules: rules([{ actions: "Refunds.Craete", inputs }]) } });
