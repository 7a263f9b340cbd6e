// Usage: node browser.mjs PLAYWRIGHT_CORE CHROMIUM DIR. Reads the static references in DIR/tricky and DIR/github.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [playwright, executablePath, dir] = process.argv.slice(2);
const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
const browser = await createRequire(import.meta.url)(playwright).chromium.launch({ executablePath, args });

/** Opens a reference with no network. Whatever it logs, throws or asks for is a fault. */
async function visit(name, fragment, options, check) {
  const page = await browser.newPage({ offline: true, viewport: { width: 1400, height: 900 }, ...options });
  const url = pathToFileURL(`${dir}/${name}/index.html`).href;
  const faults = [];
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  await page.goto(url + fragment);
  await check(page);
  assert.deepEqual(faults, []);
  await page.close();
}

const heading = (page, name) => page.locator("h1", { hasText: name }).waitFor();
const boxes = async (page) => Promise.all((await page.locator("figure").all()).slice(0, 3).map((f) => f.boundingBox()));

async function largeAPI(page) {
  await heading(page, "Create an issue");
  const [go, python, typescript] = await page.locator(".languages pre").allTextContents();
  assert.match(go, /c\.Issues\.Create\(ctx, github\.IssuesCreateParams\{\n\tOwner: +"owner",/);
  assert.match(python, /\.issues\.create\(\n[\s\S]*title="Found a bug"/);
  assert.match(typescript, /client\.issues\.create\(\{\n[\s\S]*title: "Found a bug"/);
  const [left, middle, right] = await boxes(page);
  assert.ok(left.y === right.y && left.x < middle.x && middle.x < right.x, "the languages are side by side");

  await page.locator("section", { hasText: "Responses" }).locator("summary").first().click();
  await page.locator(".name", { hasText: "repository_url" }).waitFor();

  for (const [query, first] of [
    ["merge pull request", "Pulls.Merge"],
    ["list_for_org_all repos", "Repos.ListForOrg"],
    ["issues.addLabels", "Issues.AddLabels"],
    ["DELETE /repos/{owner}/{repo}", "Repos.Delete"],
    ["emoji", "Emojis.Get"],
  ]) {
    await page.fill("#search", query);
    assert.equal(await page.locator("#matches a").first().getAttribute("href"), `#${first}`, query);
  }
  await page.fill("#search", "(zzz[");
  assert.equal(await page.textContent("#count"), "0 results");

  await page.click("h1");
  await page.keyboard.type("/delete a gist");
  await page.keyboard.press("Enter");
  await heading(page, "Delete a gist");
  assert.ok(page.url().endsWith("#Gists.Delete"));
  await page.goBack();
  await heading(page, "Create an issue");
}

async function hostileText(page) {
  assert.match(await page.title(), /^Tricky <\/title><script>.*%POLICY% \/\*SCRIPT\*\/$/);
  assert.match(await page.textContent("main"), /Nothing here is named %E0[\s\S]*<\/script><script>[\s\S]*<img src=x/);
  const outside = () => page.$$eval("a:not([href^='#'])", (links) => links.map((a) => a.href));
  assert.deepEqual(await outside(), ["https://example.com/manual"]);
  await page.click("nav a[href='#Values.SetLimits']");
  await heading(page, "Set `a | b` [c](d) <u>");
  assert.deepEqual(await outside(), []);
  assert.deepEqual(await page.evaluate(() => [window.ran, document.querySelector("img, u, main script")]), [
    undefined,
    null,
  ]);
}

async function darkPhone(page) {
  const [first, second] = await boxes(page);
  assert.ok(first.x === second.x && first.y < second.y, "the languages are stacked");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
  assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(17, 21, 27)");
  await page.click("#menu");
  await page.click("nav a[href='#Pets.List']");
  await page.locator("h2", { hasText: "Every page" }).waitFor();
}

try {
  await visit("github", "#Issues.Create", {}, largeAPI);
  await visit("tricky", "#%E0", {}, hostileText);
  await visit("tricky", "#Pets.Adopt", { viewport: { width: 380, height: 700 }, colorScheme: "dark" }, darkPhone);
} finally {
  await browser.close();
}
