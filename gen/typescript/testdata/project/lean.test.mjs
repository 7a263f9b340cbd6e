// A small bundle's plainer steps against a client's, which the conformance vectors hold.
import assert from "node:assert/strict";
import { test } from "node:test";
import { createCore, createLeanCore } from "./dist/tracker/core.js";
import { allowAll, createClient, credentialFrom, retrying } from "./dist/tracker/index.js";
import * as tickets from "./dist/tracker/tickets.js";

const token = "s3cret-t0ken";

let seed = 1;
function pick(choices) {
  seed = (seed * 48271) % 0x7fffffff;
  return choices[seed % choices.length];
}

/** Returns what a call sends, and its result or its error. The answers are Response's arguments, and the last repeats. */
async function outcome(call, answers = [["[]"]]) {
  const sent = [];
  const fetch = async (url, { method, headers, body, redirect }) => {
    sent.push([method, url, [...new Headers(headers)], body, redirect]);
    const answer = answers[sent.length - 1] ?? answers.at(-1);
    if (answer instanceof Error) throw answer;
    return new Response(...answer);
  };
  try {
    return { sent, result: await call(fetch) };
  } catch ({ name, code, message, body, mayHaveHappened }) {
    assert.ok(code, message);
    assert.ok(!JSON.stringify([message, body]).includes(token));
    // Only a lean core lacks that option.
    return { sent, error: { name, code, message: message.replace("policy.confirm, or ", ""), body, mayHaveHappened } };
  }
}

test("a lean core validates, sends, reads and fails as a client does", async () => {
  const odd = [
    null,
    undefined,
    "",
    "..",
    "a/b é&%2F",
    "a very long text",
    0,
    -0,
    1.5,
    2 ** 60,
    2n ** 60n,
    true,
    [],
    [1],
    {},
  ];
  const good = { team: ["a", "b c/é"], state: ["open"], q: ["x&y=é"], mine: [false], page: [2, 2n ** 60n] };
  const moved = (location) => [null, { status: 302, headers: { location } }];
  const answers = [
    [['[{"page":"9007199254740993"},{"page":9007199254740993}]']],
    [["[{"]],
    [['[{"q":"é"}]', { headers: { "content-type": "text/plain; charset=latin1" } }]],
    [[" ", { headers: { "content-type": "text/plain" } }]],
    [[null, { status: 204 }]],
    [[`{"echo":"${btoa(token)} ${token}"}`, { status: 401 }]],
    [["none", { status: 404 }]],
    [["later", { status: 503 }], ["[]"]],
    [moved("/v1/moved"), ["[]"]],
    [moved("https://other.test/")],
    [new TypeError(`lost ${token}`)],
  ];
  const functions = { ...tickets };
  const inputs = { list: ["state", "q", "mine", "page"], create: ["state", "page"], delete: ["page"] };
  const ends = new Set();
  for (let round = 0; round < 300; round++) {
    const method = pick(Object.keys(inputs));
    const given = ["team", ...inputs[method]].map((name) => [name, pick(pick([odd, ...Array(5).fill(good[name])]))]);
    const [input, answer] = [Object.fromEntries(given), pick(answers)];
    const options = {
      token,
      policy: pick([allowAll(), allowAll(), allowAll(), { allow: ["*"] }, {}, { deny: ["*"] }]),
    };
    const retry = pick([undefined, { retries: 1, backoff: { first: 0.1, longest: 0.1 } }]);
    const lean = (fetch) => createLeanCore({ ...options, fetch, retry: retry && retrying(retry) });
    const client = (fetch) => createClient({ ...options, fetch, retries: 0, ...retry });
    const got = await outcome((fetch) => functions[method](lean(fetch), input), answer);
    assert.deepEqual(got, await outcome((fetch) => client(fetch).tickets[method](input), answer), `round ${round}`);
    ends.add(got.error?.name ?? "success");
  }
  assert.equal([...ends].sort().join(), "APIError,DecodeError,InputError,PolicyError,TransportError,success");
});

test("a lean core refuses an input that it cannot write", async () => {
  const team = "a";
  const values = [Number.NaN, () => {}, Symbol.iterator, new Date(), new Blob([]), new Uint8Array(1)];
  for (const input of [Promise.resolve({ team }), { team, other: 1 }, ...values.map((q) => ({ team, q }))]) {
    const { sent, error } = await outcome((fetch) => tickets.list(createLeanCore({ fetch }), input));
    assert.deepEqual([sent, error.code], [[], "invalid_input"]);
  }
});

