"use strict";
// Laying out rows is what takes time, so a large class starts with this many.
const FIRST_ROWS = 200;
const [search, show, order, count, more] = ["search", "show", "order", "count", "more"].map(
  (id) => document.getElementById(id),
);
const controls = [search, show, order];
const table = document.querySelector("#grid table");
const body = table.tBodies[0];
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const stemOf = (link) => decodeURIComponent(link.pathname.split("/").pop().slice(0, -5));
const students = [...body.rows].map((row) => ({
  row,
  link: row.querySelector("a"),
  text: `${fold(row.cells[0].textContent)} ${row.dataset.search}`,
  tags: row.dataset.tags.split(" "),
  score: Number(row.dataset.score),
}));

const ordered = () => [...students].sort((a, b) => Number(order.value) * (a.score - b.score));

function matcher() {
  const words = fold(search.value).split(/\s+/);
  return (s) => words.every((w) => s.text.includes(w)) && (!show.value || s.tags.includes(show.value));
}

// The filter lives in the address, which is all that pages opened from files can share.
const filter = () => new URLSearchParams(controls.filter((c) => c.value).map((c) => [c.id, c.value]));

function remember(extra = {}) {
  const query = new URLSearchParams([...filter(), ...Object.entries(extra)]);
  history.replaceState(null, "", `?${query}${extra.at ? "" : location.hash}`);
}

function draw(limit = FIRST_ROWS) {
  const found = ordered().filter(matcher());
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

// Applies the filter in the address. With `at`, it scrolls to that student's row. With `after` or
// `before`, it opens the page of the next or the previous student in the filtered list.
function start() {
  const asked = new URLSearchParams(location.search);
  for (const control of controls) control.value = asked.get(control.id) ?? "";
  for (const menu of [show, order]) menu.selectedIndex = Math.max(menu.selectedIndex, 0);
  const stem = asked.get("at") ?? asked.get("after") ?? asked.get("before");
  const all = asked.has("before") ? ordered().reverse() : ordered();
  const place = stem ? all.findIndex((s) => stemOf(s.link) === stem) : -1;
  const next = place >= 0 && !asked.has("at") && all.slice(place + 1).find(matcher());
  if (next) return location.replace(`${next.link.getAttribute("href").split(/[?#]/)[0]}?${filter()}`);
  const position = ordered().filter(matcher()).indexOf(all[place]);
  draw(position < FIRST_ROWS ? FIRST_ROWS : position + FIRST_ROWS);
  if (!stem || location.hash) return reveal();
  document.getElementById("students").scrollIntoView();
  all[place]?.link.scrollIntoView({ block: "center" });
  all[place]?.link.focus();
}

// Adds the current list's filter to a student's link, so that "Next" on their page follows it.
function prepare(link) {
  const group = link.closest("#tasks [id*='--']");
  const inTable = body.contains(link);
  const list = group ? `show=${encodeURIComponent(group.id)}` : inTable ? filter() : "show=concern";
  link.search = `${list}`;
  if (inTable) remember({ at: stemOf(link) });
  else if (group) history.replaceState(null, "", `#${group.id}`);
}

function refilter() {
  draw();
  remember();
}

for (const control of controls) control.addEventListener("input", refilter);
more.addEventListener("click", () => {
  const shown = body.rows.length;
  draw(Infinity);
  body.rows[shown].querySelector("a").focus();
});
for (const kind of ["click", "auxclick", "contextmenu"]) {
  document.addEventListener(kind, ({ target }) => {
    const link = target.closest("a");
    if (link?.pathname.includes("/students/") && link.pathname !== location.pathname) prepare(link);
  });
}
document.addEventListener("click", ({ target }) => {
  // A link to the address already shown fires no hashchange.
  if (target.closest("a")?.href === location.href) reveal();
  if (target.matches("#grid td.wrong")) {
    const link = target.parentElement.querySelector("a");
    prepare(link);
    location.href = `${link.href}#task-${table.rows[0].cells[target.cellIndex].textContent}`;
  }
  if (!target.dataset.show) return;
  [search.value, show.value] = ["", target.dataset.show];
  refilter();
  document.getElementById("students").scrollIntoView();
  show.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
});
addEventListener("hashchange", reveal);
// Going back, the browser restores the controls and the scrolling after this script has run.
addEventListener("pageshow", (event) => event.persisted || start());
