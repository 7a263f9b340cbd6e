// Pages that start at an offset. It goes on until one is empty, since servers cap sizes and miscount totals.

import type { Pager } from "../core/call.js";

/** Advances an offset by the items of each page. */
export const pagerOffset: Pager = {
  name: "pager/offset",
  next({ position, goesOn }, { items }) {
    if (items.length > 0) return [position + items.length, ""];
    return goesOn ? undefined : [undefined, ""];
  },
};
