// The graph. Its picture enters the page when it is first looked at.

const canvas = byId("canvas");
const panelLimit = 200;
let svg, blocks, parts, scale;
let order; // the blocks column by column, as the up and down keys visit them
let current; // the one block that Tab stops at
let lit = [];

const positionOf = (block) => block.getAttribute("transform").match(/\d+/g).map(Number);

function loadGraph() {
  svg = byId("picture").content.firstElementChild.cloneNode(true);
  const list = [...svg.querySelectorAll(".block")].map((element) => {
    const [x, y] = positionOf(element);
    element.setAttribute("role", "button");
    element.setAttribute("tabindex", -1);
    return { element, name: element.firstChild.textContent, needs: [], neededBy: [], left: x, right: x, top: y, bottom: y };
  });
  const edges = [...svg.querySelectorAll(".edge")].map((element) => {
    const [from, to] = [list[element.dataset.from], list[element.dataset.to]];
    from.needs.push({ element, block: to });
    to.neededBy.push({ element, block: from });
    return { element, left: to.left, right: from.left, top: Math.min(from.top, to.top), bottom: Math.max(from.top, to.top) };
  });
  blocks = new Map(list.map((block) => [block.name, block]));
  order = list.toSorted((a, b) => a.left - b.left || a.top - b.top);
  parts = [...list, ...edges];
  for (const part of parts) part.layer = part.element.parentNode;
  for (const layer of new Set(parts.map((part) => part.layer))) layer.replaceChildren();
  svg.setAttribute("role", "group"); // an image would hide its blocks from a screen reader
  canvas.append(svg);
  if (order.length) makeCurrent(order[0]);
  zoomTo(Math.max(0.75, fittingScale()));
  canvas.scrollTo(0, 0);
  listenToCanvas();
}

// drawNearby leaves out what is far from the view, which a browser would take seconds to lay out.
function drawNearby() {
  const margin = 1000; // more than a block is wide
  const [left, top] = [canvas.scrollLeft / scale - margin, canvas.scrollTop / scale - margin];
  const [right, bottom] = [left + innerWidth / scale + 2 * margin, top + innerHeight / scale + 2 * margin];
  for (const part of parts) {
    const near = part === current || (part.right > left && part.left < right && part.bottom > top && part.top < bottom);
    if (near && !part.near) part.layer.append(part.element);
    if (!near && part.near) part.element.remove();
    part.near = near;
  }
}

function fittingScale() {
  const { width, height } = svg.viewBox.baseVal;
  return Math.min(1, (canvas.offsetWidth - 16) / width, (canvas.offsetHeight - 16) / height);
}

// zoomTo keeps the middle of the view where it is.
function zoomTo(next) {
  next = Math.min(2, Math.max(Math.min(0.02, fittingScale()), next));
  const growth = next / (scale ?? next);
  const [x, y] = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2];
  scale = next;
  svg.setAttribute("width", svg.viewBox.baseVal.width * scale);
  svg.setAttribute("height", svg.viewBox.baseVal.height * scale);
  canvas.scrollTo(x * growth - canvas.clientWidth / 2, y * growth - canvas.clientHeight / 2);
  drawNearby();
}

function listenToCanvas() {
  canvas.onscroll = window.onresize = drawNearby;
  let dragged = 0;
  canvas.onpointerdown = () => (dragged = 0);
  canvas.onpointermove = (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
    canvas.scrollBy(-event.movementX, -event.movementY);
  };
  canvas.onclick = (event) => {
    if (dragged < 5) go({ block: event.target.closest(".block")?.firstChild.textContent ?? "" });
  };
  canvas.onkeydown = moveByKey;
  document.onkeydown = (event) => {
    if (event.key !== "Escape" || state.view !== "graph" || !state.block) return;
    if (byId("panel").contains(document.activeElement)) current.element.focus();
    go({ block: "" });
  };
  for (const button of document.querySelectorAll("[data-zoom]")) {
    button.onclick = () => {
      zoomTo(button.dataset.zoom === "fit" ? fittingScale() : scale * button.dataset.zoom);
      if (button.dataset.zoom === "fit") canvas.scrollIntoView({ block: "nearest" });
    };
  }
}

function makeCurrent(block) {
  current?.element.setAttribute("tabindex", -1);
  current = block;
  block.element.setAttribute("tabindex", 0);
}

