// Lists and calls with the official TypeScript client, from the folder that
// holds its node_modules: client.mjs REVISION (URL | COMMAND...).
import { createRequire } from "node:module";

const require = createRequire(`${process.cwd()}/`);
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [revision, target, ...args] = process.argv.slice(2);
const headers = { Authorization: `Bearer ${process.env.TANGRAM_GEN_MCP_TOKEN}` };
const transport = args.length
  ? new StdioClientTransport({ command: target, args, env: process.env })
  : new StreamableHTTPClientTransport(new URL(target), { requestInit: { headers } });
const mode = revision === "2025-11-25" ? "legacy" : "auto";
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } });

const asked = [];
client.setRequestHandler("elicitation/create", (request) => {
  asked.push(request.params.message);
  return { action: "accept", content: { allow: true } };
});
await client.connect(transport);
const { tools } = await client.listTools();
const found = await client.callTool({ name: "books_list", arguments: { title: "Moby" } });
const borrowed = await client.callTool({ name: "books_borrow", arguments: { id: "b1", days: 14 } });
const report = {
  revision: client.getNegotiatedProtocolVersion(),
  tools: tools.map((tool) => tool.name),
  before: found.structuredContent.result[0].status,
  asked,
  after: borrowed.structuredContent.result.status,
};
await client.close();
console.log(JSON.stringify(report));
