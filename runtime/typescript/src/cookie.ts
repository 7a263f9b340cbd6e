import type { Input } from "./binding.js";
import { cookieOctets } from "./escape.js";
import type { Draft } from "./render.js";
import { PairList } from "./style.js";
import type { Value } from "./value.js";

/** What puts inputs and credentials in cookies. */
export const cookie = {
  addInput(r: Draft, input: Input, value: Value): void {
    cookiesOf(r).write(input.wire, value, input);
  },
  addSecret(r: Draft, key: string, value: string): void {
    cookiesOf(r).set(key, value);
  },
};

function cookiesOf(r: Draft): PairList {
  r.cookies ??= new PairList(false, cookieOctets);
  return r.cookies;
}
