// The run page: moving through steps, quoting evidence, and keeping the review's draft.
"use strict";

const page = document.querySelector(".run");
const timeline = page.querySelector(".steps");
const form = document.getElementById("review");
const stepCount = Number(page.dataset.steps);
const scroller = page.querySelector(".scroller");
const SEARCHED = 20_000;
// Pixels, from the top of a quote to the bottom of its box.
const EVIDENCE_ROOM = 80;
const DRAFT = `review:${form?.dataset.draft}`;
// What the reviewer chose is never overwritten by moving to another step.
const chosen = { category: false, evidence: false };
let current = Number(page.dataset.focus) || 0;

const stepElement = (number) => document.getElementById(`step-${number}`);

function markCurrent() {
  for (const element of page.querySelectorAll("[aria-current]")) element.removeAttribute("aria-current");
  const distance = (cell) => Math.abs(cell.dataset.go - current);
  const cells = [...page.querySelectorAll(".minimap g")];
  const nearest = current && cells.reduce((best, cell) => (distance(cell) < distance(best) ? cell : best), cells[0]);
  const offers = page.querySelectorAll(`:is(.suggestions, .advice) [data-go="${current}"]`);
  const requests = [...page.querySelectorAll("[data-said]")];
  const lastSaid = requests.findLast((said) => said.dataset.said <= current) ?? requests[0];
  for (const element of [stepElement(current), nearest, lastSaid, ...offers]) {
    if (element) element.setAttribute("aria-current", "step");
  }
}

function highlight(name, ranges) {
  CSS.highlights?.set(name, new Highlight(...ranges));
}

// Spacing is ignored, since JSON is laid out anew on the page.
function rangeOf(quoted, element) {
  const places = [];
  let letters = "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (letters.length < SEARCHED && walker.nextNode()) {
    for (const { 0: letter, index } of walker.currentNode.data.slice(0, SEARCHED).matchAll(/\S/g)) {
      letters += letter;
      places.push([walker.currentNode, index]);
    }
  }
  const wanted = quoted.replace(/\s/g, "");
  const start = wanted ? letters.indexOf(wanted) : -1;
  if (start < 0) return null;
  const range = new Range();
  const [lastNode, lastIndex] = places[start + wanted.length - 1];
  range.setStart(...places[start]);
  range.setEnd(lastNode, lastIndex + 1);
  return range;
}

function markEvidence() {
  const step = stepElement(form?.elements.evidence_step.value || current);
  const parts = form && step ? [...step.querySelectorAll(".text, pre:not(.diff), .argument")] : [];
  const ranges = parts.map((part) => rangeOf(form.elements.evidence.value, part)).filter(Boolean);
  highlight("evidence", ranges);
  return ranges;
}

// In a line that was replaced by another, what differs between their common start and end.
function markChanges() {
  const ranges = [];
  for (const added of page.querySelectorAll(".diff .removed + .added:not(:has(+ .added))")) {
    const removed = added.previousElementSibling;
    if (removed.previousElementSibling?.matches(".removed")) continue;
    const [before, after] = [removed.firstChild, added.firstChild];
    const shorter = Math.min(before.length, after.length);
    let [start, end] = [1, 0];
    while (start < shorter && before.data[start] === after.data[start]) start++;
    while (start + end < shorter && before.data.at(-end - 1) === after.data.at(-end - 1)) end++;
    while (start > 1 && /\w/.test(before.data[start - 1])) start--;
    while (end > 0 && /\w/.test(before.data.at(-end))) end--;
    for (const node of [before, after]) {
      ranges.push(new StaticRange({ startContainer: node, startOffset: start, endContainer: node, endOffset: node.length - end }));
    }
  }
  highlight("changed", ranges);
}

// With no finding to quote it at the top, evidence deep in a long step is brought into view.
function revealEvidence(step) {
  const [range] = markEvidence();
  if (!range || step.matches(".flagged") || !step.contains(range.startContainer)) return;
  const below = (box) => range.getBoundingClientRect().top + EVIDENCE_ROOM - box.getBoundingClientRect().bottom;
  for (const box of [range.startContainer.parentElement.closest(".result"), scroller]) {
    if (box && below(box) > 0) box.scrollTop += below(box);
  }
}

