// Pages that start after the id of the last item.

import type { Pager } from "../core/call.js";
import { resultAt } from "../core/json.js";

/** Continues from the id of a page's last item, or of its first when going backward. */
export const pagerLastid: Pager = {
  name: "pager/lastid",
  next: ({ paging, backward }, { items }) => [resultAt(items.at(backward ? 0 : -1), paging.next ?? ["id"]), "cursor"],
};
