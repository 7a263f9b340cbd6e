// Pages whose responses give a cursor for the next.

import type { Pager } from "../core/call.js";

/** Follows the cursor that each page gives. */
export const pagerCursor: Pager = {
  name: "pager/cursor",
  next: (_, { cursor }) => (cursor === undefined ? undefined : [cursor, "cursor"]),
};
