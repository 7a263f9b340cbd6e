// The plain data of a call, and the four seams through which parts plug in.

import { TangramError } from "./errors.js";
import type { expandInStyle, PairList, reshapeArgument } from "./request-style.js";
import type { KeywordSteps, Suggester, Validator } from "./schema.js";
import type { API, Binding, Body, Credential, Endpoint, Input, Paging, RawEntry, Schema, Scheme } from "./table.js";
import { parseEntry, parseTemplate } from "./table.js";
import type { Members, Path, Reject, Value } from "./value.js";

export type Texts = Readonly<Record<string, string | undefined>>;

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
  /** A connector's settings, such as its tenant, or a signer's: AWS's region, or the session that keeps cookies. */
  settings?: Texts | undefined;
  /** Variables, such as `process.env`, that hold credentials. One that another option gives beats them. */
  env?: Texts | undefined;
  /** Passed to fetch: whether a browser sends its cookies. */
  credentials?: "omit" | "same-origin" | "include" | undefined;

  /** Replaces the policy, which is otherwise the one given at generation, or read-only. Pins, rules and hidden fields add up. */
  policy?: Policy | undefined;
  /** Milliseconds for all attempts together, or for one silence of a file or a stream. Zero leaves the bound to `signal`. */
  timeout?: number | undefined;
  /** Aborts the call, which then throws a TransportError whose `cause` is the signal's reason. */
  signal?: AbortSignal | undefined;
  /** How often a call that is safe to repeat is sent again after a transient failure. The default is 2. */
  retries?: number | undefined;
  /** The first wait between attempts, and the most that it doubles to. The defaults are 500 and 8,000 milliseconds. */
  backoff?: { first: number; longest: number } | undefined;
  /** Milliseconds to wait for a long-running operation. The default is the document's, or 30 minutes. */
  waitTimeout?: number | undefined;
  /** Milliseconds between its polls, which otherwise grow from 500 to 15,000. A longer Retry-After beats it. */
  pollInterval?: number | undefined;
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
  wayOut?: ((config: Config, options: Options) => void) | undefined;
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
  dryRun?: DryRunner | undefined;
  /** Tests that results must pass. See `checkResult`. */
  checks?: ResultCheck | readonly ResultCheck[] | undefined;
  /** Trims the results of untyped calls as a connector says. Set it where an agent reads them. */
  agentView?: boolean | undefined;
  /** Whether the message of an APIError quotes a 4xx body. It does, except for a manifest package. */
  errorBodies?: boolean | undefined;
  /** Checks each successful JSON response against its schema. A mismatch is a DecodeError with the `result`. */
  checkResponses?: boolean | undefined;
}

type Scalar = string | number | bigint | boolean | Date;

/** Query parameters by name. A list is sent once for each item, and null or an empty list not at all. */
export type Query = Readonly<Record<string, Scalar | readonly Scalar[] | null | undefined>> | URLSearchParams;

/** What bounds a call. Uploads and downloads are streamed, and only their silences are bounded. */
export interface Limits {
  /** 16 KiB. */
  readonly urlBytes: number;
  /** 64 KiB each way, counting name + value + 4 for a header. */
  readonly headerBytes: number;
  /** 32 MiB of body, files apart. */
  readonly requestBytes: number;
  /** 64 MiB of body, after decompression. */
  readonly responseBytes: number;
  /** 16 MiB for one event of a stream. */
  readonly eventBytes: number;
  /** 256 nested arrays and objects, each way. */
  readonly depth: number;
  /** 60,000 milliseconds, for all attempts together, or for one silence of a file or a stream. */
  readonly timeout: number;
}

export const defaultLimits: Limits = {
  urlBytes: 16_384,
  headerBytes: 65_536,
  requestBytes: 33_554_432,
  responseBytes: 67_108_864,
  eventBytes: 16_777_216,
  depth: 256,
  timeout: 60_000,
};

