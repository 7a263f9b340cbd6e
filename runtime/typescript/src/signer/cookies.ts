// The cookies of a session, and its CSRF token in a header.

import type { Exchange, Rendered, Signer } from "../core/call.js";
import { discard } from "../core/response.js";
import { fetcher } from "../core/send-http.js";
import { pageURL } from "../core/table.js";
import { hasControl, strictly } from "../core/text.js";
import { cached } from "../core/value.js";
import { chosenSecret, maskedSecret, type SignerSettings, settingOf, signingFailed } from "./scheme.js";
import { keepOutOfErrors } from "./source.js";

interface CookiesSigning extends SignerSettings {
  /** A header for each cookie. */
  csrf?: Record<string, string>;
  login?: Login | undefined;
  /** The scheme's own, which the table has as its `wire`. */
  cookie: string | undefined;
}

interface Login {
  path: string;
  user: string;
  password: string;
  cookie: string;
  json?: boolean;
}

interface KeptCookie {
  origin: string;
  name: string;
  value: string;
  path: string;
  expires: number;
}

/** Gives a cookie back only to the origin that set it, whatever its Domain says. */
interface Jar {
  cookies: KeptCookie[];
  /** Calls that come together share one login. */
  login?: Promise<void> | undefined;
}

/** In a jar, which drops the oldest. */
const maxCookies = 100;

/** A shorter cookie is a preference, whose text answers may hold too. */
const minCookieInErrors = 16;

/** A client has a jar for each value of the setting "session", and for each "user:password" that a login is given. */
export const signerCookies: Signer = {
  name: "signer/cookies",
  async join(x, request, scheme) {
    const secret = chosenSecret(x, scheme);
    const declared = scheme.signing as unknown as CookiesSigning;
    const signing = { ...declared, cookie: scheme.wire, login: secret ? declared.login : undefined };
    const name = settingOf(x, signing, "session");
    if (!name && !signing.login) return;
    const jar = cached(x.config.jars, JSON.stringify([scheme.name, name, secret]), () => ({ cookies: [] })) as Jar;
    if (signing.login) keepOutOfErrors(x, [secret.slice(secret.indexOf(":") + 1)]);
    const login = x.config.masked ? undefined : signing.login;
    const isOld = login ? await ensureSession(x, jar, signing, login, new URL(request.url).origin, secret) : false;
    request.draft.signers.push([sessionSigner(x, jar, signing, request.headers.get("cookie") ?? "", isOld), secret]);
  },
};

/** Returns what serves the requests of one attempt. Own is the Cookie header as it was rendered. */
function sessionSigner(x: Exchange, jar: Jar, signing: CookiesSigning, own: string, isOld: boolean): Signer {
  const session = signing.login?.cookie;
  const hide = (): void => {
    const values = x.config.masked ? [maskedSecret] : jar.cookies.map(({ value }) => value);
    keepOutOfErrors(
      x,
      values.filter(({ length }) => length >= minCookieInErrors),
    );
  };
  let sent: KeptCookie[] = [];
  return {
    name: "signer/cookies",
    sign(request) {
      sent = cookiesFor(jar, new URL(request.url));
      const names = sent.length === 0 && session ? [session] : sent.map(({ name }) => name);
      addCookies(request, signing, own, x.config.masked ? names.map((name) => ({ name, value: maskedSecret })) : sent);
      hide();
    },
    hear({ url }, response) {
      // A session that the server has refused is over, and the call signs in again unless it just has.
      const isRefused = response.status === 401 || response.status === 403;
      if (isRefused) jar.cookies = jar.cookies.filter((cookie) => cookie.name !== session || !sent.includes(cookie));
      keepCookies(jar, cookiesSet(new URL(url), response));
      hide();
      return isRefused && isOld;
    },
  };
}

function liveAt(jar: Jar, origin: string): KeptCookie[] {
  return jar.cookies.filter((cookie) => cookie.origin === origin && cookie.expires > Date.now());
}

function cookiesFor(jar: Jar, { origin, pathname }: URL): KeptCookie[] {
  return liveAt(jar, origin).filter(({ path }) => `${pathname}/`.startsWith(path.replace(/\/?$/, "/")));
}

function keepCookies(jar: Jar, cookies: KeptCookie[]): void {
  for (const c of cookies) {
    const others = jar.cookies.filter((old) => old.origin !== c.origin || old.name !== c.name || old.path !== c.path);
    jar.cookies = [...others, c].slice(-maxCookies);
  }
}

function cutCookie(text: string): [name: string, value: string] {
  const [name = "", ...value] = text.split("=");
  return [name.trim(), value.join("=").trim()];
}

