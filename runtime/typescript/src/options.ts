import type { Auditor } from "./audit.js";
import type { API } from "./binding.js";
import type { ResultCheck } from "./check.js";
import { addSecrets, type Given, give, theHeader } from "./credentials.js";
import type { Rehearsal } from "./dryrun.js";
import { badArgument } from "./errors.js";
import { controlFault, hasControl } from "./escape.js";
import type { Reader } from "./exchange.js";
import type { Extras, Query, wayOut } from "./extras.js";
import { type Endpoint, parseEndpoint } from "./hosts.js";
import type { Fetch, Middleware } from "./http.js";
import { defaultLimits, type Limits } from "./limits.js";
import type { Policy } from "./policy.js";
import type { CredentialSource } from "./sources.js";
import type { Table } from "./table.js";
import type { Tracer } from "./trace.js";
import type { Transport } from "./transport.js";

type Texts = Readonly<Record<string, string | undefined>>;

/** Configures a client or, given to a method, one call. An option that is undefined changes nothing. */
export interface Options {
  /** Replaces the API's server, and those of single operations on its host. A loopback URL replaces all. */
  baseUrl?: string | URL | undefined;
  /** By host, replaces the server of the operations that declare one of their own there. */
  serverUrls?: Texts | undefined;

  /** The API's one token: that of its only scheme, or else of those that take it in a header. */
  token?: string | undefined;
  /** Fills the API's basic schemes. If it declares none, this is sent with every call. */
  basicAuth?: { user: string; password: string } | undefined;
  /** By security scheme, its secret; for a basic scheme, "user:password". */
  secrets?: Texts | undefined;
  /** Gets credentials when they are needed. See `oauth` and `credentialFrom`. */
  auth?: CredentialSource | readonly CredentialSource[] | undefined;
  /** A connector's settings, such as its tenant. Its secrets are credentials. */
  settings?: Texts | undefined;
  /** Variables, such as `process.env`, that hold credentials. One that another option gives beats them. */
  env?: Texts | undefined;
  /** Passed to fetch: whether a browser sends its cookies. */
  credentials?: "omit" | "same-origin" | "include" | undefined;

  /** Replaces the policy, which is otherwise the one given at generation, or read-only. */
  policy?: Policy | undefined;
  /** Milliseconds for all attempts together, or for one silence of a file or a stream. Zero leaves the bound to `signal`. */
  timeout?: number | undefined;
  /** Aborts the call, which then throws a TransportError whose `cause` is the signal's reason. */
  signal?: AbortSignal | undefined;
  /** How often a call that is safe to repeat is sent again after a passing fault. The default is 2. */
  retries?: number | undefined;
  /** The first wait between attempts, and the most that it doubles to. The defaults are 500 and 8,000 milliseconds. */
  backoff?: { first: number; longest: number } | undefined;
  /** Changes the limits that it names. */
  limits?: Partial<Limits> | undefined;

  /** Request headers. Each replaces an input of the same name, or a credential that was given less directly. */
  headers?: Texts | undefined;
  /** Asks for another media type than the one that the operation declares. */
  accept?: string | undefined;
  /** Sets the header that the operation declares for the key, or else Idempotency-Key. */
  idempotencyKey?: string | undefined;

  /** False sends an input that its schemas refuse. Its names, path values and limits are still checked. */
  validate?: boolean | undefined;
  /** Query parameters, declared or not. Each replaces an input of its name, which null leaves out. */
  extraQuery?: Query | undefined;
  /** Top-level fields of the body, declared or not. An operation without a body gets one, unless it is a GET or a HEAD. */
  extraBody?: Readonly<Record<string, unknown>> | undefined;
  /** Sends the body as another media type. An object is encoded to suit it; a string or a file is sent as it is. */
  contentType?: string | undefined;
  /** A core needs `wayOut` here to take the three options above. A client has it already. */
  wayOut?: typeof wayOut | undefined;
  /** Takes a successful response in place of the call. Use `rawResponse`, which sets it. */
  reader?: Reader | undefined;

