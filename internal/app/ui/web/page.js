// @ts-check
// The page around the component. It relays the component's calls, and owns the confirmation dialog.

/** @typedef {{ resourceType: string, action: string, operationId: string, args: string }} Call */
/** @typedef {{ status: number, text: string }} Answer */

/** Questions wait their turn. @type {Promise<unknown>} */
let turn = Promise.resolve();

/** @param {string} selector */
function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @param {Call} call
 * @param {{ confirmed?: true, declined?: true }} verdict
 * @returns {Promise<Answer>}
 */
async function post({ resourceType, action, operationId, args }, verdict = {}) {
  JSON.parse(args); // it stays text, to keep every digit, so it must be one value
  const body = `{"args":${args},${JSON.stringify({ resourceType, action, operationId, ...verdict }).slice(1)}`;
  const response = await fetch("/action", { method: "POST", headers: { "content-type": "application/json" }, body });
  return { status: response.status, text: await response.text() };
}

/**
 * @param {string} text the host's question
 * @returns {Promise<boolean>}
 */
function ask(text) {
  const { action, error, input } = JSON.parse(text);
  const dialog = /** @type {HTMLDialogElement} */ (find("dialog"));
  find("h2").textContent = `Run ${action}?`;
  find("p").textContent = error;
  find("pre").textContent = input;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "confirm"), { once: true });
  });
}

/**
 * @param {Call} call
 * @returns {Promise<Answer>}
 */
async function perform(call) {
  const first = await post(call);
  if (first.status !== 409) return first;
  const answered = turn.then(async () => {
    if (await ask(first.text)) return post(call, { confirmed: true });
    await post(call, { declined: true });
    return { status: 400, text: JSON.stringify({ code: "confirmation_required", error: "confirmation declined" }) };
  });
  turn = answered.catch(() => {});
  return answered;
}

addEventListener("message", async ({ source, data, ports: [port] }) => {
  if (source !== frames[0]) return;
  if (typeof data.url === "string" && /^(https?|mailto):/i.test(data.url)) open(data.url, "_blank", "noopener");
  if (typeof data.args !== "string") return;
  const lost = { status: 400, text: JSON.stringify({ code: "upstream_failed", error: "the app does not answer" }) };
  port?.postMessage(await perform(data).catch(() => lost));
});

const { version } = document.documentElement.dataset;
if (version) {
  setInterval(async () => {
    const health = await fetch("/healthz").catch(() => undefined);
    if (health && (await health.json()).version !== version) location.reload();
  }, 500);
}