async function show(number, block) {
  current = number;
  if (!stepElement(number)) {
    await htmx.ajax("GET", `${page.dataset.stepsUrl}around=${number}`, { target: timeline, swap: "innerHTML" });
  }
  const element = stepElement(current);
  markCurrent();
  if (block) element?.scrollIntoView({ block: element.offsetHeight > Math.min(scroller.clientHeight, innerHeight) * 0.75 ? "start" : block });
  return element;
}

// An offer is a link that brings its own category, and perhaps its own evidence.
async function select(number, block, offer = {}) {
  if (!(number >= 1 && number <= stepCount)) return;
  if (form) form.elements.step.value = number;
  const element = await show(number, block);
  if (!element || number !== current) return;
  if (!isTyping(document.activeElement)) element.focus({ preventScroll: true });
  if (!form) return;
  const category = offer.category ?? (!chosen.category && element.dataset.category);
  if (category) form.elements.category.value = category;
  if (offer.evidence || !chosen.evidence) quote(offer.evidence ?? element.dataset.evidence ?? "", "");
  saveDraft();
  if (block) revealEvidence(element);
}

function quote(text, fromStep) {
  form.elements.evidence.value = text;
  form.elements.evidence_step.value = fromStep;
}

function showChoices() {
  const category = form.querySelector("[name=category]:checked")?.closest("label");
  const method = form.querySelector(".method");
  if (method.textContent !== category?.title) method.textContent = category?.title ?? "";
  const handle = form.querySelector(".handle");
  const number = handle.dataset.chosen.replace("%s", form.elements.step.value || "?");
  handle.textContent = category ? `${number} · ${category.lastElementChild.textContent}` : number;
  markEvidence();
  const note = form.querySelector("[data-quoted-from]");
  const step = form.elements.evidence_step.value;
  note.textContent = step ? note.dataset.quotedFrom.replace("%s", step) : note.dataset.hint;
}

function selectMarked(direction) {
  const marks = page.dataset.marks.split(" ").filter(Boolean).map(Number);
  select(direction > 0 ? marks.find((step) => step > current) : marks.findLast((step) => step < current), "center");
}

async function openInFull() {
  const more = stepElement(current)?.querySelector(".more");
  if (more) await htmx.ajax("GET", more.getAttribute("hx-get"), { target: stepElement(current), swap: "outerHTML settle:0ms" });
  const step = stepElement(current);
  const inputs = step?.querySelector(".inputs");
  if (step?.classList.toggle("whole") && inputs) inputs.open = true;
  step?.focus({ preventScroll: true });
}

const MOVES = {
  o: openInFull,
  j: () => select(current + 1, "nearest"),
  k: () => select(current - 1, "nearest"),
  J: () => selectMarked(1),
  K: () => selectMarked(-1),
};

document.addEventListener("keydown", (event) => MOVES[plainKey(event)]?.());

page.addEventListener("click", (event) => {
  const link = event.target.closest("[data-go], .step > .number");
  const step = event.target.closest(".step");
  const expander = event.target.closest("[data-expands]");
  if (expander) expander.ariaExpanded = String(expander.ariaExpanded !== "true");
  // After a click, Enter must still confirm.
  if (event.detail) event.target.closest("[data-expands], summary")?.blur();
  if (link) {
    event.preventDefault();
    link.blur();
    select(Number(link.dataset.go ?? step.dataset.step), "center", link.dataset);
  } else if (step && getSelection().isCollapsed && !event.target.closest("a, button, summary")) {
    select(Number(step.dataset.step));
  }
});

// Opening the system prompt from far down the run goes there, and closing it comes back.
page.querySelector(".context").addEventListener("click", ({ target, isTrusted }) => {
  const details = target.closest("summary")?.parentElement;
  if (details && !isTrusted) requestAnimationFrame(() => (details.open ? details : stepElement(current))?.scrollIntoView());
});

