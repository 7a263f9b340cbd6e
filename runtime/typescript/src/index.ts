export { publicOnly } from "./addresses.js";
export { type AuditEvent, type Auditor, auditTo } from "./audit.js";
export type { Binding, Effect } from "./binding.js";
export { bridgeTransport } from "./bridge.js";
export { checkResult, type ResultCheck } from "./check.js";
export { type BaseClient, clientFor } from "./client.js";
export type { Schemas } from "./contract.js";
export type { Core, CoreOptions } from "./core.js";
export { decimal, digitsOf } from "./decimal.js";
export { curl, type Preview, previewTo } from "./dryrun.js";
export {
  APIError,
  DecodeError,
  type ErrorCode,
  type Failure,
  InputError,
  PolicyError,
  TangramError,
  TransportError,
} from "./errors.js";
export { rawResponse, wayOut } from "./extras.js";
export { type Gateway, type GatewayOptions, gateway } from "./gateway.js";
export { type GatewayAccess, type GatewayEvent, gatewayAccess, gatewayEvents } from "./gateway-access.js";
export type { Fetch, Middleware } from "./http.js";
export type { Collected } from "./items.js";
export type { Limits } from "./limits.js";
export { type OAuthOptions, type OAuthToken, oauth } from "./oauth.js";
export type { Options } from "./options.js";
export { allowAll, type Decision, type Policy, permit } from "./policy.js";
export { request } from "./request.js";
export { type CredentialSource, credentialFrom } from "./sources.js";
export { parseTable, type Table } from "./table.js";
export { type Trace, type TraceStage, traceTo } from "./trace.js";
export { type Call, httpTransport, type Transport } from "./transport.js";
export { gatewayFile } from "./upload.js";
export type { Upload } from "./value.js";
export { type VerifierOptions, WebhookVerifier } from "./webhook.js";
