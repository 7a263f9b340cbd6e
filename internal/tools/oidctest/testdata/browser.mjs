// Usage: node browser.mjs NODE_MODULES CHROMIUM. The other half of browser.go.
import { createRequire } from "node:module";
import { serve } from "./serve.mjs";

const [modules, executablePath] = process.argv.slice(2);
const args = [
  "--disable-gpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
];
const browser = await createRequire(`${modules}/`)("playwright-core").chromium.launch({ executablePath, args });
const context = await browser.newContext();
context.setDefaultTimeout(120_000);

/** Fills in the page, and returns the button that leads on, if there is one. */
async function nextButton(page, { user, password, userCode, deny, press }) {
  const find = async (locator) => ((await locator.count()) > 0 ? locator.first() : undefined);
  const name = await find(page.locator("input[name=login], input[name=user_name]"));
  if (name) {
    if (!user) return undefined;
    await name.fill(user);
    await page.locator("input[name=password]").fill(password);
    return page.locator("form:has(input[name=password]) button").first();
  }
  const code = await find(page.locator("input[name=user_code]:visible"));
  if (code) {
    if (!userCode) return undefined;
    await code.fill(userCode);
  }
  let button = await find(page.locator(`#proceed, button[name=granted][value=${!deny}]`));
  for (const name of press ?? []) {
    const named = (role) => page.getByRole(role, { name, exact: true });
    button ??= await find(named("button").or(named("link")));
  }
  return button;
}

/** Answers requests for URLs that begin with prefix itself. Playwright's own routes miss redirects. */
async function intercept(page, prefix) {
  const session = await context.newCDPSession(page);
  session.on("Fetch.requestPaused", ({ requestId }) => {
    const responseHeaders = [{ name: "Content-Type", value: "text/html" }];
    session.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body: btoa("stopped") }).catch(() => {});
  });
  await session.send("Fetch.enable", { patterns: [{ urlPattern: `${prefix}*` }] });
}

async function visit(options) {
  const page = await context.newPage();
  const visited = [];
  let status;
  page.on("request", (request) => request.isNavigationRequest() && visited.push(request.url()));
  page.on("response", (response) => response.request().isNavigationRequest() && (status = response.status()));
  try {
    if (options.stopAt) await intercept(page, options.stopAt);
    await page.goto(options.url);
    for (let step = 0; step < 12; step++) {
      const button = await nextButton(page, options);
      if (!button) return { url: page.url(), text: await page.locator("body").innerText(), status, visited };
      await Promise.all([page.waitForEvent("load"), button.click()]);
    }
    throw new Error(`the pages do not end: ${page.url()}\n${await page.locator("body").innerText()}`);
  } finally {
    await page.close();
  }
}

await serve({ visit, clearCookies: () => context.clearCookies() });
await browser.close();
