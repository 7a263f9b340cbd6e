// Tells public addresses from private ones.

import { parseURL } from "../core/table.js";

/**
 * Returns a value for the option `allowRedirect` that admits only hosts whose every address is
 * public. Set it wherever an agent chooses the calls. In Node, lookup is
 * `(host) => dns.promises.lookup(host, { all: true })`.
 */
export function publicOnly(lookup: (host: string) => Promise<{ address: string }[]>): (to: URL) => Promise<boolean> {
  return async ({ hostname }) => {
    if (hostname === "localhost") return false;
    if (/^(\[.*\]|[\d.]+)$/.test(hostname)) return isPublic(hostname);
    const found = await lookup(hostname).catch(() => []);
    return found.length > 0 && found.every(({ address }) => isPublic(address.includes(":") ? `[${address}]` : address));
  };
}

function isPublic(host: string): boolean {
  const normal = parseURL(`http://${host}`)?.hostname ?? "";
  if (normal.startsWith("[")) return isPublicV6(normal.slice(1, -1));
  return /^[\d.]+$/.test(normal) && isPublicV4(normal.split(".").map(Number));
}

function isPublicV6(address: string): boolean {
  const [head = [], tail = []] = address.split("::").map((side) => side.split(":").filter(Boolean));
  const groups = [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail];
  const hex = groups.map((group) => group.padStart(4, "0")).join("");
  // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address in them.
  const inner = /^(?:0{20}ffff|0064ff9b0{16}|2002)(..)(..)(..)/.exec(hex);
  if (inner) return isPublicV4(inner.slice(1).map((byte) => Number.parseInt(byte, 16)));
  return /^[23]/.test(hex) && !hex.startsWith("20010000");
}

function isPublicV4([a = 0, b = 0, c = 0]: number[]): boolean {
  const reserved = [
    a === 0 || a === 10 || a === 127 || a >= 224,
    a === 100 && b >= 64 && b < 128,
    a === 169 && b === 254,
    a === 172 && b >= 16 && b < 32,
    a === 192 && (b === 168 || (b === 0 && c === 0)),
    a === 198 && (b === 18 || b === 19),
  ];
  return !reserved.includes(true);
}
