"use strict";
// Laying out rows is what takes time, so a large class starts with this many.
const FIRST_ROWS = 200;
const [search, show, order, count, more] = ["search", "show", "order", "count", "more"].map(
  (id) => document.getElementById(id),
);
const body = document.querySelector("#grid tbody");
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const students = [...body.rows].map((row) => ({
  row,
  text: fold(row.cells[0].textContent),
  tags: (row.dataset.tags ?? "").split(" "),
  score: Number(row.dataset.score ?? -1),
}));

function draw(limit = FIRST_ROWS) {
  const words = fold(search.value).split(/\s+/);
  const found = students
    .filter((s) => words.every((word) => s.text.includes(word)))
    .filter((s) => !show.value || s.tags.includes(show.value))
    .sort((a, b) => Number(order.value) * (a.score - b.score));
  body.replaceChildren(...found.slice(0, limit).map((s) => s.row));
  more.hidden = found.length <= limit;
  count.textContent =
    `${found.length} of ${students.length} students` + (more.hidden ? "" : `; first ${limit} shown`);
}

function reveal() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (!target?.closest("details")) return;
  for (let node = target; node; node = node.parentElement) {
    if (node.tagName === "DETAILS") node.open = true;
  }
  target.scrollIntoView();
  target.querySelector("summary")?.focus();
}

for (const control of [search, show, order]) control.addEventListener("input", () => draw());
more.addEventListener("click", () => {
  draw(Infinity);
  body.rows[FIRST_ROWS].querySelector("a").focus();
});
document.addEventListener("click", ({ target }) => {
  // A link to the address already shown fires no hashchange.
  if (target.closest("a")?.href === location.href) reveal();
  if (!target.dataset.show) return;
  [search.value, show.value] = ["", target.dataset.show];
  draw();
  document.getElementById("students").scrollIntoView();
  show.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
});
addEventListener("hashchange", reveal);
// Going back restores the controls after this script has run.
addEventListener("pageshow", (event) => event.persisted || draw());
draw();
reveal();
