// Holds the schema of every input against a call, for the clients that the arguments name.
import assert from "node:assert/strict";
import * as z from "zod";

const samples = [null, "", "a", "x".repeat(300), 0, 7, -1.5, 2n ** 60n, true, [], ["a"], [1], {}, { a: 1 }];
let seed = 1;
function draw(choices) {
  seed = (seed * 48271) % 2147483647;
  return choices[seed % choices.length];
}

/** Returns the required inputs, each with a value that suits it if one does, and then spoils or adds one. */
function drawInput({ shape }) {
  const suits = (name) => [undefined, ...samples].find((value) => shape[name].safeParse(value).success);
  const input = Object.fromEntries(Object.keys(shape).map((name) => [name, suits(name)]));
  return draw([input, { ...input, [draw([...Object.keys(shape), "unheard"])]: draw(samples) }]);
}

/** What only the making of a request finds, such as an empty path segment, is not the validator's verdict. */
async function faultsOfCall(client, action, input) {
  const error = await client.dryRun(action, input).then(
    () => undefined,
    (error) => error,
  );
  return (error?.failures ?? []).filter(({ code }) => code !== "encoding").map(({ message }) => message);
}

for (const name of process.argv.slice(2)) {
  const { inputs, ...schemas } = await import(`./dist/${name}/zod.js`);
  const client = (await import(`./dist/${name}/index.js`)).createClient({ baseUrl: "http://127.0.0.1:1" });
  const verdicts = { true: 0, false: 0 };
  for (const [action, schema] of Object.entries(inputs)) {
    assert.equal(z.toJSONSchema(schema).type, "object", action);
    for (let round = 0; round < Math.ceil(2000 / Object.keys(inputs).length); round++) {
      const input = drawInput(schema);
      const { success, error } = schema.safeParse(input);
      const faults = await faultsOfCall(client, action, input);
      const messages = (error?.issues ?? []).map(({ message }) => message);
      const withoutHints = (texts) => texts.map((text) => text.replace(/[;,]? \(?did you mean.*| \(the inputs.*/, ""));
      assert.deepEqual(withoutHints(messages), withoutHints(faults), action);
      verdicts[success]++;
    }
  }
  for (const [type, schema] of Object.entries(schemas)) assert.ok(!schema.safeParse(undefined).success, type);
  assert.ok(verdicts.true > 100 && verdicts.false > 100, JSON.stringify(verdicts));
  console.log(name, verdicts);
}
