"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];
const shots = all(".filmstrip button");
const form = document.getElementById("label");

function show(shot) {
  if (!shot) return;
  for (const other of shots) other.setAttribute("aria-current", other === shot);
  const viewer = document.getElementById("viewer");
  viewer.querySelector("svg").replaceWith(shot.querySelector("svg").cloneNode(true));
  viewer.querySelector("figcaption").replaceChildren(...shot.querySelector(".caption").cloneNode(true).childNodes);
  const strip = shot.closest(".filmstrip");
  strip.scrollLeft = shot.offsetLeft - (strip.clientWidth - shot.offsetWidth) / 2;
}

const current = () => shots.findIndex((shot) => shot.getAttribute("aria-current") === "true");
show(shots[current()]);

for (const link of all("[data-show]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    show(document.getElementById(`frame-${link.dataset.show}`));
    document.getElementById("viewer").scrollIntoView({ block: "nearest" });
  });
}

for (const select of all(".filters select")) select.addEventListener("change", () => select.form.submit());

// The tab remembers which repeats were opened, and the row by which each list was left.
const folds = all("details[data-cause]");
for (const fold of folds) {
  fold.open = sessionStorage.getItem(fold.dataset.cause) === "true";
  fold.addEventListener("toggle", () => sessionStorage.setItem(fold.dataset.cause, fold.open));
}
const list = location.pathname + location.search;
for (const link of all("main a[id]")) link.addEventListener("click", () => sessionStorage.setItem(list, link.id));

let sent = false;
window.addEventListener("pageshow", (event) => {
  sent = false;
  // After Back, a browser fills in what was last chosen, which is not what this page shows.
  for (const filters of all(".filters")) filters.reset();
  const back = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  const row = document.getElementById((back && sessionStorage.getItem(list)) || location.hash.slice(1));
  if (row?.matches("a")) moveTo(row);
});

function moveTo(row) {
  row?.focus();
  row?.scrollIntoView({ block: "center" });
}

for (const each of all("form[method=post]")) {
  each.addEventListener("submit", (event) => {
    if (sent) event.preventDefault();
    sent = true;
  });
}

// True from choosing a verdict by key until something is typed or clicked. Till then, a digit chooses again.
let choosing = false;
if (form) {
  const offerDiagnosis = () => {
    form.diagnosis.disabled = form.querySelector("[name=verdict]:checked:not([data-failed])") !== null;
  };
  offerDiagnosis();
  form.addEventListener("change", offerDiagnosis);
  form.addEventListener("submit", () => localStorage.setItem("author", form.author.value));
  for (const type of ["input", "pointerdown", "blur"]) form.reason.addEventListener(type, () => (choosing = false));
  for (const field of all("[name=author]")) field.value = localStorage.getItem("author") || field.value;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Escape") return target.blur();

  const control = all("[data-key]").find((element) => element.dataset.key === key);
  const rows = all(".open");
  const typing = target.matches("select, input:not([type=radio], [type=checkbox])");
  if (form && key === "Enter") {
    // A link that leaves the page, and the button that withdraws, keep their own Enter. So does any control until a
    // verdict is chosen.
    const own = form.verdict.value ? "a:not([data-show]), [value=withdrawn]" : "a, button, summary";
    if (target.matches(own)) return;
    form.requestSubmit();
  } else if (typing && !(choosing && control?.type === "radio")) {
    return;
  } else if (control?.type === "search") {
    control.focus();
  } else if (control) {
    control.click();
    if (control.type === "radio") {
      form.reason.focus();
      choosing = true;
    }
    if (control.matches("details[open] > summary")) control.parentElement.scrollIntoView({ block: "nearest" });
  } else if (shots.length && (key === "ArrowLeft" || key === "ArrowRight")) {
    show(shots[current() + (key === "ArrowLeft" ? -1 : 1)]);
  } else if (rows.length && (key === "j" || key === "k")) {
    const here = target.closest(".item")?.querySelector(".open") ?? target;
    moveTo(rows[rows.indexOf(here) + (key === "j" ? 1 : -1)]);
  } else {
    return;
  }
  event.preventDefault();
});
