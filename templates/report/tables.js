"use strict";

// A table with a data source draws only this many rows at a time, which keeps it quick.
const PAGE = 200;
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

function rowsOf(listing, body) {
  const source = listing.dataset.source;
  if (source) {
    return JSON.parse(document.getElementById(source).textContent).map((values) => ({ values }));
  }
  const valueOf = (cell) => ("value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent);
  return Array.from(body.rows, (element) => ({
    element,
    values: Array.from(element.cells, valueOf),
    words: Array.from(element.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
  }));
}

function elementOf(row, headings) {
  if (!row.element) {
    row.element = document.createElement("tr");
    row.values.forEach((value, column) => {
      const cell = row.element.insertCell();
      cell.className = headings[column].className;
      cell.textContent = value ?? "-";
    });
  }
  return row.element;
}

for (const listing of document.querySelectorAll(".listing")) {
  const body = listing.querySelector("tbody");
  const headings = listing.querySelectorAll("th");
  const [input, output, more] = ["input", "output", ".more"].map((name) => listing.querySelector(name));
  const rows = rowsOf(listing, body);
  let limit = more ? PAGE : Infinity;

  const draw = () => {
    const wanted = (input?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => wanted.every((word) => (row.words ??= row.values.join(" ").toLowerCase()).includes(word));
    const matching = rows.filter(matches);
    const fragment = document.createDocumentFragment();
    matching.slice(0, limit).forEach((row) => fragment.append(elementOf(row, headings)));
    body.replaceChildren(fragment);
    if (output) output.value = `${matching.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
    if (more) more.hidden = matching.length <= limit;
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const figures = heading.classList.contains("figure");
      const descending = heading.ariaSort ? heading.ariaSort === "ascending" : figures;
      const compare = figures ? (a, b) => (a ?? -1) - (b ?? -1) : (a, b) => byText(a ?? "", b ?? "");
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      rows.sort((a, b) => compare(a.values[column], b.values[column]) * (descending ? -1 : 1));
      draw();
    });
  });
  input?.addEventListener("input", draw);
  more?.addEventListener("click", () => {
    limit += 5 * PAGE;
    draw();
  });
  draw();
}

for (const link of document.querySelectorAll("nav a")) {
  if (link.href === location.href) link.setAttribute("aria-current", "page");
}
