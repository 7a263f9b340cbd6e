// Adapts a Tangram connector's requests to its vendor, and its results to an agent.

import { type Codec, type Config, type Draft, type Exchange, partOf, type Signer } from "../core/call.js";
import { badArgument, list, TangramError } from "../core/errors.js";
import { isRecord, resultAt } from "../core/json.js";
import { addArgument } from "../core/request.js";
import { schemeNamed, secretOf } from "../core/request-credentials.js";
import { countDotSegments, isLoopback, parseEndpoint } from "../core/table.js";
import { byteString, controlFault, hasControl, strictly } from "../core/text.js";
import { fromParsed, own } from "../core/value.js";
import { keepOutOfErrors } from "./source.js";

/** How a Tangram package's requests reach a vendor. */
interface Connector {
  values?: Record<string, ConnectorValue>;
  headers?: Fill[];
  fixed?: boolean;
  hosts?: string[];
}

/** A setting, or the secret of the scheme with its name. */
interface ConnectorValue {
  name: string;
  secret?: boolean;
  env?: string;
  required?: boolean;
  default?: string;
}

/** A header, or a variable of the path or the query, made of parts. */
interface Fill {
  in: "header" | "path" | "query";
  wire: string;
  parts?: FillPart[];
}

interface FillPart {
  text?: string;
  value?: string;
  base64?: FillPart[];
}

/** How one operation differs from the vendor's. */
interface Adaptation {
  unsupported?: string;
  variables?: Fill[];
  defaults?: { input: string; value: unknown }[];
  mail?: object;
}

interface AgentView {
  dropKeys?: string[];
  textKeys?: string[];
  textField?: string;
  dropEmpty?: boolean;
  mapKeys?: string[];
}

/** Rewrites a connector's request for its vendor, and trims the result to the declared view. */
export const signerConnector: Signer & Codec = {
  name: "signer/connector",
  checkOptions: checkSettings,
  prepare: adaptRequest,
  decode: (x, result) => trimResult(x.entry.adaptation?.view ?? {}, result, false),
};

function valuesOf({ api }: Config): Record<string, ConnectorValue> {
  return (api.connector as Connector | undefined)?.values ?? {};
}

/** Refuses a setting that would never be sent. */
function checkSettings(config: Config): void {
  const names = Object.values(valuesOf(config)).flatMap((v) => (v.secret ? [] : v.name));
  for (const { signing } of config.api.schemes ?? []) names.push(...Object.keys(signing?.settings ?? {}));
  const unused = [...(config.settings?.keys() ?? [])].find((name) => !names.includes(name));
  if (unused === undefined) return;
  const known = list(names.sort()) || "none";
  throw badArgument(`${config.api.name} uses no setting "${unused}"; its settings are: ${known}`);
}

function adaptRequest(x: Exchange, r: Draft): void {
  const { entry } = x;
  const { unsupported, variables = [], defaults = [], mail } = (entry.adaptation ?? {}) as Adaptation;
  const connector: Connector | undefined = x.config.api.connector;
  if (unsupported) throw new TangramError("unsupported_requirement", `not sent: ${unsupported}`, entry.ref);
  if (!connector) return;
  checkSettings(x.config);
  const fault = baseUrlFault(x.config, connector);
  if (fault) throw badArgument(fault, entry.ref);
  addFills(x, r, [...(connector.headers ?? []), ...variables]);
  for (const { input: name, value } of defaults) {
    const input = entry.byName.get(name);
    if (input && !x.args.params.some(([sent]) => sent === input)) addArgument(x, r, input, fromParsed(value));
  }
  if (mail) partOf<Signer>(entry, "codec/mail").prepare?.(x, r);
}

/** Holds a base URL to the connector's rules. Loopback is exempt, for tests. */
function baseUrlFault({ baseUrl, api }: Config, { fixed, hosts = [] }: Connector): string | undefined {
  const declared = parseEndpoint(api.server?.url ?? "");
  if (!baseUrl || isLoopback(baseUrl) || (typeof declared !== "string" && declared.prefix === baseUrl.prefix)) return;
  if (fixed) return "the connector's endpoint cannot be replaced, because endpointOverridable is false";
  const { hostname, protocol } = new URL(baseUrl.prefix);
  if (protocol !== "https:") return "a connector's endpoint must be https";
  const allows = (host: string): boolean =>
    hostname === host || (host.startsWith("*.") && hostname.endsWith(host.slice(1)));
  return hosts.length === 0 || hosts.some(allows)
    ? undefined
    : `${hostname} is not among the connector's hosts: ${list(hosts)}`;
}