function moveByKey(event) {
  if (!current || event.altKey || event.ctrlKey || event.metaKey) return;
  const index = order.indexOf(current);
  const next = {
    ArrowDown: () => order[index + 1],
    ArrowUp: () => order[index - 1],
    ArrowLeft: () => nearestInColumn(order.findLast((block) => block.left < current.left)),
    ArrowRight: () => nearestInColumn(order.find((block) => block.left > current.left)),
    Home: () => order[0],
    End: () => order.at(-1),
    Enter: () => current,
    " ": () => current,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  reveal(next() ?? current);
  current.element.focus({ preventScroll: true });
  if (event.key === "Enter" || event.key === " ") go({ block: current.name });
}

// nearestInColumn returns the block in the column of member that is most level with the current one.
function nearestInColumn(member) {
  const distance = (block) => Math.abs(block.top - current.top);
  return order.filter((block) => block.left === member?.left).reduce((a, b) => (distance(b) < distance(a) ? b : a), member);
}

function showGraph(state) {
  if (!canvas) return;
  if (!svg) loadGraph();
  for (const element of lit) element.classList.remove("lit", "picked");
  const picked = blocks.get(state.block);
  const narrowed = Boolean(picked || state.filter || state.action || state.plan);
  const found = picked ? [picked] : narrowed ? filterBlocks(state) : [];
  const links = picked ? [...picked.needs, ...picked.neededBy] : [];

  lit = [...found, ...links, ...links.map((l) => l.block)].map((part) => part.element);
  for (const element of lit) element.classList.add("lit");
  picked?.element.classList.add("picked");
  svg.classList.toggle("narrowed", narrowed);
  const focusInPanel = byId("panel").contains(document.activeElement);
  byId("panel").replaceChildren(...(picked ? describeBlock(picked) : narrowed ? blockList("Matching blocks", found.map((block) => ({ block }))) : overview()));
  if (found.length) reveal(found[0]);
  if (focusInPanel) current.element.focus({ preventScroll: true }); // the link that had it is gone
  drawNearby();
}

// filterBlocks keeps the blocks with a matching change, and unchanged ones by their address.
function filterBlocks(state) {
  const changed = new Set(filterRows(state).map((row) => row.block));
  const filter = state.filter.toLowerCase();
  const prefix = state.plan ? `${state.plan}: ` : "";
  return order.filter((block) => changed.has(block.name) ||
    (!state.action && block.name.startsWith(prefix) && block.name.toLowerCase().includes(filter)));
}

// reveal makes a block the current one, and scrolls it into view.
function reveal(block) {
  makeCurrent(block);
  if (!block.near) block.layer.append(block.element); // so that it can be measured
  block.near = true;
  const [box, view] = [block.element.getBoundingClientRect(), canvas.getBoundingClientRect()];
  const top = Math.max(view.top, nav.getBoundingClientRect().bottom);
  if (box.left >= view.left && box.right <= view.right && box.top >= top && box.bottom <= Math.min(view.bottom, innerHeight)) return;
  canvas.scrollBy((box.left + box.right - view.left - view.right) / 2, (box.top + box.bottom - view.top - view.bottom) / 2);
  canvas.scrollIntoView({ block: "nearest" });
}

function overview() {
  return [
    el("h2", "", `${number(blocks.size)} ${blocks.size === 1 ? "block" : "blocks"}`),
    el("p", "muted", "Each block stands to the right of what it depends on. Click one to follow its dependencies, or filter to find it. Drag to move around."),
    el("p", "muted", "By keyboard: Tab to a block, the arrow keys to move, Enter to select and Escape to deselect."),
  ];
}

function describeBlock(block) {
  return [
    el("h2", "", breakable(block.name)),
    el("p", "muted", block.element.querySelector(".tally").textContent),
    rows.some((row) => row.block === block.name && !row.quiet) ? link("Show its changes", { view: "changes", filter: block.name, action: "", plan: "" }) : "",
    ...blockList("Depends on", block.needs),
    ...blockList("Needed by", block.neededBy),
  ];
}

// blockList lists blocks, each with the route of the edge that leads to it.
function blockList(heading, links) {
  const items = links.slice(0, panelLimit).map(({ block, element }) =>
    el("li", "", link(block.name, { block: block.name }), el("small", "", element?.textContent ?? "")));
  if (links.length > panelLimit) items.push(el("li", "muted", `and ${number(links.length - panelLimit)} more`));
  return [el("h3", "", `${heading} (${number(links.length)})`), el("ul", "", ...items)];
}
