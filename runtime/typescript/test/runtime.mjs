// The compiled runtime: that in TANGRAM_RUNTIME_DIST, or else what `tsc -p runtime/typescript` wrote.
import { readdirSync } from "node:fs";
import { pathToFileURL } from "node:url";

const dist = process.env.TANGRAM_RUNTIME_DIST;
const folder = dist ? pathToFileURL(`${dist}/`) : new URL("../dist/", import.meta.url);
const load = (name) => import(new URL(name, folder));

export const tangram = await load("index.js");
export const { Fake, Recorder, replay } = await load("testing.js");
export const node = await load("node.js");
export const { embeddedTable, invoke, newClient, newCore } = await load("generated.js");
export const { parseExactly, parseJSON, writeJSON } = await load("core/json.js");
export const steps = { ...(await load("steps.js")), ...(await load("feature/sendback.js")) };

/** Every signer in its folder, so that a new one needs no list. */
export const signers = [];
for (const file of readdirSync(new URL("signer/", folder)).filter((name) => name.endsWith(".js"))) {
  const exported = Object.values(await load(`signer/${file}`));
  signers.push(...exported.filter(({ name }) => `${name}.js` === `signer/${file}`));
}
