// Keys, saving without leaving the page, and drafts. Every form also works without this script.
"use strict";

const SAVE_SECONDS = 20;
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const isText = (element) => element.matches("textarea, select, input") && !isTick(element);
const typedFields = (form) => all("input:not([type=hidden]), textarea, select", form);
// A form with data-native uploads or downloads a file, so the browser submits it itself.
const isSaved = (form) => form.matches("[method=post]:not([data-native])");
const isVisible = (element) => element.checkVisibility?.() ?? element.offsetParent !== null;
const isSaving = () => document.body.getAttribute("aria-busy") === "true";

// Drafts. What was typed outlives a failed save, a reload or a look at another page.

const draftKey = (form) =>
  `${one("#top").dataset.marker} ${form.dataset.whole ?? form.getAttribute("action")}`;
const fieldKeys = (form) => {
  const seen = {};
  return typedFields(form).map((field) => {
    seen[field.name] = (seen[field.name] ?? 0) + 1;
    return [`${field.name} ${isTick(field) ? field.value : seen[field.name]}`, field];
  });
};
const valueOf = (field) => (isTick(field) ? field.checked : field.value);
const firstValueOf = (field) =>
  isTick(field) ? field.defaultChecked : (field.defaultValue ?? field.options[0]?.value);

function keepDraft(form) {
  const fields = fieldKeys(form);
  const changed = fields.filter(([, field]) => valueOf(field) !== firstValueOf(field));
  const kept = "whole" in form.dataset ? fields : changed;
  const draft = Object.fromEntries(kept.map(([key, field]) => [key, valueOf(field)]));
  if (changed.length) sessionStorage.setItem(draftKey(form), JSON.stringify(draft));
  else sessionStorage.removeItem(draftKey(form));
}

function restoreDraft(form) {
  const draft = JSON.parse(sessionStorage.getItem(draftKey(form)));
  if (!draft) return;
  for (const [key, field] of fieldKeys(form)) {
    if (key in draft) field[isTick(field) ? "checked" : "value"] = draft[key];
  }
  form.closest("details")?.setAttribute("open", "");
  form.insertAdjacentHTML("afterbegin", one("#restored").innerHTML);
}

// Saving. The page changes only once the server has the decision.

async function save(form, button) {
  const body = new URLSearchParams(new FormData(form));
  if (button?.name) body.append(button.name, button.value);
  document.body.setAttribute("aria-busy", "true");
  try {
    const signal = AbortSignal.timeout(SAVE_SECONDS * 1000);
    const headers = { "Form-Token": body.get("token") }; // for the page that the save leads to
    const options = { method: "POST", body, signal, headers };
    const response = await fetch(form.getAttribute("action"), options);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // A proxy's sign-in page says "200" too, so only a page of ours counts.
    if (one("#page", page) && (response.ok || response.redirected)) {
      sessionStorage.removeItem(draftKey(form));
      return show(page, response.redirected ? response.url : location.href);
    }
    const why = one("#problem", page)?.textContent ?? `The server said ${response.status}.`;
    fail(why, [403, 409].includes(response.status));
  } catch {
    fail("The server did not answer. It is safe to save again.", false);
  } finally {
    document.body.setAttribute("aria-busy", "false");
  }
}

function fail(why, isOutdated) {
  one("#failure span").textContent = why;
  one("#failure button").hidden = !isOutdated;
  one("#failure").hidden = false;
}

function show(page, address) {
  one("#page").replaceWith(one("#page", page));
  document.title = page.title;
  if (address !== location.href) {
    history.pushState(null, "", address);
    scrollTo(0, 0);
  }
  prepare();
}

function prepare() {
  for (const zone of all("[name=zone]")) {
    zone.defaultValue ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
  }
  for (const form of all("main form[method=post]:not([data-native])")) {
    if (typedFields(form).length) restoreDraft(form);
    showTotal(form);
  }
  all("[data-preview]").forEach(preview);
  one("[autofocus]")?.focus(); // at once, before the next key is pressed
  for (const time of all("time")) {
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = new Date(time.textContent).toLocaleString([], style);
  }
}

// The marking form.

function showTotal(form) {
  const total = one("output", form);
  if (!total) return;
  const ticked = all("[name=line]:checked", form);
  const { extra, none } = form.elements;
  const sum = ticked.reduce((points, line) => points + Number(line.dataset.points), +extra.value);
  const bounded = Math.min(Math.max(sum, 0), total.dataset.most);
  total.value = ticked.length || none.checked || extra.value ? +bounded.toFixed(2) : "–";
}

function changed(field) {
  const form = field.form;
  if (!form || !isSaved(form)) return;
  if (field.name === "none" && field.checked) tick(form, "line", () => false);
  if (field.name === "line") tick(form, "none", () => false);
  showTotal(form);
  keepDraft(form);
  if (field.dataset.preview) {
    clearTimeout(field.timer);
    field.timer = setTimeout(preview, 250, field);
  }
}

function tick(form, name, test) {
  for (const box of all(`[name=${name}]`, form)) box.checked = test(box);
}

function giveFullMarks(form) {
  tick(form, "line", (line) => line.dataset.points > 0);
  tick(form, "none", () => false);
  const sum = all("[name=line]:checked", form).reduce((s, line) => s + +line.dataset.points, 0);
  const short = +(one("output", form).dataset.most - sum).toFixed(2);
  form.elements.extra.value = short > 0 ? short : "";
  changed(form.elements.extra);
}

