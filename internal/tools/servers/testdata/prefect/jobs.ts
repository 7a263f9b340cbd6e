import { allowAll, createClient } from "./api/index.js";
import { each, job } from "./report.js";

const [baseUrl, username, password] = process.argv.slice(2);
const { flows, variables, events, flowRuns } = createClient({
  baseUrl,
  basicAuth: { user: username, password },
  policy: allowAll(),
});
const seed = { flows: { tags: { all_: ["seed"] } }, limit: 10 };
const seedEvents = { filter: { event: { prefix: ["seed."] } }, limit: 10 };

await job("create", () => flows.create({ name: "typescript", labels: { team: "data", tier: 1, paid: true } }));
await job("edit", async () => {
  const { id, name, value } = await variables.readByName({ name: "edited" });
  await variables.update({ id, name, value, tags: ["typescript"] });
  return variables.readByName({ name });
});
await job("read", () => flows.readByName({ name: "flow 7" }));
await job("list by offset", () => each(flows.readFlowsAll(seed), (flow) => flow.name));
await job("list by page", () => each(flows.paginateAll(seed), (flow) => flow.name));
await job("list by URL", () => each(events.readAll(seedEvents), (event) => event.event));
await job("download", async () => flowRuns.downloadLogs({ id: (await flowRuns.readFlowRuns())[0].id }));
await job("fail", () => flows.readByName({ name: "missing" }));