export function headerBytes(headers: { forEach(visit: (value: string, name: string) => void): void }): number {
  let size = 0;
  headers.forEach((value, name) => {
    size += name.length + value.length + ": \r\n".length;
  });
  return size;
}

/**
 * Says which calls may be sent; an empty one allows reads only. Each list holds generated
 * constants, or patterns over Resource.Action, an action id, a binding id, an operation id or
 * "METHOD /path". A pattern is case-sensitive, and `*` is its only wildcard. A preset such
 * as "effect:Reversible" names the actions of exactly that effect.
 */
export interface Policy {
  /** Mutations that may be sent. */
  allow?: readonly string[] | undefined;
  /** Actions that need no further confirmation. This never allows. */
  confirmed?: readonly string[] | undefined;
  /** Beats `allow`, and covers reads too. */
  deny?: readonly string[] | undefined;
  /** Asked about each allowed call that needs confirmation and is not in `confirmed`. Only `true` approves. */
  confirm?: ((call: Call) => boolean | Promise<boolean>) | undefined;
  /** Inputs that have one value, which is filled in. An action that does not take them all is denied, reads too. */
  pin?: Readonly<Record<string, string | number | bigint | boolean>> | undefined;
  /** Actions that need not take every pin of this policy. Those that they do take still hold. */
  unpinned?: readonly string[] | undefined;
  /** Limits on inputs, from the function `rules`. */
  rules?: Pick<PolicyPart<"rules">, "name"> | undefined;
  /** Fields that no result shows, from the function `hide`. */
  hide?: Pick<PolicyPart<"hide">, "name"> | undefined;
}

/**
 * A key of a policy with the code that enforces it, which only its users bundle. A Policy's type
 * shows only its name, so that it suits another client's copy of the runtime too.
 */
export interface PolicyPart<Key extends string> {
  readonly name: `policy/${Key}`;
  /** Adds to a config that is being made. No later policy takes that away. */
  addPolicy(config: Config, policy: Policy): void;
}

/** Holds calls to pins and rules. Most methods stand in for the core's functions of their names. */
export interface Guard extends Overlap {
  /** Returns each policy's pins, if there are any, for a gateway to hold its redirects and links to. */
  linkPins(): object[] | undefined;
  fill(x: Exchange): void;
  validate(x: Exchange): Arguments;
  decideCall(x: Exchange): [Decision, Entry];
  refuseOrConfirm(x: Exchange, decisive: Entry): Promise<void>;
}

/** Keeps hidden fields out of what calls bring back. Read takes the place of a call's reader, which it is given. */
export interface Hider {
  check(x: Exchange): void;
  read: (x: Exchange, response: Response, read: Reader) => Promise<unknown>;
  inError(x: Exchange, response: Response, text: string): string;
}

/** What a policy says of a call. */
export type Decision = "allow" | "deny" | "confirmation_required" | "not_evaluated";

/** A binding with its validated input. It holds no credential. */
export interface Call extends Binding {
  /** A copy of the input as the caller gave it, with any extras under `$query` and `$body`. */
  readonly input: Record<string, unknown>;
  /** The headers that the program set with options, other than credentials. */
  readonly headers: Record<string, string>;
  /** From 1; 0 while it awaits confirmation. */
  readonly attempt: number;
  /** The next-page link that the call fetches in place of its own URL, or "". Credentials are removed. */
  readonly link: string;
  /** Aborted when the call is, or when its time is up. */
  readonly signal: AbortSignal;
  /** For `confirm`: the rules that make it ask, in plain words. */
  readonly brokenRules?: readonly string[];
}

/** The call that an HTTP request is for. A request for a token names the call that needed it. */
export interface RequestCall extends Binding {
  /** From 1. */
  readonly attempt: number;
  readonly purpose: "call" | "redirect" | "token";
}

/** The runtime sets `call` on each request to the API or for a token. */
type CallInit = RequestInit & { call?: RequestCall };

