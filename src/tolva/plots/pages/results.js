// Sorts, filters and pages the results. Only one page of rows is ever in the document.
const element = (id) => document.getElementById(id);
const table = element("results");
const headers = [...table.tHead.rows[0].cells];
const pageRows = Number(table.dataset.pageRows);

async function unpack(packed) {
  const text = atob(packed);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const columns = await unpack(element("columns").textContent);
const named = (name) => columns[headers.findIndex((header) => header.textContent === name)];
const [classes, statuses, substitutions] = ["class", "status", "substitution"].map(named);
const everyRow = classes.map((_, row) => row);
let order = everyRow;
let shown = everyRow;
let start = 0;
let searchable;

function draw() {
  const lines = shown.slice(start, start + pageRows).map((row) => {
    const line = document.createElement("tr");
    for (const column of columns) {
      const cell = line.insertCell();
      cell.textContent = column[row] ?? "";
      if (column === classes) cell.className = column[row] ?? "";
    }
    return line;
  });
  table.tBodies[0].replaceChildren(...lines);
  const [first, last, all] = [start + 1, start + lines.length, shown.length].map((count) => count.toLocaleString("en"));
  element("place").textContent = shown.length ? `Rows ${first} to ${last} of ${all}` : "No row matches";
  element("previous").disabled = start === 0;
  element("next").disabled = start + pageRows >= shown.length;
}

function filter() {
  const words = element("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const kind = element("show").value;
  if (words.length) searchable ??= everyRow.map((row) => columns.map((column) => column[row]).join(" ").toLowerCase());
  shown = order.filter(
    (row) => (!kind || classes[row] === kind || statuses[row] === kind) && words.every((word) => searchable[row].includes(word)),
  );
  start = 0;
  draw();
}

// Each distinct value is ranked once. R28C comes before R101C, and substitutions go by position.
function ranks(column) {
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const key = column === substitutions ? (text) => text.slice(1) : String;
  const compare = (a, b) => (typeof a === "number" ? a - b : natural(key(a), key(b)));
  const distinct = [...new Set(column)].filter((value) => value !== null).sort(compare);
  const rank = new Map(distinct.map((value, index) => [value, index]));
  return column.map((value) => rank.get(value));
}

function sort(header) {
  const sign = header.ariaSort === "ascending" ? -1 : 1;
  for (const each of headers) each.ariaSort = null;
  header.ariaSort = sign > 0 ? "ascending" : "descending";
  // Empty cells come last in both directions.
  const keys = ranks(columns[header.cellIndex]).map((rank) => (rank === undefined ? everyRow.length : sign * rank));
  order = everyRow.toSorted((a, b) => keys[a] - keys[b]);
  filter();
}

function turn(pages) {
  start += pages * pageRows;
  draw();
}

for (const header of headers) header.firstChild.onclick = () => sort(header);
element("search").oninput = element("show").onchange = filter;
element("previous").onclick = () => turn(-1);
element("next").onclick = () => turn(1);
filter();
