// Shows what a call would send.

import { formParts } from "../codec/multipart.js";
import type { Decision, DryRunner, Exchange } from "../core/call.js";
import { TangramError } from "../core/errors.js";
import { decideCall } from "../core/policy.js";
import { render } from "../core/request.js";
import { isMultipart } from "../core/request-body.js";
import { isSecretHeader, redactor } from "../core/request-credentials.js";
import type { Effect } from "../core/table.js";
import { decodeLeniently, essence } from "../core/text.js";
import { fileName, isFile } from "../core/value.js";
import { prepareInScope } from "./options.js";
import { type ShownScopes, withScopes } from "./scope-guard.js";

/** What a call would send, with "[redacted]" for each credential. */
export interface Preview extends ShownScopes {
  bindingId: string;
  effect: Effect;
  decision: Decision;
  method: string;
  url: string;
  headers: Record<string, string>;
  /** Unless it is a file or in parts. */
  body?: string;
  /** The name of a file that is the whole body. */
  file?: string;
  /** Of a multipart body. */
  parts?: PreviewPart[];
}

/** A text, or the name of a file. */
interface PreviewPart {
  name: string;
  contentType?: string;
  text?: string;
  file?: string;
}

/** A transport that makes dry runs itself, as a gateway's does. */
interface Previewer {
  preview?(x: Exchange, own: Decision): Promise<Preview>;
}

/** Returns a value for the option `dryRun`. The call gives receive its preview, and then fails with the code dry_run. */
export function previewTo(receive: (preview: Preview) => unknown): DryRunner {
  return {
    async run(x) {
      await receive(await preview(x));
      throw new TangramError("dry_run", "not sent: this is a dry run", x.entry.ref);
    },
  };
}

/** Validates a call, and returns the policy's decision with the request that it would send. */
export async function preview(x: Exchange): Promise<Preview> {
  prepareInScope(x);
  const { config, entry } = x;
  const [decision] = config.guard?.decideCall(x) ?? decideCall(x);
  const remote = (config.transport as Previewer | undefined)?.preview?.(x, decision);
  if (remote) return withScopes(x, await remote);
  x.config = { ...config, masked: true }; // so that even a short credential is not shown
  const request = render(x);
  await entry.steps.signing?.sign(x, request);
  const { method, url, headers, body, draft } = request;
  const [hideMasks, hideSecrets] = [redactor(x.config), redactor(config)];
  const show = (text: string): string => hideSecrets(hideMasks(text));
  const p: Preview = { bindingId: entry.id, effect: entry.effect, decision, method, url: show(url), headers: {} };
  for (const [name, bytes] of headers) {
    const text = decodeLeniently(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
    const secret = config.headers.get(name) && isSecretHeader(name);
    p.headers[name.replace(/(^|-)[a-z]/g, (start) => start.toUpperCase())] = secret ? "[redacted]" : show(text);
  }
  if (body && entry.body && isMultipart(entry.body, draft.value ?? null)) {
    p.headers["Content-Type"] = essence(p.headers["Content-Type"]);
    p.parts = formParts(entry.body, draft.value ?? null).map(({ name, mediaType, filename, content }) => ({
      name,
      ...(mediaType && { contentType: mediaType }),
      ...(content && !isFile(content) && { text: show(content) }),
      ...(filename && { file: filename }),
    }));
  } else if (isFile(body)) p.file = fileName(body) || "body";
  else if (body) p.body = show(body);
  return withScopes(x, p);
}

/** Returns a preview's request as a command for a POSIX shell. */
export function curl(p: Preview): string {
  const words = ["curl", "--globoff", ...(p.method === "HEAD" ? ["--head"] : ["--request", p.method]), "--url", p.url];
  for (const name of Object.keys(p.headers).sort()) {
    words.push("--header", p.headers[name] ? `${name}: ${p.headers[name]}` : `${name};`); // "Name:" would remove it
  }
  if (p.file) words.push("--data-binary", `@./${p.file}`);
  else if (p.body) words.push("--data-raw", p.body);
  for (const part of p.parts ?? []) words.push("--form", formArgument(part));
  return words.map((word) => (/^[\w./:-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** Quotes the content, in which curl would otherwise obey "@", "<" and ";". */
function formArgument({ name, contentType, text = "", file }: PreviewPart): string {
  const quote = (raw: string): string => `"${raw.replace(/["\\]/g, "\\$&")}"`;
  let content = quote(text);
  if (file) content = text ? `${content};filename=${quote(file)}` : `@${quote(`./${file}`)}`;
  return `${name.replaceAll("=", "%3D")}=${content}${contentType ? `;type=${essence(contentType)}` : ""}`;
}
