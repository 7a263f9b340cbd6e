import { APIError, allowAll, createClient, DecodeError } from "./api/index.js";
import { job } from "./report.js";

const { zoo } = createClient({ baseUrl: process.argv[2], policy: allowAll() });
const meals = [{ unit: "kg", food: "meat" }];

await job("round trip", () =>
  zoo.put({ counts: { legs: 4 }, meals, tags: ["big"], vetName: "Leo", name: " a & b ", id: 7 }),
);
await job("typed error", () => zoo.get().catch((error) => (error instanceof APIError ? error.body : error)));
await job("other JSON", () => zoo.rules().catch((error) => error instanceof DecodeError));
