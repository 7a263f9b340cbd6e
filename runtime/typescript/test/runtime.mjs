// The compiled runtime: that in TANGRAM_RUNTIME_DIST, or else what `tsc -p runtime/typescript` wrote.
import { pathToFileURL } from "node:url";

const dist = process.env.TANGRAM_RUNTIME_DIST;
const folder = dist ? pathToFileURL(`${dist}/`) : new URL("../dist/", import.meta.url);
const load = (name) => import(new URL(name, folder));

export const tangram = await load("index.js");
export const { Fake, Recorder, replay } = await load("testing.js");
export const node = await load("node.js");
export const { embeddedTable, invoke, newClient, newCore } = await load("generated.js");
export const { parseExactly, parseJSON, writeJSON } = await load("json.js");
export const features = await load("features.js");
