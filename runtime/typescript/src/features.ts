// The code that only some bindings need. A generated part names what it needs, and a whole table takes all.

export { renderBody } from "./body.js";
export { checkBounds } from "./bounds.js";
export { checkCollection } from "./collections.js";
export { checkCombiners } from "./combine.js";
export { adaptRequest } from "./connector.js";
export { addSecurity } from "./credentials.js";
export { download } from "./download.js";
export { addQueryString } from "./form.js";
export { idempotency } from "./idempotency.js";
export { takeFlatBody } from "./input.js";
export { mail } from "./mail.js";
export { renderMultipart } from "./multipart.js";
export { addEnvOAuth } from "./oauth.js";
export { rareKeywords } from "./rare.js";
export { dropReadOnly } from "./readonly.js";
export { testSuccess } from "./success.js";
export { checkUnion } from "./union.js";
export { upload } from "./upload.js";
