import type { Attempt } from "./retry.js";

/** Reports whether the server has refused an attempt for coming too soon, and so has not acted on it. */
export function isRateLimited({ status, headers }: Attempt): boolean {
  return status === 429 || (status === 403 && Boolean(headers?.get("retry-after") || limitValue(headers, "r") === 0));
}

/** Returns how many milliseconds the server wants to be left alone, or NaN if it does not say. */
export function askedWait(last: Attempt): number {
  const { headers } = last;
  const text = headers?.get("retry-after") ?? "";
  const now = Date.parse(headers?.get("date") ?? "") || Date.now(); // the server's clock may differ from ours
  const asked = text.includes(":") ? Math.max(Date.parse(text) - now, 0) : Number(text || "none") * 1000;
  if (asked >= 0) return asked;
  const reset = limitValue(headers, "t"); // in seconds from now, or a Unix time in seconds or milliseconds
  const wait = reset > 1e12 ? reset - now : reset * 1000 - (reset > 1e9 ? now : 0);
  const isAnothers = limitValue(headers, "r") > 0;
  return wait > 0 && isRateLimited(last) && !isAnothers ? wait : Number.NaN;
}

/** Reads the count that remains (r) or the reset (t), from a header of its own or from RateLimit. It is NaN if absent. */
function limitValue(headers: Headers | undefined, short: "r" | "t"): number {
  const name = short === "r" ? "remaining" : "reset";
  const texts = ["ratelimit-", "x-ratelimit-", "x-rate-limit-"].map((prefix) => headers?.get(prefix + name));
  texts.push(new RegExp(`(?:^|[,;]) *(?:${name}|${short})=([^,;]*)`).exec(headers?.get("ratelimit") ?? "")?.[1]);
  return Number(texts.find((text) => text && Number(text) >= 0));
}
