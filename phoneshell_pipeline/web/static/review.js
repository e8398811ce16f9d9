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

if (form) {
  const offerDiagnosis = () => {
    form.diagnosis.disabled = form.querySelector("[name=verdict]:checked:not([data-failed])") !== null;
  };
  offerDiagnosis();
  form.addEventListener("change", offerDiagnosis);
  form.addEventListener("submit", () => localStorage.setItem("author", form.author.value));
  for (const field of all("[name=author]")) field.value = localStorage.getItem("author") || field.value;
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape") return target.blur();
  if (target.matches("select, input:not([type=radio], [type=checkbox])")) return;

  const control = all("[data-key]").find((element) => element.dataset.key === key);
  const rows = all(".open");
  if (control?.type === "search") {
    control.focus();
  } else if (control) {
    control.click();
    if (control.type === "radio") form.reason.focus();
  } else if (shots.length && (key === "ArrowLeft" || key === "ArrowRight")) {
    show(shots[current() + (key === "ArrowLeft" ? -1 : 1)]);
  } else if (rows.length && (key === "j" || key === "k")) {
    const row = rows[rows.indexOf(document.activeElement) + (key === "j" ? 1 : -1)];
    row?.focus();
    row?.scrollIntoView({ block: "center" });
  } else {
    return;
  }
  event.preventDefault();
});
