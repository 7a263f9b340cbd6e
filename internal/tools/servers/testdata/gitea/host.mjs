// An MCP host that is given only a URL, on the official TypeScript clients: host.mjs NODE_MODULES PACKAGE URL.
// It prints a line of JSON whenever it needs the test, which answers with a line.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [modules, library, url] = process.argv.slice(2);
const require = (name) => createRequire(`${modules}/`)(`@modelcontextprotocol/${name}`);
const older = library === "sdk";
const { Client } = require(older ? "sdk/client/index.js" : "client");
const { StreamableHTTPClientTransport } = require(older ? "sdk/client/streamableHttp.js" : "client");

const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
async function ask(question) {
  console.log(JSON.stringify(question));
  return (await answers.next()).value;
}

// The browser stops before the redirect, so nothing listens there.
const redirectUrl = `${new URL(url).origin}/host/callback`;
const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata: {
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  },
  async redirectToAuthorization(page) {
    kept.callback = new URL(await ask({ signIn: page.href, stopAt: redirectUrl })).searchParams;
  },
};
for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
  authProvider[name] = () => kept[name];
  authProvider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => {
    kept[name] = value;
  };
}

function open() {
  const client = new Client(
    { name: "host", version: "1" },
    { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode: "auto" } },
  );
  client.setRequestHandler(
    older ? require("sdk/types.js").ElicitRequestSchema : "elicitation/create",
    async ({ params }) => {
      await ask({ consent: params.url });
      return { action: "accept" };
    },
  );
  const transport = new StreamableHTTPClientTransport(new URL(url), { authProvider });
  return { client, transport, connected: client.connect(transport) };
}

const first = open();
await first.connected.catch((error) => {
  if (!kept.callback) throw error;
});
await first.transport.finishAuth(older ? kept.callback.get("code") : kept.callback);
const expired = sleep(kept.tokens.expires_in * 1000);
await ask({ signedIn: true });

const { client, transport, connected } = open();
await connected;
const session = transport.sessionId;
async function whoAmI() {
  const [call, options] = [{ name: "call_read_action", arguments: { action: "GET /user" } }, { timeout: 600_000 }];
  const result = await (older ? client.callTool(call, undefined, options) : client.callTool(call, options));
  return result.structuredContent?.result.login ?? result.content[0].text;
}
const logins = [await whoAmI()];
await expired;
logins.push(await whoAmI());
await ask({ logins, sameSession: session === transport.sessionId });
await client.close();
process.exit();
