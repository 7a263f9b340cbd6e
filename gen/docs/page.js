// Shows the entries that contents.go writes. Text from them only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const [main, search, menu, matches, tree] = ["main", "search", "menu", "matches", "resources"].map(byId);

const [{ api }, ...entries] = JSON.parse(byId("data").textContent);
const resources = [];
const types = new Map();
const pages = new Map(); // by the fragment that leads to each
for (const { resource, operation, type } of entries) {
  if (resource) {
    resources.push(Object.assign(resource, { key: `/${resource.name}`, operations: [] }));
    pages.set(resource.key, resource);
  } else if (operation) {
    operation.resource = resources.at(-1);
    operation.resource.operations.push(operation);
    pages.set(operation.key, operation);
  } else {
    types.set(type.id, type);
  }
}
const operations = resources.flatMap((resource) => resource.operations);

/** Makes an element from "tag.class.class". Children are nodes, strings or arrays of them; empty ones are left out. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const fragmentOf = (page) => `#${encodeURI(page.key)}`;
const link = (page, ...children) => Object.assign(el("a", children), { href: fragmentOf(page) });
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

function outsideLink(url, text) {
  if (!/^https?:\/\//.test(url)) return text;
  return Object.assign(el("a", text), { href: url, rel: "noopener noreferrer" });
}

// Prose

const inlineMarkup = /`([^`]+)`|\[([^[\]]+)\]\(([^()\s]+)\)|\*\*([^*]+)\*\*/g;

/** Returns the pieces of text, with what `replace` makes of each match. */
function split(text, pattern, replace) {
  const pieces = [];
  let end = 0;
  for (const match of text.matchAll(pattern)) {
    pieces.push(text.slice(end, match.index), replace(match));
    end = match.index + match[0].length;
  }
  return [...pieces, text.slice(end)];
}

function inline(text) {
  return split(text, inlineMarkup, ([, code, label, url, strong]) => {
    if (code) return el("code", code);
    return strong ? el("strong", inline(strong)) : outsideLink(url, inline(label));
  });
}

function paragraph({ text, marker, code }) {
  if (code) return el("pre", text);
  if (marker) return el("p.item", el("span", marker === "-" ? "•" : marker), el("span", inline(text)));
  if (/^#{1,6} /.test(text)) return el("p", inline(text.replace(/^#+ /, "")));
  if (!text.startsWith(">")) return el("p", inline(text));
  const quoted = text
    .replace(/(^| )>(?= |$)/g, "")
    .replace(/^\s*\[!(\w)(\w*)\]/, (_, a, b) => `**${a}${b.toLowerCase()}:**`);
  return el("blockquote", inline(quoted));
}

const prose = (blocks = []) => blocks.length > 0 && el("div.prose", blocks.map(paragraph));

// Code

const token =
  /("(?:[^"\\]|\\.)*"|`[^`]*`)|(\/\/.*)|\b(\d[\d.]*|true|false|null|nil|True|False|None)\b|(?<![.\w])(as|await|const|defer|for|from|if|import|in|new|of|range|return|with)(?= )/g;