test("a lean core refuses the options that it lacks", async () => {
  const refused = { code: "invalid_arguments" };
  const confirm = () => true;
  for (const options of [
    { headers: {} },
    { retries: 1 },
    { policy: { confirm } },
    { policy: { pin: { team: "a" } } },
  ]) {
    assert.throws(() => createLeanCore(options), refused);
    assert.throws(() => createLeanCore().with(options), refused);
    const { error } = await outcome((fetch) => tickets.list(createLeanCore({ fetch }), { team: "a" }, options));
    assert.equal(error.code, refused.code);
  }
  assert.throws(() => createLeanCore({ retry: 2 }), refused);
});

test("a lean core's remedy is an option that it has", async () => {
  const core = createLeanCore({ fetch: assert.fail, policy: { allow: ["*"] } });
  await assert.rejects(tickets.delete(core, { team: "a", page: 1 }), /needs confirmation; set the option policy/);
});

test("a token that is not a string is refused", () => {
  for (const create of [createLeanCore, createCore, createClient]) {
    assert.throws(() => create({ token: () => token }), { code: "invalid_arguments" });
  }
});

test("a client's choice of credentials follows variables, sources and a call's options", async () => {
  const fetch = async (_, { headers }) => Response.json([{ q: new Headers(headers).get("authorization") }]);
  const sentBy = async (client, options) => (await client.tickets.list({ team: "a" }, options))[0].q;
  const env = { TANGRAM_TRACKER_TOKEN: "one" };
  const plain = createClient({ fetch });
  const fromEnv = plain.with({ env });
  const sent = [await sentBy(plain), await sentBy(fromEnv)];
  env.TANGRAM_TRACKER_TOKEN = "two";
  sent.push(await sentBy(fromEnv), await sentBy(plain));
  const secrets = ["three", "four"];
  const rotating = plain.with({ auth: credentialFrom(() => secrets.shift()) });
  sent.push(await sentBy(rotating), await sentBy(rotating, { token: "once" }), await sentBy(rotating));
  assert.deepEqual(sent, [null, "Bearer one", "Bearer two", null, "Bearer three", "Bearer once", "Bearer four"]);
});

test("a lean core times out, and walks through pages", async () => {
  const silent = createLeanCore({ fetch: () => new Promise(() => {}), timeout: 1 });
  await assert.rejects(tickets.list(silent, { team: "a" }), /timed out after 1 ms/);
  const walk = async (fetch) => {
    const items = [];
    for await (const item of tickets.listAll(createLeanCore({ fetch }), { team: "a" })) items.push(item.page);
    return items;
  };
  const first = ['[{"page":1}]', { headers: { link: '</v1/teams/a/tickets?page=2>; rel="next"' } }];
  assert.deepEqual((await outcome(walk, [first, ['[{"page":2}]'], ["[]"]])).result, [1, 2]);
});

test("a core chooses among credentials as a client does", async () => {
  const credentials = [
    {},
    { token: "one" },
    { token: "" },
    { secrets: { token: "two" } },
    { secrets: { token: "" } },
    { auth: credentialFrom(() => "three") },
    { basicAuth: { user: "u", password: "p" } },
    { headers: { authorization: "four" } },
    { env: { TANGRAM_TRACKER_TOKEN: "five" } },
    { env: { TANGRAM_TRACKER_USERNAME: "six" } },
  ];
  const ends = new Set();
  for (let round = 0; round < 600; round++) {
    const [own, derived, once] = [0, 1, 2].map(() => ({ ...pick(credentials), ...pick([{}, pick(credentials)]) }));
    const got = await outcome((fetch) =>
      tickets.list(createCore({ ...own, fetch }).with(derived), { team: "a" }, once),
    );
    const want = await outcome((fetch) =>
      createClient({ ...own, fetch })
        .with(derived)
        .tickets.list({ team: "a" }, once),
    );
    assert.deepEqual(got, want, JSON.stringify([own, derived, once]));
    ends.add(got.error?.code ?? new Headers(got.sent[0][2]).get("authorization"));
  }
  assert.ok(ends.size >= 8, [...ends].join());
});
