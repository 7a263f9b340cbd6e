// The driver for internal/tools/faultserver. runtime/conformance/README.md has the protocol.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { inspect } from "node:util";
import { tangram } from "./runtime.mjs";

function newClient({ table, credentials, backoffMs, ...same }) {
  return tangram.clientFor(tangram.parseTable(readFileSync(table, "utf8")), {
    ...same,
    secrets: credentials,
    backoff: { first: backoffMs, longest: backoffMs },
    policy: tangram.allowAll(),
  });
}

async function call(client, { id, ref, input, headers, timeoutMs, items, take }) {
  const options = { headers, timeout: timeoutMs };
  const result = items ? [] : undefined;
  try {
    if (!items) return { id, result: await client.call(ref, input, options) };
    for await (const item of client.iterate(ref, input, options)) if (result.push(item) === take) break;
    return { id, result };
  } catch (error) {
    const kind = error.name.replace("Error", "").toLowerCase();
    const { status, mayHaveHappened } = error;
    const message = inspect(error, { depth: null });
    return { id, result, error: kind, status: kind === "api" ? status : 0, mayHaveHappened, message };
  }
}

const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
const before = timers();
const write = (line) => console.log(JSON.stringify(line));
let client;
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (!client) client = newClient(request);
  else if (!request.end) call(client, request).then(write);
  else {
    // Node's fetch owns the idle connections. Closing them waits for any that a call has left in use.
    await globalThis[Symbol.for("undici.globalDispatcher.1")].close();
    write({ left: timers() - before });
  }
}
