// Calls every typed method with no input, and prints the results by path.
// The arguments are the base URL and the reads; the policy refuses every mutation.

import { createClient, permit } from "./api/index.js";
import { job } from "./report.js";

const [baseUrl, ...reads] = process.argv.slice(2);
const paths: string[] = [];
const client = createClient({
  baseUrl,
  env: process.env,
  policy: permit(...reads),
  middleware: (url, init, next) => {
    paths.push(new URL(url).pathname);
    return next(url, init);
  },
});

for (const resource of Object.getOwnPropertyNames(Object.getPrototypeOf(client))) {
  for (const method of Object.values(Reflect.get(client, resource))) {
    if (typeof method !== "function") continue;
    paths.length = 0;
    const outcome = (async () => {
      const saw = await method({});
      return saw instanceof ReadableStream ? new Response(saw).text() : saw;
    })();
    await Promise.allSettled([outcome]);
    if (paths[0]) await job(paths[0], () => outcome);
  }
}
