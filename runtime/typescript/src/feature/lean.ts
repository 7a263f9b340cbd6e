// A core that takes few options, so that a bundle lacks the code of the others.

import type { Config, Draft, Exchange, Objection, Options, Policy, Stages, Values } from "../core/call.js";
import { Core, runCall } from "../core/client.js";
import { firstConfig, leanNames, withOptions } from "../core/client-options.js";
import { badArgument } from "../core/errors.js";
import { isRecord } from "../core/json.js";
import { decideCall, refuseOrConfirm } from "../core/policy.js";
import { addField, pathFault } from "../core/request.js";
import { theToken } from "../core/request-credentials.js";
import { validate } from "../core/schema-input.js";
import { transmit } from "../core/send-http.js";
import { type API, parseEntry } from "../core/table.js";
import { controlFault, hasControl, strictly } from "../core/text.js";
import { isObject, type Value } from "../core/value.js";

/** The options that a lean core and its calls take. Any other is refused. */
export interface LeanOptions
  extends Pick<Options, "baseUrl" | "token" | "credentials" | "timeout" | "signal" | "fetch"> {
  policy?: Pick<Policy, "allow" | "confirmed" | "deny"> | undefined;
}

/** The options of `createLeanCore`. */
export interface LeanCoreOptions extends LeanOptions {
  /** From `retrying`. Without it, no call is sent twice. */
  retry?: Pick<Config, "retrier" | "retries" | "backoff"> | undefined;
}

/** A core that takes few options, so that a bundle lacks the code of the others. */
export interface LeanCore extends Core {
  /** Returns a copy that has these options too. */
  with(options: LeanOptions): this;
}

/** What a generated createLeanCore calls. */
export function newLeanCore(api: string, { retry, ...options }: LeanCoreOptions = {}): LeanCore {
  if (retry !== undefined && !retry?.retrier) throw badArgument("the option retry must come from retrying");
  return new Core(withOptions({ ...retry, ...firstConfig(parseEntry<API>("api", api), leanStages) }, options));
}

/**
 * Serves the bindings that come without `anyValues`. A lean core always validates, so only a string, an
 * integer or a boolean gets as far as `add`, and the members of any other value are never looked at.
 */
const scalarValues: Values = {
  copy(given, _, reject) {
    if (!isRecord(given)) return given as Value;
    if (Symbol.toStringTag in given && !isObject(given)) reject([], "encoding", "must be a plain object"); // a promise, say
    const members = isObject(given) ? [...given] : Object.entries(given);
    return new Map(
      members.flatMap(([name, item]) =>
        item === undefined ? [] : [[name, isRecord(item) ? new Map() : (item as Value)]],
      ),
    );
  },
  checked(_, v, schema, value, path) {
    v.validate(schema, value, path);
    return value;
  },
  inPath: (_, __, value) => strictly(String(value)),
  add(_, r, input, value) {
    const text = String(value);
    if (input.in !== "path") return void addField(r, input.wire, text);
    r.variables.set(input.wire, strictly(text));
    return pathFault(input, [text]);
  },
};

const leanStages: Stages = {
  names: leanNames,
  policyNames: "allow confirmed deny",
  values: scalarValues,
  run: runCall,
  admit: admitPlainly,
  send: transmit,
  addCredentials: (x, r) => (x.entry.steps.addCredentials ?? addToken)(x, r),
  secretsOf: (config) => [tokenOf(config)],
};

function admitPlainly(x: Exchange): Objection | undefined {
  x.args = validate(x);
  x.entry.steps.idempotency?.chooseKey(x);
  const [decision, decisive] = decideCall(x);
  x.decision = decision;
  return decision === "allow" ? undefined : () => refuseOrConfirm(x, decisive);
}

/** Returns the only secret that a lean core can have, or "". */
function tokenOf({ given }: Config): string {
  return given.get(theToken)?.value ?? "";
}

function addToken({ config, entry }: Exchange, r: Draft): void {
  const token = tokenOf(config);
  if (!token) return;
  if (hasControl(token)) throw badArgument(`the credential token ${controlFault}`, entry.ref);
  r.hasSecrets = true;
  r.headers.set("authorization", token.startsWith("Bearer ") ? token : `Bearer ${token}`);
}
