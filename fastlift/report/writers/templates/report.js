const STACKED_AXIS_WIDTH = 76; // pixels that stacked panels leave for their axes
const STEP_BY_KEY = { ArrowRight: 1, ArrowLeft: -1 };

const segmentMenu = document.getElementById("segment"); // null if the run has no segments
const drawings = new Map(); // by a chart's element: its Vega view, whether it follows the menu, and its width

function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

// Drawing the charts.

function fitToWidth(spec, width) {
  if (spec.vconcat) {
    for (const panel of spec.vconcat) panel.width = width - STACKED_AXIS_WIDTH;
  } else {
    spec.width = width;
    spec.autosize = { type: "fit-x", contains: "padding" };
  }
}

async function draw(chart) {
  const spec = JSON.parse(chart.nextElementSibling.textContent);
  fitToWidth(spec, chart.clientWidth);
  for (const param of spec.params) param.value = Number(segmentMenu.value);
  drawings.get(chart)?.view.finalize();
  const label = chart.ariaLabel; // Vega puts its own in its place
  const { view } = await vegaEmbed(chart, spec, { actions: false, renderer: "svg" });
  chart.ariaLabel = label;
  drawings.set(chart, { view, followsMenu: spec.params.length > 0, width: chart.clientWidth });
}

function redrawResizedCharts() {
  for (const [chart, { width }] of drawings) {
    if (chart.clientWidth && chart.clientWidth !== width) draw(chart);
  }
}

// A tap or an arrow key shows under the chart what hovering would.

function readOut(chart, mark) {
  const entries = Object.entries(mark.__data__.tooltip).map(([name, text]) => `${name.trim()}: ${text}`);
  chart.parentElement.querySelector(".readout").textContent = entries.join("; ");
  for (const earlier of all(".stepped", chart)) earlier.classList.remove("stepped");
  mark.classList.add("stepped");
}

function marksWithTooltips(chart) {
  return all(".role-mark > *", chart).filter((mark) => mark.__data__?.tooltip);
}

function distanceOutside(position, low, high) {
  return Math.max(low - position, position - high, 0);
}

function distanceFromTap(mark, event) {
  const box = mark.getBoundingClientRect();
  const horizontal = distanceOutside(event.clientX, box.left, box.right);
  const vertical = distanceOutside(event.clientY, box.top, box.bottom);
  return Math.hypot(horizontal, vertical);
}

function readOutNearestMark(chart, event) {
  const marks = marksWithTooltips(chart);
  if (!marks.length || event.target.closest(".role-legend")) return;
  let nearest = marks[0];
  for (const mark of marks) {
    if (distanceFromTap(mark, event) <= distanceFromTap(nearest, event)) nearest = mark;
  }
  readOut(chart, nearest);
}

function compareDepths(first, second) {
  const difference = first.__data__.datum.depth - second.__data__.datum.depth;
  return Number.isNaN(difference) ? 0 : difference; // marks without a depth keep their order
}

function readOutNextMark(chart, event) {
  const step = STEP_BY_KEY[event.key];
  const marks = marksWithTooltips(chart).sort(compareDepths);
  if (!step || !marks.length) return;
  event.preventDefault();
  const current = marks.findIndex((mark) => mark.classList.contains("stepped"));
  let next = current + step;
  if (current < 0) next = step > 0 ? 0 : marks.length - 1;
  readOut(chart, marks.at(next % marks.length)); // around, at either end
}

// The menu of segments.

function replaceRows(tableBody, rows) {
  tableBody.replaceChildren();
  for (const texts of rows) {
    const row = tableBody.insertRow();
    for (const text of texts) row.insertCell().textContent = text;
  }
}

function showChosenSegment() {
  const group = Number(segmentMenu.value);
  for (const { view, followsMenu } of drawings.values()) {
    if (followsMenu) view.signal("segment", group).runAsync();
  }
  for (const label of all(".of-segment")) label.textContent = `: ${segmentMenu.selectedOptions[0].textContent}`;
  for (const readout of all(".readout")) readout.textContent = "";
  for (const script of all(".by-segment")) {
    const rowsByGroup = JSON.parse(script.textContent);
    replaceRows(script.parentElement.querySelector("tbody"), rowsByGroup[group]);
  }
}

// Sorting and searching the tables.

// The first click sorts text from A to Z, and numbers from the largest down. The next one turns the order.
function nextOrder(header, isText) {
  if (header.ariaSort === "ascending") return "descending";
  if (header.ariaSort === "descending") return "ascending";
  return isText ? "ascending" : "descending";
}

function compareTexts(firstCell, secondCell, sign) {
  return sign * firstCell.textContent.localeCompare(secondCell.textContent, undefined, { numeric: true });
}

// Cells without a number come last in either order.
function compareNumbers(firstCell, secondCell, sign) {
  const first = firstCell.dataset.value;
  const second = secondCell.dataset.value;
  if (first && !second) return -1;
  if (!first && second) return 1;
  const difference = Number(first) - Number(second);
  return Number.isNaN(difference) ? 0 : sign * difference;
}

function sortBy(header) {
  const isText = header.classList.contains("text");
  const order = nextOrder(header, isText);
  for (const anyHeader of all("th", header.parentElement)) anyHeader.removeAttribute("aria-sort");
  header.ariaSort = order;

  const sign = order === "ascending" ? 1 : -1;
  const compareCells = isText ? compareTexts : compareNumbers;
  const column = header.cellIndex;
  const tableBody = header.closest("table").tBodies[0];
  const rows = [...tableBody.rows];
  rows.sort((first, second) => compareCells(first.cells[column], second.cells[column], sign));
  tableBody.append(...rows);
}

function makeSortButton(header) {
  const button = document.createElement("button");
  button.textContent = header.textContent;
  button.addEventListener("click", () => sortBy(header));
  header.replaceChildren(button);
}

function showMatchingRows(searchBox) {
  const wanted = searchBox.value.toLowerCase();
  const tableHolder = searchBox.closest("p").nextElementSibling;
  for (const row of all("tbody tr", tableHolder)) {
    const matches = all(".text", row).some((cell) => cell.textContent.toLowerCase().includes(wanted));
    row.hidden = !matches;
  }
}

// Bringing the page to life.

document.body.classList.add("live"); // first, since the charts have no width until this shows them

for (const chart of all(".chart")) {
  draw(chart);
  chart.addEventListener("click", (event) => readOutNearestMark(chart, event));
  chart.addEventListener("keydown", (event) => readOutNextMark(chart, event));
}
addEventListener("resize", redrawResizedCharts);

if (segmentMenu) {
  segmentMenu.addEventListener("change", showChosenSegment);
  showChosenSegment();
}

for (const header of all(".sortable th")) makeSortButton(header);
for (const searchBox of all(".find")) searchBox.addEventListener("input", () => showMatchingRows(searchBox));
