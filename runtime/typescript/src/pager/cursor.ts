// Pages whose responses give a cursor for the next.

import type { Pager } from "../core/call.js";

export const pagerCursor: Pager = {
  name: "pager/cursor",
  next: (_, { cursor }) => (cursor === undefined ? undefined : [cursor, "cursor"]),
};
