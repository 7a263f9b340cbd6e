// Verifies webhook deliveries.

import { fromBase64, hex, toBase64 } from "../codec/bytes.js";
import { stringAt } from "../codec/lookup.js";
import { defaultLimits } from "../core/call.js";
import { badArgument, TangramError } from "../core/errors.js";
import { tryParseJSON } from "../core/json.js";
import { decodeLeniently, utf8 } from "../core/text.js";

/** How a `WebhookVerifier` checks deliveries. */
export interface VerifierOptions {
  scheme: "standard" | "github" | "stripe";
  /** Any one may match, so that a secret can be rotated. */
  secrets: readonly (string | undefined)[];
  /** How many milliseconds a timestamp may be from now; 5 minutes. */
  tolerance?: number | undefined;
  /** Of a body; 32 MiB. */
  maxBytes?: number | undefined;
  /** Reports whether a delivery has come before. It is asked only about genuine ones. */
  seen?: ((id: string) => boolean | Promise<boolean>) | undefined;
  /** `Date.now`. */
  now?: (() => number) | undefined;
}

/** A `Headers`, or the headers of a request in Node. */
type GivenHeaders = Headers | Readonly<Record<string, string | string[] | undefined>>;

/** A `Request`, or the request that Node's http server gives. */
type GivenRequest = Request | ({ headers: GivenHeaders } & AsyncIterable<Uint8Array>);

/** What the headers claim. */
interface Delivery {
  id: string;
  timestamp?: string;
  /** What is signed before the body. */
  prefix: string;
  signatures: string[];
}

/** Checks that webhook deliveries come from who holds a secret. */
export class WebhookVerifier {
  readonly #options: VerifierOptions;
  readonly #maxBytes: number;

  constructor(options: VerifierOptions) {
    this.#options = { ...options };
    this.#maxBytes = options.maxBytes || defaultLimits.requestBytes;
  }

  /** Verifies a request and decodes its body. Payload, such as a member of `Webhooks`, is not checked. */
  async read<Payload = unknown>(request: GivenRequest): Promise<Payload> {
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const chunk of Symbol.asyncIterator in request ? request : chunksOf(request)) {
      size += chunk.length;
      this.#checkSize(size);
      chunks.push(chunk as Uint8Array<ArrayBuffer>);
    }
    const body = new Uint8Array(await new Blob(chunks).arrayBuffer());
    await this.verify(request.headers, body);
    const payload = parsePayload(body);
    if (payload === undefined) throw new TangramError("invalid_input", "the delivery is genuine, but is not JSON");
    return payload as Payload;
  }

  /**
   * Checks a delivery, whose body must be the very bytes that arrived, and returns its id. Its errors
   * have the code invalid_signature or, if `seen` says so, duplicate_delivery.
   */
  async verify(headers: GivenHeaders, given: Uint8Array | string): Promise<string> {
    if (typeof given !== "string" && !ArrayBuffer.isView(given)) {
      throw badArgument("a delivery's body must be the bytes that arrived, not what a parser made of them");
    }
    const body = Uint8Array.from(typeof given === "string" ? utf8(given) : given);
    const { scheme, seen } = this.#options;
    this.#checkSize(body.length);
    const delivery = readHeaders(scheme, headers);
    await this.#authenticate(delivery, body);
    // GitHub signs no id, and sends equal bodies for different events, so its id has the body's hash too.
    const signed = scheme === "standard" ? delivery.id : scheme === "stripe" && stringAt(parsePayload(body), "id");
    const id =
      signed || (delivery.id && `${delivery.id}:`) + hex(new Uint8Array(await crypto.subtle.digest("SHA-256", body)));
    if (await seen?.(id)) throw new TangramError("duplicate_delivery", "the delivery has come before");
    return id;
  }

  #checkSize(size: number): void {
    if (size <= this.#maxBytes) return;
    throw new TangramError("invalid_input", `the delivery is over the limit of ${this.#maxBytes} bytes`);
  }

  async #authenticate({ prefix, signatures, timestamp }: Delivery, body: Uint8Array<ArrayBuffer>): Promise<void> {
    const { scheme, secrets, tolerance = 300_000, now = Date.now } = this.#options;
    if (!Array.isArray(secrets) || secrets.length === 0 || !secrets.every(Boolean)) {
      throw badArgument("a webhook secret is missing or empty, and anyone could sign with that");
    }
    const signed = await new Blob([prefix, body]).arrayBuffer();
    const wanted = await Promise.all(secrets.map((secret) => signDelivery(scheme, secret, signed)));
    const invalid = (message: string): TangramError => new TangramError("invalid_signature", message);
    if (signatures.length === 0) throw invalid(`the delivery has no signature of the scheme "${scheme}"`);
    if (!wanted.some((want) => signatures.some((signature) => isSame(signature, want)))) {
      throw invalid("the signature does not match; check the secret, and that the body is unchanged");
    }
    if (timestamp === undefined) return;
    if (!/^\d+$/.test(timestamp) || !(Math.abs(now() - Number(timestamp) * 1000) <= tolerance)) {
      throw invalid("the delivery's timestamp is too far from now; check this machine's clock");
    }
  }
}

