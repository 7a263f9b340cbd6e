// What the parts that a scheme's signing configures have in common.

import type { Exchange } from "../core/call.js";
import { messageOf, TangramError } from "../core/errors.js";
import { chooseCredentials, redactor, secretOf } from "../core/request-credentials.js";
import type { Scheme } from "../core/table.js";

/** The variable of each of a part's settings. */
export interface SignerSettings {
  settings: Record<string, string>;
}

/** What a dry run has in the place of a secret. */
export const maskedSecret = "TANGRAM0REDACTED";

export function environment({ config }: Exchange, name = ""): string {
  return config.env?.[name]?.trim() ?? "";
}

/** Returns what an option or the environment gives for one of a part's settings. */
export function settingOf(x: Exchange, { settings }: SignerSettings, name: string): string {
  return x.config.settings?.get(name)?.trim() || environment(x, settings[name]);
}

/** Returns a scheme's secret, in a dry run too, or "" if the call does not use it. */
export function chosenSecret(x: Exchange, scheme: Scheme): string {
  const chosen = chooseCredentials(x).find((o) => o.scheme === scheme && (o.value || o.source));
  return chosen ? secretOf({ ...x.config, masked: false }, scheme, chosen).trim() : "";
}

export function signingFailed(x: Exchange, cause: unknown): never {
  const message = `not sent: signing failed: ${redactor(x.config)(messageOf(cause))}`;
  throw new TangramError("credential_failed", message, x.entry.ref);
}
