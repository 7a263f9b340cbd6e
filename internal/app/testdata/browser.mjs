// Usage: node browser.mjs PLAYWRIGHT_CORE CHROMIUM [SCREENSHOT]. Plays the scene that each line of input names.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [playwright, executablePath, screenshot] = process.argv.slice(2);
const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
const browser = await createRequire(import.meta.url)(playwright).chromium.launch({ executablePath, args });
const page = await browser.newPage({ viewport: { width: 640, height: 520 } });
page.setDefaultTimeout(90_000);
page.on("pageerror", (error) => console.error(error));
const app = page.frameLocator("iframe");
const titles = () => app.locator("li span").allTextContents();
const press = (where, name) => where.getByRole("button", { name, exact: true }).click();

const milk = screenshot ? "Buy milk" : "Buy <b>milk</b>";

const scenes = {
  async addAndDelete() {
    for (const title of ["Water the plants", milk, "Book the dentist"]) {
      await app.getByLabel("New item").fill(title);
      await press(app, "Add");
      await app.getByText(title).waitFor();
    }
    await app.getByRole("checkbox").first().click();
    await app.getByRole("checkbox", { checked: true }).waitFor();

    await press(app, "Delete Book the dentist");
    await page.getByRole("dialog").waitFor();
    assert.match(await page.getByRole("dialog").textContent(), /Todo\.Delete[\s\S]*cannot be undone[\s\S]*"id": ?3/);
    if (screenshot) await page.screenshot({ path: screenshot });
    await press(page, "Cancel");
    await app.getByText("confirmation declined").waitFor();
    await page.reload();
    await app.getByText("Book the dentist").waitFor();

    await press(app, "Delete Book the dentist");
    await press(page, "Confirm");
    await app.getByText("Book the dentist").waitFor({ state: "detached" });

    const reached = await page.frames()[1].evaluate(async () => {
      const tried = await Promise.allSettled([fetch("/healthz", { mode: "no-cors" }), (async () => parent.document)()]);
      return tried.map(({ status }) => status);
    });
    assert.deepEqual(reached, ["rejected", "rejected"], "the component reaches the host or its page");
  },

  async findData() {
    await app.getByRole("checkbox", { checked: true }).waitFor();
    assert.deepEqual(await titles(), ["Water the plants", milk]);
  },

  async useTypedClient() {
    await press(app, "Try the client");
    await press(page, "Cancel");
    await app.getByText("Water the plants, APIError 404, PolicyError").waitFor();
  },
};

try {
  for await (const line of createInterface({ input: process.stdin })) {
    const [scene, url] = line.split(" ");
    if (url) await page.goto(url);
    await scenes[scene]();
    console.log("played");
  }
} finally {
  await browser.close();
  process.stdin.destroy();
}
