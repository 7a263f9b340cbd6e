// Usage: node provider.mjs NODE_MODULES. The other half of provider.go.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { api, document } from "./api.mjs";
import { devicePages, interactions, renderError } from "./pages.mjs";
import { serve } from "./serve.mjs";

const load = (name) => import(createRequire(`${process.argv[2]}/`).resolve(name));
const { Provider, errors } = await load("oidc-provider");
const jose = await load("jose");

async function listen() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return [server, `http://127.0.0.1:${server.address().port}`];
}
const [providerServer, issuer] = await listen();
const [apiServer, apiUrl] = await listen();

const rsa = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const signingKey = rsa();
const clientKeys = { rsa: rsa(), ec: generateKeyPairSync("ec", { namedCurve: "P-256" }) };
const clientJwks = { keys: Object.entries(clientKeys).map(([kid, key]) => ({ kid, ...key.publicKey.export({ format: "jwk" }) })) };
const jwtBearer = "urn:ietf:params:oauth:grant-type:jwt-bearer";

const requests = [];
const secrets = [];
const expired = new Set();
let lifetime = 3600;
let provider;
let settings;

const resourceServer = (audience) => ({ audience, scope: settings.scopes.join(" "), accessTokenFormat: "jwt" });

function clients() {
  const grants = ["authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code", "password", jwtBearer];
  const client = (client_id, token_endpoint_auth_method, more) => ({
    client_id,
    token_endpoint_auth_method,
    application_type: "native",
    redirect_uris: settings.redirectPaths.flatMap((path) => [`http://127.0.0.1${path}`, `http://localhost${path}`]),
    grant_types: more ? [...grants, "client_credentials"] : grants,
    ...more,
  });
  return [
    client("public", "none"),
    client("basic", "client_secret_basic", { client_secret: settings.secret }),
    client("post", "client_secret_post", { client_secret: settings.secret }),
    client("key", "private_key_jwt", { jwks: clientJwks }),
  ];
}

function defaultResource(ctx, _client, granted) {
  const { params } = ctx.oidc;
  if (granted) return granted;
  const wantsApi = params.grant_type === "client_credentials" || params.scope?.split(" ").some((scope) => settings.scopes.includes(scope));
  return ctx.state.form?.audience ?? params.audience ?? (wantsApi ? apiUrl : undefined);
}

function configuration() {
  const day = 86_400;
  return {
    clients: clients(),
    jwks: { keys: [signingKey.privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", "offline_access", ...settings.scopes],
    claims: { email: ["email", "email_verified"], profile: ["preferred_username"] },
    conformIdTokenClaims: false,
    findAccount: (_ctx, sub) => ({ accountId: sub, claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, preferred_username: sub }) }),
    extraParams: ["audience"],
    extraTokenClaims: (_ctx, { accountId, grantId }) => accountId && { email: `${accountId}@example.com`, email_verified: true, grant: grantId },
    pkce: { required: () => true },
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed("refresh_token"),
    rotateRefreshToken: true,
    expiresWithSession: () => false,
    ttl: { AccessToken: () => lifetime, ClientCredentials: () => lifetime, IdToken: day, RefreshToken: day, DeviceCode: day, Grant: day, Interaction: day, Session: day },
    fetch: () => Promise.reject(new Error("this provider fetches nothing")),
    renderError,
    features: {
      devInteractions: { enabled: false },
      rpInitiatedLogout: { enabled: false },
      clientCredentials: { enabled: true },
      deviceFlow: { enabled: true, ...devicePages },
      registration: { enabled: true },
      revocation: { enabled: true },
      introspection: { enabled: true },
      resourceIndicators: { defaultResource, useGrantedResource: () => true, getResourceServerInfo: (_ctx, resource) => resourceServer(resource) },
    },
  };
}

/** Returns a token response for a grant that has no pages. */
async function issue(client, accountId, { resource, audience, scope = "" }, refreshable) {
  resource ??= audience ?? apiUrl;
  const grant = new provider.Grant({ accountId, clientId: client.clientId });
  grant.addResourceScope(resource, scope);
  const common = { client, accountId, scope, grantId: await grant.save() };
  const access = new provider.AccessToken({ ...common, resourceServer: new provider.ResourceServer(resource, resourceServer(resource)) });
  const refresh_token = refreshable ? await new provider.RefreshToken({ ...common, resource }).save() : undefined;
  return { access_token: await access.save(), token_type: "Bearer", expires_in: lifetime, scope, refresh_token };
}

