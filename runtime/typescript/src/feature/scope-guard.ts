// Holds calls, and the links that servers give, to the pins and rules of every policy that a client has had.

import type { Arguments, Config, Decision, Entry, Exchange, Guard } from "../core/call.js";
import { newEntry, noCode } from "../core/call.js";
import { badArgument, InputError, PolicyError } from "../core/errors.js";
import { askToConfirm, decideCall, leavesSegment, refuseOrConfirm } from "../core/policy.js";
import { chooseEndpoint } from "../core/request.js";
import { validate } from "../core/schema-input.js";
import { type Input, parseURL } from "../core/table.js";
import { unescapePath } from "../core/text.js";
import {
  fits,
  listedOverlaps,
  matchSegments,
  overlap,
  pathBelow,
  readingsOf,
  segmentsOf,
  spelledPath,
} from "../transport/overlap.js";
import { reachedBy, sentQuery } from "./routes.js";
import {
  climbs,
  fieldsIn,
  hidesFields,
  isValueOf,
  routedTo,
  type SentValue,
  sentBy,
  withExtraQuery,
} from "./scope-sent.js";
import type { ScopedAPI } from "./scope-table.js";

/** The pins, or the rules, of one policy. A call must satisfy each scope on its own. */
export interface Scope {
  /** The text of each pinned value, by name. */
  readonly pinned?: ReadonlyMap<string, string>;
  readonly unpinned?: readonly string[];
  /** Gives the call's input the pinned values. It leaves another value that the input has, and says so. */
  fill?(x: Exchange): string | undefined;
  /** Adds what it has against a request, if a server takes that for e. Hidden says that the body cannot be searched. */
  judge(j: Judgement, e: Entry, sent: SentValue[], hidden: boolean): void;
  /** The same for a value in the query of a link, wherever that leads. E is the action that gave the link. */
  judgeQuery(j: Judgement, e: Entry, v: SentValue): void;
  /** The same for the escaped path of a link that matches no route. */
  judgeBeginning?(j: Judgement, x: Exchange, path: string): void;
  /** Reports whether no call of e can satisfy it. */
  shutsOut(e: Entry): boolean;
  /** Adds what is in force for e. */
  show(e: Entry, shown: ShownScopes): void;
}

/** What a dry run says of pins and rules. Each is left out if there is none. */
export interface ShownScopes {
  pins?: Record<string, unknown>;
  /** Those for the action. */
  rules?: { inputs: Record<string, unknown>; otherwise: "deny" | "confirm" }[];
  /** Why a pin or a rule refuses the call, or has it confirmed. */
  reason?: string;
}

/** Ends a reason for a body that hides its fields. */
export const unsearchable = "the body cannot be searched for it; give the body as a value, under its own media type";

/** Gathers what the scopes have against one request, in words that quote no value of it. */
export class Judgement {
  denial: string | undefined;
  /** The input that the denial is about, if it is about one. */
  deniedAt: string[] = [];
  /** The broken rules that ask for confirmation. */
  readonly asking: string[] = [];
  /** Comes before a reason that is about another action than the one called. */
  subject = "";
  /** A server wrote the request, so only its path must have what is pinned or limited. */
  isLink = false;

  add(reason: string | undefined, asks?: boolean, input?: string): void {
    if (!reason) return;
    if (!asks && !this.denial && input) this.deniedAt = [input];
    if (!asks) this.denial ??= this.subject + reason;
    else if (!this.asking.includes(this.subject + reason)) this.asking.push(this.subject + reason);
  }

  /** Reports whether an input that must be sent is not. */
  lacks(sent: SentValue[], input: Input): boolean {
    return (!this.isLink || input.in === "path") && !sent.some((v) => isValueOf(v, input));
  }
}

/** Adds a scope to a config that is being made. */
export function guardWith(config: Config, scope: Scope): void {
  config.guard = new ScopeGuard([...scopesOf(config), scope]);
}

export function scopesOf({ guard }: Config): readonly Scope[] {
  return (guard as ScopeGuard | undefined)?.scopes ?? [];
}

/** Returns a preview with the scopes of a call that has been decided, after any that a gateway has shown. */
export function withScopes<Shown extends ShownScopes>(x: Exchange, preview: Shown): Shown {
  const shown = { ...preview };
  for (const scope of scopesOf(x.config)) scope.show(x.entry, shown);
  const reason = x.denial ?? x.brokenRules?.join("; ");
  return reason ? { ...shown, reason } : shown;
}

