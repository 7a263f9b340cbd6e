// The options that a client and a core take beyond those of a lean core: how they merge, and what they do to a call.

import { anyValues } from "../codec/values.js";
import type {
  CallTable,
  Codec,
  Config,
  Draft,
  Entry,
  Exchange,
  Limits,
  Listed,
  Objection,
  Options,
  Policy,
  PolicyPart,
  Reader,
  Signer,
  Stages,
  Texts,
  Transport,
} from "../core/call.js";
import { defaultLimits, partOf, withSteps } from "../core/call.js";
import { Core, type CoreOptions, runCall } from "../core/client.js";
import { checkNames, endpoint, firstConfig, leanNames, setLimit, withOptions } from "../core/client-options.js";
import { badArgument, TangramError } from "../core/errors.js";
import { callOf, decideCall, refuseOrConfirm } from "../core/policy.js";
import { addCredentials, addSecrets, give, secretsOf, theHeader } from "../core/request-credentials.js";
import { transportError } from "../core/response.js";
import { validate } from "../core/schema-input.js";
import { fetcher, sendHTTP } from "../core/send-http.js";
import { type API, checkFormat, type Endpoint, parseEntry, stepOf, type TableFormat } from "../core/table.js";
import { controlFault, hasControl } from "../core/text.js";
import { checkRetries, retrier } from "../transport/retry.js";

/** What a generated createCore calls. */
export function newCore(format: TableFormat, api: string, { table, ...options }: CoreOptions = {}): Core {
  checkFormat(format);
  return new Core(newConfig(parseEntry<API>("api", api), table, options));
}

export function newConfig(api: API, table: CallTable | undefined, options: Options | undefined): Config {
  const stages: Stages = {
    names:
      `${leanNames} serverUrls basicAuth secrets env limits headers accept waitTimeout pollInterval idempotencyKey ` +
      "transport allowRedirect onResponse audit errorBodies checkResponses auth settings retries backoff approval " +
      "middleware trace dryRun checks agentView validate extraQuery extraBody contentType wayOut reader",
    policyNames: "allow confirmed deny confirm pin unpinned rules hide",
    apply: applyOptions,
    entryOf: withResponses,
    run: runObserved,
    admit: admitInScope,
    callOf,
    send: sendOrCarry,
    addCredentials: addEveryCredential,
    values: anyValues,
    finishJSON,
    fetcher,
    read: readChecked,
    secretsOf,
  };
  return withOptions({ ...firstConfig(api, stages), table, retrier }, options);
}

function applyOptions(c: Config, options: Options): void {
  const { baseUrl, serverUrls, secrets, settings, headers, limits, policy, signal, ...plain } = options;
  const { timeout, accept, idempotencyKey } = plain;
  for (const [name, value] of entriesGiven<unknown>(plain)) {
    const addsUp = /^(onResponse|audit|trace|auth|middleware|checks)$/.test(name);
    Object.assign(c, { [name]: addsUp ? [c[name as Listed] ?? [], value].flat() : value });
  }
  checkRetries(plain);
  if (serverUrls) c.serverUrls = withServerUrls(c, serverUrls);
  if (headers || accept || idempotencyKey) {
    c.headers = withHeaders(c, [
      ...entriesGiven(headers),
      ...entriesGiven({ accept, "idempotency-key": idempotencyKey }),
    ]);
  }
  if (limits) setLimits(c, limits, timeout);
  if (policy) addPolicyParts(c, policy);
  if (settings) c.settings = new Map([...(c.settings ?? []), ...entriesGiven(settings)]);
  if (plain.extraQuery || plain.extraBody || plain.contentType) {
    const addExtras = c.wayOut ?? c.table?.wayOut;
    if (!addExtras) throw badArgument("extras need createClient, or a core with the option wayOut");
    addExtras(c, options);
  }
  c.table?.checkOptions(c, options);
  if (c.checkResponses && !c.table)
    throw badArgument("checkResponses needs createClient, or a core with the option table");
  addSecrets(c, options, entriesGiven(secrets));
  c.transport?.checkOptions?.(c);
}