async function passwordGrant(ctx) {
  const { client, params } = ctx.oidc;
  if (!params.username || params.password !== settings.password) throw new errors.InvalidGrant("wrong password");
  ctx.body = await issue(client, params.username, params, true);
}

async function assertionGrant(ctx) {
  const { client, params } = ctx.oidc;
  const demands = { issuer: settings.serviceAccount, audience: [issuer, `${issuer}/token`], requiredClaims: ["exp", "iat"] };
  const { payload } = await jose.jwtVerify(params.assertion, jose.createLocalJWKSet(clientJwks), demands).catch((error) => {
    throw new errors.InvalidGrant(error.message);
  });
  ctx.body = await issue(client, payload.sub ?? payload.iss, { ...params, scope: params.scope ?? payload.scope });
}

/** Lets a service account come without a client, as RFC 7523 allows and the library does not. */
async function anonymousAssertions(ctx, next) {
  if (ctx.method === "POST" && ctx.path === "/token") {
    const form = Object.fromEntries(new URLSearchParams(Buffer.concat(await ctx.req.toArray()).toString()));
    ctx.state.form = form;
    const anonymous = form.grant_type === jwtBearer && !ctx.get("authorization") && !form.client_assertion;
    ctx.req.body = anonymous ? { client_id: "public", ...form } : form;
  }
  await next();
}

/** Holds a client to the way of sending its secret that it registered. The library takes either. */
async function exactAuthMethod(ctx, next) {
  const basicId = atob(ctx.get("authorization").replace(/^Basic |^.*/, "")).split(":")[0];
  if (basicId !== "post" && !(ctx.state.form?.client_id === "basic" && ctx.state.form.client_secret)) return next();
  ctx.status = 401;
  ctx.body = { error: "invalid_client" };
}

async function record(ctx, next) {
  await next();
  const sent = Object.entries(ctx.state.form ?? ctx.oidc?.body ?? ctx.query);
  const params = Object.fromEntries(sent.map(([name, value]) => [name, [value].flat().map(String)]));
  requests.push({ path: ctx.path, params, basic: Boolean(ctx.get("authorization")), status: ctx.status });
  secrets.push(...["access_token", "refresh_token", "id_token"].flatMap((name) => ctx.body?.[name] ?? []));
}

async function verify(token) {
  const { payload } = await jose.jwtVerify(token, signingKey.publicKey, { issuer, audience: apiUrl, typ: "at+jwt" });
  if (expired.has(token) || (payload.grant && !(await provider.Grant.find(payload.grant)))) throw new Error("revoked");
  return payload;
}

await serve({
  start(given) {
    settings = given;
    secrets.push(settings.secret, settings.password);
    provider = new Provider(issuer, configuration());
    provider.registerGrantType("password", passwordGrant, ["username", "password", "scope", "resource", "audience"]);
    provider.registerGrantType(jwtBearer, assertionGrant, ["assertion", "scope", "resource", "audience"]);
    provider.on("server_error", (_ctx, error) => console.error(error));
    for (const middleware of [record, anonymousAssertions, exactAuthMethod, interactions(provider, settings.password)]) provider.use(middleware);
    providerServer.on("request", provider.callback());
    apiServer.on("request", api(verify));
    const pem = (key) => key.privateKey.export({ format: "pem", type: "pkcs8" });
    return { issuer, api: apiUrl, rsaKey: pem(clientKeys.rsa), ecKey: pem(clientKeys.ec) };
  },
  setLifetime: (seconds) => void (lifetime = seconds),
  expire: () => secrets.forEach(expired.add, expired),
  async token({ user, ...params }) {
    secrets.push((await issue(await provider.Client.find("public"), user, params)).access_token);
    return secrets.at(-1);
  },
  requests: (path) => requests.filter((request) => request.path === path),
  secrets: () => secrets,
  document: (flows) => JSON.stringify(document(issuer, apiUrl, flows ?? [])),
});
process.exit();
