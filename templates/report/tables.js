"use strict";

// A table with a data source draws only this many rows at a time, which keeps it quick.
const PAGE = 200;
const { dataset: WORDS, lang } = document.documentElement;
const LANGUAGE = /^[a-z]{2,3}(-[a-z]{2})?$/i.test(lang) ? lang : "en";
const byText = new Intl.Collator(undefined, { numeric: true }).compare;

// The data has either a bare value for a cell, or all that the table's template is given of it.
function cellOf(data) {
  if (data === null) return { text: "-", value: -1 };
  return typeof data === "object" ? data : { text: typeof data === "number" ? data.toLocaleString(LANGUAGE) : data, value: data };
}

function rowsOf(listing, body) {
  const source = listing.dataset.source;
  if (source) {
    return JSON.parse(document.getElementById(source).textContent).map((row) => {
      const cells = row.map(cellOf);
      const words = cells.map((cell) => cell.text).join(" ").toLowerCase();
      return { cells, words, values: cells.map((cell) => cell.value ?? cell.text) };
    });
  }
  const valueOf = (cell) => ("value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent);
  return Array.from(body.rows, (element) => ({
    element,
    values: Array.from(element.cells, valueOf),
    words: Array.from(element.cells, (cell) => cell.textContent).join(" ").toLowerCase(),
  }));
}

function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function fill(element, { text, href, badge, bar }) {
  if (href) element.append(create("a", { href, textContent: text }));
  else if (badge) element.append(create("span", { className: `badge ${badge}`, textContent: text }));
  else element.append(text);
  if (bar) element.appendChild(create("span", { className: "bar" })).append(create("i", { style: `width:${bar}%` }));
}

function elementOf(row, headings) {
  if (!row.element) {
    row.element = document.createElement("tr");
    row.cells.forEach((cell, column) => {
      fill(row.element.appendChild(create("td", { className: headings[column].className })), cell);
    });
  }
  return row.element;
}

// What the reader chose is kept with this step of the browser's history, so going back restores it.
function remember(place, choice) {
  history.replaceState({ ...history.state, [place]: { ...history.state?.[place], ...choice } }, "");
}

// On a narrow screen, scrolls a table far enough to show the column that it is sorted by. It stops at a
// column's edge, as the end of a figure would read as another figure.
function showSortedColumn(box) {
  const [first, ...others] = Array.from(box.querySelectorAll("th"), (heading) => heading.getBoundingClientRect());
  const sorted = box.querySelector("th[data-sorted]")?.getBoundingClientRect();
  const room = box.getBoundingClientRect().right - first.right;
  if (!sorted || sorted.right <= first.right + room) return;

  const start = others.find((column) => sorted.right - column.left <= room) ?? sorted;
  box.style.paddingRight = `${Math.max(0, room - (others.at(-1).right - start.left))}px`;
  box.scrollLeft += start.left - first.right;
}

document.querySelectorAll(".listing").forEach((listing, place) => {
  const body = listing.querySelector("tbody");
  const headings = listing.querySelectorAll("th");
  const [input, output, more] = ["input", "output", ".more"].map((name) => listing.querySelector(name));
  const box = listing.querySelector(".scroll");
  const rows = rowsOf(listing, body);
  let limit = more ? PAGE : Infinity;

  const draw = (most = limit) => {
    const wanted = (input?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (row) => wanted.every((word) => row.words.includes(word));
    const matching = rows.filter(matches);
    const fragment = document.createDocumentFragment();
    matching.slice(0, most).forEach((row) => fragment.append(elementOf(row, headings)));
    body.replaceChildren(fragment);
    if (output) output.value = `${matching.length.toLocaleString(LANGUAGE)} ${WORDS.of ?? "of"} ${rows.length.toLocaleString(LANGUAGE)}`;
    if (more) more.hidden = matching.length <= limit;
  };

  const sort = ({ column, descending }) => {
    const compare = headings[column].classList.contains("figure") ? (a, b) => a - b : byText;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    headings.forEach((other, at) => other.toggleAttribute("data-sorted", at === column));
    headings[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
    rows.sort((a, b) => compare(a.values[column], b.values[column]) * (descending ? -1 : 1));
  };

  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const figures = heading.classList.contains("figure");
      const order = { column, descending: heading.ariaSort ? heading.ariaSort === "ascending" : figures };
      sort(order);
      draw();
      showSortedColumn(box);
      remember(place, { order });
    });
  });
  input?.addEventListener("input", () => {
    draw();
    remember(place, { filter: input.value });
  });
  more?.addEventListener("click", () => {
    limit += 5 * PAGE;
    draw();
  });

  if (more) {
    // Paper has no button for more.
    addEventListener("beforeprint", () => draw(Infinity));
    addEventListener("afterprint", () => draw());
  }
  box.addEventListener("scroll", () => box.classList.toggle("scrolled", box.scrollLeft > 0));

  const { filter, order } = history.state?.[place] ?? {};
  if (input && filter) input.value = filter;
  if (headings[order?.column]) sort(order);
  draw();
  showSortedColumn(box);
  if (listing.classList.contains("stacks")) {
    for (const cell of body.querySelectorAll("td")) cell.dataset.heading = headings[cell.cellIndex].textContent;
  }
});

for (const lines of document.querySelectorAll(".card pre")) {
  const button = create("button", { type: "button", className: "copy", textContent: WORDS.copy ?? "Copy" });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(lines.textContent);
      button.textContent = WORDS.copied ?? "Copied";
    } catch {
      // A page that is not served securely may not use the clipboard.
      getSelection().selectAllChildren(lines);
      button.textContent = WORDS.selected ?? "Selected: press Ctrl+C";
    }
  });
  lines.after(button);
}

// Nothing writes the overview again once the timer has stopped, so it goes by the reader's clock.
const stale = document.querySelector("[data-stale-from]")?.dataset;
if (stale && Date.now() >= 1000 * Number(stale.staleFrom)) {
  const section = create("section", { className: "urgent" });
  section.append(create("h2", { textContent: "Out of date" }));
  section.appendChild(create("div", { className: "card" })).append(create("p", { textContent: stale.warning }));
  document.querySelector("section").before(section);
  document.getElementById("nothing-to-do")?.closest("section").remove();
}

for (const link of document.querySelectorAll("nav a")) {
  if (link.href === location.href) link.setAttribute("aria-current", "page");
}
