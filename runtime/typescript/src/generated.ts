// What generated code links against. Programs use index.js.

export type { Part } from "./binding.js";
export { type BaseClient, newClient, type OpenClient, type Refiners } from "./client.js";
export { type Core, type CoreOptions, invoke, newCore } from "./core.js";
export { type Decimal, withDigits } from "./decimal.js";
export * from "./features.js";
export { events, pages } from "./items.js";
export type { Options } from "./options.js";
export { lazily, quotedInteger, type Refine, refineEach, refineFields, refineUnion } from "./refine.js";
export { embeddedTable, type Table } from "./table.js";
export type { Patch, Upload } from "./value.js";