/** A long line is wrapped at a space or a bracket, and keeps its indent. */
function codeLine(line) {
  const colour = (match) =>
    el(`span.${["string", "comment", "value", "keyword"][match.slice(1).findIndex(Boolean)]}`, match[0]);
  const breakable = (piece) =>
    piece.nodeType ? piece : split(piece, /[({](?![{}])|\)(?=\.)/g, ([bracket]) => [bracket, el("wbr")]);
  const node = el("span.line", split(line, token, colour).map(breakable), "\n");
  node.style.setProperty("--indent", line.match(/^\s*/)[0].replaceAll("\t", "  ").length + 4);
  return node;
}

function card(title, subtitle, code, footer) {
  const pre = el("pre", code.split("\n").map(codeLine));
  const copy = el("button", "Copy");
  copy.onclick = async () => {
    try {
      await navigator.clipboard.writeText(`${code}\n`);
      copy.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(pre); // a page on plain HTTP has no clipboard
    }
  };
  copy.onblur = () => copy.replaceChildren("Copy");
  return el(
    "figure",
    el("figcaption", el("b", title), el("span", subtitle), copy),
    pre,
    footer && el("footer", footer),
  );
}

// Types

/** Makes its contents when it is first opened, since a type may contain itself. */
function folded(summary, contents) {
  const details = el("details", el("summary", summary));
  details.addEventListener("toggle", () => details.append(contents()), { once: true });
  return details;
}

function members(ref) {
  const { fields, variants, values } = types.get(ref);
  if (!values) {
    const label = variants ? `One of ${variants.length}` : counted(fields?.length ?? 0, "field");
    return folded(label, () => rows(variants ?? fields ?? []));
  }
  const chips = values.map((value) => el("code", value));
  return values.length > 12
    ? folded(counted(values.length, "value"), () => el("p.values", chips))
    : el("p.values", chips);
}

function row({ name, type, ref, notes = [], doc }) {
  const flags = notes.map((note) => el(note === "required" ? "span.note.required" : "span.note", note));
  return el("li", el("div.head", el("code.name", name), el("span.type", type), flags), prose(doc), ref && members(ref));
}

const rows = (fields) => el("ul.fields", fields.map(row));

// Pages

function verb({ method }) {
  const node = el("span.verb", method);
  node.dataset.verb = method;
  return node;
}

const titleOf = (operation) => operation.summary || operation.key;
const section = (title, contents) => contents && el("section", el("h2", title), contents);

function examples({ title, outcome, calls }) {
  const cards = calls.map(({ name, type, code }, i) => card(api.languages[i].name, name, code, type && `→ ${type}`));
  return section(title, [el("p.outcome", inline(outcome)), el("div.languages", cards)]);
}

/** Indents JSON without parsing it, so that numbers keep their digits. */
function indented(json) {
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(depth)}`;
  return json.replace(/"(?:[^"\\]|\\.)*"|\[\]|\{\}|[[\]{},:]/g, (piece) => {
    if (piece.length > 1) return piece;
    if (piece === ":") return ": ";
    depth += "[{".includes(piece) - "]}".includes(piece);
    return "]}".includes(piece) ? newLine() + piece : piece + newLine();
  });
}

function operationPage(operation) {
  const { resource, effect, policy, deprecated, docsUrl, doc = [], inputs, forms, responses, example } = operation;
  const lead = doc[0]?.text.endsWith(":") || doc[1]?.marker ? doc.length : 1; // the rest follows the examples
  return [
    el("p.crumbs", link(resource, resource.name), " / ", operation.key),
    el("h1", titleOf(operation)),
    el("p.route", verb(operation), el("code", operation.path), deprecated && el("span.note.required", "deprecated")),
    el(effect === "Stateless" ? "p.policy" : "p.policy.changes", inline(policy)),
    prose(doc.slice(0, lead)),
    /^https?:/.test(docsUrl) && el("p", outsideLink(docsUrl, "The API's own documentation")),
    forms.map(examples),
    section("Details", prose(doc.slice(lead))),
    section("Inputs", inputs && rows(inputs)),
    section("Responses", responses && rows(responses)),
    section("Example result", example && el("div.result", card("JSON", "", indented(example)))),
  ];
}

const operationLink = (operation, detail) =>
  link(operation, verb(operation), el("span", titleOf(operation), detail && el("small", detail)));

function resourcePage({ name, doc, operations }) {
  return [
    el("h1", name),
    prose(doc),
    el(
      "div.index",
      operations.map((operation) => operationLink(operation, operation.path)),
    ),
  ];
}

function homePage(missing) {
  const setups = api.languages.map(({ name, setup }) => card(name, "", setup));
  const tiles = resources.map((resource) =>
    link(resource, resource.name, el("small", counted(resource.operations.length, "operation"))),
  );
  return [
    missing && el("p.policy.changes", "Nothing here is named ", el("code", missing), ". Try the search."),
    el("h1", api.title),
    el("p.outcome", api.version && `Version ${api.version} · `, counted(operations.length, "operation")),
    prose(api.doc),
    section("Make a client", [el("p.outcome", "Every example follows this."), el("div.languages", setups)]),
    section("Resources", el("div.tiles", tiles)),
  ];
}

function currentKey() {
  try {
    return decodeURI(location.hash.slice(1));
  } catch {
    return location.hash.slice(1);
  }
}

function show() {
  const key = currentKey();
  const page = pages.get(key);
  const render = page?.forms ? operationPage : resourcePage;
  main.replaceChildren(el("article", page ? render(page) : homePage(key)));
  document.title = page ? `${page.name ?? titleOf(page)} · ${api.title}` : api.title;
  if (page) (page.resource ?? page).group.open = true;
  markCurrent(page);
  scrollTo(0, 0);
}

function markCurrent(page) {
  for (const old of document.querySelectorAll("[aria-current]")) old.removeAttribute("aria-current");
  page?.link?.setAttribute("aria-current", "page");
  page?.link?.scrollIntoView({ block: "nearest" });
}

// Search

/** Returns text as " word word ", in lower case, with camelCase parted and plurals cut. */
function wordsOf(text) {
  const parted = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
  return ` ${(parted.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=..)s$/, "")).join(" ")} `;
}

/** Returns the places where a word may be found, the most telling first. */
function placesOf({ key, id, summary = "", method, path, forms, inputs = [], doc = [] }) {
  const names = forms.flatMap(({ calls }) => calls.map(({ name }) => name));
  const places = [
    [key, summary],
    [id, method, path, names],
    inputs.map(({ name }) => name),
    doc.map(({ text }) => text),
  ];
  return {
    exact: [key, id, summary, `${method} ${path}`, path, ...names].map(wordsOf),
    texts: places.map((texts) => `${wordsOf(texts.flat().join(" "))}${texts.flat().join(" ").toLowerCase()} `),
  };
}

const weights = [8, 4, 2, 1];

/** Returns 0 unless every word starts one of the operation's. */
function score(operation, query) {
  operation.places ??= placesOf(operation);
  const { exact, texts } = operation.places;
  let total = exact.includes(query) ? 100 : 0;
  for (const word of query.trim().split(" ")) {
    const place = texts.findIndex((text) => text.includes(/^[\0-\u052f]/.test(word) ? ` ${word}` : word)); // later scripts have no spaces
    if (place < 0) return 0;
    total += weights[place] * (texts[place].includes(` ${word} `) ? 1.5 : 1);
  }
  return (operation.deprecated ? total / 2 : total) + 1 / (titleOf(operation).length + operation.key.length);
}

function find() {
  const shown = 100;
  const query = wordsOf(search.value);
  const searching = query.trim() !== "";
  const scored = searching ? operations.map((operation) => [score(operation, query), operation]) : [];
  const found = scored.filter(([points]) => points > 0).sort(([x], [y]) => y - x);
  matches.replaceChildren(...found.slice(0, shown).map(([, operation]) => operationLink(operation, operation.key)));
  byId("count").textContent = searching
    ? counted(found.length, "result") + (found.length > shown ? `; the best ${shown}` : "")
    : "";
  tree.hidden = searching;
  byId("nav").scrollTop = 0;
  openMenu(searching);
}

// Navigation

/** On a narrow screen, the list takes the page's place while it is open. */
function openMenu(open) {
  menu.setAttribute("aria-expanded", open);
  document.body.classList.toggle("menu", open);
}

function onKey(event) {
  const stops = [search, ...matches.children];
  const at = stops.indexOf(event.target);
  if (event.key === "/" && at !== 0) search.select();
  else if (event.key === "ArrowDown" && at >= 0) stops[at + 1]?.focus();
  else if (event.key === "ArrowUp" && at > 0) stops[at - 1].focus();
  else if (event.key === "Enter" && at === 0) stops[1]?.click();
  else return;
  event.preventDefault();
}

for (const resource of resources) {
  for (const operation of resource.operations) operation.link = operationLink(operation);
  const summary = el("summary", el("span", resource.name), el("small", String(resource.operations.length)));
  resource.group = el(
    "details",
    summary,
    resource.operations.map((operation) => operation.link),
  );
  resource.group.open = operations.length <= 40;
  tree.append(resource.group);
}
search.oninput = find;
menu.onclick = () => openMenu(!document.body.classList.contains("menu"));
addEventListener("click", (event) => event.target.closest("aside a") && openMenu(false));
addEventListener("keydown", onKey);
addEventListener("hashchange", show);
show();
