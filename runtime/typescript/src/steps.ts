// The steps of a call that only some bindings need. A generated function names its own, and a whole table takes all.

export { testPage, testSuccess } from "./codec/success.js";
export { linkSchemas } from "./core/client.js";
export { askToConfirm } from "./core/policy.js";
export { addQueryString, addToQuery, cookie, findServer, headerInputs, idempotency, query } from "./core/request.js";
export { renderBody } from "./core/request-body.js";
export { addCredentials, addToken, rareSecrets } from "./core/request-credentials.js";
export { expandInStyle, reshapeArgument } from "./core/request-style.js";
export { hintAtBasePath, readOnlyJSON } from "./core/response.js";
export {
  checkBounds,
  checkChoices,
  checkCollection,
  checkCombiners,
  checkLength,
  checkNamed,
  checkPattern,
  checkUnion,
  discriminator,
  rareKeywords,
  unquote,
} from "./core/schema.js";
export { takeFlatBody, takeWholeBody } from "./core/schema-input.js";
export { uncertainty } from "./core/send.js";
export { followRedirects, refuseIfFetchCannot } from "./core/send-http.js";
export { bestAlternative, weighSchemes } from "./signer/schemes.js";
export { signing } from "./signer/signing.js";
export { unlistedCandidates } from "./signer/unlisted.js";
export { overlap } from "./transport/overlap.js";
export { acceptSeeOther } from "./transport/see-other.js";
export { strictFetch } from "./transport/unpack.js";
