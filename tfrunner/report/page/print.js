// Printing. Paper gets the whole review, whatever is filtered, folded or not yet built on the screen.

let openedToPrint = [];

window.onbeforeprint = () => {
  showHeads("");
  openedToPrint = [...document.querySelectorAll(".checks details:not([open])")];
  for (const element of openedToPrint) element.open = true;
  const listed = rows.filter((row) => !row.quiet);
  byId("paper").replaceChildren(
    listed.length
      ? el("div", "card rows", listed.flatMap((row, i) => [...headingBefore(row, listed[i - 1]), rowElement(row, row.diff.length > 0, {})]))
      : el("p", "muted", byId("shown").dataset.empty),
    el("h2", "", "Graph"),
    ...[...byId("graph").querySelectorAll(".notice")].map((note) => note.cloneNode(true)),
    ...(byId("picture") ? graphPages(byId("picture").content.firstElementChild) : []),
  );
};

window.onafterprint = () => {
  showHeads(state.plan);
  for (const element of openedToPrint) element.open = false;
  byId("paper").replaceChildren();
};

// graphPages fits a picture to the paper's width, and cuts it into pieces that fit its height, between two blocks if it can.
function graphPages(picture) {
  const { width, height } = picture.viewBox.baseVal;
  const [paperWidth, paperHeight, margin] = [700, 620, 20]; // which A4 and Letter hold either way up
  const most = paperHeight * Math.max(1, width / paperWidth);
  const spanOf = (block) => {
    const top = positionOf(block)[1] + margin;
    return [top - 2, top + block.querySelector("rect").height.baseVal.value + 2];
  };
  const spans = [...picture.querySelectorAll(".block")].map(spanOf);
  const pages = [];
  for (let top = 0, bottom; top < height; top = bottom) {
    const gaps = spans.map(([y]) => y).filter((y) => y > top + most / 2 && y <= top + most && !spans.some(([a, b]) => a < y && y < b));
    bottom = top + most >= height ? height : gaps.length ? Math.max(...gaps) : top + most;
    const page = picture.cloneNode(true);
    for (const [i, block] of page.querySelectorAll(".block").entries()) {
      if (spans[i][1] <= top || spans[i][0] >= bottom) block.remove();
    }
    page.setAttribute("viewBox", `0 ${top} ${width} ${bottom - top}`);
    page.setAttribute("height", bottom - top);
    pages.push(page);
  }
  return pages;
}
