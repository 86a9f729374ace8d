"use strict";
// The list of changes. Text from the plan enters the page only through el, as text nodes.

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function link(text, change) {
  const button = el("button", "link", text);
  button.onclick = () => go(change);
  return button;
}

const rows = JSON.parse(byId("data").textContent);
const pageSize = 200;
let matching = [];
let shown = 0;

function matches(row, words) {
  if (words.length === 0) return true;
  row.text ??= [row.name, row.what, ...row.diff.flatMap((d) => [d.p, d.b, d.a])].join("\n").toLowerCase();
  return words.every((word) => row.text.includes(word));
}

// filterRows keeps the rows of a block, if one is named exactly, or else those that hold every word.
function filterRows({ filter, action }) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const exact = rows.some((row) => row.block === filter);
  return rows.filter((row) =>
    (!action || (row.action === action && !row.section)) && (exact ? row.block === filter : matches(row, words)));
}

function showChanges(state) {
  matching = filterRows(state);
  shown = 0;
  byId("rows").replaceChildren();
  showMore();
}

function showMore() {
  for (const end = Math.min(shown + pageSize, matching.length); shown < end; shown++) {
    const row = matching[shown];
    if (row.section && row.section !== matching[shown - 1]?.section) byId("rows").append(el("h2", "", row.section));
    byId("rows").append(rowElement(row, matching.length <= 3 || (matching.length <= 30 && compares(row))));
  }
  byId("more").hidden = shown === matching.length;
  byId("shown").textContent =
    rows.length === 0 ? "No changes." :
    matching.length === 0 ? "Nothing matches." :
    `Showing ${number(shown)} of ${number(matching.length)}`;
}

const compares = (row) => row.diff.some((d) => d.b) && row.diff.some((d) => d.a);

function rowElement(row, open) {
  const summary = el("summary", "", el("span", "symbol", row.symbol), el("span", "address", row.name), el("span", "what", row.what));
  const details = el("details", row.action, summary);
  details.ontoggle = () => {
    if (details.open && details.children.length === 1) details.append(rowBody(row));
  };
  details.open = open;
  details.ontoggle();
  return details;
}

function rowBody(row) {
  const body = el("div", "body", row.diff.length ? attributeTable(row) : el("p", "muted", "No attribute changes."));
  if (row.block && byId("picture")) body.append(link("Show in the graph", { view: "graph", block: row.block }));
  return body;
}

function attributeTable(row) {
  const both = compares(row);
  const table = el("table");
  if (both) table.append(el("thead", "", el("tr", "", ...["Attribute", "Before", "After"].map((name) => el("th", "", name)))));
  for (const d of row.diff) {
    const name = el("th", "", d.p, d.f ? el("b", "", "forces replacement") : "");
    const [before, after] = [readable(d.b), readable(d.a)];
    const cells = both ? [valueCell(before, after, "delete"), valueCell(after, before, "create")] : [valueCell(before || after)];
    table.append(el("tr", "", name, ...cells));
  }
  return table;
}

// readable breaks a quoted string at its line ends.
const readable = (value = "") => (value.startsWith('"') ? value.replace(/\\./g, (escape) => (escape === "\\n" ? "\n" : escape)) : value);

// valueCell marks the stretch of text in which it differs from other, in whole words.
function valueCell(text, other, action) {
  const standsIn = /^\([a-z ]+\)$/; // (sensitive) or (known after apply)
  if (standsIn.test(text)) return el("td", "", el("i", "", text));
  if (!action || standsIn.test(other)) return el("td", "", el("div", "", text));
  const [own, others] = [text, other].map((t) => t.match(/[\p{L}\p{N}_]+|[^]/gu) ?? []);
  const most = Math.min(own.length, others.length);
  let start = 0;
  let end = 0;
  while (start < most && own[start] === others[start]) start++;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) end++;
  const part = (from, to) => own.slice(from, to).join("");
  return el("td", "", el("div", "", part(0, start), el("mark", action, part(start, own.length - end)), part(own.length - end)));
}

byId("more").onclick = showMore;
new IntersectionObserver((entries) => entries.at(-1).isIntersecting && showMore(), { rootMargin: "400px" }).observe(byId("more"));
