// What every page shares. An element with data-key is pressed, or focused, by that key.
"use strict";

const isTyping = (element) =>
  element.matches("textarea, select, input:not([type=radio], [type=checkbox])");

function plainKey(event) {
  const isChord = event.ctrlKey || event.metaKey || event.altKey || event.isComposing;
  return isChord || isTyping(event.target) || document.querySelector("dialog[open]") ? null : event.key;
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    if (isTyping(event.target)) event.target.blur();
    document.querySelector(".menu[open]")?.removeAttribute("open");
  }
  const key = event.key === "Enter" && (event.ctrlKey || event.metaKey) ? "Enter" : plainKey(event);
  // Enter on a link or a button belongs to that link or button, and a held key must not review run after run.
  if (!key || (key === "Enter" && event.target.matches("a, button, summary"))) return;
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (target && !event.repeat) {
    event.preventDefault();
    isTyping(target) ? target.focus() : target.click();
  }
  const rows = [...document.querySelectorAll("[data-row]")];
  if (key === "j" || key === "k") rows[rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1)]?.focus();
});

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(event.target);
  const opener = event.target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
  if (event.target.matches("[data-tick-all]")) {
    for (const box of event.target.form.querySelectorAll("[name=run]")) box.checked = event.target.checked;
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-filters] :is(select, [type=checkbox])")) event.target.form.requestSubmit();
});

document.addEventListener("formdata", (event) => {
  if (!event.target.matches("[data-filters]")) return;
  for (const [name, value] of [...event.formData]) if (!value) event.formData.delete(name);
});

// Sent from here, so that the page can show how far a long upload has come.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-upload]")) return;
  event.preventDefault();
  const bar = form.querySelector("progress");
  const status = form.querySelector("[role=status]");
  const request = new XMLHttpRequest();
  bar.hidden = false;
  request.upload.onprogress = ({ loaded, total }) => (bar.value = loaded / total);
  request.upload.onload = () => bar.removeAttribute("value");
  request.onloadend = () => {
    if (request.status === 200 && request.responseURL !== location.href) return location.assign(request.responseURL);
    bar.hidden = true;
    status.textContent = form.dataset.upload;
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});

for (const link of document.querySelectorAll("[data-sections] a")) {
  if (location.pathname.startsWith(link.dataset.section ?? link.pathname)) link.setAttribute("aria-current", "page");
}
