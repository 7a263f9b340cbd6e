import { encodeBasic, isBasic, secretOf } from "./credentials.js";
import { cookieOctets, encode, strictly } from "./escape.js";
import type { Config } from "./options.js";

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
    if (isSecretHeader(name)) secrets.push(value);
  }
  const bare = secrets.map((secret) => secret.slice(secret.indexOf(" ") + 1)); // without a prefix such as "Bearer"
  const forms = [...secrets, ...bare].filter((secret) => secret.length >= minSecret).flatMap(formsOf);
  if (forms.length === 0) return (text) => text;
  const longestFirst = forms.sort((a, b) => b.length - a.length).map((form) => form.replace(/[^\w]/g, "\\$&"));
  const pattern = new RegExp(longestFirst.join("|"), "g");
  return (text) => text.replace(pattern, "[redacted]");
}

export function basicSecrets(secret: string): string[] {
  const [user = ""] = secret.split(":");
  const password = secret.slice(user.length + 1);
  const userIsKey = password.length < minSecret || user.length >= 20;
  return [encodeBasic(secret), password, userIsKey ? user : ""];
}

function formsOf(secret: string): string[] {
  const quoted = JSON.stringify(secret).slice(1, -1);
  const escaped = strictly(secret);
  const inURLs = [escaped, escaped.replaceAll("%20", "+"), encode(secret, ":")];
  return [secret, quoted, quoted.replaceAll("/", "\\/"), cookieOctets(secret), ...inURLs];
}
