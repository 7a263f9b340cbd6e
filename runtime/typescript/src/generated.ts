// What generated code links against. Programs use index.js.

export type { Options, Refine } from "./core/call.js";
export { type Core, invoke, type Piece } from "./core/client.js";
export { checkFormat } from "./core/table.js";
export type { Patch, Upload } from "./core/value.js";
export { type BaseClient, newClient, type OpenClient, type Refiners } from "./feature/client.js";
export { type DeclaredError, isErrorOf } from "./feature/declared.js";
export { policyHide } from "./feature/hidden.js";
export { events, pages } from "./feature/items.js";
export { type LeanCore, newLeanCore } from "./feature/lean.js";
export { newCore } from "./feature/options.js";
export { policyPin } from "./feature/scope-pins.js";
export { policyRules } from "./feature/scope-rules.js";
export { newScopedCore } from "./feature/scope-table.js";
export { scopedValidation } from "./feature/scope-verdict.js";
export { dropReadOnly, dropReturned, tolerateNulls } from "./feature/sendback.js";
export { embeddedTable, type Table } from "./feature/table.js";
export type { CheckedCoreOptions, CheckedLeanOptions, Decimal } from "./feature/typed.js";
export { lazily, quotedInteger, refineEach, refineFields, refineUnion, withDigits } from "./feature/typed.js";
export * from "./steps.js";
