"use strict";
// This page knows no classmate. Its links ask the class report for the next student, and hand
// back the search, filter and order that the report put in this page's address.
const filter = location.search.slice(1);
for (const link of document.querySelectorAll("header nav a")) {
  if (filter) link.search += `&${filter}`;
}
document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const rel = { n: "next", p: "prev" }[event.key];
  if (rel) document.querySelector(`header a[rel=${rel}]`).click();
});