/** Returns the members that have a value. It reads a Headers or a Map too, where Object.entries would find nothing. */
function entriesGiven<T>(record: Readonly<Record<string, T | undefined>> = {}): [string, T][] {
  const members =
    Symbol.iterator in record ? [...(record as unknown as Iterable<[string, T]>)] : Object.entries(record);
  return members.filter((member): member is [string, T] => member[1] !== undefined && member[1] !== null);
}

function withServerUrls(c: Config, urls: Texts): Map<string, Endpoint> {
  const merged = new Map(c.serverUrls);
  for (const [host, url] of entriesGiven(urls)) {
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

function setLimits(c: Config, limits: Partial<Limits>, timeout?: number): void {
  checkNames(c, "a limit", limits, Object.keys(defaultLimits).join(" "));
  for (const [name, limit] of entriesGiven(limits)) if (limit !== 0) setLimit(c, name, limit);
  setLimit(c, "timeout", timeout ?? c.limits.timeout);
}

function addPolicyParts(c: Config, policy: Policy): void {
  const { pin, unpinned, rules, hide } = policy;
  for (const part of [(pin ?? unpinned) && (c.pins ?? c.table?.pins ?? {}), rules, hide] as PolicyPart<"">[]) {
    if (part && !part.addPolicy) {
      throw badArgument("pin needs createClient, or a core with the option table; rules and hide need their functions");
    }
    part?.addPolicy(c, policy);
  }
}

/** Gives a generated function's entry the schemas of its responses, if they are to be checked. */
function withResponses({ checkResponses, table }: Config, own: Entry): Entry {
  return checkResponses && table ? withSteps(table.resolve(own.id), own.steps) : own;
}

function runObserved(x: Exchange, read: Reader): Promise<unknown> {
  const { dryRun, audit, trace } = x.config;
  return dryRun ? dryRun.run(x) : (audit || trace ? runRecorded : runCall)(x, read);
}

async function runRecorded(x: Exchange, read: Reader): Promise<unknown> {
  const { audit = [], trace = [] } = x.config;
  const recorders = [...audit, ...trace.map((tracer) => tracer.follow(x))];
  let failure: unknown;
  try {
    return await runCall(x, read);
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    for (const recorder of recorders) await recorder.record(x, failure);
  }
}

/** Does what comes before the policy, with any pins, extras and hidden fields. */
export function prepareInScope(x: Exchange): void {
  const { blocked } = x.config.api;
  if (blocked) throw new TangramError("unsupported_requirement", blocked, x.entry.ref);
  x.args = x.config.guard?.validate(x) ?? (x.entry.raw?.check ?? validate)(x);
  x.config.extras?.addTo(x);
  x.config.hider?.check(x);
  x.entry.steps.idempotency?.chooseKey(x);
  for (const part of x.entry.parts) (part as Signer).configure?.(x);
}

function admitInScope(x: Exchange): Objection | undefined {
  const { guard } = x.config;
  prepareInScope(x);
  x.mark?.("policy");
  const [decision, decisive] = guard?.decideCall(x) ?? decideCall(x);
  x.decision = decision;
  return decision === "allow" ? undefined : () => guard?.refuseOrConfirm(x, decisive) ?? refuseOrConfirm(x, decisive);
}

function sendOrCarry(x: Exchange): Promise<Response> {
  return x.config.transport ? carry(x, x.config.transport) : sendHTTP(x);
}

async function carry(x: Exchange, transport: Transport): Promise<Response> {
  const response = await transport.send(callOf(x));
  if (!response) throw transportError(x, "the transport returned no response");
  return response;
}

async function readChecked(x: Exchange, response: Response, read: Reader): Promise<unknown> {
  const { hider, reader, checks = [] } = x.config;
  x.mark?.("read");
  const result = await (hider?.read ?? reader ?? read)(x, response, read);
  for (const check of x.held || reader ? [] : checks) await check.run(x, response, result);
  return result;
}

function addEveryCredential(x: Exchange, r: Draft): void {
  addCredentials(x, r);
  if (x.config.api.connector || x.entry.adaptation) partOf<Signer>(x.entry, "signer/connector").prepare?.(x, r);
}

function finishJSON(x: Exchange, response: Response, text: string, result: unknown): void {
  if (x.entry.adaptation?.mailText) partOf<Codec>(x.entry, "codec/mail").decode?.(x, result);
  if (x.config.checkResponses) stepOf(x.entry, "checkResponse")(x, response, text, result);
}
