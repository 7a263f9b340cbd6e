// Usage: node console.mjs NODE_MODULES CHROMIUM desktop|phone GATEWAY, with TOKEN and SIGN_IN set.
// Plays both an agent and the person who approves.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";

const [modules, executablePath, size, gateway] = process.argv.slice(2);
const { TOKEN, SIGN_IN, SCREENSHOTS } = process.env;
const site = new URL(SIGN_IN).origin;
const axe = readFileSync(`${modules}/axe-core/axe.min.js`, "utf8");
const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
const { chromium } = createRequire(import.meta.url)(`${modules}/playwright-core`);
const browser = await chromium.launch({ executablePath, args });
const viewport = size === "phone" ? { width: 360, height: 740 } : { width: 1100, height: 720 };
const context = await browser.newContext({ viewport, isMobile: size === "phone", hasTouch: size === "phone" });
context.setDefaultTimeout(90_000);
const page = await context.newPage();
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
page.on("request", (request) => request.url().startsWith(`${site}/`) || faults.push(request.url()));

async function post(path, body, headers = {}) {
  const all = { Authorization: `Bearer ${TOKEN}`, "Content-Type": "application/json", ...headers };
  return (await fetch(gateway + path, { method: "POST", headers: all, body: JSON.stringify(body) })).text();
}

async function retitle(id, title, approval) {
  return JSON.parse(await post("/v1/invoke", { action: "Issues.Update", input: { id, title }, approval }));
}

async function runScript(input) {
  const version = "2026-07-28";
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": version,
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name: "run_script", arguments: input, _meta };
  const text = await post(
    "/mcp?mode=code",
    { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    {
      Accept: "application/json, text/event-stream",
      "Mcp-Protocol-Version": version,
      "Mcp-Method": "tools/call",
      "Mcp-Name": "run_script",
    },
  );
  return JSON.parse(text.slice(text.indexOf("{"))).result.content[0].text;
}

/** Holds the page to axe in both colour schemes, and to the screen's width. */
async function inspect(name) {
  await page.evaluate(axe);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    if (SCREENSHOTS) {
      await page.screenshot({
        path: `${SCREENSHOTS}/${name}-${size}-${colorScheme}.png`,
        fullPage: name === "inbox",
        caret: "initial",
      });
    }
    const only = colorScheme === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {};
    const options = { ...only, resultTypes: ["violations"], preload: false };
    const { violations } = await page.evaluate((options) => window.axe.run(options), options);
    faults.push(...violations.map((v) => `${name}, ${colorScheme}: ${v.id}: ${v.nodes[0].html}`));
  }
  const width = await page.evaluate(() => document.documentElement.scrollWidth);
  if (width > viewport.width) faults.push(`${name} is ${width} wide`);
}

const press = (where, name) => where.getByRole("button", { name, exact: true }).click();
// biome-ignore lint/performance/useDomNodeTextContent: what is folded away must not count
const visibleText = (where) => where.innerText();
const follow = (name) => page.getByRole("link", { name, exact: true }).click();

async function cardOf(id) {
  await page.locator(`#${id}`).waitFor();
  return page.locator(`#${id}`);
}

