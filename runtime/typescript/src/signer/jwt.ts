// Signs the assertions of RFC 7523: a service account's grant, and a client's proof of who it is.

import { byteString } from "../core/text.js";
import type { Asserter, OAuthOptions } from "./oauth.js";

/** Signs with the key of an OAuth client or a service account. */
export const signerJwt: Asserter = {
  name: "signer/jwt",
  async assert(options, claims, url) {
    const [alg, sign] = options.sign
      ? [options.algorithm ?? "RS256", options.sign]
      : await importJwtKey(options.privateKey ?? "");
    const iat = Math.floor(Date.now() / 1000) - 10; // for a server whose clock is behind
    const header = { alg, typ: "JWT", kid: options.keyId || undefined };
    const payload = { ...claims, aud: options.assertionAudience || url, iat, exp: iat + 300, jti: crypto.randomUUID() };
    const signed = [header, payload].map((part) => jwtText(byteString(JSON.stringify(part)))).join(".");
    const signature = new Uint8Array(await sign(new TextEncoder().encode(signed)));
    return `${signed}.${jwtText(String.fromCharCode(...signature))}`;
  },
};

function jwtText(bytes: string): string {
  return btoa(bytes).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** For each algorithm, its parameters in WebCrypto, and the identifier of its keys in PKCS #8, in base64. */
const jwtAlgorithms = [
  ["RS256", { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" }, "MA0GCSqGSIb3DQEBAQUA"],
  ["ES256", { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" }, "MBMGByqGSM49AgEGCCqGSM49AwEH"],
] as const;

/** Returns a DER element of under 64 KiB. */
function derElement(tag: number, content: string): string {
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 255];
  return String.fromCharCode(tag, ...length) + content;
}

/** Returns a key's algorithm, and what signs with it. WebCrypto reads only PKCS #8, so the older forms are wrapped in that. */
async function importJwtKey(pem: string): Promise<[string, NonNullable<OAuthOptions["sign"]>]> {
  // A variable often holds its line ends as \n.
  const [, older, text = ""] = /BEGIN (RSA |EC )?PRIVATE KEY-----([^-]*)/.exec(pem.replace(/\\[nr]/g, "")) ?? [];
  const { subtle } = crypto;
  if (!subtle) throw new Error("signing needs WebCrypto, which a page has only on https or localhost");
  for (const [name, parameters, identifier] of jwtAlgorithms) {
    try {
      const der = older ? derElement(0x30, `\x02\x01\x00${atob(identifier)}${derElement(4, atob(text))}`) : atob(text);
      const bytes = Uint8Array.from(der, (byte) => byte.charCodeAt(0));
      const key = await subtle.importKey("pkcs8", bytes, parameters, false, ["sign"]);
      return [name, (data) => subtle.sign(parameters, key, new Uint8Array(data))];
    } catch {
      // It may be a key of the next algorithm.
    }
  }
  throw new Error(
    "the private key must be an RSA or P-256 key in PEM with no passphrase, or a JSON key file that holds one",
  );
}
