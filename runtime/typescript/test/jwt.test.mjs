import assert from "node:assert/strict";
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { tangram } from "./runtime.mjs";

const table = tangram.parseTable(readFileSync(new URL("../../conformance/tables/feed.json", import.meta.url), "utf8"));
const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
const ec = generateKeyPairSync("ec", { namedCurve: "P-256" });

/** Returns the header of the assertion that a client sends, once its signature is checked. */
async function signedWith({ publicKey }, options) {
  let assertion;
  const fetch = async (_url, { body }) => {
    assertion ??= new URLSearchParams(body).get("client_assertion");
    return Response.json({ access_token: "tok-1" });
  };
  const auth = tangram.oauth({ scheme: "oauth", clientId: "café", ...options });
  await tangram.clientFor(table, { auth, fetch }).call("Auth.Read", {});
  const [header, claims, signature] = assertion.split(".");
  const key = { key: publicKey, dsaEncoding: "ieee-p1363" };
  assert.ok(verify("sha256", Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url")));
  assert.equal(JSON.parse(Buffer.from(claims, "base64url")).iss, "café");
  return JSON.parse(Buffer.from(header, "base64url"));
}

test("a key signs in each of its forms", async () => {
  for (const [pair, type, alg] of [
    [rsa, "pkcs8", "RS256"],
    [rsa, "pkcs1", "RS256"],
    [ec, "pkcs8", "ES256"],
    [ec, "sec1", "ES256"],
  ]) {
    const pem = pair.privateKey.export({ format: "pem", type });
    for (const privateKey of [pem, pem.replaceAll("\n", "\\n"), `\ufeff${pem.replaceAll("\n", "\r\n")}`]) {
      assert.equal((await signedWith(pair, { privateKey })).alg, alg);
    }
  }
});

test("a function signs in place of a key", async () => {
  const options = { keyId: "k1", sign: async (data) => sign("sha256", data, rsa.privateKey) };
  assert.deepEqual(await signedWith(rsa, options), { alg: "RS256", typ: "JWT", kid: "k1" });
});
