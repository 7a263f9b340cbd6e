export { publicOnly } from "./addresses.js";
export { type AuditEvent, type Auditor, auditTo } from "./audit.js";
export type { Binding, Effect } from "./binding.js";
export { type BaseClient, clientFor } from "./client.js";
export type { Core, CoreOptions } from "./core.js";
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
export type { Limits } from "./limits.js";
export type { Options } from "./options.js";
export { allowAll, type Decision, type Policy, permit } from "./policy.js";
export { parseTable, type Table } from "./table.js";
export { type Call, httpTransport, type Transport } from "./transport.js";
export type { Upload } from "./value.js";
