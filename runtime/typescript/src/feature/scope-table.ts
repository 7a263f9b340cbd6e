// Gives a client the scopes that were set at generation: what its call table says about arguments and results.

import type { CallTable, Config, Options, Part } from "../core/call.js";
import { Core, type CoreOptions } from "../core/client.js";
import { withOptions } from "../core/client-options.js";
import { damaged } from "../core/errors.js";
import { type API, parseEntry } from "../core/table.js";
import { newConfig } from "./options.js";

/** The format of a call table that has scopes, which a runtime that cannot enforce them refuses. */
export const scopedFormat = "2";

/** The API of a core that was generated with scopes. */
export interface ScopedAPI extends API {
  /** The path of each read, with "*" for a variable and "**" for one that keeps slashes. A link may lead to one. */
  readPaths?: readonly string[];
}

/** Enforces one key of a table's scopes. The part for `hide` is named "policy/hide". */
export interface ScopePart extends Part {
  /** Changes a config that is being made. */
  addScope(config: Config, scope: Readonly<Record<string, unknown>>): void;
}

/** Like newConfig, but under the API's scopes. It refuses one that none of the parts enforces. */
export function scopedConfig(
  api: API,
  table: CallTable | undefined,
  parts: readonly Part[],
  options: Options | undefined,
): Config {
  const config = newConfig(api, table, undefined);
  for (const scope of api.scopes ?? []) {
    for (const key of Object.keys(scope).filter((each) => each !== "unpinned" || !scope["pin"])) {
      const part = parts.find(({ name }) => name === `policy/${key}`) as ScopePart | undefined;
      if (!part) throw damaged(`the client cannot enforce its policy's ${key}`);
      part.addScope(config, scope);
    }
  }
  return withOptions(config, options);
}

/** Refuses a table's format unless this runtime reads it, with or without scopes. */
export function checkTableFormat(format: unknown): void {
  if (format === "1" || format === scopedFormat) return;
  throw damaged(
    `its format is ${JSON.stringify(format) ?? "missing"} and this runtime reads "1" and "${scopedFormat}"`,
  );
}

/** What the createCore of a client that was generated with scopes calls. The API and its readPaths are JSON. */
export function newScopedCore(
  format: typeof scopedFormat,
  api: string,
  parts: readonly ScopePart[],
  readPaths: string,
  { table, ...options }: CoreOptions = {},
): Core {
  if (format !== scopedFormat) throw damaged(`its format is ${JSON.stringify(format)}, which has no scopes`);
  const scoped: ScopedAPI = { ...parseEntry<API>("api", api), readPaths: parseEntry("api", readPaths) };
  return new Core(scopedConfig(scoped, table, parts, options));
}