  /** Replaces HTTP. Validation, the policy, limits on the response and audit still apply. */
  transport?: Transport | undefined;
  /** Sends a call again under the `approval` of the PolicyError that a gateway refused it with. */
  approval?: string | undefined;
  /** Replaces the global fetch. For a proxy or a private CA, see `nodeFetch`. */
  fetch?: Fetch | undefined;
  /** Stands around each HTTP request, inside those given before it. */
  middleware?: Middleware | readonly Middleware[] | undefined;
  /** Has the last word on a redirect to another origin. See `publicOnly`. */
  allowRedirect?: ((to: URL) => boolean | Promise<boolean>) | undefined;

  /** Sees the status and headers of each response, success or not. */
  onResponse?: ((response: { status: number; headers: Headers }) => void) | undefined;
  /** Receives each call's outcome. See `auditTo`. */
  audit?: Auditor | undefined;
  /** Receives each call's stages. See `traceTo`. */
  trace?: Tracer | undefined;
  /** Sends nothing, and fails the call with the code dry_run. See `previewTo`. */
  dryRun?: Rehearsal | undefined;
  /** Tests that results must pass. See `checkResult`. */
  checks?: ResultCheck | readonly ResultCheck[] | undefined;
  /** Trims the results of untyped calls as a connector says. Set it where an agent reads them. */
  agentView?: boolean | undefined;
  /** Whether the message of an APIError quotes a 4xx body. It does, except for a manifest package. */
  errorBodies?: boolean | undefined;
  /** Checks each successful JSON response against its schema. A mismatch is a DecodeError with the `result`. */
  checkResponses?: boolean | undefined;
}

/** A misspelt option, such as baseURL, would otherwise send a call to the real host. */
const optionNames =
  "baseUrl serverUrls token basicAuth secrets env credentials policy timeout signal limits headers accept " +
  "idempotencyKey transport fetch allowRedirect onResponse audit errorBodies checkResponses auth settings " +
  "retries backoff approval middleware trace dryRun checks agentView validate extraQuery extraBody contentType wayOut reader";

type Merged = "baseUrl" | "serverUrls" | "secrets" | "settings" | "headers" | "limits";
type Listed = "onResponse" | "audit" | "trace" | "auth" | "middleware" | "checks";

/** Options that have been checked and merged. */
export interface Config extends Omit<Options, Merged | Listed> {
  api: API;
  /** A small bundle goes without. */
  table: Table | undefined;
  baseUrl?: Endpoint;
  serverUrls: Map<string, Endpoint>;
  /** How many sets of options there have been. */
  level: number;
  /** The secrets and the headers that options gave, by origin. */
  given: Map<string, Given>;
  /** What sources have given to a call. */
  fetched?: Map<CredentialSource, string>;
  /** A dry run renders a stand-in for each credential. */
  masked?: boolean;
  /** By lower-case name. */
  headers: Map<string, string>;
  limits: Limits;
  extras?: Extras;
  settings?: Map<string, string>;
  /** Secrets that a call has fetched or derived, which must stay out of its errors. */
  hidden?: string[];
  onResponse?: NonNullable<Options["onResponse"]>[];
  audit?: Auditor[];
  trace?: Tracer[];
  auth?: CredentialSource[];
  middleware?: Middleware[];
  checks?: ResultCheck[];
}

export function newConfig(api: API, table: Table | undefined, options: Options | undefined): Config {
  const maps = { serverUrls: new Map(), given: new Map(), headers: new Map() };
  return withOptions({ api, table, level: 0, ...maps, limits: defaultLimits }, options);
}

