// AWS Signature Version 4.

import type { Exchange, Rendered, Signer } from "../core/call.js";
import { chooseCredentials } from "../core/request-credentials.js";
import type { Scheme } from "../core/table.js";
import { byteString, controlFault, hasControl, strictly } from "../core/text.js";
import { chosenSecret, environment, maskedSecret, type SignerSettings, settingOf, signingFailed } from "./scheme.js";
import { topLevel } from "./schemes.js";
import { keepOutOfErrors } from "./source.js";

interface SigV4Signing extends SignerSettings {
  service: string;
  region?: string;
  homeRegion?: string;
  s3?: boolean;
}

type AWSKeys = [id: string, secret: string, token: string];

/**
 * Its secret is "ID:KEY", "ID:KEY:TOKEN" or the JSON of a credential process. Any other is taken for the
 * Authorization header, ready made.
 */
export const signerSigv4: Signer = {
  name: "signer/sigv4",
  join(x, request, scheme) {
    const secret = chosenSecret(x, scheme);
    const keys = secret ? parseAWSKeys(secret) : ambientKeys(x, scheme, new URL(request.url));
    const signing = scheme.signing as unknown as SigV4Signing;
    if (!keys && !secret) return;
    keepOutOfErrors(x, [maskedSecret, ...(keys?.slice(1) ?? [])]);
    const sign = async (next: Rendered): Promise<void> => {
      if (keys) await authorizeV4(x, next, signing, keys).catch((cause: unknown) => signingFailed(x, cause));
      else if (hasControl(secret)) signingFailed(x, `the credential ${controlFault}`);
      else next.headers.set("authorization", x.config.masked ? maskedSecret : byteString(secret));
    };
    request.draft.signers.push([{ name: "signer/sigv4", sign }, secret]);
  },
};

/** Returns nothing for a ready-made header, which has a space before any colon. */
function parseAWSKeys(secret: string): AWSKeys | undefined {
  if (secret === maskedSecret) return [maskedSecret, maskedSecret, ""]; // a dry run has not fetched it
  if (!secret.startsWith("{")) {
    const [id = "", key, ...token] = secret.split(":");
    return key === undefined || id.includes(" ") ? undefined : [id, key, token.join(":")];
  }
  try {
    const { AccessKeyId, SecretAccessKey, SessionToken } = JSON.parse(secret);
    return [AccessKeyId, SecretAccessKey, SessionToken].map((v) => (typeof v === "string" ? v : "")) as AWSKeys;
  } catch {
    return ["", "", ""]; // which signing refuses
  }
}

/** Returns the environment's keys, if the operation asks for the scheme and no other credential says who the caller is. */
function ambientKeys(x: Exchange, scheme: Scheme, url: URL): AWSKeys | undefined {
  const names = ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"];
  const keys = names.map((name) => environment(x, `AWS_${name}`)) as AWSKeys;
  const chosen = chooseCredentials(x);
  if (
    !keys[0] ||
    !(isAWSHost(url) || isChosenOrigin(x, url)) ||
    chosen.some((o) => /^authorization$/i.test(o.place.wire))
  )
    return;
  const takesIt = x.entry.security?.some((together) => {
    const has = ({ name }: Scheme): boolean => together.some((place) => place.scheme === name);
    return has(scheme) && (topLevel(chosen) <= 0 || chosen.some((o) => has(o.scheme)));
  });
  return takesIt ? keys : undefined;
}

function isAWSHost({ protocol, hostname }: URL): boolean {
  return /^https:.*\.(amazonaws\.com(\.cn)?|api\.aws|on\.aws|aws\.amazon\.com)$/.test(protocol + hostname);
}

const regionInHost = /^.*(?:\.|\bs3-)([a-z]{2,4}(?:-[a-z]+)?-(?:north|south|east|west|central)[a-z]*-\d+)\./;

/** Reports whether the program has named an origin, and not only the document. */
function isChosenOrigin({ config }: Exchange, url: URL): boolean {
  return [config.baseUrl, ...config.serverUrls.values()].some((e) => e && new URL(e.prefix).origin === url.origin);
}

function regionAndService(x: Exchange, signing: SigV4Signing, url: URL): [string, string] {
  const home = signing.homeRegion ?? ""; // a global endpoint takes no other
  const named = isAWSHost(url) && regionInHost.exec(url.hostname)?.[1]; // nor does one of AWS's that names a region
  const isReplaced = isChosenOrigin(x, url) && !isAWSHost(url);
  const own = settingOf(x, signing, "region") || named || signing.region || (isReplaced ? "" : home);
  const region = own || environment(x, "AWS_REGION") || environment(x, "AWS_DEFAULT_REGION") || home;
  const service = settingOf(x, signing, "service") || signing.service;
  const { region: variable } = signing.settings;
  if (!region)
    throw new Error(`the API's server names no region; give the setting region (${variable}), or AWS_REGION`);
  if (strictly(region + service) !== region + service)
    throw new Error('a region and a service are made of letters, digits, ".", "_" and "-"');
  return [region, service];
}

