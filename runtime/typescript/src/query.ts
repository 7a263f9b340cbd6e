// What a generated module "query" links against.

export { infiniteOptionsOf, keyPrefix, mutationOptionsOf, type QueryError, queryOptionsOf } from "./feature/query.js";
export { withScope } from "./feature/query-key.js";
export type { QueryPage } from "./feature/query-page.js";
