// The nav. What it selects is kept in the address, so a link leads to the same view and Back undoes a step.

const defaults = { view: "changes", filter: "", action: "", plan: "", block: "" };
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

// show renders a state. A new selection starts at its top, and anything else returns to where the reader was.
function show(next, newSelection) {
  const samePlace = state && placeOf(state) === placeOf(next);
  if (state) places.set(placeOf(state), { y: scrollY, shown });
  state = next;
  const graph = state.view === "graph";
  const place = newSelection ? undefined : places.get(placeOf(state));
  const top = Math.min(scrollY, document.querySelector("main").offsetTop);

  byId("changes").hidden = graph;
  byId("graph").hidden = !graph;
  if (byId("filter").value.trim() !== state.filter) byId("filter").value = state.filter;
  if (byId("plan")) byId("plan").value = state.plan;
  for (const button of nav.querySelectorAll("button")) {
    button.setAttribute("aria-pressed", button.dataset.view === state.view || button.dataset.action === state.action);
  }
  if (!graph) showChanges(state, place?.shown);
  if (!graph || !samePlace) scrollTo(0, place?.y ?? top);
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
    go({ plan: button.dataset.plan, block: "" });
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
byId("plan")?.addEventListener("change", (event) => go({ plan: event.target.value, block: "" }));
byId("clear").onclick = () => go({ filter: "", action: "", plan: "", block: "" });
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
