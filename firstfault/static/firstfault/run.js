// The run page: moving through steps, quoting evidence, and keeping the review's draft.
"use strict";

const page = document.querySelector(".run");
const timeline = page.querySelector(".steps");
const form = document.getElementById("review");
const stepCount = Number(page.dataset.steps);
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
  for (const element of [stepElement(current), nearest, page.querySelector(`.suggestions [data-go="${current}"]`)]) {
    if (element) element.setAttribute("aria-current", "step");
  }
}

async function show(number, block) {
  current = number;
  if (!stepElement(number)) {
    await htmx.ajax("GET", `${page.dataset.stepsUrl}around=${number}`, { target: timeline, swap: "innerHTML" });
  }
  const element = stepElement(current);
  markCurrent();
  if (block) element?.scrollIntoView({ block: element.offsetHeight > innerHeight * 0.8 ? "start" : block });
  return element;
}

async function select(number, block) {
  if (!(number >= 1 && number <= stepCount)) return;
  if (form) form.elements.step.value = number;
  const element = await show(number, block);
  if (!element || number !== current) return;
  if (!isTyping(document.activeElement)) element.focus({ preventScroll: true });
  if (!form) return;
  if (!chosen.category && element.dataset.category) form.elements.category.value = element.dataset.category;
  if (!chosen.evidence) quote(element.dataset.evidence ?? "", "");
  saveDraft();
}

function quote(text, fromStep) {
  form.elements.evidence.value = text;
  form.elements.evidence_step.value = fromStep;
  showQuoteSource();
}

function showQuoteSource() {
  const note = form.querySelector("[data-quoted-from]");
  const step = form.elements.evidence_step.value;
  note.textContent = step ? note.dataset.quotedFrom.replace("%s", step) : note.dataset.hint;
}

function selectMarked(direction) {
  const marks = page.dataset.marks.split(" ").filter(Boolean).map(Number);
  select(direction > 0 ? marks.find((step) => step > current) : marks.findLast((step) => step < current), "center");
}

const MOVES = {
  j: () => select(current + 1, "nearest"),
  k: () => select(current - 1, "nearest"),
  J: () => selectMarked(1),
  K: () => selectMarked(-1),
};

document.addEventListener("keydown", (event) => MOVES[plainKey(event)]?.());

page.addEventListener("click", (event) => {
  const link = event.target.closest("[data-go], .step > .number");
  const step = event.target.closest(".step");
  if (link) {
    event.preventDefault();
    link.blur();
    if (form && link.dataset.category) {
      form.elements.category.value = link.dataset.category;
      chosen.category = true;
    }
    select(Number(link.dataset.go ?? step.dataset.step), "center");
  } else if (step && getSelection().isCollapsed && !event.target.closest("button, summary")) {
    select(Number(step.dataset.step));
  }
});

document.addEventListener("htmx:afterSettle", markCurrent);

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
  sessionStorage.setItem(DRAFT, JSON.stringify({ rows, values, chosen }));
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
  if (draft) restoreDraft(draft);
  showQuoteSource();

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
  timeline?.addEventListener("pointerup", () => {
    const selection = getSelection();
    const step = selection.anchorNode?.parentElement.closest(".step");
    if (!step || !selection.toString().trim()) return;
    chosen.evidence = true;
    quote(selection.toString().slice(0, form.elements.evidence.maxLength), step.dataset.step);
    saveDraft();
  });
}

if (form) watchForm();
if (current) {
  // A link to a step selects it, so that the form never confirms another step than the one marked.
  const isElsewhere = form && Number(form.elements.step.value) !== current;
  (isElsewhere ? select : show)(current, "nearest");
}