// An answer that has changed starts with no mark, so that Enter alone never confirms it unread.
function giveSameMark(form, { lines, extra, comment }) {
  tick(form, "line", (line) => lines.includes(+line.value));
  tick(form, "none", () => !lines.length);
  [form.elements.extra.value, form.elements.comment.value] = [extra || "", comment];
  changed(form.elements.comment);
}

function addPoints(field, points) {
  field.value = +(+field.value + points).toFixed(2) || "";
  changed(field);
}

// Pressing its key again takes a reused comment out.
function reuse(field, comment) {
  const [before, ...after] = `\n\n${field.value.trim()}\n\n`.split(`\n\n${comment}\n\n`);
  field.value = (after.length ? [before, ...after] : [field.value, comment]).join("\n\n").trim();
  changed(field);
}

async function preview(field) {
  const box = field.closest("label").nextElementSibling;
  const text = field.value;
  if (!/[$\\*`_]/.test(text)) return (box.hidden = true);
  const body = new URLSearchParams({ token: field.form.elements.token.value, text });
  const response = await fetch(field.dataset.preview, { method: "POST", body }).catch(() => null);
  const markup = response?.ok && (await response.text());
  if (!markup || field.value !== text) return;
  box.innerHTML = markup; // the server has cleaned it, as for the student's page
  box.hidden = false;
}

// A photograph is often on its side. It is drawn again, so that it takes the room that it needs.
function turn(picture) {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [picture.naturalHeight, picture.naturalWidth];
  const pen = canvas.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(0, 1, -1, 0, canvas.width, 0);
  pen.drawImage(picture, 0, 0);
  picture.src = canvas.toDataURL("image/jpeg", 0.92);
}

// Keys. An element's data-key is the key that clicks it, or that puts the cursor in it.

function keyOf(event) {
  if (/^[ -~]$/.test(event.key) && !/^Digit/.test(event.code)) return event.key.toLowerCase();
  // By position, for French digits, Cyrillic letters and Chinese input methods.
  const position = /^(?:Digit|Key)(.)$/.exec(event.code)?.[1].toLowerCase();
  return position && !["+", "/", "?"].includes(event.key) ? position : event.key;
}

function moveFocus(step) {
  const rows = all("[data-row]").filter(isVisible);
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + step]?.focus();
}

function press(key, target) {
  const extra = one("[name=extra]");
  const step = { "+": 0.5, "=": 0.5, "-": -0.5 }[key];
  const found = all(`[data-key="${CSS.escape(key)}"]`).filter(isVisible);
  const element = found.at(-1); // the page's own before the menu's
  if (key === "Enter") {
    const form = one("form[data-main]");
    if (!form || target.matches("a, button, summary")) return false;
    form.requestSubmit();
  } else if (key === "j" || key === "k") moveFocus(key === "j" ? 1 : -1);
  else if (step && extra) addPoints(extra, step);
  else if (!element) return false;
  else if (!isText(element)) element.click();
  else {
    element.focus();
    if (element.matches("textarea")) element.selectionStart = element.value.length;
    else element.select();
  }
  return true;
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  const withControl = event.ctrlKey || event.metaKey;
  if (event.isComposing || event.altKey) return;
  // A key that is held down, or pressed during a save, was not meant for the next student.
  if (isSaving() || (event.repeat && key === "Enter" && !target.matches("textarea"))) {
    if (!withControl) event.preventDefault();
  } else if (key === "Escape") {
    one(".menu")?.removeAttribute("open");
    target.blur();
  } else if (key === "Enter" && withControl) {
    (target.form ?? one("form[data-main]"))?.requestSubmit();
  } else if (!withControl && !isText(target)) {
    const isArrowInUse = key.startsWith("Arrow") && (event.shiftKey || target.type === "radio");
    const isHeld = event.repeat && !"jk".includes(key);
    if (!isArrowInUse && !isHeld && press(keyOf(event), target)) event.preventDefault();
  }
});

addEventListener("click", (event) => {
  if (event.target.matches("#answer img")) event.target.classList.toggle("enlarged");
  const button = event.target.closest("button[type=button]");
  if (!button) return;
  const { dataset, form } = button;
  if ("full" in dataset) giveFullMarks(form);
  if ("same" in dataset) giveSameMark(form, JSON.parse(dataset.same));
  if ("comment" in dataset) reuse(form.elements.comment, dataset.comment);
  if ("turn" in dataset) all("#answer img").forEach(turn);
  if ("back" in dataset) history.back();
  if ("discard" in dataset) sessionStorage.removeItem(draftKey(form));
  if ("again" in dataset || "discard" in dataset) location.reload();
  if ("all" in dataset) {
    const isAll = !one(`[name=${dataset.all}]:not(:checked)`, form);
    tick(form, dataset.all, () => !isAll);
  }
  if (event.detail) button.blur(); // after a click with the mouse, Enter still saves
});

addEventListener("input", (event) => changed(event.target));
addEventListener("submit", (event) => {
  if (!isSaved(event.target)) return;
  event.preventDefault();
  if (!isSaving()) save(event.target, event.submitter);
});
addEventListener("popstate", () => location.reload());
prepare();
