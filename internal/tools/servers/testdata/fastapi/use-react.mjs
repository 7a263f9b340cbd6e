// Usage, in the React example's folder: node use-react.mjs PLAYWRIGHT_CORE CHROMIUM. The shop has nine items.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { build, preview } from "vite";

const [playwright, executablePath] = process.argv.slice(2);
await build({ logLevel: "warn" });
const server = await preview({ preview: { host: "127.0.0.1", port: 0 } });
const args = ["gpu", "quic", "background-networking", "component-update", "sync"].map((name) => `--disable-${name}`);
const browser = await createRequire(import.meta.url)(playwright).chromium.launch({ executablePath, args });
try {
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const [crashes, posts] = [[], []];
  page.on("pageerror", (error) => crashes.push(error));
  page.on("request", (request) => request.method() === "POST" && posts.push(new URL(request.url()).pathname));
  const press = (name) => page.getByRole("button", { name }).click();
  const alert = (hasText) => page.getByRole("alert").filter({ hasText }).waitFor();
  const rows = (name) => page.getByRole("region", { name }).getByRole("listitem");
  const submit = async (button, fields) => {
    for (const [label, text] of Object.entries(fields)) await page.getByLabel(label).fill(text);
    await press(button);
  };

  await page.goto(server.resolvedUrls.local[0]);
  await submit("Sign in", { User: "admin", Password: "correct-horse" });

  // The infinite list ends with its last item.
  await rows("All items").nth(4).waitFor();
  assert.equal(await rows("All items").count(), 5);
  await press("More");
  await rows("All items").nth(8).waitFor();
  assert.equal(await page.getByRole("button", { name: "More" }).count(), 0);

  // The form's schema refuses before anything is sent.
  await submit("Add", { Price: "2.50" });
  await alert("The name is required");
  assert.deepEqual(posts, ["/api/token"]);

  // The server's refusal has a typed body.
  await submit("Add", { Name: "item 3" });
  await alert("Item 3 has that name, and costs 1.10");

  // A mutation refreshes both lists.
  await page.getByLabel("On sale").and(page.getByRole("checkbox")).check();
  await submit("Add", { Name: "Teapot", Price: "1234567890123456.78" });
  for (const name of ["On sale", "All items"]) await rows(name).getByText("Teapot: 1234567890123456.78").waitFor();
  assert.deepEqual([await rows("On sale").count(), await rows("All items").count()], [1, 10]);
  assert.equal(await page.getByRole("button", { name: "More" }).count(), 0, "a full last page");
  assert.deepEqual(crashes, []);
} finally {
  await browser.close();
  await server.close();
}