export const needsTable = "the core needs the option table";

/** A poll, or a page that a link names, has nothing new but its link. */
function onlyLinkIsNew(x: Exchange): boolean {
  return x.link !== undefined && x.decision === "allow";
}

class ScopeGuard implements Guard {
  readonly scopes: readonly Scope[];
  readonly matched = overlap.matched;
  readonly strictest = overlap.strictest;

  constructor(scopes: readonly Scope[]) {
    this.scopes = scopes;
  }

  linkPins(): object[] | undefined {
    const all = this.scopes.flatMap(({ pinned, unpinned }) => (pinned ? { pin: pinned, unpinned } : []));
    return all.length > 0 ? all : undefined;
  }

  fill(x: Exchange): string | undefined {
    let contradiction: string | undefined;
    for (const scope of this.scopes) contradiction = scope.fill?.(x) ?? contradiction;
    return contradiction;
  }

  validate(x: Exchange): Arguments {
    if (x.entry.raw) return x.entry.raw.check(x);
    const contradiction = onlyLinkIsNew(x) ? undefined : this.fill(x);
    try {
      return validate(x);
    } catch (error) {
      if (!contradiction || !(error instanceof InputError)) throw error;
      x.decision = "deny";
      throw new PolicyError("policy_denied", x.entry.ref, contradiction);
    }
  }

  decideCall(x: Exchange): [Decision, Entry] {
    const verdict = decideCall(x);
    // Another transport renders no link, so it would not be checked otherwise.
    if (x.link && x.config.transport) x.denial = this.#linkFault(x, "GET", ...carriedLink(x, x.link.text));
    if (x.denial) x.denial = `the link to the next page leaves the scope: ${x.denial}`;
    else if (onlyLinkIsNew(x)) return verdict;
    const { denial = x.denial, asking } = this.#judgeCall(x);
    const confirmed = x.brokenRules;
    x.denial = denial;
    x.brokenRules = denial || asking.length === 0 ? undefined : asking;
    if (verdict[0] === "deny") return verdict;
    if (denial) return ["deny", x.entry];
    return asking.some((reason) => !confirmed?.includes(reason)) ? ["confirmation_required", verdict[1]] : verdict;
  }

  async refuseOrConfirm(x: Exchange, decisive: Entry): Promise<void> {
    const { config, entry, denial, brokenRules } = x;
    if (denial && decideCall({ ...x, decision: "not_evaluated" })[0] !== "deny") {
      throw new PolicyError("policy_denied", entry.ref, denial);
    }
    if (!brokenRules || x.decision === "deny") return refuseOrConfirm(x, decisive);
    const confirm = config.policy?.confirm;
    if (!confirm) {
      const reason = `it needs confirmation, because ${brokenRules.join("; ")}`;
      throw new PolicyError("confirmation_required", entry.ref, reason, "keep to the rule, or set policy.confirm");
    }
    const asked: Exchange = { ...x, config: { ...config } };
    asked.config.policy = { confirm: (call) => confirm(Object.assign(call, { brokenRules: [...brokenRules] })) };
    try {
      await askToConfirm(asked, entry.ref);
    } finally {
      x.decision = asked.decision;
    }
  }

  forbiddenAt(x: Exchange, method: string, to: URL): string | undefined {
    const forbidden = overlap.forbiddenAt(x, method, to);
    const base = new URL(chooseEndpoint(x, false).prefix);
    if (forbidden || to.origin !== base.origin) return forbidden;
    const fault = this.#linkFault(x, method, to, base);
    return fault && `a place that leaves the scope (${fault})`;
  }

