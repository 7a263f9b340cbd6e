// Keeps the inbox live, and decides without leaving it. Every page works without this script.
// A card is only ever added at the end or settled in its place, so nothing moves under the reader's hand.

const POLL_MS = 1500;
const VERDICTS = {
  approve: ["Approved.", "good"],
  allow: ["Approved, and allowed for an hour.", "good"],
  deny: ["Denied.", "bad"],
};
const inbox = document.querySelector("#inbox");
const selection = document.querySelector("#selection");
const status = document.querySelector("#status");
const waitingCards = () => [...inbox.querySelectorAll(".approval:not(.settled)")];

/** @param {ParentNode} root */
function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString([], {
      month: "short",
      day: "numeric",
      hour: "numeric",
      minute: "2-digit",
      second: "exact" in time.dataset ? "2-digit" : undefined,
    });
  }
}

/** @param {string} path @param {RequestInit} [options] */
async function ask(path, options) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(30_000) }).catch(() => {
    throw new Error("The console does not answer.");
  });
  if (response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  if (response.ok) return response;
  const answer = await response.json().catch(() => undefined);
  throw new Error(answer?.error?.message ?? `The console answered ${response.status}.`);
}

/** Stores a loopback session's key, which other ports cannot read as they can its cookie. @param {string} key */
async function takeKey(key) {
  localStorage.setItem("key", key);
  await ask("/signin/key", { method: "POST", headers: { "Console-Key": key }, keepalive: true });
}

function storedKey() {
  try {
    return localStorage.getItem("key") ?? "";
  } catch {
    return ""; // storage is turned off, so no key was taken
  }
}

/** @param {Element} element @param {string} text */
function say(element, text) {
  if (element.textContent !== text) element.textContent = text; // or a screen reader repeats it
}

/** @param {Element} card @param {string} text @param {string} tone */
function showVerdict(card, text, tone) {
  const verdict = card.querySelector(".verdict");
  verdict.className = `verdict note ${tone}`;
  verdict.textContent = text;
  return verdict;
}

/** @param {Element} card @param {string} text @param {string} tone */
function settle(card, text, tone) {
  const hadFocus = card.contains(document.activeElement);
  card.classList.add("settled");
  for (const box of card.querySelectorAll("input[type=checkbox]")) {
    box.checked = false;
    box.disabled = true;
  }
  const verdict = showVerdict(card, text, tone);
  if (hadFocus) verdict.focus({ preventScroll: true });
  showSelection();
}

function showSelection() {
  if (!selection) return;
  const count = new FormData(selection).getAll("id").length;
  selection.hidden = count === 0;
  say(selection.querySelector("h2"), `${count} selected`);
}

/** @param {string} id */
async function addCard(id) {
  const holder = document.createElement("template");
  holder.innerHTML = await (await ask(`/approvals/${id}/card`)).text(); // the server's own markup
  showLocalTimes(holder.content);
  inbox.append(holder.content);
}

async function refresh() {
  const { ids } = await (await ask("/api/v1/waiting")).json();
  for (const card of waitingCards()) {
    if (!ids.includes(card.id)) settle(card, "No longer waiting: decided elsewhere, or expired.", "");
  }
  const room = Math.max(0, Number(inbox.dataset.most) - waitingCards().length);
  for (const id of ids.filter((id) => !document.getElementById(id)).slice(0, room)) await addCard(id);
  document.querySelector("#empty").hidden = inbox.children.length > 0;
  document.title = `${ids.length > 0 ? `(${ids.length}) ` : ""}Inbox · Tangram gateway`;
  const shown = waitingCards().length;
  say(status, `${ids.length} waiting${shown < ids.length ? `, of which the oldest ${shown} are shown` : ""}`);
}

/** @param {SubmitEvent} event */
async function decide(event) {
  event.preventDefault();
  const form = new FormData(event.target, event.submitter);
  const [ids, decision] = [form.getAll("id"), form.get("decision")];
  const body = JSON.stringify({ ids, decision, reason: form.get("reason") });
  const options = { method: "POST", headers: { "Content-Type": "application/json", "Console-Key": storedKey() }, body };
  try {
    const { results } = await (await ask("/api/v1/decisions", options)).json();
    for (const { id, error } of results) {
      const card = document.getElementById(id);
      if (error) showVerdict(card, error.message, "warn");
      else settle(card, ...VERDICTS[decision]);
    }
    if (event.target === selection && selection.hidden) {
      selection.reset();
      document.getElementById(ids.at(-1)).querySelector(".verdict").focus({ preventScroll: true });
    }
  } catch (error) {
    for (const id of ids) showVerdict(document.getElementById(id), error.message, "warn");
  }
}

async function watch() {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    await refresh().catch((error) => say(status, `Not live. ${error.message}`));
  }
}

if (document.body.dataset.key) takeKey(document.body.dataset.key);
document.addEventListener("formdata", ({ target, formData }) => {
  if (target.method === "post") formData.set("key", storedKey());
});
showLocalTimes(document);
if (inbox) {
  selection?.classList.add("floating");
  showSelection();
  inbox.addEventListener("change", showSelection);
  inbox.addEventListener("submit", decide);
  selection?.addEventListener("submit", decide);
  watch();
}
