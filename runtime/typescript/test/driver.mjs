// Renders calls without sending them, to compare this runtime with the others.
//
// Each line of standard input is {"table", "ref", "input"}. Each line of standard output is
// {"failures": [{"path", "code"}]}, {"method", "url", "headers", "body"} or, for another error, {"error": code}.
import { createInterface } from "node:readline";
import { parseExactly, tangram, writeJSON } from "./runtime.mjs";

async function render(line) {
  const given = parseExactly(line);
  let request;
  const fetch = async (url, { method, headers, body }) => {
    const texts = headers.map(([name, bytes]) => [name, Buffer.from(bytes, "latin1").toString()]);
    request = { method, url, headers: Object.fromEntries(texts), body: await new Blob([body ?? ""]).text() };
    return new Response(null, { status: 204 });
  };
  try {
    const table = tangram.parseTable(writeJSON(given.get("table")));
    const client = tangram.clientFor(table, {
      baseUrl: "http://127.0.0.1:1",
      policy: tangram.allowAll(),
      fetch,
      retries: 0,
    });
    await client.call(given.get("ref"), writeJSON(given.get("input") ?? null));
    return request;
  } catch (error) {
    if (!(error instanceof tangram.TangramError)) throw error;
    return error.failures
      ? { failures: error.failures.map(({ path, code }) => ({ path, code })) }
      : { error: error.code };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  if (line.trim()) console.log(JSON.stringify(await render(line)));
}
