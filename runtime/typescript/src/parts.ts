// The parts that parseTable has without being given them. Generated code imports its parts by their files.

export { codecEvents } from "./codec/events.js";
export { codecForm } from "./codec/form.js";
export { codecMail } from "./codec/mail.js";
export { codecMultipart } from "./codec/multipart.js";
export { codecXml } from "./codec/xml.js";
export { pagerCursor } from "./pager/cursor.js";
export { pagerLastid } from "./pager/lastid.js";
export { pagerOffset } from "./pager/offset.js";
export { pagerPage } from "./pager/page.js";
export { pagerPolling } from "./pager/polling.js";
export { signerConnector } from "./signer/connector.js";
export { signerCookies } from "./signer/cookies.js";
export { signerJwt } from "./signer/jwt.js";
export { signerOauth } from "./signer/oauth.js";
export { signerSigv4 } from "./signer/sigv4.js";