export function withOptions(base: Config, options: Options | undefined): Config {
  if (!options) return base;
  const { baseUrl, serverUrls, secrets, settings, headers, limits, policy, ...plain } = options;
  const { timeout, accept, idempotencyKey, signal, retries = 0, backoff } = plain;
  checkNames(base, "an option", options, optionNames);
  const c: Config = { ...base, level: base.level + 1 };
  for (const [name, value] of given<unknown>(plain)) {
    const addsUp = /^(onResponse|audit|trace|auth|middleware|checks)$/.test(name);
    Object.assign(c, { [name]: addsUp ? [c[name as Listed] ?? [], value].flat() : value });
  }
  if (!(retries >= 0) || (backoff && !(backoff.first > 0 && backoff.longest >= backoff.first))) {
    throw badArgument("retries must not be negative, and a backoff needs 0 < first <= longest");
  }
  if (baseUrl !== undefined) c.baseUrl = endpoint("the base URL", baseUrl);
  if (serverUrls) c.serverUrls = withServerUrls(c, serverUrls);
  if (headers || accept || idempotencyKey) {
    c.headers = withHeaders(c, [...given(headers), ...given({ accept, "idempotency-key": idempotencyKey })]);
  }
  if (limits || timeout !== undefined) c.limits = withLimits(c, limits, timeout);
  if (policy) c.policy = checkedPolicy(c, policy);
  if (signal && base.signal) c.signal = AbortSignal.any([base.signal, signal]);
  if (settings) c.settings = new Map([...(c.settings ?? []), ...given(settings)]);
  if (plain.extraQuery || plain.extraBody || plain.contentType) {
    const addExtras = c.wayOut ?? c.table?.wayOut;
    if (!addExtras) throw badArgument("extras need createClient, or a core with the option wayOut");
    addExtras(c, options);
  }
  c.table?.checkOptions(c, options);
  if (c.checkResponses && !c.table)
    throw badArgument("checkResponses needs createClient, or a core with the option table");
  addSecrets(c, options, given(secrets));
  c.transport?.checkOptions?.(c);
  return c;
}

/** Returns the members that have a value. It reads a Headers or a Map too, where Object.entries would find nothing. */
function given<T>(record: Readonly<Record<string, T | undefined>> = {}): [string, T][] {
  const members =
    Symbol.iterator in record ? [...(record as unknown as Iterable<[string, T]>)] : Object.entries(record);
  return members.filter((member): member is [string, T] => member[1] !== undefined && member[1] !== null);
}

function checkNames(c: Config, what: string, record: object, names: string): void {
  for (const name of Object.keys(record)) {
    if (!` ${names} `.includes(` ${name} `))
      throw badArgument(
        `"${name}" is not ${what}${c.table?.didYouMean(name, names.split(" ")) || ` (there are: ${names})`}`,
      );
  }
}

function endpoint(what: string, url: string | URL): Endpoint {
  const parsed = parseEndpoint(String(url));
  if (typeof parsed === "string") throw badArgument(`${what} ${parsed}`);
  return parsed;
}

function withServerUrls(c: Config, urls: Texts): Map<string, Endpoint> {
  const merged = new Map(c.serverUrls);
  for (const [host, url] of given(urls)) {
    c.table?.checkHost(host.toLowerCase());
    merged.set(host.toLowerCase(), endpoint(`the URL for ${host}`, url));
  }
  return merged;
}

function withHeaders(c: Config, headers: [string, string][]): Map<string, string> {
  const framing =
    /^(host|(proxy-)?connection|content-length|keep-alive|proxy-authorization|te|trailer|transfer-encoding|upgrade)$/i;
  const merged = new Map(c.headers);
  for (const [name, value] of headers) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name))
      throw badArgument("a header name may hold only letters, digits and !#$%&'*+-.^_`|~");
    if (framing.test(name)) throw badArgument(`the header ${name} belongs to the connection and cannot be set`);
    if (hasControl(value)) throw badArgument(`the value of the header ${name} ${controlFault}`);
    merged.set(name.toLowerCase(), String(value));
    give(c, theHeader + name.toLowerCase()); // it may be a credential
  }
  return merged;
}

function withLimits(c: Config, limits: Partial<Limits> = {}, timeout?: number): Limits {
  checkNames(c, "a limit", limits, Object.keys(defaultLimits).join(" "));
  const changed = [...given(limits).filter(([, limit]) => limit !== 0), ...given({ timeout })];
  for (const [name, limit] of changed) {
    if (!(limit >= 0)) throw badArgument(`the limit ${name} must be a number that is not negative`);
  }
  return { ...c.limits, ...Object.fromEntries(changed) };
}

function checkedPolicy(c: Config, policy: Policy): Policy {
  checkNames(c, "part of a policy", policy, "allow confirmed deny confirm");
  const copy = (patterns: readonly string[] = []): string[] => {
    if (!Array.isArray(patterns) || patterns.some((pattern) => typeof pattern !== "string")) {
      throw badArgument("a policy's allow, confirmed and deny must be arrays of actions");
    }
    for (const pattern of patterns) c.table?.checkPattern(pattern);
    return [...patterns];
  };
  return {
    allow: copy(policy.allow),
    confirmed: copy(policy.confirmed),
    deny: copy(policy.deny),
    confirm: policy.confirm,
  };
}