async function* chunksOf({ body }: Request): AsyncGenerator<Uint8Array> {
  const reader = body?.getReader();
  for (let next = await reader?.read(); next && !next.done; next = await reader?.read()) yield next.value;
}

function parsePayload(body: Uint8Array): unknown {
  const text = decodeLeniently(body);
  const form = text.startsWith("payload=") && new URLSearchParams(text).get("payload"); // GitHub's default
  return tryParseJSON(form || text, defaultLimits.depth);
}

function readHeaders(scheme: string, headers: GivenHeaders): Delivery {
  const entries = Symbol.iterator in headers ? [...(headers as Iterable<[string, string]>)] : Object.entries(headers);
  const get = (name: string): string => String(entries.find(([key]) => key.toLowerCase() === name)?.[1] ?? "");
  if (scheme === "standard") {
    const part = (name: string): string => get(`webhook-${name}`) || get(`svix-${name}`);
    const [id, timestamp] = [part("id"), part("timestamp")];
    return { id, timestamp, prefix: `${id}.${timestamp}.`, signatures: labelled(part("signature"), " ", "v1,") };
  }
  if (scheme === "github")
    return {
      id: get("x-github-delivery"),
      prefix: "",
      signatures: labelled(get("x-hub-signature-256"), ",", "sha256="),
    };
  if (scheme !== "stripe") throw badArgument(`the webhook scheme "${scheme}" is not standard, github or stripe`);
  const text = get("stripe-signature");
  const [timestamp = ""] = labelled(text, ",", "t=");
  return { id: "", timestamp, prefix: `${timestamp}.`, signatures: labelled(text, ",", "v1=") };
}

/** Returns what follows label in each field that starts with it. */
function labelled(text: string, separator: string, label: string): string[] {
  const fields = text.split(separator).map((field) => field.trim());
  return fields.filter((field) => field.startsWith(label)).map((field) => field.slice(label.length));
}

async function signDelivery(scheme: string, secret: string, signed: ArrayBuffer): Promise<string> {
  const bytes = scheme === "standard" ? fromBase64(secret.replace(/^whsec_/, "")) : Uint8Array.from(utf8(secret));
  if (!bytes?.length || (scheme === "standard" && /[-_]/.test(secret.replace(/^whsec_/, "")))) {
    throw badArgument('a Standard Webhooks secret must be base64, after an optional "whsec_"');
  }
  const key = await crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return (scheme === "standard" ? toBase64 : hex)(new Uint8Array(await crypto.subtle.sign("HMAC", key, signed)));
}

/** Takes the same time wherever the texts differ. */
function isSame(given: string, want: string): boolean {
  let difference = given.length ^ want.length;
  for (let i = 0; i < want.length; i++) difference |= given.charCodeAt(i) ^ want.charCodeAt(i);
  return difference === 0;
}