/** Names every missing value at once. */
function addFills(x: Exchange, r: Draft, fills: Fill[]): void {
  const missing = new Set<string>();
  for (const fill of fills) {
    const header = fill.in === "header" && fill.wire.toLowerCase();
    if (header && x.config.headers.has(header)) continue;
    const used: Used = { set: [], unset: [] };
    const text = joinFill(x, fill.parts ?? [], used);
    for (const v of used.unset) if (v.required || fill.in === "path") missing.add(`${nameOf(v)} (${v.env})`);
    if (missing.size > 0 || (header && used.set.length === 0 && used.unset.length > 0)) continue;
    const fault = fillFault(fill, text);
    if (fault) throw badArgument(`not sent: ${list(used.set.map(nameOf)) || fill.wire} ${fault}`, x.entry.ref);
    r.hasSecrets ||= used.set.some((v) => v.secret);
    if (header) r.headers.set(header, text);
    else r.variables.set(fill.wire, strictly(text));
  }
  if (missing.size === 0) return;
  const message = `not sent: set ${list([...missing])}; use the option secrets, settings or env`;
  throw new TangramError("unsupported_requirement", message, x.entry.ref);
}

function fillFault(fill: Fill, text: string): string | undefined {
  if (hasControl(text)) return controlFault;
  const moves = fill.in === "path" && (/[/\\]/.test(text) || countDotSegments(text) > 0);
  return moves ? 'goes in a path, so it must not be "." or "..", or hold a slash or a backslash' : undefined;
}

function nameOf(v: ConnectorValue): string {
  return `the ${v.secret ? "secret" : "setting"} ${v.name}`;
}

/** What went into a fill. */
interface Used {
  set: ConnectorValue[];
  unset: ConnectorValue[];
}

function joinFill(x: Exchange, parts: FillPart[], used: Used): string {
  const textOf = ({ text = "", value, base64 }: FillPart): string => {
    const v = value && own(valuesOf(x.config), value);
    if (v) {
      const piece = textOfValue(x.config, v);
      if (v.secret && piece) keepOutOfErrors(x, [piece]); // it may be the default
      (piece ? used.set : used.unset).push(v);
      return piece;
    }
    if (!base64) return text;
    const before = used.set.length;
    const encoded = btoa(byteString(joinFill(x, base64, used)));
    if (used.set.slice(before).some((each) => each.secret)) keepOutOfErrors(x, [encoded]);
    return encoded;
  };
  return parts.map(textOf).join("");
}

function textOfValue(config: Config, v: ConnectorValue): string {
  const given = v.secret
    ? secretOf(config, schemeNamed(config, v.name))
    : config.settings?.get(v.name) || config.env?.[v.env ?? ""];
  return String(given ?? "").trim() || (v.default ?? "");
}

/** Keeps every key of a map, because those are the user's own names. */
function trimResult(view: AgentView, value: unknown, isMap: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => trimResult(view, item, false));
  if (!isRecord(value)) return value;
  const members = Object.entries(value).flatMap(([key, given]) => {
    const kept = isMap ? trimResult(view, given, false) : trimMember(view, key, given);
    return !isMap && (view.dropKeys?.includes(key) || (view.dropEmpty && isEmpty(kept))) ? [] : [[key, kept]];
  });
  return Object.fromEntries(members);
}

function trimMember(view: AgentView, key: string, value: unknown): unknown {
  if (Array.isArray(value) && view.textKeys?.includes(key)) {
    const texts = value.map((item) => resultAt(item, [view.textField ?? ""]));
    if (texts.every((text) => typeof text === "string")) return texts.join("");
  }
  return trimResult(view, value, view.mapKeys?.includes(key) ?? false);
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "" || (typeof value === "object" && Object.keys(value).length === 0);
}
