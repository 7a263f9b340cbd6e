// What generated code links against. Programs use index.js.

export type { Part } from "./binding.js";
export { type BaseClient, newClient } from "./client.js";
export { type Core, type CoreOptions, invoke, newCore } from "./core.js";
export { addSecurity } from "./credentials.js";
export { download } from "./download.js";
export { renderMultipart } from "./multipart.js";
export type { Options } from "./options.js";
export { rareKeywords } from "./rare.js";
export { dropReadOnly } from "./readonly.js";
export { embeddedTable, type Table } from "./table.js";
export { checkUnion } from "./union.js";
export type { Upload } from "./value.js";
