import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createClient } from "@/shop";
import { nodeFetch } from "@/shop/node";

export const dynamic = "force-static"; // so the build calls it

export async function GET() {
  const server = createServer((_, response) => response.end('{"id": 1, "note": "fetched by nodeFetch"}'));
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { note } = await createClient({ baseUrl, fetch: nodeFetch() }).orders.get({ id: 1 });
  server.close().closeAllConnections();
  return new Response(note);
}
