import { encodeBasic, isBasic, secretOf } from "./credentials.js";
import type { Config } from "./options.js";
import { needlesOf, replaceNeedles } from "./spellings.js";

/** Guesses whether a header that the program set holds a credential. */
export function isSecretHeader(name: string): boolean {
  return !name.includes("idempotency") && /auth|cookie|key|token|secret|password|session|signature/.test(name);
}

/** A shorter secret is not looked for in a text, which it would only garble. */
const minSecret = 4;

/** Returns what removes a call's credentials from a text, in every form in which they could come back. */
export function redactor(config: Config): (text: string) => string {
  const secrets = [{ token: true }, { kind: "basic" }, ...(config.api.schemes ?? [])].flatMap((scheme) => {
    const secret = secretOf(config, scheme);
    return secret && isBasic(scheme) ? basicSecrets(secret) : secret.trim();
  });
  secrets.push(...(config.hidden ?? []));
  for (const [name, value] of config.headers) {
    if (isSecretHeader(name) || config.api.schemes?.some((s) => !s.modifier && s.wire?.toLowerCase() === name))
      secrets.push(value);
  }
  const bare = secrets.map((secret) => secret.slice(secret.indexOf(" ") + 1)); // without a prefix such as "Bearer"
  const needles = new Set([...secrets, ...bare].flatMap((secret) => needlesOf(secret, minSecret)));
  return (text) => (needles.size > 0 ? replaceNeedles(text, needles) : text);
}

export function basicSecrets(secret: string): string[] {
  const [user = ""] = secret.split(":");
  const password = secret.slice(user.length + 1);
  const userIsKey = (password.length < minSecret || user.length >= 20) && !user.includes("@");
  return [encodeBasic(secret), password, userIsKey ? user : ""];
}
