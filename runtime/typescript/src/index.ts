export { gatewayFile } from "./codec/upload.js";
export type {
  Auditor,
  Call,
  CredentialSource,
  Decision,
  Fetch,
  Limits,
  Middleware,
  Options,
  Policy,
  ResultCheck,
  Transport,
} from "./core/call.js";
export type { Core, CoreOptions } from "./core/client.js";
export type { ErrorCode, Failure } from "./core/errors.js";
export { APIError, DecodeError, InputError, PolicyError, TangramError, TransportError } from "./core/errors.js";
export { allowAll, permit } from "./core/policy.js";
export { httpTransport } from "./core/send-http.js";
export type { Binding, Effect } from "./core/table.js";
export type { Upload } from "./core/value.js";
export { publicOnly } from "./feature/addresses.js";
export { type AuditEvent, auditTo, type Trace, type TraceStage, traceTo } from "./feature/audit.js";
export { checkResult } from "./feature/checks.js";
export { type BaseClient, clientFor } from "./feature/client.js";
export type { Schemas } from "./feature/contract.js";
export { curl, type Preview, previewTo } from "./feature/dryrun.js";
export { rawResponse, wayOut } from "./feature/extras.js";
export { hide } from "./feature/hidden.js";
export type { Collected } from "./feature/items.js";
export type { LeanCore, LeanOptions } from "./feature/lean.js";
export { request } from "./feature/raw.js";
export { rules } from "./feature/scope-rules.js";
export { parseTable, type Table } from "./feature/table.js";
export { decimal, digitsOf } from "./feature/typed.js";
export { type VerifierOptions, WebhookVerifier } from "./feature/webhook.js";
export { type OAuthOptions, type OAuthToken, oauth } from "./signer/oauth.js";
export { credentialFrom } from "./signer/source.js";
export { bridgeTransport } from "./transport/bridge.js";
export type { Gateway, GatewayAccess, GatewayEvent, GatewayOptions } from "./transport/gateway.js";
export { gateway, gatewayAccess, gatewayEvents } from "./transport/gateway.js";
export { retrying } from "./transport/retry.js";
