// The nav. What it selects is kept in the address, so a link leads to the same view and Back undoes a step.

const unfiltered = { filter: "", action: "", plan: "", block: "" };
const defaults = { view: "changes", ...unfiltered };
const nav = document.querySelector("nav");
const places = new Map(); // how far the reader had scrolled in each list and in the graph
let state;
let typing; // the timer that applies the text in the filter box
let stillTyping = false; // the last step in the history was typed, so more typing replaces it

const queryOf = (s) => new URLSearchParams(Object.entries(s).filter(([name, value]) => value !== defaults[name])).toString();
const selectionOf = (s) => queryOf({ ...s, view: defaults.view, block: "" });
const placeOf = (s) => (s.view === "graph" ? s.view : `list ${selectionOf(s)}`);

// go changes the state. Text that was typed a moment ago is part of the change.
function go(change, typed = false) {
  clearTimeout(typing);
  const next = { ...state, filter: byId("filter").value.trim(), ...change };
  if (queryOf(next) === queryOf(state)) return;
  history[typed && stillTyping ? "replaceState" : "pushState"](null, "", `#${queryOf(next)}`);
  stillTyping = typed;
  show(next, selectionOf(next) !== selectionOf(state));
}

// follow is go for a control that the change may remove or leave behind. It takes the focus to the result.
function follow(change) {
  go(change);
  const result = state.view === "graph" ? [current?.element] : [byId("rows").querySelector("summary"), byId("shown")];
  [change.plan && document.querySelector(".chosen:not([hidden])"), ...result].find(Boolean)?.focus({ preventScroll: true });
}

// showHeads shows the status of one plan, or with "" that of all.
function showHeads(plan) {
  const heads = [...document.querySelectorAll("[data-of]")];
  if (!heads.some((head) => head.dataset.of === plan)) plan = "";
  for (const head of heads) head.hidden = head.dataset.of !== plan;
}

function countActions({ plan, action }) {
  const groups = Map.groupBy(rows.filter((row) => !row.aside && (!plan || row.plan === plan)), (row) => row.action);
  for (const button of nav.querySelectorAll("[data-action]")) {
    const count = groups.get(button.dataset.action)?.length ?? 0;
    button.firstChild.textContent = number(count);
    button.hidden = count === 0 && button.dataset.action !== action;
  }
}

// show renders a state, and brings its result into view. A list that was seen before returns to where the reader was.
function show(next, newSelection) {
  const samePlace = state && placeOf(state) === placeOf(next);
  if (state) places.set(placeOf(state), { y: scrollY, shown });
  state = next;
  const graph = state.view === "graph";
  const place = newSelection ? undefined : places.get(placeOf(state));
  const scrolled = scrollY;

  showHeads(state.plan);
  countActions(state);
  byId("changes").hidden = graph;
  byId("graph").hidden = !graph;
  if (byId("filter").value.trim() !== state.filter) byId("filter").value = state.filter;
  if (byId("plan")) byId("plan").value = state.plan;
  for (const button of nav.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.dataset.view === state.view || button.dataset.action === state.action);
  }
  if (!graph) showChanges(state, place?.shown);
  const top = document.querySelector("main").offsetTop;
  const inView = !queryOf(state) || (newSelection && !state.plan && top - scrolled < innerHeight / 2);
  if (!graph) scrollTo(0, place?.y ?? (inView ? Math.min(scrolled, top) : top));
  if (graph && !samePlace) scrollTo(0, top);
  if (graph) showGraph(state);
}

function showAddress() {
  clearTimeout(typing);
  stillTyping = false;
  show({ ...defaults, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) }, false);
}

for (const button of nav.querySelectorAll("button")) {
  const { view, action } = button.dataset;
  button.onclick = () => go(view ? { view } : { action: action === state.action ? "" : action, block: "" });
}
for (const button of document.querySelectorAll("[data-plan]")) {
  button.onclick = () => {
    follow({ ...unfiltered, plan: button.dataset.plan });
    scrollTo(0, document.querySelector("main").offsetTop);
  };
}
for (const button of document.querySelectorAll(".copy")) {
  button.onclick = () => {
    getSelection().selectAllChildren(button.nextElementSibling);
    // navigator.clipboard is missing on a page served over plain HTTP, as by many CI servers.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
}
byId("plan")?.addEventListener("change", (event) => go({ ...unfiltered, plan: event.target.value }));
byId("clear").onclick = () => {
  follow(unfiltered);
  scrollTo(0, document.querySelector("main").offsetTop);
};
byId("filter").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ block: "" }, true), 150);
};
byId("filter").onchange = () => (stillTyping = false);

// The browser keeps what has the focus out from under the toolbar, given its height.
const measureToolbar = () => document.documentElement.style.setProperty("--toolbar", `${nav.offsetHeight}px`);
new ResizeObserver(measureToolbar).observe(nav);
measureToolbar();

history.scrollRestoration = "manual";
window.onpopstate = showAddress;
showAddress();