async function authorizeV4(x: Exchange, request: Rendered, signing: SigV4Signing, keys: AWSKeys): Promise<void> {
  const [id, secret, token] = keys;
  if (!id || !secret || hasControl(id + token))
    throw new Error("an access key needs its id and its secret key, each on one line");
  const { method, headers } = request;
  const shown = (text: string): string => (x.config.masked ? maskedSecret : text);
  const url = new URL(request.url);
  const [region, service] = regionAndService(x, signing, url);
  const isS3 = Boolean(signing.s3) || service === "s3";
  const payload = x.config.headers.get("x-amz-content-sha256") || (await payloadHash(x, request, isS3));
  const stamp = x.config.headers.get("x-amz-date") || new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  headers.set("x-amz-date", stamp);
  if (isS3 || headers.get("x-amz-content-sha256")) headers.set("x-amz-content-sha256", payload);
  if (token) headers.set("x-amz-security-token", shown(byteString(token)));

  const [names, lines] = canonicalHeaders(headers, url);
  const canonical = [method, canonicalPath(url, isS3), canonicalQuery(url), lines, names, payload].join("\n");
  const scope = [stamp.slice(0, 8), region, service, "aws4_request"];
  const toSign = ["AWS4-HMAC-SHA256", stamp, scope.join("/"), await sha256Hex(octetsOf(canonical))].join("\n");
  let key = octetsOf(byteString(`AWS4${secret}`));
  for (const text of [...scope, toSign]) {
    const imported = await crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
    key = await crypto.subtle.sign("HMAC", imported, octetsOf(text));
  }
  const credential = [shown(byteString(id)), ...scope].join("/");
  const fields = `Credential=${credential}, SignedHeaders=${names}, Signature=${shown(hexOf(key))}`;
  headers.set("authorization", `AWS4-HMAC-SHA256 ${fields}`);
}

/** Takes a text that has one character for each byte. */
function octetsOf(bytes: string): ArrayBuffer {
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)).buffer;
}

function hexOf(octets: ArrayBuffer): string {
  return Array.from(new Uint8Array(octets), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function sha256Hex(octets: ArrayBuffer): Promise<string> {
  return hexOf(await crypto.subtle.digest("SHA-256", octets));
}

/** WebCrypto hashes no stream, so a file is read whole unless the service takes it unsigned. */
async function payloadHash({ config }: Exchange, { body }: Rendered, isS3: boolean): Promise<string> {
  if (body && typeof body !== "string" && (isS3 || config.masked)) return "UNSIGNED-PAYLOAD";
  return sha256Hex(await new Blob([body ?? ""]).arrayBuffer());
}

/** Leaves out the headers that a proxy or a middleware is likely to change. */
function canonicalHeaders(headers: Map<string, string>, url: URL): [names: string, lines: string] {
  const signed = new Map([...headers].filter(([name]) => /^(content-(type|md5)$|x-amz-)/.test(name)));
  const names = [...signed.set("host", url.host).keys()].sort();
  const line = (name: string): string => `${name}:${signed.get(name)?.split(" ").filter(Boolean).join(" ")}\n`;
  return [names.join(";"), names.map(line).join("")];
}

/** Spells each byte of an escaped text in the one way that a signature takes. */
function respell(escaped: string, unreserved: RegExp): string {
  return escaped.replace(/%[\da-f]{2}|[^\w.~-]/gi, (found) => {
    const byte = found.length > 1 ? Number.parseInt(found.slice(1), 16) : found.charCodeAt(0);
    const character = String.fromCharCode(byte);
    return unreserved.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  });
}

/** Encodes the key that S3 will read. Other services tidy the path as it is sent, and encode it again. */
function canonicalPath({ pathname }: URL, isS3: boolean): string {
  return respell(isS3 ? pathname : pathname.replace(/\/+/g, "/").replace(/%/g, "%25"), /[\w.~/-]/);
}

function canonicalQuery({ search }: URL): string {
  const fields = search.slice(1).split("&").filter(Boolean);
  const pairs = fields.map((field) => {
    const [key = "", ...value] = field.replace(/\+/g, " ").split("=");
    return [key, value.join("=")].map((text) => respell(text, /[\w.~-]/)).join(" "); // which sorts before all of a key
  });
  return pairs.sort().join("&").replace(/ /g, "=");
}
