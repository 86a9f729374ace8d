"use strict";
// The list of changes. Text from the plan enters the page only through el, as text nodes.

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) element.append(child);
  return element;
}

// breakable lets a narrow screen break a name between its steps, rather than inside one.
const breakable = (name) => name.split(/(?<=\.)|(?=\[)/).flatMap((step, i) => (i ? [el("wbr"), step] : step));

function link(text, change) {
  const button = el("button", "link", breakable(text));
  button.onclick = () => follow(change);
  return button;
}

// details builds its content when it is first opened, and remembers in item whether it is open.
function details(className, summary, item, open, build) {
  const element = el("details", className, summary);
  const fill = () => element.open && element.children.length === 1 && element.append(build());
  element.open = item.open ?? open;
  summary.onclick = () => (item.open = !element.open);
  element.ontoggle = fill;
  fill();
  return element;
}

const rows = JSON.parse(byId("data").textContent);
const pageSize = 200;
let matching = [];
let shown = 0;

// The words of the summary line, which Terraform's actions do not use.
const summaryWords = {
  destroy: (row) => row.destroys,
  add: (row) => !row.aside && ["create", "replace", "forget-and-create"].includes(row.action),
  change: (row) => !row.aside && row.action === "update",
};

const textsOf = (item) => [item.p, item.n, item.b?.join(""), item.a?.join(""), item.t?.join(""), ...(item.l ?? []).flatMap(textsOf)];

function matches(row, word) {
  if (Object.hasOwn(summaryWords, word)) return summaryWords[word](row);
  row.text ??= [row.plan, row.name, row.action, row.what, ...row.diff.flatMap(textsOf)]
    .filter((text) => typeof text === "string").join("\n").toLowerCase();
  return row.text.includes(word);
}

// filterRows keeps the rows of a block, if one is named exactly, or else those that match every word.
function filterRows({ filter, action, plan }) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const exact = rows.some((row) => row.block === filter);
  return rows.filter((row) =>
    (!plan || row.plan === plan) && (!action || (row.action === action && !row.aside)) && (!row.quiet || filter) &&
    (exact ? row.block === filter : words.every((word) => matches(row, word))));
}

// showChanges lists what the state selects, at least as far as the row with the given number.
function showChanges(state, atLeast = 0) {
  matching = filterRows(state);
  shown = 0;
  byId("rows").replaceChildren();
  byId("clear").hidden = !(state.filter || state.action || state.plan);
  do showMore(); while (shown < Math.min(atLeast, matching.length));
}

const headingOf = (row) => [row?.plan, row?.section].filter(Boolean).join(": ");
const headingBefore = (row, previous) => (headingOf(row) === headingOf(previous) ? [] : [el("h2", "", headingOf(row))]);

function showMore() {
  for (const end = Math.min(shown + pageSize, matching.length); shown < end; shown++) {
    const row = matching[shown];
    const short = matching.length <= 3 || (matching.length <= 30 && row.action !== "delete");
    byId("rows").append(...headingBefore(row, matching[shown - 1]), rowElement(row, row.action === "invoke" || (short && !row.quiet && row.action !== "not-planned")));
  }
  byId("more").hidden = shown === matching.length;
  byId("shown").textContent =
    matching.length > 0 ? `Showing ${number(shown)} of ${number(matching.length)}` :
    byId("clear").hidden ? byId("shown").dataset.empty : "Nothing matches.";
}

// rowElement builds a row, and remembers in memory whether the reader opened it.
function rowElement(row, open, memory = row) {
  const summary = el("summary", "", el("span", "symbol", row.symbol), el("span", "address", breakable(row.name)), el("span", "what", row.what));
  return details(row.action, summary, memory, open, () => rowBody(row));
}

function rowBody(row) {
  const nothing = row.action === "not-planned" ? "Terraform did not plan this object, so it may have changes to come." : "No attribute changes.";
  const body = el("div", "body", row.diff.length ? row.diff.map(attribute) : el("p", "muted", nothing));
  if (row.block && byId("picture")) body.append(link("Show in the graph", { view: "graph", block: row.block }));
  return body;
}

const opClasses = { "+": "create", "-": "delete", "~": "update", " ": "no-op" };

function attribute({ o: op, p: path, b: before, a: after, n: note, l: lines }) {
  const both = before && after;
  const compared = both && !standsIn(before) && !standsIn(after);
  const values = [before && value(before, compared && "delete"), both && " → ", after && value(after, compared && "create")];
  return el("div", `attribute ${opClasses[op]}`,
    el("span", "sign", op),
    el("span", "path", breakable(path)),
    el("span", "value", values.filter(Boolean), note ? [" ", el("b", "", note)] : []),
    lines ? el("div", "lines", lines.map(line)) : []);
}

// standsIn reports whether a value is only a placeholder, such as (sensitive) or (known after apply).
const standsIn = (parts) => /^(\([a-z ]+\)|…)$/.test(parts.join(""));

// value shows a short value. On one side of a change, what differs is marked in the colour of action.
function value(parts, action) {
  if (standsIn(parts)) return el("i", "", parts.join(""));
  return el("span", action, marked(action && parts.length === 1 ? ["", ...parts] : parts));
}

const marked = (parts) => parts.map((part, i) => (i % 2 && part ? el("mark", "", part) : part));

function line(item) {
  if (item.l) return details("fold", el("summary", "", item.t), item, false, () => el("div", "", item.l.map(line)));
  return el("div", `line ${opClasses[item.o]}`, el("span", "number", item.n ?? ""), el("span", "sign", item.o), el("span", "text", marked(item.t)));
}

byId("more").onclick = showMore;
new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), { rootMargin: "400px" }).observe(byId("more"));
