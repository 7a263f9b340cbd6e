// Holds Zod schemas to the conformance vectors in the files that the arguments name.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { formatPath, parseExactly, writeJSON } from "./dist/shop/tangram/core.js";

let count = 0;
for (const file of process.argv.slice(2)) {
  for (const vector of parseExactly(readFileSync(file, "utf8")).get("schemas")) {
    const adapter = await import(`./dist/shop/_zod.js?${count}`); // one that knows no other vector's names
    const source = (key, schema) => () => ({ key, json: writeJSON(schema), uses });
    const uses = [...(vector.get("schemas") ?? [])].map(([key, schema]) => source(key, schema));
    const schema = adapter.type(source("the root", vector.get("schema")), false);
    assert.doesNotThrow(() => z.toJSONSchema(schema), vector.get("name"));
    for (const test of vector.get("tests")) {
      const about = `${vector.get("name")}: ${test.get("text")}`;
      const { success, error } = schema.safeParse(parseExactly(test.get("text")));
      assert.equal(success, test.get("valid"), about);
      const paths = test.get("failures")?.map(([path]) => path);
      if (paths) assert.deepEqual(error.issues.map((issue) => issue.path).map(formatPath), paths, about);
      count++;
    }
  }
}
assert.ok(count > 0, "no vectors");
console.log(`${count} vectors`);
