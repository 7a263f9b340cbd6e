// The API that the provider protects, and its document.
import { json } from "node:stream/consumers";

const routes = {
  "GET /whoami": { scope: "notes:read", answer: ({ sub, client_id, scope }) => ({ sub, client_id, scope }) },
  "GET /notes": { scope: "notes:read", answer: (_claims, notes) => notes },
  "POST /notes": {
    scope: "notes:write",
    async answer({ sub }, notes, request) {
      notes.push({ owner: sub, text: (await json(request)).text });
      return notes.at(-1);
    },
  },
};

/** Returns the API's handler. verify returns a token's claims, or throws. */
export function api(verify) {
  const notes = {};
  return async (request, response) => {
    const send = (status, body, headers) => response.writeHead(status, { "Content-Type": "application/json", ...headers }).end(JSON.stringify(body));
    const refuse = (status, error) => send(status, { error }, { "WWW-Authenticate": `Bearer error="${error}"` });
    const route = routes[`${request.method} ${request.url}`];
    if (!route) return send(404, { error: "not_found" });
    const claims = await verify(/^Bearer (\S+)$/.exec(request.headers.authorization)?.[1]).catch(() => undefined);
    if (!claims) return refuse(401, "invalid_token");
    if (!claims.scope?.split(" ").includes(route.scope)) return refuse(403, "insufficient_scope");
    send(200, await route.answer(claims, (notes[claims.sub] ??= []), request));
  };
}

/** Returns the OpenAPI document, with the named flows. */
export function document(issuer, url, names) {
  const common = { tokenUrl: `${issuer}/token`, scopes: { "notes:read": "Read notes", "notes:write": "Write notes" } };
  const own = {
    authorizationCode: { authorizationUrl: `${issuer}/auth` },
    deviceAuthorization: { deviceAuthorizationUrl: `${issuer}/device/auth` },
  };
  const oauth = names.includes("openIdConnect")
    ? { type: "openIdConnect", openIdConnectUrl: `${issuer}/.well-known/openid-configuration` }
    : { type: "oauth2", flows: Object.fromEntries(names.map((name) => [name, { ...common, ...own[name] }])) };
  const object = (...keys) => ({ type: "object", properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])) });
  const content = (schema) => ({ content: { "application/json": { schema } } });
  const operation = (operationId, scope, schema) => ({
    operationId,
    security: [{ oauth: [scope] }],
    responses: { 200: { description: "OK", ...content(schema) } },
  });
  const note = object("owner", "text");
  return {
    openapi: "3.2.0",
    info: { title: "Notes", version: "1" },
    servers: [{ url }],
    components: { securitySchemes: { oauth } },
    paths: {
      "/whoami": { get: operation("whoami", "notes:read", object("sub", "client_id", "scope")) },
      "/notes": {
        get: operation("listNotes", "notes:read", { type: "array", items: note }),
        post: { ...operation("createNote", "notes:write", note), requestBody: { required: true, ...content(object("text")) } },
      },
    },
  };
}
