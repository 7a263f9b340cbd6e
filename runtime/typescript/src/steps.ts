// The steps of a call that only some bindings need. A generated function names its own, and a whole table takes all.

export { testPage, testSuccess } from "./codec/success.js";
export { anyValues } from "./codec/values.js";
export { linkSchemas } from "./core/client.js";
export { askToConfirm } from "./core/policy.js";
export { addQueryString, cookie, findServer, headerInputs, idempotency, query } from "./core/request.js";
export { renderBody } from "./core/request-body.js";
export { addCredentials, rareSecrets } from "./core/request-credentials.js";
export { expandInStyle, reshapeArgument } from "./core/request-style.js";
export { hintAtBasePath, readByCodec, readOnlyJSON } from "./core/response.js";
export {
  checkBounds,
  checkChoices,
  checkCollection,
  checkCombiners,
  checkKeywords,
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
export { followRedirects, leaveOrigin, refuseIfFetchCannot } from "./core/send-http.js";
export { bestAlternative, weighSchemes } from "./signer/schemes.js";
export { signing } from "./signer/signing.js";
export { unlistedCandidates } from "./signer/unlisted.js";
export { overlap } from "./transport/overlap.js";
export { acceptSeeOther } from "./transport/see-other.js";
export { strictFetch } from "./transport/unpack.js";