// Steps that arrive above must not move the one being read, and not every browser sees to that.
let anchor;
document.addEventListener("htmx:beforeSwap", () => {
  const edge = Math.max(scroller.getBoundingClientRect().top, 0);
  const element = [...page.querySelectorAll(".step")].find((step) => step.getBoundingClientRect().bottom > edge);
  anchor = element && { element, top: element.getBoundingClientRect().top };
});
document.addEventListener("htmx:afterSwap", () => {
  const scrolling = getComputedStyle(scroller).overflowY === "auto" ? scroller : document.scrollingElement;
  if (anchor?.element.isConnected) scrolling.scrollTop += anchor.element.getBoundingClientRect().top - anchor.top;
  anchor = null;
});
document.addEventListener("htmx:afterSettle", () => {
  markCurrent();
  markChanges();
  markEvidence();
});

// The lease is renewed only while someone is at the page.
for (const kind of ["keydown", "pointermove", "wheel"]) {
  document.addEventListener(kind, () => htmx.trigger(document.body, "still-here"), { passive: true });
}

function addRow(rows) {
  const template = rows.querySelector("template");
  template.before(template.content.cloneNode(true));
  return template.previousElementSibling;
}

const draftFields = () => [...form.querySelectorAll(".fields [name], [name=evidence_step]")];

function saveDraft() {
  const rows = [...form.querySelectorAll("[data-rows]")].map((list) => list.querySelectorAll(".row").length);
  const values = draftFields().map((field) => (field.type === "radio" ? field.checked : field.value));
  sessionStorage.setItem(DRAFT, JSON.stringify({ rows, values, chosen, basedOn: form.elements.based_on.value }));
  showChoices();
}

function restoreDraft(draft) {
  form.querySelectorAll("[data-rows]").forEach((list, index) => {
    for (const row of list.querySelectorAll(".row")) row.remove();
    for (let made = 0; made < draft.rows[index]; made++) addRow(list).closest("details").open = true;
  });
  draftFields().forEach((field, index) => (field[field.type === "radio" ? "checked" : "value"] = draft.values[index]));
  Object.assign(chosen, draft.chosen);
  const step = Number(form.elements.step.value);
  if (step >= 1 && step <= stepCount && !new URLSearchParams(location.search).has("step")) current = step;
}

function watchForm() {
  chosen.category = chosen.evidence = Boolean(form.elements.based_on.value && form.elements.step.value);
  const draft = JSON.parse(sessionStorage.getItem(DRAFT));
  // A later review ends a draft, unless that is why it has just been refused.
  const wasRefused = document.querySelector(".notice.error");
  if (draft && (wasRefused || draft.basedOn === form.elements.based_on.value)) restoreDraft(draft);
  showChoices();

  form.addEventListener("input", ({ target }) => {
    if (target.name in chosen) chosen[target.name] = target.value !== "";
    if (target.name === "step") select(Number(target.value), "center");
    saveDraft();
  });
  form.addEventListener("click", ({ target }) => {
    if (target.matches("[data-add]")) addRow(target.closest("[data-rows]")).querySelector("input").focus();
    if (target.matches("[data-remove]")) target.closest(".row").remove();
    if (target.matches("[data-add], [data-remove]")) saveDraft();
  });
  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    const step = selection.anchorNode?.parentElement?.closest(".step");
    if (!step || selection.isCollapsed || !selection.toString().trim()) return;
    chosen.evidence = true;
    quote(selection.toString().slice(0, form.elements.evidence.maxLength), step.dataset.step);
    saveDraft();
  });
}

if (form) watchForm();
markChanges();
if (current) {
  // A link to a step selects it, so that the form never confirms another step than the one marked.
  const isElsewhere = form && Number(form.elements.step.value) !== current;
  (isElsewhere ? select : show)(current, "center").then(() => stepElement(current) && revealEvidence(stepElement(current)));
}
