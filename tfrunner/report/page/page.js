// The toolbar. What it selects is kept in the address, so a link leads to the same view.

const defaults = { view: "changes", filter: "", action: "", block: "" };
let state;

function go(change) {
  state = { ...state, ...change };
  const query = new URLSearchParams(Object.entries(state).filter(([name, value]) => value !== defaults[name]));
  history.replaceState(null, "", `#${query}`);
  render();
}

function render() {
  const graph = state.view === "graph";
  byId("changes").hidden = graph;
  byId("graph").hidden = !graph;
  if (byId("filter").value.trim() !== state.filter) byId("filter").value = state.filter;
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-pressed", button.dataset.view === state.view || button.dataset.action === state.action);
  }
  (graph ? showGraph : showChanges)(state);
}

for (const button of document.querySelectorAll("nav button")) {
  const { view, action } = button.dataset;
  button.onclick = () => go(view ? { view } : { action: action === state.action ? "" : action, block: "" });
}

let typing;
byId("filter").oninput = (event) => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ filter: event.target.value.trim(), block: "" }), 150);
};

window.onhashchange = () => {
  state = { ...defaults, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
  render();
};
window.onhashchange();
