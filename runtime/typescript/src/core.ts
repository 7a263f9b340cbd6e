import { type API, checkFormat, entryOf, type Part, parseEntry, type TableFormat, withFeatures } from "./binding.js";
import { badArgument } from "./errors.js";
import { begin, type Exchange, run } from "./exchange.js";
import type { Limits } from "./limits.js";
import { type Config, newConfig, type Options, withOptions } from "./options.js";
import { readDeclared } from "./response.js";
import type { Table } from "./table.js";

export interface CoreOptions extends Options {
  /** The API's whole call table. With it a core checks patterns, hosts and responses, as a client does. */
  table?: Table | undefined;
}

/** Kept apart from the cores, so that logging one prints no credential. */
const configs = /* @__PURE__ */ new WeakMap<Core, Config>();

export function configOf(core: Core): Config {
  const config = configs.get(core);
  if (!config) throw badArgument("the first argument must come from this package's createCore or createClient");
  return config;
}

/** The options that the functions of a resource's module call with. It holds no action itself. */
export class Core {
  /** Use createCore or createClient. */
  constructor(config: Config) {
    configs.set(this, config);
  }

  /** The limits in force. */
  get limits(): Limits {
    return { ...configOf(this).limits };
  }

  /** Returns a copy that has these options too. */
  with(options: Options): this {
    return new (this.constructor as new (config: Config) => this)(withOptions(configOf(this), options));
  }
}

/** What a generated createCore calls. */
export function newCore(format: TableFormat, api: string, { table, ...options }: CoreOptions = {}): Core {
  checkFormat(format);
  return new Core(newConfig(parseEntry<API>("api", api), table, options));
}

/** Starts the call that a generated function makes. */
export function beginPart(core: Core, part: Part, params: object | undefined, options?: Options): Exchange {
  const config = withOptions(configOf(core), options);
  const own = entryOf(part);
  // One API's credentials must not go with another's action.
  if (!own.id.startsWith(`${config.api.package}#`))
    throw badArgument(`it is not an action of ${config.api.name}`, own.ref);
  const whole = config.checkResponses && config.table?.resolve(own.id);
  return begin(config, whole ? withFeatures(whole, own.features) : own, params);
}

/** What a generated function calls. */
export async function invoke<Result>(
  core: Core,
  part: Part,
  params: object | undefined,
  options?: Options,
): Promise<Result> {
  return run(beginPart(core, part, params, options), readDeclared) as Promise<Result>;
}