/** Reads Set-Cookie headers, which come joined by commas as their dates have them too. */
function cookiesSet({ origin, pathname }: URL, { headers }: Response): KeptCookie[] {
  return (headers.get("set-cookie") ?? "").split(/, (?=[^\s;,=]+=)/).flatMap((line) => {
    const [first = "", ...rest] = line.split(";");
    const [name, value] = cutCookie(first);
    const attributes = new Map(rest.map(cutCookie).map(([key, text]) => [key.toLowerCase(), text]));
    const [own = "", age = "", date = ""] = ["path", "max-age", "expires"].map((key) => attributes.get(key));
    const path = own.startsWith("/") ? own : pathname.replace(/\/[^/]*$/, "") || "/";
    const end = /^-?\d+$/.test(age) ? Date.now() + Number(age) * 1000 : Date.parse(date);
    const expires = Number.isNaN(end) ? Number.POSITIVE_INFINITY : end;
    return name && first.includes("=") && !hasControl(first) ? { origin, name, value, path, expires } : [];
  });
}

/** Lets the jar replace only the session's and the CSRF cookies, since a policy may have pinned another. */
function addCookies(
  { method, url, headers }: Pick<Rendered, "method" | "url" | "headers">,
  { csrf = {}, cookie }: CookiesSigning,
  own: string,
  kept: { name: string; value: string }[],
): void {
  const replaced = kept.map(({ name }) => name).filter((name) => [cookie, ...Object.keys(csrf)].includes(name));
  const given = own.split(";").filter((text) => text.trim() && !replaced.includes(cutCookie(text)[0]));
  const added = kept.filter(({ name }) => !given.some((text) => cutCookie(text)[0] === name));
  const texts = [...given.map((text) => text.trim()), ...added.map(({ name, value }) => `${name}=${value}`)];
  if (texts.length > 0) headers.set("cookie", texts.join("; "));
  else headers.delete("cookie");
  if (/^(GET|HEAD|OPTIONS)$/.test(method)) return;
  const { origin } = new URL(url);
  for (const [name, token] of [...texts, ...pageCookies(origin)].map(cutCookie)) {
    const header = new Map(Object.entries(csrf)).get(name)?.toLowerCase();
    const plain = token.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
    if (header && !headers.has(header)) headers.set(header, hasControl(plain) ? token : plain);
    if (header && !headers.has("referer")) headers.set("referer", `${origin}/`); // which servers check over https
  }
}

/** A browser keeps these itself, and only the CSRF header is ours to add. */
function pageCookies(origin: string): string[] {
  const { document, location } = globalThis as { document?: { cookie: string }; location?: { origin: string } };
  return document && location?.origin === origin ? document.cookie.split(";") : [];
}

/** Signs in unless the jar has a session, and reports whether it had. */
async function ensureSession(
  x: Exchange,
  jar: Jar,
  signing: CookiesSigning,
  login: Login,
  origin: string,
  secret: string,
): Promise<boolean> {
  const hasSession = (each: Jar): boolean => liveAt(each, origin).some(({ name }) => name === login.cookie);
  const logIn = async (): Promise<void> => {
    if (pageURL()) throw new Error("a browser hides a session's cookie; sign in on the page, and give no credential");
    const [user = "", ...rest] = secret.split(":");
    if (rest.length === 0) throw new Error('a login needs the credential as "user:password"');
    const fresh: Jar = { cookies: [] };
    await visit(x, fresh, signing, origin + login.path); // for the CSRF token
    const status = await visit(x, fresh, signing, origin + login.path, loginBody(login, user, rest.join(":")));
    if (status >= 400 || !hasSession(fresh))
      throw new Error(
        `the login at ${login.path} answered ${status} and began no session; check the user and the password`,
      );
    keepCookies(jar, fresh.cookies);
  };
  while (jar.login) await jar.login.catch(() => {}); // its own call reports a failure
  if (hasSession(jar)) return true;
  jar.login = logIn().finally(() => {
    jar.login = undefined;
  });
  await jar.login.catch((cause: unknown) => signingFailed(x, cause));
  return false;
}

function loginBody(login: Login, user: string, password: string): [text: string, contentType: string] {
  if (login.json) return [JSON.stringify({ [login.user]: user, [login.password]: password }), "application/json"];
  const form = `${strictly(login.user)}=${strictly(user)}&${strictly(login.password)}=${strictly(password)}`;
  return [form, "application/x-www-form-urlencoded"];
}

/** Sends one request of a login, and follows no redirect. */
async function visit(
  x: Exchange,
  jar: Jar,
  signing: CookiesSigning,
  url: string,
  body?: [string, string],
): Promise<number> {
  const method = body ? "POST" : "GET";
  const headers = new Map<string, string>(body ? [["content-type", body[1]]] : []);
  addCookies({ method, url, headers }, signing, "", cookiesFor(jar, new URL(url)));
  const init = { method, headers: [...headers], body: body?.[0] ?? null, signal: x.controller.signal };
  const response = await fetcher(x, "token")(url, { ...init, redirect: "manual" });
  discard(response);
  keepCookies(jar, cookiesSet(new URL(url), response));
  return response.status;
}
