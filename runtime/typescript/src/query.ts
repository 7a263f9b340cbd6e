import type { Input } from "./binding.js";
import { literally, strictly } from "./escape.js";
import { writeForm } from "./form.js";
import { writeJSON } from "./json.js";
import type { Draft } from "./render.js";
import { PairList, plainText } from "./style.js";
import { isObject, type Value } from "./value.js";

/** What puts inputs and credentials in the query. */
export const query = {
  addInput(r: Draft, input: Input, value: Value): void {
    queryOf(r).write(input.wire, value, input);
  },
  addSecret(r: Draft, key: string, value: string): void {
    queryOf(r).set(key, value);
    const earlier = r.redirectQuery;
    r.redirectQuery = (query, abroad) => redirectQuery(earlier?.(query, abroad) ?? query, key, value, abroad);
  },
};

function queryOf(r: Draft): PairList {
  r.query ??= new PairList();
  return r.query;
}

/** Gives a redirect's query a credential at home, and takes it out where a Location echoes it abroad. */
function redirectQuery(query: string, key: string, value: string, abroad: boolean): string {
  const others = query.split("&").filter((field) => field && new URLSearchParams(field).get(key) !== value);
  return (abroad ? others : [...others, `${strictly(key)}=${strictly(value)}`]).join("&");
}

/** Adds an input that is the whole query. */
export function addQueryString(r: Draft, input: Input, value: Value): void {
  if (input.style === "json") r.rawQuery = strictly(writeJSON(value));
  else if (isObject(value)) writeForm(queryOf(r), value);
  else r.rawQuery = literally(plainText(value));
}
