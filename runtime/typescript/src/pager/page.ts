// Numbered pages. It goes on until one is empty, since servers cap sizes and miscount totals.

import type { Pager } from "../core/call.js";

/** Counts pages up by one. */
export const pagerPage: Pager = {
  name: "pager/page",
  // An empty page 0 may only mean that the numbers start at 1.
  next: ({ position, goesOn }, { items }) => [items.length > 0 || goesOn || !position ? position + 1 : undefined, ""],
};