/** The part of the standard fetch that the runtime uses. */
export type Fetch = (url: string, init: CallInit) => Promise<Response>;

/**
 * Stands around each HTTP request: every attempt, redirect and request for a token. It sees
 * credentials, and may change init, which is its own copy.
 */
export type Middleware = (url: string, init: CallInit & { headers: Headers }, next: Fetch) => Promise<Response>;

type Merged = "baseUrl" | "serverUrls" | "secrets" | "settings" | "headers" | "limits";

export type Listed = "onResponse" | "audit" | "trace" | "auth" | "middleware" | "checks";

/** Options that have been checked and merged. */
export interface Config extends Omit<Options, Merged | Listed> {
  api: API;
  /** A small bundle goes without. */
  table?: CallTable | undefined;
  stages: Stages;
  /** A lean core has one only on request. */
  retrier?: Retrier;
  baseUrl?: Endpoint;
  serverUrls: Map<string, Endpoint>;
  /** How many sets of options there have been. */
  level: number;
  /** The secrets and the headers that options gave, by origin. */
  given: Map<string, Given>;
  /** What sources have given to a call. */
  fetched?: Map<CredentialSource, string>;
  /** Of cookies, which derived clients share. */
  jars: Map<string, unknown>;
  /** A dry run renders a stand-in for each credential. */
  masked?: boolean;
  /** By lower-case name. */
  headers: Map<string, string>;
  limits: Limits;
  extras?: Extras;
  guard?: Guard;
  hider?: Hider;
  /** What adds a policy's pins, in a whole client or in a core that has some. */
  pins?: PolicyPart<"pin">;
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

/** The code of a call that depends on which options its core takes. A lean core has only the required members. */
export interface Stages {
  /** The options, and the keys of a policy, with spaces between. */
  names: string;
  policyNames: string;
  /** Adds to a config that is being made, after a lean core's options. */
  apply?(config: Config, options: Options): void;
  entryOf?(config: Config, own: Entry): Entry;
  values: Values;
  run(x: Exchange, read: Reader): Promise<unknown>;
  /** Validates a call, and has the policy decide it. */
  admit(x: Exchange): Objection | undefined;
  callOf?: (x: Exchange) => Call;
  send(x: Exchange): Promise<Response>;
  addCredentials(x: Exchange, r: Draft): void;
  fetcher?(x: Exchange, purpose: RequestCall["purpose"], standard: Fetch): Fetch;
  read?(x: Exchange, response: Response, read: Reader): Promise<unknown>;
  finishJSON?: JSONTest;
  secretsOf(config: Config): string[];
}

/** What copies a call's input, checks a parameter and returns what to send of it, and adds that to a request. */
export interface Values {
  copy(given: unknown, maxDepth: number, reject: Reject): Value;
  checked(e: Entry, v: Validator, schema: Schema, given: Value, path: Path): Value;
  inPath(e: Entry, input: Input, value: Value): string;
  /** Returns what is wrong with the value. */
  add(x: Exchange, r: Draft, input: Input, value: Value): string | undefined;
}

/** Looks at a successful response that has been decoded, and throws if the call has failed. */
type JSONTest = (x: Exchange, response: Response, text: string, result: unknown) => void;

/** Refuses a call that the policy does not allow outright, unless it can be confirmed. */
export type Objection = () => Promise<void>;

/** Sends a call again after a transient failure. */
export interface Retrier {
  repeat(x: Exchange, attempt: () => Promise<unknown>): Promise<unknown>;
  noteFailure(x: Exchange, error: unknown): void;
}

/** A credential's value, or the source that gives it. */
export interface Given {
  /** The option or the variable that gave it. */
  origin: string;
  /** 0 for the environment, 1 for a client, and one more for each derived client and for a call. */
  level: number;
  value?: string;
  source?: CredentialSource;
}

/** A secret that a request could send, with its place. One without a value or a source is a header that the program has set. */
export interface Candidate extends Given {
  place: Credential;
  scheme: Scheme;
}

/** All that a call needs to know of its binding. */
export interface Entry extends RawEntry {
  key: string;
  inputs: Input[];
  byName: Map<string, Input>;
  route: ReturnType<typeof parseTemplate>;
  steps: Steps;
  parts: readonly Part[];
  follow: (name: string) => Schema;
  /** Set in one that is made for a request which the document lacks. */
  raw?: { check(x: Exchange): Arguments; leavesBase(x: Exchange, to: URL): boolean };
}

/** A call's valid inputs, ready to render. */
export interface Arguments {
  /** In the table's order. */
  params: [Input, Value][];
  body?: Value | undefined;
}

/** The state of one call. */
export interface Exchange {
  /** Replaced, never changed, as the call gains secrets. */
  config: Config;
  entry: Entry;
  /** As the caller gave it. */
  input: Members;
  /** What validation made of the input. */
  args: Arguments;
  decision: Decision;
  /** Why a pin or a rule denies it, and which rules have it confirmed. */
  denial?: string | undefined;
  brokenRules?: string[] | undefined;
  readonly controller: AbortController;
  /** Starts the timeout afresh, or pauses it. */
  clock: (running: boolean) => void;
  /** When the timeout ends, as `Date.now` counts. */
  deadline: number;
  /** Stops watching the clock and the caller's signal. */
  finish: () => void;
  /** Set by a download or a stream, which is not checked and calls finish itself. */
  held?: boolean;
  /** Set by a walk or a wait, which hides fields itself once it has read them. */
  walks?: boolean;
  last: Attempt;
  /** Whether an earlier attempt may have been acted on. */
  uncertain?: boolean;
  /** For the operation's idempotency header. */
  key?: string;
  /** The next-page link that replaces the URL. */
  link?: { text: string; render: (x: Exchange, r: Draft) => string };
  /** For a walk by a core, whose API goes without them. */
  pageNames?: API["pageNames"];
  /** Where the last request went. */
  url?: string;
  /** Why a redirect was not followed. */
  note?: string;
  /** Tells a trace that a stage starts, and with what error the last one ended. */
  mark?: (stage: string, error?: unknown) => void;
}

/** What is known of one sending. */
export interface Attempt {
  number: number;
  /** 0 without a response. */
  status: number;
  headers?: Headers;
  /** Asking again would not help. */
  final?: boolean;
  /** The server cannot have seen it. */
  unsent?: boolean;
  /** The connection failed in a way that may be transient. */
  broken?: boolean;
  /** Its first request was answered with a redirect. */
  redirected?: boolean;
}

export type Reader = (x: Exchange, response: Response, own?: Reader) => Promise<unknown>;

/** An HTTP request in the making. */
export interface Draft {
  /** Of the path, escaped. */
  variables: Map<string, string>;
  /** From an input that is the whole query. */
  rawQuery: string;
  query?: PairList;
  cookies?: PairList;
  /** By lower-case name. */
  headers: Map<string, string>;
  contentType: string;
  /** The body, before it is encoded. */
  value: Value | undefined;
  /** Set if the query holds credentials, which a redirect must treat apart. */
  redirectQuery?: (query: string, crossOrigin: boolean) => string;
  hasSecrets: boolean;
  /** It has a credential that a browser would take to another origin. A browser drops only Authorization. */
  leaks?: boolean;
  /** Where a credential was given more directly than any header of the program's. */
  overriddenHeaders: string[];
  /** What signs the finished request, with its secret. */
  signers: [Signer, secret: string][];
}

/** A finished HTTP request. */
export interface Rendered {
  method: string;
  url: string;
  /** By lower-case name. A value has one character for each byte. */
  headers: Map<string, string>;
  body: string | Blob | null;
  draft: Draft;
}

/** Code that only some APIs need. The part named "codec/form" is `codecForm` in the file codec/form.ts. */
export interface Part {
  readonly name: string;
}

/** A request's body, and its Content-Type. */
export type Encoded = [body: string | Blob, contentType: string];

/** Turns a value into a body, or a response into a value. A body's `encoding` names its codec. */
export interface Codec extends Part {
  /** ChosenType is the media type that the caller asked for, or "". */
  encode?(x: Exchange, spec: Body, value: Value, chosenType: string): Encoded;
  /** Writes a text of another codec's in the charset that contentType names. */
  transcode?(text: string, contentType: string, refuse: (fault: string) => never): string | Blob;
  /** Changes how fetch sends a body that is a Blob. */
  stream?(x: Exchange, init: RequestInit): RequestInit;
  /** Reads a successful response as a typed result. */
  read?: Reader;
  /** Reads a successful response as a stream. */
  items?(x: Exchange, response: Response, body: ReadableStreamDefaultReader<Uint8Array>): AsyncGenerator<unknown>;
  /** Returns the body of any response as JSON text, unless it is not in this encoding. Loose lets any JSON pass. */
  translate?(x: Exchange, response: Response, body: Uint8Array, loose?: boolean): string | undefined;
  /** Turns what has been read into the result. */
  decode?(x: Exchange, content: unknown): unknown;
}

/** Adds credentials to a request. A scheme's `signer` names it. */
export interface Signer extends Part {
  /** Refuses an option that would have no effect. */
  checkOptions?(config: Config): void;
  /** Runs once for each call, before the policy. It may replace the call's config. */
  configure?(x: Exchange): void;
  /** Runs for each attempt, before the body and the URL are written. */
  prepare?(x: Exchange, request: Draft): void;
  /** Changes each finished request, but for a redirect to another origin. A dry run gives a stand-in for the secret. */
  sign?(request: Rendered, secret: string): void | Promise<void>;
  /** Sees the response to each request that it has signed, and says whether a new attempt would fare better. */
  hear?(request: Rendered, response: Response): boolean;
  /** Runs for each attempt if a scheme's `signing` names the part. It may add to the request's signers. */
  join?(x: Exchange, request: Rendered, scheme: Scheme): void | Promise<void>;
}

/** A value for the option `auth`, from `oauth` or `credentialFrom`. */
export interface CredentialSource {
  /** "" stands for the schemes that the option `token` fills. */
  readonly scheme: string;
  get(x: Exchange, credential: Wanted): Promise<string>;
  /** Drops a secret that the server has rejected, where another can be had. */
  forget?(secret: string): void;
  /** Returns what else must stay out of errors. */
  secrets?(): string[];
  authorize(x: Exchange, send: (x: Exchange) => Promise<Response>): Promise<Response>;
}

export type Wanted = Pick<Credential, "scheme" | "scopes">;

/** Finds the next page. A paging's `kind` names it. The walk proves the end and finds loops. */
export interface Pager extends Part {
  /** Returning nothing leaves the walk to follow the page's link, if it has one. */
  next(walk: Walk, page: Page): Next | undefined;
}

/** Where a walk through pages stands. */
interface Walk {
  paging: Paging;
  method: string;
  /** The offset or the number of the page. */
  position: number;
  /** The caller asked for the items before an id. */
  backward: boolean;
  /** A flag, a cursor, a link or a count of pages shows that another follows. */
  goesOn: boolean;
}

/** The items of one response, and what it gives to find the next. */
export interface Page {
  items: unknown[];
  cursor?: unknown;
  link?: string;
  inLinkHeader?: boolean;
}

/** What asks for the next page, or undefined at the end. A position has the kind "". */
export type Next = [value: unknown, kind: "cursor" | "link" | ""];

/**
 * Carries a call that has passed validation and the policy, and returns the answer whatever its
 * status. A TangramError that it throws reaches the caller unchanged, and any other as a TransportError.
 */
export interface Transport {
  send(call: Call): Promise<Response>;
  /** Set where the far side has a policy, as a gateway has. A client with none of its own defers to it. */
  readonly hasPolicy?: boolean;
  /** For the runtime's own transports: refuses an option that would have no effect. */
  checkOptions?(config: Config): void;
}

/** A value for the option `audit`, from `auditTo`. */
export interface Auditor {
  record(x: Exchange, error: unknown): Promise<void>;
}

/** A value for the option `trace`, from `traceTo`. */
export interface Tracer {
  follow(x: Exchange): Auditor;
}

/** A value for the option `dryRun`, from `previewTo`. */
export interface DryRunner {
  run(x: Exchange): Promise<never>;
}

/** A value for the option `checks`, from `checkResult`. */
export interface ResultCheck {
  readonly action: string;
  run(x: Exchange, response: Response, result: unknown): Promise<void>;
}

/** What the options `extraQuery`, `extraBody` and `contentType` do to a call. */
export interface Extras {
  readonly contentType: string;
  addTo(x: Exchange): void;
  inURL(x: Exchange, url: string): string;
  shownIn(input: Members): Members;
  protectPaging(x: Exchange): void;
}

/** All of an API's bindings, as `Table` has them. */
export interface CallTable {
  readonly api: API;
  readonly parts: readonly Part[];
  readonly routes: [key: string, route: string][];
  readonly didYouMean: Suggester;
  readonly wayOut: Options["wayOut"];
  readonly overlap: Overlap;
  readonly pins: PolicyPart<"pin">;
  namesRequest(pattern: string, source: string, method: string, path: string): boolean;
  entry(key: string): Entry;
  resolve(ref: string): Entry;
  spelled(x: Exchange, escaped: string): Entry[];
  linked(x: Exchange, method: string, to: URL, base: URL): Entry[];
  checkOptions(config: Config, options: Options): void;
  checkInput(what: string, name: string, patterns: string[], has: (e: Entry) => boolean): void;
}

/** The code that only some bindings need. A generated function names its own, so that a bundler drops the rest. */
export interface Steps extends KeywordSteps {
  dropReturned?(x: Exchange): void;
  dropReadOnly?(v: Validator, schema: Schema, given: Value): Value;
  tolerateNulls?(v: Validator, isPatch: boolean, writable: () => Value, report: (value: Value) => void): Value;
  takeFlatBody?(x: Exchange, v: Validator, spec: Body): Value | undefined;
  takeWholeBody?(x: Exchange, v: Validator, input: Input, spec: Body): Value | undefined;
  askToConfirm?(x: Exchange, decisive: string): Promise<void>;
  overlap?: Overlap;
  /** The entries of a generated function's overlaps, with no more than the policy needs. */
  outlines?: string[];
  expandInStyle?: typeof expandInStyle;
  reshapeArgument?: typeof reshapeArgument;
  headerInputs?: HeaderInputs;
  query?: PairWriter;
  /** Missing if every input is a string, an integer or a boolean, in the path or the query, in the default style. */
  anyValues?: Values;
  leaveOrigin?: LeaveOrigin;
  readByCodec?: Reader;
  findServer?(x: Exchange, hasSecrets: boolean): Endpoint;
  readOnlyJSON?: Reader;
  linkSchemas?(uses: readonly unknown[], steps: Steps): Entry["follow"];
  cookie?: PairWriter & { headerAt(config: Config, place: Credential): Given | undefined; finish(r: Draft): void };
  addQueryString?(r: Draft, input: Input, value: Value): void;
  /** These two are missing if the API's one scheme is a bearer token, and the operation lists it. */
  addCredentials?: (x: Exchange, r: Draft) => void;
  weighSchemes?(x: Exchange): readonly Candidate[];
  bestAlternative?(alternatives: Candidate[][], security: Credential[][]): Candidate[];
  unlistedCandidates?(x: Exchange, top: number): Candidate[];
  signing?: Signing;
  rareSecrets?: RareSecrets;
  refuseIfFetchCannot?(x: Exchange, request: Rendered): void;
  renderBody?(x: Exchange, r: Draft): string | Blob | null;
  idempotency?: {
    isKey(e: Entry, input: Input): boolean;
    chooseKey(x: Exchange): void;
    addKey(x: Exchange, headers: Map<string, string>): void;
  };
  strictFetch?: Fetch;
  followRedirects?(x: Exchange, request: Rendered, response: Response): Promise<Response>;
  acceptSeeOther?(x: Exchange, response: Response): Response | undefined;
  hintAtBasePath?(x: Exchange, base: string): string;
  uncertainty?: Pick<Retrier, "noteFailure"> & { warn(x: Exchange, error: unknown): void };
  testPage?: JSONTest;
  testSuccess?: JSONTest;
  /** Only a whole table has this, and the responses' schemas. */
  checkResponse?: JSONTest;
  /** Only a typed method has these, for its JSON result and for the items of its stream. */
  refineResult?: Refine | undefined;
  refineEvent?: Refine | undefined;
  refineWaited?: Refine | undefined;
}

/** What follows a redirect to another origin. */
export interface LeaveOrigin {
  /** Returns why it may not be followed. */
  refusal(x: Exchange, to: URL): Promise<string | undefined>;
  withoutCredentials(request: Rendered): Rendered;
}

export interface Overlap {
  /** Returns the strictest of a verdict and those on the matched bindings. */
  strictest(x: Exchange, anyPath: boolean, own: [Decision, Entry]): [Decision, Entry];
  matched(x: Exchange, anyPath: boolean): Entry[];
  forbiddenAt(x: Exchange, method: string, to: URL): string | undefined;
}

export interface HeaderInputs {
  isSupplied(x: Exchange, input: Input): boolean;
  add(x: Exchange, r: Draft, input: Input, value: Value): string | undefined;
}

export interface RareSecrets {
  add(x: Exchange, r: Draft, place: string, wire: string, value: string): void;
  explainMissing(x: Exchange, variable: string): void;
}

export interface Signing {
  add(x: Exchange, r: Draft, scheme: Scheme, secret: string): void;
  /** Has each signer of a request sign it, in place. */
  sign(x: Exchange, request: Rendered): Promise<void>;
  send(x: Exchange, request: Rendered, send: (x: Exchange, request: Rendered) => Promise<Response>): Promise<Response>;
}

interface PairWriter {
  addInput: (r: Draft, input: Input, value: Value) => void;
  addSecret(r: Draft, key: string, value: string, x: Exchange): void;
}

/** Returns a decoded value, which it may have changed in place. What is not of the declared kind passes through. */
export type Refine = (value: unknown, text?: string) => unknown;

/** For an entry that is only looked at. */
export const noCode = { steps: {}, parts: [], follow: (): Schema => true };

export function newEntry(key: string, piece: unknown, code: Pick<Entry, "steps" | "parts" | "follow">): Entry {
  const raw = parseEntry<RawEntry>(key, piece);
  const inputs = (raw.inputs ?? []).map((input) => {
    const wire = input.wire || input.name;
    return { ...input, wire: input.in === "header" ? wire.toLowerCase() : wire };
  });
  const byName = new Map(inputs.map((input) => [input.name, input]));
  return { ...raw, key, inputs, byName, route: parseTemplate(raw.template ?? raw.path ?? ""), ...code };
}

/** Returns a copy of an entry that has more steps. */
export function withSteps(e: Entry, more: Steps): Entry {
  return { ...e, steps: { ...e.steps, ...more } };
}

export function findPart<P extends Part>(e: Entry, name: string): P | undefined {
  return e.parts.find((part) => part.name === name) as P | undefined;
}

/** Returns a part that a call cannot go without. */
export function partOf<P extends Part>(e: Entry, name: string): P {
  const part = findPart<P>(e, name);
  if (!part) throw new TangramError("unsupported_requirement", `the client lacks the part ${name}`, e.ref);
  return part;
}
