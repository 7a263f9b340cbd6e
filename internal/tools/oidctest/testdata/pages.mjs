// The provider's pages. Its own load a font from the web.
import { text } from "node:stream/consumers";

const page = (body) => `<!DOCTYPE html><title>Provider</title><link rel="icon" href="data:,">${body}`;
const show = (ctx, body) => {
  ctx.type = "html";
  ctx.body = page(body);
};
const proceed = (form) => `<button id="proceed" form="${form}">Continue</button>`;

export const renderError = (ctx, out) => show(ctx, `<pre>${JSON.stringify(out).replaceAll("<", "&lt;")}</pre>`);

export const devicePages = {
  userCodeInputSource: (ctx, form, _out, error) => show(ctx, error ? `Not signed in: ${error.name}` : form + proceed("op.deviceInputForm")),
  userCodeConfirmSource: (ctx, form) => show(ctx, form + proceed("op.deviceConfirmForm")),
  successSource: (ctx) => show(ctx, "The device is signed in."),
};

const forms = {
  login: '<input name="login"><input name="password" type="password"><button>Sign in</button>',
  consent: '<button name="granted" value="true">Allow</button><button name="granted" value="false">Deny</button>',
};

async function consent(provider, { prompt: { details }, grantId, session, params }) {
  const grant = grantId ? await provider.Grant.find(grantId) : new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
  grant.addOIDCScope(details.missingOIDCScope?.join(" ") ?? "");
  grant.addOIDCClaims(details.missingOIDCClaims ?? []);
  for (const [resource, scopes] of Object.entries(details.missingResourceScopes ?? {})) grant.addResourceScope(resource, scopes.join(" "));
  return { consent: { grantId: await grant.save() } };
}

/** Returns the middleware that asks for a user's password and consent. */
export const interactions = (provider, password) => async (ctx, next) => {
  if (!ctx.path.startsWith("/interaction/")) return next();
  const interaction = await provider.interactionDetails(ctx.req, ctx.res);
  const { name } = interaction.prompt;
  if (ctx.method === "GET") return show(ctx, `<form method="post">${forms[name]}</form>`);
  const form = new URLSearchParams(await text(ctx.req));
  let result = { error: "access_denied" };
  if (name === "login" && form.get("password") === password) result = { login: { accountId: form.get("login") } };
  if (name === "consent" && form.get("granted") === "true") result = await consent(provider, interaction);
  ctx.status = 303;
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
};
