import assert from "node:assert/strict";
import { test } from "node:test";
import * as pinnedFiles from "./dist/pinned/files.js";
import * as pinnedImports from "./dist/pinned/imports.js";
import * as pinned from "./dist/pinned/index.js";
import * as pinnedIssues from "./dist/pinned/issues.js";
import * as pinnedRefunds from "./dist/pinned/refunds.js";
import * as pinnedRepos from "./dist/pinned/repos.js";
import { table as pinnedTable } from "./dist/pinned/table.js";
import * as pinnedUsers from "./dist/pinned/users.js";
import { inputs } from "./dist/pinned/zod.js";
import * as plain from "./dist/plain/index.js";
import { reposGetQuery } from "./dist/plain/query.js";
import * as plainRefunds from "./dist/plain/refunds.js";
import * as plainRepos from "./dist/plain/repos.js";
import { table } from "./dist/plain/table.js";

const base = "https://teams.test/v1";
const denied = { code: "policy_denied" };
const fetch = async (url) => Response.json({ url: url.slice(base.length), email: "a@teams.test" });

test("a client and a core that are generated with scopes keep to them, under any later policy", async () => {
  for (const make of [pinned.createClient, pinned.createCore]) {
    const core = make({ fetch, policy: pinned.allowAll() }).with({ policy: pinned.allowAll() });
    assert.deepEqual(await pinnedRepos.get(core), { url: "/repos/acme/site", email: "[hidden]" });
    await assert.rejects(pinnedRepos.get(core, { owner: "rival" }), denied);
    await assert.rejects(pinnedUsers.me(core), denied);
    await assert.rejects(pinnedFiles.get(core, { name: "%2e%2e" }), denied);
    assert.equal((await pinnedFiles.get(core, { name: "archive" })).url, "/repos/acme/site/files/archive");
    assert.equal((await pinnedRefunds.create(core, { amount: 50 })).url, "/refunds");
    await assert.rejects(pinnedRefunds.create(core, { amount: 51 }), /amount must be at most 50/);
    assert.throws(() => core.with({ policy: { pin: { owner: "rival" } } }), { code: "invalid_arguments" });
  }
  assert.equal(pinned.createClient().decide("Users.Me"), "deny");
});

test("a core follows a redirect only where it can tell that it stays in the scope", async () => {
  const follow = (path, options) => {
    const answers = [Response.redirect(base + path), Response.json([1])];
    return pinnedIssues.list(pinned.createCore({ ...options, fetch: async () => answers.shift() }));
  };
  assert.deepEqual(await follow("/repos/acme/site/issues?page=2"), [1]);
  assert.deepEqual(await follow("/repositories/7/issues?page=2"), [1]);
  await assert.rejects(follow("/repositories/7/issues?owner=rival"), /owner is pinned/);
  await assert.rejects(follow("/repos/rival/site/issues"), /owner is pinned/);
  await assert.rejects(follow("/repos/acme/site/files/a"), /needs the option table/);
  assert.deepEqual(await follow("/repos/acme/site/files/a", { table: pinnedTable }), [1]);
  await assert.rejects(pinnedImports.startAndWait(pinned.createCore({ fetch })), /not started/);
});

test("a core refuses a policy that it cannot enforce", async () => {
  const pin = { owner: "acme", repo: "site" };
  const limits = [{ actions: "Refunds.Create", inputs: { amount: { maximum: 50 } } }];
  assert.throws(() => plain.createCore({ policy: { pin } }), /option table/);
  assert.throws(() => plain.createClient({ policy: { rules: limits } }), /need their functions/);
  assert.throws(() => plain.createClient({ policy: { pin: { owner: undefined } } }), /the pin owner must be/);
  assert.equal((await plainRepos.get(plain.createCore({ fetch, table, policy: { pin } }))).url, "/repos/acme/site");
  const ruled = plain.createCore({ fetch, policy: { ...plain.allowAll(), rules: plain.rules(limits) } });
  await assert.rejects(plainRefunds.create(ruled, { amount: "51" }), denied);
});

test("a rule refuses a pattern that the validator would misread", () => {
  for (const pattern of ["^(?!admin)", "(a)\\1", "\\p{L}", "a{100000}"]) {
    assert.throws(() => plain.rules([{ actions: "*", inputs: { note: { pattern } } }]), /cannot be used/);
  }
});

test("confirm is told which rules make it ask", async () => {
  const asked = [];
  const rules = plain.rules([{ actions: "Refunds.Create", inputs: { amount: { maximum: 50 } }, otherwise: "confirm" }]);
  const confirm = (call) => asked.push(call.brokenRules) > 0;
  const client = plain.createClient({ fetch, policy: { ...plain.allowAll(), rules, confirm } });
  for (const amount of [50, 51]) await client.refunds.create({ amount });
  assert.deepEqual(asked, [["a rule says that amount must be at most 50"]]);
});

test("Zod gives a call's verdict", async () => {
  const client = pinned.createClient({ fetch });
  assert.deepEqual(Object.keys(inputs["Files.Get"].shape), ["name"]);
  for (const [ref, input, valid] of [
    ["Files.Get", { name: "a" }, true],
    ["Files.Get", { name: "a", owner: "acme" }, true],
    ["Files.Get", { name: "a", owner: "rival" }, false],
    ["Files.Get", {}, false],
    ["Repos.Transfer", {}, true],
    ["Repos.Transfer", { body: { owner: "rival" } }, false],
    ["Refunds.Create", { amount: "50" }, true],
    ["Refunds.Create", { amount: 51 }, false],
    ["Refunds.Create", { body: { amount: 5 } }, true],
    ["Refunds.Create", {}, false],
  ]) {
    const [{ status }] = await Promise.allSettled([client.call(ref, input)]);
    const verdicts = [inputs[ref].safeParse(input).success, status === "fulfilled"];
    assert.deepEqual(verdicts, [valid, valid], `${ref} ${JSON.stringify(input)}`);
  }
  assert.deepEqual(inputs["Refunds.Create"].safeParse({ amount: 51 }).error.issues[0].path, ["amount"]);
});

test("clients with other pins share no cached read", () => {
  const keyOf = (owner) => reposGetQuery(plain.createClient({ policy: { pin: { owner } } }), { repo: "site" }).queryKey;
  assert.deepEqual(keyOf("acme"), keyOf("acme"));
  assert.notDeepEqual(keyOf("acme"), keyOf("rival"));
});