  /** Judges a call as each action that a server may take it for. */
  #judgeCall(x: Exchange): Judgement {
    const { entry, config } = x;
    const [j, sent] = [new Judgement(), sentBy(x)];
    let others: Entry[];
    if (entry.raw && config.table) {
      others = reachedBy(config.table, entry.method, entry.path, config.baseUrl);
      const route = { method: entry.method, path: unescapePath(entry.path), effect: entry.effect };
      if (others.length === 0) this.#judge(j, newEntry("", route, noCode), sent, hidesFields(x, entry));
    } else {
      this.#judge(j, entry, sent, hidesFields(x, entry));
      others = j.denial ? [] : alsoSpelled(x);
    }
    for (const other of others) {
      const path = entry.raw ? entry.path : (entry.server?.suffix ?? "") + spelledPath(x);
      j.subject = other.id === entry.id ? "" : `its path is also that of ${other.ref}, and there `;
      this.#judge(j, other, routedTo(x, other, sent, path), hidesFields(x, other));
    }
    return j;
  }

  #judge(j: Judgement, e: Entry, sent: SentValue[], hidden: boolean): void {
    for (const scope of this.scopes) scope.judge(j, e, sent, hidden);
  }

  /** Returns what the scopes have against a link or a redirect within the origin. Nobody is asked to confirm one. */
  #linkFault(x: Exchange, method: string, to: URL, base: URL): string | undefined {
    const { entry } = x;
    const j = Object.assign(new Judgement(), { isLink: true });
    if (this.scopes.some((scope) => scope.pinned) && climbs(to.pathname)) {
      return 'under a pin, the path must not have ".." as a segment';
    }
    const suffix = entry.server?.suffix ?? "";
    const root = base.pathname.replace(/\/$/, "");
    const path = pathBelow(root.endsWith(suffix) ? root.slice(0, root.length - suffix.length) : root, to.pathname);
    const judged = withExtraQuery(fieldsIn("query", sentQuery(x)), x);
    const isNew = (v: SentValue): boolean => !judged.some(({ name, value }) => name === v.name && value === v.value);
    const query = fieldsIn("query", to.search.slice(1)).filter(isNew);
    const stays = path === suffix + spelledPath(x);
    const routes = path ? linkRoutes(x, method, path, to, base, stays) : [];
    if (!routes) return `to tell which action that is, ${needsTable}`;
    for (const e of routes) {
      if (e !== entry || !stays) this.#judge(j, e, routedTo(x, e, query, path || ""), false);
    }
    if (path && routes.length === 0) for (const scope of this.scopes) scope.judgeBeginning?.(j, x, path);
    for (const scope of this.scopes) for (const v of query) scope.judgeQuery(j, entry, v);
    return j.denial ?? j.asking[0];
  }
}

/** Returns the other actions whose paths a call's arguments spell. */
function alsoSpelled(x: Exchange): Entry[] {
  const { entry, args, config } = x;
  const odd = args.params.filter(([input, value]) => input.in === "path" && leavesSegment.test(String(value)));
  if (!(odd.length > 0 || entry.overlaps || entry.overlapsAny)) return [];
  if (!config.table && (entry.overlapsAny || odd.some(([input]) => input.slash !== "keep"))) {
    throw badArgument(`not sent: to tell whether its path is that of an action in the scope, ${needsTable}`, entry.ref);
  }
  return overlap.matched(x, odd.length > 0 || Boolean(entry.overlapsAny));
}

/** Returns the actions that a link may reach, or nothing if a core without the table cannot tell. Path is below base. */
function linkRoutes(
  x: Exchange,
  method: string,
  path: string,
  to: URL,
  base: URL,
  stays: boolean,
): Entry[] | undefined {
  const { entry, config } = x;
  const { table, baseUrl } = config;
  if (table && entry.raw) return reachedBy(table, method, path, baseUrl);
  const readings = readingsOf(path);
  const own = fits(entry, readings, entry.server?.suffix) ? [entry] : [];
  // Another binding of the same action may have the pinned places elsewhere.
  if (table) return [...table.linked({ ...x, entry: { ...entry, action: "" } }, method, to, base), ...own];
  const known = [...listedOverlaps(x, path), ...own];
  if (stays) return known;
  const isReached = (pattern: string): boolean => readings.some((each) => matchSegments(segmentsOf(pattern), each));
  const reached = (config.api as ScopedAPI).readPaths?.filter(isReached);
  const isKnown = reached ? reached.length <= known.filter((e) => e.method === "GET").length : own.length > 0;
  return isKnown ? known : undefined;
}

/** Returns where a link leads that a transport follows, and the base URL, which a gateway's client may not know. */
function carriedLink({ config, entry }: Exchange, link: string): [to: URL, base: URL] {
  const given = config.baseUrl?.prefix ?? (entry.server ?? config.api.server)?.url ?? "";
  const base = parseURL(given, "http://localhost") ?? new URL("http://localhost");
  return [parseURL(link, base.href) ?? base, base];
}