async function aCallAndAPlanAppearAndRunOnce() {
  const title = "Sign-in fails after a password reset";
  const call = (await retitle(51, title)).error.approval;
  const first = await cardOf(call);
  assert.match(await visibleText(first), /triage-bot asks to call Issues.Update.*issues\/51.*"issue 51"\s+"Sign-in/s);
  await inspect("call");
  await first.getByRole("checkbox").check();
  await first.getByLabel("Reason").fill("half a thought");
  const place = await first.boundingBox();

  const close = (_, i) => ({ action: "Issues.Update", input: { id: i + 1, title: `issue ${i + 1}`, state: "closed" } });
  const plan = (await runScript({ steps: Array.from({ length: 50 }, close) })).match(/apr_\w+/)[0];
  const second = await cardOf(plan);
  assert.equal(await second.locator(".step").count(), 50);
  assert.deepEqual(await first.boundingBox(), place);
  assert.equal(await first.getByLabel("Reason").inputValue(), "half a thought");
  assert.ok(await first.getByLabel("Reason").evaluate((field) => field === document.activeElement));
  await second.getByRole("checkbox").check();
  await page.getByText("2 selected").waitFor();
  await inspect("inbox");
  await press(page, "Approve selected");
  await page.getByText("0 waiting").waitFor();

  assert.equal((await retitle(51, title, call)).error, undefined);
  assert.equal((await retitle(51, title, call)).error.code, "confirmation_required");
  for (let i = 0; i < 2; i++) assert.doesNotMatch(await runScript({ apply: plan }), /"error"/);
}

async function anotherOriginChangesNothing(id) {
  const form = `<form method="post" action="${site}/decisions">
    <input name="id" value="${id}"><button name="decision" value="approve">Win</button></form>`;
  let cookie;
  const server = createServer((request, response) => {
    cookie ??= request.headers.cookie;
    response.setHeader("Content-Type", "text/html").end(form);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const lure = await context.newPage();
  await lure.goto(`http://127.0.0.1:${server.address().port}/`);
  await press(lure, "Win");
  await lure.getByText("comes from another origin").waitFor();
  const body = JSON.stringify({ ids: [id], decision: "approve" });
  const replayed = await fetch(`${site}/api/v1/decisions`, { method: "POST", headers: { cookie }, body });
  assert.match(await replayed.text(), /only the browser that opened the sign-in link/);
  await lure.close();
  server.close();
  server.closeAllConnections();
}

async function aDenialByKeyboardReachesTheAgent() {
  const title = `<img src=x onerror=alert(1)>\u202egnp.exe${"W".repeat(40)}`;
  const id = (await retitle(52, title)).error.approval;
  const card = await cardOf(id);
  assert.ok((await visibleText(card)).includes("<img src=x onerror=alert(1)>\\u202egnp.exe"));
  await anotherOriginChangesNothing(id);
  await card.getByLabel("Reason").focus();
  await page.keyboard.type("Not this one\nAsk Bo"); // Enter decides nothing
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await card.getByText("Denied.").waitFor();
  const { error } = await retitle(52, title, id);
  assert.match(`${error.code}: ${error.message}`, /^policy_denied: .*Not this one.*Ask Bo/s);
}

async function anAllowanceIsShownFirst() {
  const card = await cardOf((await retitle(53, "first")).error.approval);
  await card.getByText("Allow calls like this for an hour").click();
  assert.match(await visibleText(card), /may call Issues.Update with id 53 on tracker/);
  await inspect("allowance");
  await press(card, "Approve, and allow for an hour");
  await card.getByText("Approved, and allowed").waitFor();
  assert.equal((await retitle(53, "second")).error, undefined);
}

async function aRevokedGrantStopsTheNextCall() {
  await follow("triage-bot on tracker");
  await page.getByText("Revoke", { exact: true }).click();
  await inspect("grant");
  await press(page, "Revoke this grant");
  await page.getByText("No grant is in force").waitFor();
  assert.equal((await retitle(53, "third")).error.code, "unauthenticated");
}

try {
  await page.goto(SIGN_IN);
  await page.getByText("Nothing waits for you").waitFor();
  await page.evaluate(() => Object.assign(window, { neverReloaded: true }));
  await aCallAndAPlanAppearAndRunOnce();
  await aDenialByKeyboardReachesTheAgent();
  await anAllowanceIsShownFirst();
  assert.ok(await page.evaluate(() => window.neverReloaded));

  await page.goto(`${site}/approvals/${(await retitle(54, "alone")).error.approval}`);
  await inspect("approval");
  await press(page, "Deny");
  await page.getByText("Denied by").waitFor();

  await page.goto(`${site}/catalog?q=change+an+issue`);
  await page.getByRole("heading", { name: "Issues.Update" }).waitFor();
  await inspect("catalog");
  for (const section of ["Activity", "Connections", "Grants"]) {
    await follow(section);
    await page.waitForURL(`**/${section.toLowerCase()}`);
    await inspect(section.toLowerCase());
  }
  await aRevokedGrantStopsTheNextCall();
  assert.deepEqual(faults, []);
  await press(page, "Sign out");
  await page.getByRole("heading", { name: "Signed out" }).waitFor();
} finally {
  await browser.close();
}
